/* The stage that folds samples, slices and trees into one call tree, and passes on its nodes. */
#ifndef TRACE_ANALYSIS_CALLGRAPH_H
#define TRACE_ANALYSIS_CALLGRAPH_H

#include "analysis/naming/naming.h"
#include "model/choice.h"
#include "stream/stage.h"

/* All zeros is the default. */
struct trace_callgraph_opts {
	const char *root; /* fields, a frame for each, or "none"; NULL: the thread's name */
	struct trace_choice choice; /* if none is made, the first sampled event, or the slices */
	bool inverts;
	struct trace_naming_opts naming;
};

/* Copies opts and borrows their texts. NULL, after trace_fail(), for a bad field or choice. */
struct trace_stage *trace_callgraph_new(
    const struct trace_callgraph_opts *, struct trace_diagnostics *);

/*
 * A stage to go ahead of the sorter and the slicer that callgraph needs. It hands callgraph the
 * samples and nodes that need neither, so they are never held. It borrows callgraph.
 */
struct trace_stage *trace_callgraph_shortcut_new(struct trace_stage *callgraph);

#endif
