/* The stage that orders events by time, stably, and aligns and merges its inputs. */
#ifndef TRACE_SORT_SORTER_H
#define TRACE_SORT_SORTER_H

#include "stream/stage.h"

/* What a sorter does with inputs that come one after another. */
enum trace_sort_inputs {
	TRACE_INPUTS_AS_THEY_COME, /* as below, but one that a slicer can take as it is passes at
				      once */
	TRACE_INPUTS_MERGED,       /* they are aligned and merged; only a live one leaves early */
	TRACE_INPUTS_HELD,         /* the same, and nothing leaves before the end */
	TRACE_INPUTS_APART,        /* each is sorted alone and unaligned, or passes at once */
};

struct trace_sort_opts {
	size_t max_bytes;
	bool has_window;
	int64_t window_ns; /* events leave once they are this much older than the newest */
	bool feeds_slicer; /* so what is already sliced is ordered by its end */
	enum trace_sort_inputs inputs;
};

/* Copies opts. Meta events leave first, and parents before their children. */
struct trace_stage *trace_sorter_new(
    const struct trace_sort_opts *opts, struct trace_diagnostics *diag);

#endif
