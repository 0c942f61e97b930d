/*
 * Remembers where a buffer holds what was lately written for a key, so that the next time is a
 * copy. Most of each line of a trace's text repeats an earlier one. All zeros is empty.
 */
#ifndef TRACE_BASE_ECHO_H
#define TRACE_BASE_ECHO_H

#include <stdint.h>

#include "base/buf.h"

struct trace_echo {
	struct trace_echo_slot {
		uint64_t key;
		size_t start, len;
	} slots[1024];
};

/* Repeats the key's text, or else gives false: then write it, and call trace_echo_learn(). */
static inline bool
trace_echo_repeat(struct trace_echo *echo, struct trace_buf *out, uint64_t key)
{
	if (echo == NULL)
		return false;

	struct trace_echo_slot *slot = &echo->slots[key % TRACE_COUNT_OF(echo->slots)];

	if (slot->key != key || key == 0) {
		*slot = (struct trace_echo_slot){ key, out->len, 0 };
		return false;
	}

	char *end = trace_buf_room(out, slot->len);

	trace_buf_commit(out, mempcpy(end, out->bytes + slot->start, slot->len));
	return true;
}

static inline void
trace_echo_learn(struct trace_echo *echo, const struct trace_buf *out, uint64_t key)
{
	if (echo != NULL) {
		struct trace_echo_slot *slot = &echo->slots[key % TRACE_COUNT_OF(echo->slots)];

		slot->len = out->len - slot->start;
	}
}

#endif
