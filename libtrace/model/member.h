/* Top-level members of our own, each an object of whole numbers. They survive every filter. */
#ifndef TRACE_MODEL_MEMBER_H
#define TRACE_MODEL_MEMBER_H

#include "model/builder.h"

struct trace_member_number {
	const char *key;
	int64_t value;
};

/* The pointer lasts until the next event is added. */
struct trace_event *trace_member_add(struct trace_builder *builder, const char *name,
    const struct trace_member_number *numbers, size_t count);

bool trace_event_is_member(const struct trace_event *event, const char *name);

/* False if the member has no whole number under that key. */
bool trace_member_read(const struct trace_event *member, const char *key, int64_t *number);

#endif
