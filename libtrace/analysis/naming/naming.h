/* What aggregates call a slice or a frame: --name-by, --simplify and --rename. */
#ifndef TRACE_ANALYSIS_NAMING_H
#define TRACE_ANALYSIS_NAMING_H

#include "model/fields.h"

enum { TRACE_MAX_RENAMES = 64 };

/* All zeros leaves names as they are. */
struct trace_naming_opts {
	const char *name_by; /* a list of fields, or NULL */
	bool simplifies;
	struct trace_rename_rules {
		const char *items[TRACE_MAX_RENAMES]; /* each "REGEX=TEXT" */
		size_t count;
	} renames;
};

/* Whether the text of a name may change, and not only which field gives it. */
static inline bool
trace_naming_rewrites(const struct trace_naming_opts *opts)
{
	return opts->simplifies || opts->renames.count > 0;
}

struct trace_naming;

/* Borrows the texts of opts. NULL, after trace_fail(), for an unknown field or a bad rule. */
struct trace_naming *trace_naming_new(
    const struct trace_naming_opts *, struct trace_diagnostics *diag);
void trace_naming_free(struct trace_naming *naming); /* accepts NULL */

/* Those of --name-by. */
const struct trace_fields *trace_naming_fields(const struct trace_naming *naming);

/* The needs (see stage.h) of a stage that uses it. */
unsigned trace_naming_needs(const struct trace_naming *naming);

/*
 * The name of a slice: those of the --name-by fields that it has, joined by spaces, or its own if
 * it has none of them. It lasts until the next call.
 */
struct trace_str trace_naming_plain_name(struct trace_naming *, const struct trace_event *event);

/* The same, simplified and renamed. A name must not be renamed twice. */
struct trace_str trace_naming_name(struct trace_naming *, const struct trace_event *event);

/* Its label under that name: either event->label, or one that lasts until the next call. */
const struct trace_label *trace_naming_label(
    struct trace_naming *, const struct trace_event *event);

/* Any text, simplified and renamed if that was asked for. It lasts until the next call. */
struct trace_str trace_naming_text(struct trace_naming *naming, struct trace_str text);

#endif
