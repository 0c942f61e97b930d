/* A chain opens the inputs and runs them through stages, adding those that are missing. */
#ifndef TRACE_CHAIN_CHAIN_H
#define TRACE_CHAIN_CHAIN_H

#include "analysis/callgraph/callgraph.h"
#include "analysis/slice/slicer.h"
#include "sort/sorter.h"
#include "stream/import.h"

struct trace_offset {
	const char *path;
	int64_t shift_ns;
};

/* All zeros reads standard input with every default. */
struct trace_chain_opts {
	char *const *paths; /* files and directories; "-" is standard input */
	size_t path_count;
	TRACE_ARRAY(struct trace_offset) offsets;
	bool same_host; /* equal pids of different inputs are one process */
	/*
	 * For aggregates. With keeps_pids no pid is renumbered. With inputs_apart each input is
	 * sorted and sliced alone, which is faster; but times are then not aligned, and each
	 * input has its own first time. It has no effect with same_host or a need for such times.
	 */
	bool keeps_pids, inputs_apart;

	struct trace_import_opts import;
	struct trace_sort_opts sort;
	struct trace_slice_opts slice;
};

struct trace_chain;

/* Copies opts, but borrows what they point to, and diag. */
struct trace_chain *trace_chain_new(
    const struct trace_chain_opts *, struct trace_diagnostics *diag);

/* Adds the stages that give these needs (see stage.h), unless earlier ones do. */
void trace_chain_require(struct trace_chain *chain, unsigned needs);

/*
 * Takes over the stage, and any linked to it, and adds each after those that it needs. NULL stands
 * for a stage that could not be made, whose failure the run then gives. The last stage must be a
 * sink.
 */
void trace_chain_add(struct trace_chain *chain, struct trace_stage *stage);

/* Adds the stage that folds the events into a call tree. It borrows the texts of opts. */
void trace_chain_add_callgraph(struct trace_chain *chain, const struct trace_callgraph_opts *opts);

/* 0 if there is a result, though the diagnostics may count damage; -1 with the diagnostics' error.
 */
int trace_chain_run(struct trace_chain *chain);

void trace_chain_free(struct trace_chain *chain); /* accepts NULL */

#endif
