/* Reads small files ahead of their turn on the workers, since each is too small to share out. */
#ifndef TRACE_CHAIN_AHEAD_H
#define TRACE_CHAIN_AHEAD_H

#include "base/ordered_map.h"
#include "chain/read_file.h"

/* Set the first two members; the rest start as zeros. */
struct trace_ahead {
	const struct trace_files *files;
	const struct trace_import_opts *opts;

	struct trace_ordered_map reads;
	size_t next_submitted;
	struct trace_stage *next; /* of the call under way */
	struct trace_diagnostics *diag;
};

/* As trace_file_read(), for each index in turn. */
int trace_ahead_read(
    struct trace_ahead *, size_t index, struct trace_stage *, struct trace_diagnostics *);

void trace_ahead_free(struct trace_ahead *ahead);

#endif
