/*
 * Finds the begin that an end names. It is nearly always near the top, so a lane's begins are
 * indexed only once a search has gone far. The indexed ones are always the outermost.
 */
#include "analysis/slice/nest.h"

enum { MAX_SEARCHED = 16 };

static uint64_t
name_hash_of(const struct open_slice *begin)
{
	return trace_text_hash(begin->event.label->name);
}

static void
index_begins(struct nest *nest, struct lane *lane)
{
	struct open_slice *last = top_begin(lane);

	while (last != NULL && !last->is_indexed)
		last = outer_begin(lane, &last->begun);
	for (struct link *link = last != NULL ? last->begun.after : lane->begins.after;
	     link != &lane->begins; link = link->after) {
		struct open_slice *begin = NEST_OWNER(link, struct open_slice, begun);
		struct trace_map_slot *slot = trace_map_put(
		    &nest->named_begins, trace_hash_mix(lane->key, name_hash_of(begin)));
		struct open_slice *namesake = slot->pointer;

		link_init(&begin->namesakes);
		if (namesake != NULL)
			link_append(namesake->namesakes.after, &begin->namesakes);
		slot->pointer = begin;
		begin->is_indexed = true;
	}
}

struct open_slice *
trace_nest_find_begin(struct nest *nest, struct lane *lane, uint64_t name_hash)
{
	struct open_slice *begin = top_begin(lane);

	for (int searched = 0; searched < MAX_SEARCHED; searched++) {
		if (begin == NULL || name_hash_of(begin) == name_hash)
			return begin;
		begin = outer_begin(lane, &begin->begun);
	}
	index_begins(nest, lane);
	return trace_map_get(&nest->named_begins, trace_hash_mix(lane->key, name_hash));
}

void
trace_nest_unindex_begin(struct nest *nest, struct open_slice *begin)
{
	uint64_t key = trace_hash_mix(begin->lane->key, name_hash_of(begin));
	struct trace_map_slot *slot = trace_map_find(&nest->named_begins, key);

	if (begin->namesakes.before == &begin->namesakes)
		trace_map_remove(&nest->named_begins, key);
	else if (slot->pointer == begin)
		slot->pointer = NEST_OWNER(begin->namesakes.before, struct open_slice, namesakes);
	link_remove(&begin->namesakes);
	begin->is_indexed = false;
}
