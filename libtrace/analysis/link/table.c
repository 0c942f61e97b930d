#include "analysis/link/table.h"

#include "base/limits.h"

/* More than any one stack holds. Past it, the open ancestors are taken to be missing. */
enum { MAX_OPEN_ANCESTORS = 2 * TRACE_MAX_DEPTH };

struct link_frame {
	int64_t id;
	const struct trace_label *label;
};

void
trace_link_table_init(struct link_table *table, size_t max_bytes, struct trace_diagnostics *diag)
{
	*table = (struct link_table){ .arena = trace_arena_new(0) };
	trace_paged_array_init(&table->slices, sizeof(struct link_slice), max_bytes / 5 * 4, diag);
	trace_id_map_init(&table->numbers, max_bytes / 5, diag);
	*TRACE_PUSH(table->labels) = NULL;
}

void
trace_link_table_free(struct link_table *table)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&table->open_ancestors, slot)) != NULL;)
		free(slot->pointer);
	trace_map_free(&table->open_ancestors);
	trace_paged_array_free(&table->slices);
	trace_id_map_free(&table->numbers);
	free((void *)table->labels.items);
	free(table->threads.items);
	trace_map_free(&table->label_indices);
	trace_map_free(&table->thread_indices);
	trace_arena_release(table->arena);
	trace_map_free(&table->lineages);
	free(table->frames.items);
}

bool
trace_link_table_has_failed(const struct link_table *table)
{
	return table->slices.has_failed || trace_id_map_has_failed(&table->numbers);
}

static uint32_t
index_of_label(struct link_table *table, const struct trace_label *label)
{
	struct trace_map_slot *slot = trace_map_put(&table->label_indices, label->hash);

	if (slot->number == 0) {
		slot->number = table->labels.count;
		*TRACE_PUSH(table->labels) = trace_label_copy(table->arena, label);
	}
	return (uint32_t)slot->number;
}

static uint32_t
index_of_thread(struct link_table *table, const struct trace_track *track)
{
	struct trace_map_slot *slot = trace_map_put(&table->thread_indices, track->key);

	if (slot->number == 0) {
		*TRACE_PUSH(table->threads) = (struct link_thread){ track->process_key, false };
		slot->number = table->threads.count;
	}
	return (uint32_t)slot->number - 1;
}

static struct link_slice *
append(struct link_table *table)
{
	if (table->count < UINT32_MAX - 1) {
		table->count++;
	} else {
		table->slices.has_failed = true;
		trace_fail(table->slices.diag, "there are more slices to link than the limit of %u",
		    table->count);
	}
	return trace_link_change_slice(table, table->count);
}

/* One that comes after all gets a second record, and the index prefers that. */
static void
add_missing_ancestors(struct link_table *table)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&table->open_ancestors, slot)) != NULL;) {
		*append(table) = *(struct link_slice *)slot->pointer;
		free(slot->pointer);
	}
	trace_map_free(&table->open_ancestors);
}

/*
 * An ancestor ends after its descendants, and so comes later. But it never comes if a filter
 * removed it or the input was cut off. So what its descendants say of it is kept until it does.
 */
static void
note_ancestors(struct link_table *table, const struct trace_event *slice)
{
	const struct trace_stack *frame = slice->stack->parent;
	int32_t depth = slice->depth;

	if (table->open_ancestors.count > MAX_OPEN_ANCESTORS)
		add_missing_ancestors(table);
	for (const struct trace_ancestry *ancestor = slice->ancestry->parent; ancestor != NULL;
	     ancestor = ancestor->parent, frame = frame != NULL ? frame->parent : NULL) {
		struct trace_map_slot *slot =
		    trace_map_put(&table->open_ancestors, trace_key_of_slice(ancestor->slice_id));

		if (slot->pointer != NULL)
			return;

		struct link_slice *record = slot->pointer = trace_alloc(sizeof(*record));

		*record = (struct link_slice){ .id = ancestor->slice_id,
			.parent_id = ancestor->parent != NULL ? ancestor->parent->slice_id : 0,
			.start = TRACE_NONE,
			.end = TRACE_NONE,
			.label = frame != NULL ? index_of_label(table, frame->label) : 0,
			.depth = --depth };
	}
}

uint32_t
trace_link_table_add(struct link_table *table, const struct trace_event *slice)
{
	int64_t id = slice->ancestry->slice_id;
	struct link_slice *open = trace_map_get(&table->open_ancestors, trace_key_of_slice(id));
	bool may_lack_children =
	    (slice->flags & TRACE_FLAG_FILTERED) != 0 && slice->self != TRACE_NONE;

	if (open != NULL) {
		trace_map_remove(&table->open_ancestors, trace_key_of_slice(id));
		free(open);
	}
	note_ancestors(table, slice);
	*append(table) = (struct link_slice){ .id = id,
		.parent_id = trace_parent_id(slice),
		.start = slice->ts,
		.end = trace_event_end(slice),
		.children_ns =
		    may_lack_children ? trace_subtract_clamped(slice->dur, slice->self) : 0,
		.label = index_of_label(table, slice->label),
		.thread = index_of_thread(table, slice->track),
		.depth = slice->depth,
		.is_fixed = (slice->flags & TRACE_FLAG_LINKED) != 0 && slice->stack->parent != NULL,
		.is_async = (slice->flags & TRACE_FLAG_ASYNC) != 0 };
	return table->count;
}

void
trace_link_table_index(struct link_table *table)
{
	add_missing_ancestors(table);
	for (uint32_t number = 1; number <= table->count; number++) {
		const struct link_slice *slice = trace_link_slice(table, number);

		if (slice->start != TRACE_NONE || trace_link_table_find(table, slice->id) == 0)
			trace_id_map_put(&table->numbers, (uint64_t)slice->id, number);
	}
}

bool
trace_link_table_lineage(
    struct link_table *table, int64_t id, struct trace_arena *arena, struct link_lineage *lineage)
{
	const struct link_lineage *known = NULL;

	table->frames.count = 0;
	while (
	    id != 0 && (known = trace_map_get(&table->lineages, trace_key_of_slice(id))) == NULL) {
		const struct link_slice *slice =
		    trace_link_slice(table, trace_link_table_find(table, id));

		if (table->frames.count == TRACE_MAX_DEPTH)
			return false;
		*TRACE_PUSH(table->frames) =
		    (struct link_frame){ id, table->labels.items[slice->label] };
		id = slice->parent_id;
	}
	*lineage = known != NULL ? *known : (struct link_lineage){ 0 };
	while (table->frames.count > 0) {
		struct link_frame frame = table->frames.items[--table->frames.count];
		struct link_lineage *kept = trace_arena_alloc(arena, sizeof(*kept));

		/* A span's missing parent has an id and no name. */
		if (frame.label != NULL)
			lineage->stack = trace_stack_new(arena, lineage->stack, frame.label);
		lineage->ancestry = trace_ancestry_new(arena, lineage->ancestry, frame.id);
		*kept = *lineage;
		trace_map_put(&table->lineages, trace_key_of_slice(frame.id))->pointer = kept;
	}
	return lineage->ancestry == NULL || lineage->ancestry->depth + 1 < TRACE_MAX_DEPTH;
}
