/* The members of one JSON event, as the parser gathers them, and their meaning. */
#ifndef TRACE_IMPORT_CHROME_MEMBERS_H
#define TRACE_IMPORT_CHROME_MEMBERS_H

#include "stream/builder.h"
#include "stream/value.h"

enum chrome_key {
	CHROME_PH,
	CHROME_NAME,
	CHROME_CAT,
	CHROME_TS,
	CHROME_DUR,
	CHROME_PID,
	CHROME_TID,
	CHROME_TTS,
	CHROME_TDUR,
	CHROME_ID,
	CHROME_SCOPE,
	CHROME_FILE,
	CHROME_LINE,
	CHROME_DEPTH,
	CHROME_STACK_ID,
	CHROME_PARENT_STACK_ID,
	CHROME_GRPC_T,
	CHROME_GRPC_THD,
	CHROME_GRPC_TYPE,
	CHROME_GRPC_TAG,
	CHROME_GRPC_IMP,
	/* These three are kept as typed values; those above only if a string or a number. */
	CHROME_ARGS,
	CHROME_ID2,
	CHROME_FLAGS,
	CHROME_OTHER,
};

struct chrome_members {
	uint32_t present, quoted; /* by key */
	struct trace_span texts[CHROME_ARGS];
	struct trace_buf bufs[CHROME_OTHER + 1]; /* typed values, and texts that had escapes */
	/* bufs[CHROME_OTHER] is an object without its end: what the model has no place for. */

	bool has_profile_events;              /* set by any "P" event; the reader clears it */
	bool has_meta_events;                 /* the same for "M" */
	const struct trace_track *last_track; /* a guess for the next event; NULL in a new batch */
};

extern const char *const trace_chrome_key_names[CHROME_OTHER];

enum chrome_key trace_chrome_key(struct trace_span text);

/* Adds the event to the builder. Gives NULL, or why it is invalid. */
const char *trace_chrome_build(struct chrome_members *members, struct trace_builder *builder);

static inline bool
chrome_has(const struct chrome_members *members, enum chrome_key key)
{
	return (members->present >> key & 1) != 0;
}

#endif
