/*
 * Turns a table of keys into a series over time, with a row for each period and key.
 *
 * While events come, the caller's table only tells the keys apart, and the sums go into the rows
 * that the series keeps. At the end those rows replace the table's. They have the start of their
 * period as a first field, "ts", so a series is sorted, saved and compared like any other table.
 */
#ifndef TRACE_ANALYSIS_STAT_SERIES_H
#define TRACE_ANALYSIS_STAT_SERIES_H

#include "analysis/stat/keys.h"
#include "model/extent.h"

/* Each key counts as one more row, since it takes as much memory. */
enum { TRACE_SERIES_MAX_ROWS = 600000 };

/* Set interval_ns, and leave the rest zero. With no interval, a key is its own only row. */
struct trace_series {
	int64_t interval_ns;
	/* Period 0 starts with the trace, even if a window starts later. */
	struct trace_extent extent;
	int64_t first_period, last_period; /* of the rows, if there are any */
	bool is_too_long;                  /* a row over the limit was asked for */
	bool omits_empty; /* there were too many periods and keys to give each pair a row */

	struct trace_keys rows;
	struct trace_map by_period;
};

/* Takes every event of the stream, to learn the time that it covers. */
static inline void
trace_series_observe(struct trace_series *series, const struct trace_event *event)
{
	trace_extent_observe(&series->extent, event);
}

/* The number of the period that holds a time. An earlier time than the first is in period 0. */
int64_t trace_series_period(const struct trace_series *series, int64_t time);

/* The time at which a period ends, or INT64_MAX if there is no interval. */
int64_t trace_series_period_end(const struct trace_series *series, int64_t period);

/* The row for a key of keys in a period. Over the limit it sets is_too_long, and gives the key. */
void *trace_series_row(
    struct trace_series *, const struct trace_keys *keys, struct trace_key *key, int64_t period);

/* -1 if it is too long, with a message that says what to do. */
int trace_series_check(const struct trace_series *series, struct trace_diagnostics *diag);

/* Adds rows of zeros for the periods in which a key has nothing, and moves the rows into keys. */
void trace_series_finish(
    struct trace_series *series, struct trace_keys *keys, struct trace_diagnostics *diag);

/* For a row of a finished series: the time from the first period's start to its own. */
int64_t trace_series_offset(const struct trace_key *row);

/* Orders the rows of a finished series by period, and keeps their order within each. */
void trace_series_sort(struct trace_keys *rows);

/* Forgets the rows, and leaves the series usable. */
void trace_series_clear(struct trace_series *series);

#endif
