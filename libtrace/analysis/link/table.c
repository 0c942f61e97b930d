#include "analysis/link/table.h"

#include "base/limits.h"

void
trace_link_table_init(struct link_table *table, size_t max_bytes, struct trace_diagnostics *diag)
{
	*table = (struct link_table){ .placed = trace_spill_map_new(
					  sizeof(struct link_entry), max_bytes / 3 * 2, diag),
		.offered = trace_spill_map_new(sizeof(struct link_entry), max_bytes / 3, diag),
		.arena = trace_arena_new(0) };
}

void
trace_link_table_free(struct link_table *table)
{
	trace_spill_map_free(table->placed);
	trace_spill_map_free(table->offered);
	trace_arena_release(table->arena);
	trace_map_free(&table->labels);
	trace_map_free(&table->lineages);
	free(table->frames.items);
}

const struct trace_label *
trace_link_table_label(struct link_table *table, const struct trace_label *label)
{
	struct trace_map_slot *slot = trace_map_put(&table->labels, label->hash);

	if (slot->object == NULL)
		slot->object = trace_label_copy(table->arena, label);
	return slot->object;
}

int
trace_link_table_get(struct link_table *table, int64_t id, struct link_entry *entry)
{
	int found = trace_spill_map_get(table->placed, (uint64_t)id, entry);

	return found != 0 ? found : trace_spill_map_get(table->offered, (uint64_t)id, entry);
}

int
trace_link_table_parent(struct link_table *table, struct trace_spill_map *map,
    const struct trace_event *slice, struct link_entry *parent)
{
	const struct trace_ancestry *ancestor = slice->ancestry->parent;
	const struct trace_stack *frame = slice->stack->parent;
	int found = 0;

	*parent = (struct link_entry){ 0 };
	table->frames.count = 0;
	for (; ancestor != NULL &&
	     (found = trace_spill_map_get(map, (uint64_t)ancestor->slice_id, parent)) == 0;
	     ancestor = ancestor->parent, frame = frame != NULL ? frame->parent : NULL) {
		*TRACE_PUSH(table->frames) = (struct link_frame){ ancestor->slice_id,
			frame != NULL ? trace_link_table_label(table, frame->label) : NULL };
	}
	for (int64_t id = ancestor != NULL ? ancestor->slice_id : 0;
	     found >= 0 && table->frames.count > 0;) {
		struct link_frame missing = table->frames.items[--table->frames.count];

		*parent = (struct link_entry){ .parent_id = id,
			.label = missing.label,
			.start = TRACE_NONE,
			.end = TRACE_NONE,
			.step = TRACE_NONE,
			.place = trace_hash_mix(
			    parent->place, missing.label != NULL ? missing.label->hash : 0),
			.depth = parent->has_moved
			    ? parent->depth + 1
			    : slice->depth - 1 - (int32_t)table->frames.count,
			.has_moved = parent->has_moved };
		id = missing.id;
		found = trace_spill_map_put(map, (uint64_t)id, parent);
	}
	return found < 0 ? -1 : 0;
}

int
trace_link_table_lineage(
    struct link_table *table, int64_t id, struct trace_arena *arena, struct link_lineage *lineage)
{
	const struct link_lineage *known = NULL;
	struct link_entry entry;

	table->frames.count = 0;
	for (; id != 0 && (known = trace_map_get(&table->lineages, trace_key_of_slice(id))) == NULL;
	     id = entry.parent_id) {
		int found = trace_link_table_get(table, id, &entry);

		if (found <= 0 || table->frames.count == TRACE_MAX_DEPTH)
			return TRACE_MIN(found, 0);
		*TRACE_PUSH(table->frames) = (struct link_frame){ id, entry.label };
	}
	*lineage = known != NULL ? *known : (struct link_lineage){ 0 };
	while (table->frames.count > 0) {
		struct link_frame frame = table->frames.items[--table->frames.count];
		struct link_lineage *kept = trace_arena_alloc(arena, sizeof(*kept));

		if (frame.label != NULL)
			lineage->stack = trace_stack_new(arena, lineage->stack, frame.label);
		lineage->ancestry = trace_ancestry_new(arena, lineage->ancestry, frame.id);
		*kept = *lineage;
		trace_map_put(&table->lineages, trace_key_of_slice(frame.id))->pointer = kept;
	}
	return lineage->ancestry == NULL || lineage->ancestry->depth + 1 < TRACE_MAX_DEPTH;
}
