#include "analysis/slice/totals.h"

#include "base/map.h"
#include "model/value.h"

enum { MAX_REMEMBERED_STACKS = 1 << 18, OUTERMOST = 1, INNER };

/* Deeper stacks are not searched: each is reached from the last one on its thread. */
enum { MAX_FRAMES_SEARCHED = 256, MAX_PATH_FRAMES = 1 << 20 };

struct frame {
	uint64_t stack_hash, name_hash;
};

struct path {
	TRACE_ARRAY(struct frame) frames;
	struct trace_map names; /* how many of the frames have each */
};

struct total {
	const struct trace_text *name;
	const struct trace_track *track; /* of its first call */
	int64_t count, sum_ns;
};

struct trace_totals {
	struct trace_arena *arena;
	struct trace_map by_name, tracks, stacks, paths;
	TRACE_ARRAY(struct total) totals;
	size_t path_frames;
	int64_t first_ts;
};

struct trace_totals *
trace_totals_new(void)
{
	struct trace_totals *totals = TRACE_NEW(struct trace_totals);

	totals->arena = trace_arena_new(0);
	totals->first_ts = INT64_MAX;
	return totals;
}

static void
free_paths(struct trace_map *paths)
{
	for (struct trace_map_slot *slot = NULL; (slot = trace_map_next(paths, slot)) != NULL;) {
		struct path *path = slot->pointer;

		free(path->frames.items);
		trace_map_free(&path->names);
		free(path);
	}
	trace_map_free(paths);
}

void
trace_totals_free(struct trace_totals *totals)
{
	if (totals == NULL)
		return;
	trace_arena_release(totals->arena);
	trace_map_free(&totals->by_name);
	trace_map_free(&totals->tracks);
	trace_map_free(&totals->stacks);
	free_paths(&totals->paths);
	free(totals->totals.items);
	free(totals);
}

/* Costs only as much as the stack differs from the last one. */
static void
move_path(struct path *path, const struct trace_stack *stack)
{
	const struct trace_stack *shared = stack;

	while (shared != NULL &&
	    (shared->depth >= path->frames.count ||
		path->frames.items[shared->depth].stack_hash != shared->hash))
		shared = shared->parent;
	while (path->frames.count > (shared != NULL ? shared->depth + 1 : 0)) {
		uint64_t name = path->frames.items[--path->frames.count].name_hash;

		if (--trace_map_put(&path->names, name)->number == 0)
			trace_map_remove(&path->names, name);
	}
	while (path->frames.count <= stack->depth)
		*TRACE_PUSH(path->frames) = (struct frame){ 0 };
	for (; stack != shared; stack = stack->parent) {
		uint64_t name = trace_text_hash(stack->label->name);

		path->frames.items[stack->depth] = (struct frame){ stack->hash, name };
		trace_map_put(&path->names, name)->number++;
	}
}

static bool
is_outermost_deep(struct trace_totals *totals, const struct trace_event *slice)
{
	struct trace_map_slot *slot = trace_map_put(&totals->paths, trace_event_lane(slice));

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct path);

	struct path *path = slot->pointer;
	size_t before = path->frames.count;

	move_path(path, slice->stack);
	totals->path_frames += path->frames.count - before;
	return trace_map_put(&path->names, slice->label->name->hash)->number == 1;
}

static bool
is_outermost(struct trace_totals *totals, const struct trace_event *slice)
{
	const struct trace_stack *stack = slice->stack;

	if (totals->path_frames > MAX_PATH_FRAMES) {
		free_paths(&totals->paths);
		totals->path_frames = 0;
	}
	if (stack->depth > MAX_FRAMES_SEARCHED)
		return is_outermost_deep(totals, slice);
	if (totals->stacks.count == MAX_REMEMBERED_STACKS)
		trace_map_clear(&totals->stacks);

	struct trace_map_slot *slot = trace_map_put(&totals->stacks, stack->hash);

	if (slot->number == 0) {
		const struct trace_stack *above = stack->parent;

		while (above != NULL &&
		    trace_text_hash(above->label->name) != stack->label->name->hash)
			above = above->parent;
		slot->number = above == NULL ? OUTERMOST : INNER;
	}
	return slot->number == OUTERMOST;
}

void
trace_totals_add(struct trace_totals *totals, const struct trace_event *slice)
{
	const struct trace_text *name = slice->label->name;

	totals->first_ts = TRACE_MIN(totals->first_ts, slice->ts);
	if (name == NULL || !is_outermost(totals, slice))
		return;

	struct trace_map_slot *slot = trace_map_put(&totals->by_name, name->hash);

	if (slot->number == 0) {
		struct trace_map_slot *track =
		    trace_map_put(&totals->tracks, slice->track->process_key);

		if (track->object == NULL)
			track->object = trace_track_copy(totals->arena, slice->track);
		*TRACE_PUSH(totals->totals) =
		    (struct total){ trace_text_copy(totals->arena, name), track->object, 0, 0 };
		slot->number = totals->totals.count;
	}

	struct total *total = &totals->totals.items[slot->number - 1];

	total->count++;
	total->sum_ns = trace_add_clamped(total->sum_ns, slice->dur);
}

static int
compare_largest_first(const void *left, const void *right)
{
	const struct total *a = left, *b = right;

	if (a->sum_ns != b->sum_ns)
		return a->sum_ns > b->sum_ns ? -1 : 1;
	return strcmp(a->name->bytes, b->name->bytes);
}

static void
write_total(const struct total *total, int64_t ts, struct trace_batch *out, struct trace_buf *text)
{
	struct trace_event *event = trace_batch_add(out, trace_blank_event());
	struct trace_track track = *total->track;

	text->len = 0;
	trace_buf_puts(text, "Total ");
	trace_buf_put_str(text, trace_text_str(total->name));
	track.tid = trace_text_new(out->arena, trace_buf_str(text));
	track.thread_name = NULL;
	track.cpu = -1;
	track.traits |= TRACE_TRACK_TID_QUOTED;
	text->len = 0;
	trace_value_put_tag(text, TRACE_VALUE_OBJECT);
	trace_value_put_string(text, TRACE_STR("count"));
	trace_value_put_int(text, total->count);
	trace_value_put_string(text, TRACE_STR("mean_ns"));
	trace_value_put_int(text, total->sum_ns / total->count);
	trace_value_put_tag(text, TRACE_VALUE_CLOSE);
	event->type = TRACE_TYPE_SLICE;
	event->flags = TRACE_FLAG_SUMMARY;
	event->ts = ts;
	event->dur = event->self = total->sum_ns;
	event->depth = 0;
	event->track = trace_track_new(out->arena, &track);
	event->label = trace_label_new(out->arena, &(struct trace_label){ .name = track.tid });
	event->stack = trace_stack_new(out->arena, NULL, event->label);
	event->args = trace_text_new(out->arena, trace_buf_str(text));
}

void
trace_totals_write(struct trace_totals *totals, struct trace_batch *out)
{
	struct trace_buf text = { 0 };

	if (totals->totals.count == 0)
		return;
	qsort(totals->totals.items, totals->totals.count, sizeof(struct total),
	    compare_largest_first);
	trace_arena_keep(out->arena, totals->arena);
	for (size_t i = 0; i < totals->totals.count; i++)
		write_total(&totals->totals.items[i], totals->first_ts, out, &text);
	trace_buf_free(&text);
}
