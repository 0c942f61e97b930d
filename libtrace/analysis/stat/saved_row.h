/* One row of saved statistics: what it holds beside its key and metrics, and how it is read. */
#ifndef TRACE_ANALYSIS_STAT_SAVED_ROW_H
#define TRACE_ANALYSIS_STAT_SAVED_ROW_H

#include "analysis/stat/stats.h"

enum trace_saved_extra {
	TRACE_SAVED_TYPE,
	TRACE_SAVED_EVENT,
	TRACE_SAVED_ROOTS,
	TRACE_SAVED_SUM,
	TRACE_SAVED_HISTOGRAM,
	TRACE_SAVED_CPU_TIME, /* the metric cpu, under a name that no field has */
	TRACE_SAVED_CROSSES_TRACKS,
	TRACE_SAVED_AREA,
	TRACE_SAVED_HELD,
	TRACE_SAVED_LAST_SET,
	TRACE_SAVED_EXTRAS
};

extern const char *const trace_saved_extra_names[TRACE_SAVED_EXTRAS];

/* Whether any row of these statistics has it. */
bool trace_saved_has(const struct trace_stats *stats, enum trace_saved_extra extra);

/* Overwrites scratch. */
struct trace_cell trace_saved_cell(struct trace_stats *stats, const struct trace_stat_row *row,
    enum trace_saved_extra extra, struct trace_buf *scratch);

struct trace_saved_member {
	struct trace_str key, value;
};

/* All zeros is ready for use. */
struct trace_saved_row {
	TRACE_ARRAY(struct trace_saved_member) members;
	enum trace_type type;
	struct trace_str event;
	struct trace_stat_row sums; /* its durations hold only their min and max */
	struct trace_bins bins;
	struct trace_readings readings; /* if sums.readings points to it */
};

/* Borrows object, a typed value. False if it is not as trace-stat writes it. */
bool trace_saved_row_read(struct trace_saved_row *saved, struct trace_str object);

/* The value of a member, or absent. */
struct trace_str trace_saved_row_member(const struct trace_saved_row *saved, struct trace_str key);

void trace_saved_row_add(
    const struct trace_saved_row *saved, struct trace_stats *stats, struct trace_stat_row *row);

void trace_saved_row_free(struct trace_saved_row *saved);

#endif
