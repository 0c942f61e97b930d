/* What to sample. All zeros is nothing. */
#ifndef TRACE_COLLECT_SAMPLER_OPTIONS_H
#define TRACE_COLLECT_SAMPLER_OPTIONS_H

#include "model/samples.h"

struct trace_sampler_opts {
	int64_t hz; /* 0: no samples of the CPU */
	bool records_waits;
	int64_t pid; /* of a running process; 0: each program that the calling thread starts */
	bool follows_frame_pointers; /* leaves the walk to the kernel, and copies no stacks */
	struct trace_frame_opts frames;
};

static inline bool
trace_sampler_is_wanted(const struct trace_sampler_opts *opts)
{
	return opts->hz > 0 || opts->records_waits;
}

#endif
