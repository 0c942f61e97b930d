/* What aggregates call a slice or a frame: --name-by and --simplify. */
#ifndef TRACE_ANALYSIS_NAMING_H
#define TRACE_ANALYSIS_NAMING_H

#include "model/fields.h"

/* All zeros leaves names as they are. */
struct trace_naming_opts {
	const char *name_by; /* a list of fields, or NULL */
	bool simplifies;
};

struct trace_naming;

/* Borrows opts->name_by. NULL, after trace_fail(), for an unknown field. */
struct trace_naming *trace_naming_new(
    const struct trace_naming_opts *, struct trace_diagnostics *diag);
void trace_naming_free(struct trace_naming *naming); /* accepts NULL */

/* Those of --name-by. */
const struct trace_fields *trace_naming_fields(const struct trace_naming *naming);

/* The needs (see stage.h) of a stage that uses it. */
unsigned trace_naming_needs(const struct trace_naming *naming);

/*
 * The name of a slice: those of the --name-by fields that it has, joined by spaces, or its own if
 * it has none of them; then simplified. It lasts until the next call.
 */
struct trace_str trace_naming_name(struct trace_naming *, const struct trace_event *event);

/* Its label under that name: either event->label, or one that lasts until the next call. */
const struct trace_label *trace_naming_label(
    struct trace_naming *, const struct trace_event *event);

/* Any text, simplified if that was asked for. It lasts until the next call. */
struct trace_str trace_naming_text(struct trace_naming *naming, struct trace_str text);

#endif
