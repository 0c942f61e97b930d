/* A sink that gives every event to each of several branches, so one input has many answers. */
#ifndef TRACE_CHAIN_FAN_OUT_H
#define TRACE_CHAIN_FAN_OUT_H

#include "chain/chain.h"

/*
 * Adds the branches. It is called once, as late as possible: when the first events arrive, which it
 * may look at. Without any events, `first` is NULL. 0, or -1 after trace_fail().
 */
typedef int trace_branch_maker(
    void *context, struct trace_stage *fan_out, const struct trace_batch *first);

/* The branches get sliced events with names, and are finished in the order in which they came. */
struct trace_stage *trace_fan_out_new(trace_branch_maker *make_branches, void *context);

/* An empty chain whose stages may hold max_bytes. It borrows diag. */
struct trace_chain *trace_branch_new(size_t max_bytes, struct trace_diagnostics *diag);

/* Takes over a branch that ends in a sink. -1 if one of its stages could not be made. */
int trace_fan_out_add(struct trace_stage *fan_out, struct trace_chain *branch);

#endif
