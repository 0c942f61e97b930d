/* The stage that orders events by time, stably, and aligns and merges its inputs. */
#ifndef TRACE_SORT_SORTER_H
#define TRACE_SORT_SORTER_H

#include "stream/stage.h"

/* All zeros is the default: exact, in 256 MiB. */
struct trace_sort_opts {
	int64_t max_bytes;
	bool shares_memory; /* with another sorter, so it spills sooner */
	bool has_window;
	int64_t window_ns; /* events leave once they are this much older than the newest */

	/*
	 * The slicer follows: what is already sliced is ordered by its end, and an input that is
	 * sorted or sliced passes straight through.
	 */
	bool feeds_slicer;
	bool nests_afresh; /* but slices that are already nested must be sliced again */
	bool holds_all;    /* nothing leaves before the end: other inputs follow, or it is needed */
	bool inputs_apart; /* each input is sorted alone and unaligned, one after the other */
};

/* Borrows opts, and reads them only once batches come. Meta events leave first. */
struct trace_stage *trace_sorter_new(const struct trace_sort_opts *opts);

#endif
