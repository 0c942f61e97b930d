/* The frames that a call tree puts above an event's stack: --root. */
#ifndef TRACE_ANALYSIS_ROOTS_H
#define TRACE_ANALYSIS_ROOTS_H

#include "model/fields.h"
#include "model/tree.h"

struct trace_roots {
	unsigned needs;    /* see stage.h */
	bool follow_track; /* events on one track have the same roots */

	bool is_default;
	struct trace_fields fields;
	struct trace_buf scratch;
};

/* Borrows list: fields, "none", or NULL for the thread's name. -1 for an unknown field. */
int trace_roots_init(struct trace_roots *roots, const char *list, struct trace_diagnostics *diag);
void trace_roots_free(struct trace_roots *roots);

/* Whether a track as it comes from its reader has all that the roots need. */
bool trace_roots_are_known(const struct trace_roots *roots, const struct trace_track *track);

/* The node of tree that the event's stack starts under. */
uint32_t trace_roots_find(
    struct trace_roots *, struct trace_tree *tree, const struct trace_event *);

#endif
