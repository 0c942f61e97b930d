/* V8's CPU profiles, whole or in chunks. Times are shared out as in Chrome's DevTools. */
#ifndef TRACE_IMPORT_CHROME_V8_H
#define TRACE_IMPORT_CHROME_V8_H

#include "import/chrome/expansion.h"

/* Whether a member is the one that holds a profile's nodes. */
bool trace_v8_is_call_tree(struct trace_str key, struct trace_str value);

/* Whether an object has the members of a whole profile. */
bool trace_v8_is_profile(struct trace_str object);

/* Adds the samples of a whole profile. track may be NULL. */
void trace_v8_expand_profile(
    struct chrome_expansion *, struct trace_str object, const struct trace_track *track);

/* The profiles that come in chunks. All zeros is empty. */
struct v8_profiles {
	TRACE_ARRAY(struct v8_profile *) list;
	struct trace_map by_id;
};

/* Takes "Profile" and "ProfileChunk" events in the order of their times, and borrows them. */
void trace_v8_take_event(struct v8_profiles *profiles, const struct trace_event *event);

/* Adds the samples of them all, and frees them. */
void trace_v8_expand_chunks(struct chrome_expansion *expansion, struct v8_profiles *profiles);

#endif
