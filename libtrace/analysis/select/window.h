/* The period that --since and --until select, and what a stream must say at its start. */
#ifndef TRACE_ANALYSIS_SELECT_WINDOW_H
#define TRACE_ANALYSIS_SELECT_WINDOW_H

#include "analysis/select/options.h"
#include "analysis/select/periods.h"
#include "analysis/select/readings.h"

/* Reads "2s" (after the first event), "-2s" (before the last) or "@2s" (on the trace's clock). */
bool trace_parse_time_bound(struct trace_str text, struct trace_time_bound *bound);

/* Set opts and place it; the rest starts as zeros. */
struct trace_window {
	const struct trace_select_opts *opts;
	struct trace_period period; /* on the trace's clock */
	bool has_start;             /* the trace has stated its bounds, which placed the period */

	/* Of the stream that is being read; several may follow one another. */
	bool is_stated;    /* it has a TRACE_CONTROL_WINDOW */
	bool lies_outside; /* an earlier filter cut it to a window that this one does not touch */
	struct trace_latest_readings counters; /* from before the period */
};

/* What the options need in order to place a window; see model/needs.h. */
unsigned trace_window_needs(const struct trace_select_opts *opts);

/* Works out the period for a trace with these bounds. */
void trace_window_place(struct trace_window *window, int64_t first, int64_t last);

/*
 * Prepares a sliced batch for the tests. It places the window, and states it before the first
 * event. It adds each counter's value at the window's start. And it drops the events of a stream
 * that lies outside.
 */
void trace_window_prepare(struct trace_window *window, struct trace_batch *batch);

void trace_window_free(struct trace_window *window);

#endif
