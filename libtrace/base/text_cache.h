/*
 * Remembers where a buffer holds what was lately written for a key, so that the next time is a
 * copy. Most of each line of a trace's text repeats an earlier one. All zeros is empty.
 */
#ifndef TRACE_BASE_TEXT_CACHE_H
#define TRACE_BASE_TEXT_CACHE_H

#include <stdint.h>

#include "base/buf.h"

struct trace_text_cache {
	struct trace_text_cache_slot {
		uint64_t key;
		size_t start, len;
	} slots[1024];
};

/* Repeats the key's text, or else gives false: then write it, and call trace_text_cache_learn(). */
static inline bool
trace_text_cache_repeat(struct trace_text_cache *cache, struct trace_buf *out, uint64_t key)
{
	if (cache == NULL)
		return false;

	struct trace_text_cache_slot *slot = &cache->slots[key % TRACE_COUNT_OF(cache->slots)];

	if (slot->key != key || key == 0) {
		*slot = (struct trace_text_cache_slot){ key, out->len, 0 };
		return false;
	}

	char *end = trace_buf_room(out, slot->len);

	trace_buf_commit(out, mempcpy(end, out->bytes + slot->start, slot->len));
	return true;
}

static inline void
trace_text_cache_learn(struct trace_text_cache *cache, const struct trace_buf *out, uint64_t key)
{
	if (cache != NULL) {
		struct trace_text_cache_slot *slot =
		    &cache->slots[key % TRACE_COUNT_OF(cache->slots)];

		slot->len = out->len - slot->start;
	}
}

#endif
