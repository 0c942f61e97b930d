/* A chain opens the inputs and runs them through stages, adding those that are missing. */
#ifndef TRACE_CHAIN_CHAIN_H
#define TRACE_CHAIN_CHAIN_H

#include "analysis/callgraph/callgraph.h"
#include "chain/opts.h"

struct trace_chain;

/* Copies opts, but borrows what they point to, and diag. */
struct trace_chain *trace_chain_new(
    const struct trace_chain_opts *, struct trace_diagnostics *diag);

/*
 * Takes over a stage that sees the events as the readers give them, before any sort, and passes
 * them on. Call it before adding others. Accepts NULL.
 */
void trace_chain_watch_input(struct trace_chain *chain, struct trace_stage *stage);

/* Has the events meet these needs (see needs.h) at this point of the chain. */
void trace_chain_require(struct trace_chain *chain, unsigned needs);

/*
 * Takes over the stage, and any linked to it, and adds each after those that it needs. NULL stands
 * for a stage that could not be made, whose failure the run then gives. The last stage must be a
 * sink.
 */
void trace_chain_add(struct trace_chain *chain, struct trace_stage *stage);

/* Adds the stage that folds the events into a call tree. It borrows the texts of opts. */
void trace_chain_add_callgraph(struct trace_chain *chain, const struct trace_callgraph_opts *opts);

/* Adds the stages that hang each slice under its cause, as trace-link does. */
void trace_chain_add_linker(struct trace_chain *chain);

/* Adds those of trace-critical. It borrows the glob that names the targets, which may be NULL. */
void trace_chain_add_critical(struct trace_chain *chain, const char *glob);

/* Gives 0 if there is a result, even from damaged input. Else -1, with the diagnostics' error. */
int trace_chain_run(struct trace_chain *chain);

/* In place of a run, for a branch: gives up its stages, linked in order. NULL on failure. */
struct trace_stage *trace_chain_take_stages(struct trace_chain *chain);

void trace_chain_free(struct trace_chain *chain); /* accepts NULL */

#endif
