/* The tests of a selection. A repeated test means "or". */
#ifndef TRACE_ANALYSIS_SELECT_OPTIONS_H
#define TRACE_ANALYSIS_SELECT_OPTIONS_H

#include "model/choice.h"
#include "model/fields.h"

struct trace_time_bound {
	enum { TRACE_FROM_FIRST, TRACE_BEFORE_LAST, TRACE_ON_CLOCK } base;
	int64_t ns;
};

struct trace_time_bounds {
	struct trace_time_bound *items;
	size_t count, capacity;
};

/* Borrowed texts. */
struct trace_patterns {
	const char **items;
	size_t count, capacity;
};

/* The field's name lies in text, which the options own. */
struct trace_field_test {
	struct trace_field field;
	const char *glob;
	char *text;
};

/* All zeros keeps everything. */
struct trace_select_opts {
	struct trace_patterns names, cats, threads, subtrees, during; /* globs */
	struct trace_patterns pids, tids;            /* each an id, or ids joined by commas */
	TRACE_ARRAY(struct trace_field_test) args;   /* any one is enough */
	TRACE_ARRAY(struct trace_field_test) fields; /* any one for each field */
	struct trace_choice choice;
	struct trace_time_bounds since, until;
	bool has_min_dur, has_max_depth;
	int64_t min_dur_ns, max_depth;

	bool keeps_descendants, inverts;
	/* Also keeps all within this time of what passes. Not with keeps_descendants or clips. */
	bool has_context;
	int64_t context_ns;
	/* Cuts slices, and their self time, to since and until. Not together with inverts. */
	bool clips;
};

#endif
