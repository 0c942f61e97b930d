/* The tables of trace-stat. Each fills and finishes a new table; 0, or -1. */
#ifndef TRACE_REPORT_STAT_TABLES_H
#define TRACE_REPORT_STAT_TABLES_H

#include "analysis/stat/busy.h"
#include "analysis/stat/census.h"
#include "analysis/stat/paths.h"
#include "report/table.h"

/* columns is a list of metrics, or NULL. As JSON, it holds all that is needed to merge it. */
int trace_report_stats(struct trace_table *table, struct trace_stats *stats, const char *columns,
    struct trace_diagnostics *diag);

/* The limit counts keys, each of which has a row for each power of two. */
int trace_report_histograms(struct trace_table *table, struct trace_stats *stats, size_t limit);

/* columns is a list such as "busy,gaps", or NULL. */
int trace_report_busy(
    struct trace_table *, struct trace_busy *, const char *columns, struct trace_diagnostics *);

/* Fails if that table has no such columns. */
int trace_check_busy_columns(const char *columns, bool has_overlap, struct trace_diagnostics *);

/* Orders its rows by a column or a field of the key: by busy, if NULL. */
int trace_sort_busy_rows(struct trace_busy *, const char *column, struct trace_diagnostics *);

int trace_report_census(struct trace_table *table, const struct trace_census *census);

/* Writes the first count paths, with a row for each step. */
int trace_report_paths(struct trace_table *table, const struct trace_paths *paths, size_t count);

#endif
