/* Gives slices their ids, in the order in which they come. See model/ancestry.h for the forms. */
#ifndef TRACE_ANALYSIS_SLICE_NUMBERING_H
#define TRACE_ANALYSIS_SLICE_NUMBERING_H

#include "model/ancestry.h"

/* An input may both state ids and need new ones. The kind that comes second is hashed. */
struct input_ids {
	int64_t count; /* of new ids */
	bool states_ids;
};

/* All zeros is ready. Release it with free(numbering.items). */
struct numbering {
	struct input_ids *items;
	size_t count, capacity;
};

static inline struct input_ids *
trace_ids_of_input(struct numbering *numbering, uint32_t input)
{
	while (TRACE_UNLIKELY(numbering->count <= input))
		*TRACE_PUSH(*numbering) = (struct input_ids){ 0 };
	return &numbering->items[input];
}

static inline int64_t
trace_new_id(struct numbering *numbering, uint32_t input)
{
	struct input_ids *ids = trace_ids_of_input(numbering, input);
	int64_t id = ++ids->count;

	if (TRACE_UNLIKELY(ids->states_ids))
		id = trace_id_of_hash(trace_hash_mix(0, (uint64_t)id));
	return trace_id_renumbered(id, input);
}

/* The id for one that the input states. 0 stays 0. */
static inline int64_t
trace_stated_id(struct numbering *numbering, uint32_t input, int64_t id)
{
	struct input_ids *ids = trace_ids_of_input(numbering, input);

	if (id == 0 || id >= TRACE_ID_GLOBAL)
		return id;
	ids->states_ids |= ids->count == 0;
	if (!ids->states_ids || id >> TRACE_ID_COUNT_BITS != 0)
		id = trace_id_of_hash(trace_hash_mix(1, (uint64_t)id));
	return trace_id_renumbered(id, input);
}

#endif
