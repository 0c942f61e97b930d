/* The members of one JSON event, as the parser gathers them, and their meaning. */
#ifndef TRACE_IMPORT_CHROME_MEMBERS_H
#define TRACE_IMPORT_CHROME_MEMBERS_H

#include "import/chrome/keys.h"
#include "model/builder.h"
#include "model/value.h"

struct chrome_members {
	uint32_t present, quoted; /* by key */
	struct trace_str texts[CHROME_ARGS];
	struct trace_buf bufs[CHROME_OTHER + 1]; /* typed values, and texts that had escapes */
	/* bufs[CHROME_OTHER] is an object without its end: what the model has no place for. */

	bool has_profile_events; /* set by any that may hold samples; the reader clears it */
	bool has_instants;       /* likewise, by any "i" event */
	bool has_meta_events;    /* the same for "M" */
	const struct trace_track *last_track; /* a guess for the next event; NULL in a new batch */
};

/* Adds the event to the builder. Gives NULL, or why it is invalid. */
const char *trace_chrome_build(struct chrome_members *members, struct trace_builder *builder);

/* A pid or tid that went through floating point, as in pandas, is the same: 1.0 is 1. */
struct trace_str trace_chrome_task_id(struct trace_str text, bool is_string);

static inline bool
chrome_has(const struct chrome_members *members, enum chrome_key key)
{
	return (members->present >> key & 1) != 0;
}

#endif
