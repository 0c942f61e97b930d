/*
 * Builds a call tree from slices that take new names. A slice ends before its parent, whose new
 * name is not known until then; so subtrees wait, merged, under their open parents.
 */
#ifndef TRACE_ANALYSIS_RENEST_H
#define TRACE_ANALYSIS_RENEST_H

#include "model/tree.h"

struct trace_renester;

struct trace_renester *trace_renester_new(void);
void trace_renester_free(struct trace_renester *renester); /* accepts NULL */

/* Takes slices in the order of their ends, always with the same tree. Stacks start under root. */
void trace_renester_add(struct trace_renester *renester, struct trace_tree *tree, uint32_t root,
    const struct trace_event *slice, struct trace_str name);

/* Adds the slices whose parents never came, under the names that their stacks give. */
void trace_renester_finish(struct trace_renester *renester, struct trace_tree *tree);

#endif
