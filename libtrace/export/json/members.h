/* The top-level members that a JSON output passes through, after its events. */
#ifndef TRACE_EXPORT_JSON_MEMBERS_H
#define TRACE_EXPORT_JSON_MEMBERS_H

#include "base/map.h"
#include "model/event.h"

struct trace_json_member {
	const struct trace_text *key, *value;
	uint32_t repeat; /* 1, or more for a later input's different value under the same key */
};

/* All zeros is empty. */
struct trace_json_members {
	struct trace_arena *arena;
	TRACE_ARRAY(struct trace_json_member) list;
	struct trace_map first_of_key, repeats, seen;
};

/* Copies a TRACE_META_MEMBER event. */
void trace_json_members_add(struct trace_json_members *members, const struct trace_event *member);

/* Writes each with a comma in front. */
void trace_json_members_put(const struct trace_json_members *members, struct trace_buf *out);

void trace_json_members_free(struct trace_json_members *members);

#endif
