/*
 * Holds back the samples of a live recording that have frames in JIT code. A runtime writes its
 * map of names some time after it makes the code, and Java only when it exits.
 */
#ifndef TRACE_IMPORT_PERF_UNNAMED_H
#define TRACE_IMPORT_PERF_UNNAMED_H

#include "base/spill_file.h"
#include "import/perf/namer.h"

/* All zeros is empty. */
struct trace_perf_unnamed {
	struct trace_spill_file older; /* each sample is followed by its frames */
	struct trace_buf newer;
	TRACE_ARRAY(struct trace_perf_jit_user) users; /* the maps that they wait for */
	struct trace_map user_numbers;                 /* from 1, by module */
	int64_t first_ts, due_ts;
};

/* Holds the sample if it has such a frame. 1 if so, 0 if not, or -1 after trace_fail(). */
int trace_perf_unnamed_hold(struct trace_perf_unnamed *, const struct trace_perf_sample *,
    const struct trace_place *frames, struct trace_diagnostics *diag);

/* Says that a process has ended, so that its map will not come if it is not there. */
void trace_perf_unnamed_end_process(struct trace_perf_unnamed *unnamed, int32_t pid);

/* Whether the samples can be named by now, which is INT64_MAX at the end. Reads their maps. */
bool trace_perf_unnamed_are_due(struct trace_perf_unnamed *, struct trace_symbols *, int64_t now);

/* Names all the samples, and calls after_each, which may fail, for each. 0, or -1. */
int trace_perf_unnamed_release(struct trace_perf_unnamed *, struct trace_perf_namer *namer,
    int (*after_each)(void *context), void *context, struct trace_diagnostics *diag);

/* The time of the earliest sample, or INT64_MAX if none is held. */
int64_t trace_perf_unnamed_first_ts(const struct trace_perf_unnamed *unnamed);

void trace_perf_unnamed_free(struct trace_perf_unnamed *unnamed);

#endif
