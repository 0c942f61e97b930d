/* What a chain reads, and how. */
#ifndef TRACE_CHAIN_OPTS_H
#define TRACE_CHAIN_OPTS_H

#include "base/limits.h"
#include "stream/import.h"

struct trace_offset {
	const char *path;
	int64_t shift_ns;
};

/* All zeros reads standard input with every default. */
struct trace_chain_opts {
	char *const *paths; /* files and directories; "-" is standard input */
	size_t path_count;
	const struct trace_files *files; /* if set, these are read in place of the paths */
	TRACE_ARRAY(struct trace_offset) offsets;
	bool same_host; /* equal pids of different inputs are one process */
	/*
	 * For aggregates. With keeps_pids no pid is renumbered. With inputs_apart each input is
	 * sorted and sliced alone, which is faster; but times are then not aligned, and each
	 * input has its own first time. It has no effect with same_host or a need for such times.
	 */
	bool keeps_pids, inputs_apart;
	bool holds_input; /* no event leaves the first sort until the whole input has been read */

	struct trace_import_opts import;
	int64_t max_bytes; /* that the stages may hold before they spill; 0 for the default */
	bool has_window;
	int64_t window_ns; /* events leave the sort once they are this much older than the newest */

	/* For a branch, which reads no input: the needs that its events meet from the start. */
	unsigned branch_has;
};

static inline size_t
trace_chain_max_bytes(const struct trace_chain_opts *opts)
{
	return opts->max_bytes > 0 ? (size_t)opts->max_bytes : TRACE_DEFAULT_MAX_BYTES;
}

#endif
