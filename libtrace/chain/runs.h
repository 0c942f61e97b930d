/* The runs that one operand holds, for a comparison: the entries of a directory or an archive. */
#ifndef TRACE_CHAIN_RUNS_H
#define TRACE_CHAIN_RUNS_H

#include "chain/files.h"

struct trace_run {
	char *path;
	/* For the chain's option of that name, unless its count is 0. It borrows its items. */
	struct trace_files files;
};

/* All zeros is empty. It must not move once it is filled. */
struct trace_run_list {
	TRACE_ARRAY(struct trace_run) entries;
	struct trace_files operand, members;
};

/* With is_one the operand is a single run, as any plain file is. 0, or -1. Free them either way. */
int trace_run_list_fill(
    struct trace_run_list *runs, char *path, bool is_one, struct trace_diagnostics *diag);
void trace_run_list_free(struct trace_run_list *runs);

#endif
