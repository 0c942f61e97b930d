/*
 * Children come first, so a slice's ancestors are awaited until they come. One that is still
 * awaited when its own parent comes, or at the end, was filtered out. A needless stand-in does no
 * harm, so when too many are awaited they all get one.
 */
#include "export/stand_ins.h"

#include "base/limits.h"
#include "base/list.h"
#include "model/ancestry.h"

enum { MAX_AWAITED = 2 * TRACE_MAX_DEPTH };

/* It lies in its own arena, with all that its event points to. */
struct awaited {
	struct trace_event event; /* the stand-in, but for its times */
	int64_t first, last;      /* of its descendants' starts; empty until one is known */
	struct trace_arena *arena;
	struct awaited *parent;
	struct trace_list children, sibling;
};

struct stand_ins {
	struct trace_stage stage;
	struct trace_map by_id;
	struct trace_list roots;
	TRACE_ARRAY(const struct trace_stack *) frames;
	struct trace_batch *out;
	bool has_failed;
};

static void
add_to_output(struct stand_ins *stand_ins, const struct trace_event *event)
{
	struct trace_batch *out = stand_ins->out;

	trace_batch_add(out, event);
	if (out->count < 8 * TRACE_BATCH_EVENTS)
		return;
	if (!stand_ins->has_failed)
		stand_ins->has_failed =
		    trace_stage_pass(&stand_ins->stage, trace_batch_copy(out, 0, out->count)) < 0;
	out->count = 0;
}

static void
widen(struct awaited *awaited, int64_t first, int64_t last)
{
	if (awaited != NULL) {
		awaited->first = TRACE_MIN(awaited->first, first);
		awaited->last = TRACE_MAX(awaited->last, last);
	}
}

/* It goes on the lane of the descendant, so that the slicer finds the two together. */
static struct awaited *
await(struct stand_ins *stand_ins, struct awaited *parent, const struct trace_event *descendant,
    const struct trace_stack *frame)
{
	uint32_t steps = descendant->stack->depth - frame->depth;
	const struct trace_ancestry *ancestry =
	    trace_ancestor_at(descendant->ancestry, descendant->ancestry->depth - steps);
	struct trace_arena *arena = trace_arena_new(512);
	struct awaited *awaited = trace_arena_alloc(arena, sizeof(*awaited));
	struct trace_event *event = &awaited->event;

	*awaited = (struct awaited){ *trace_blank_event(), INT64_MAX, INT64_MIN, arena, parent,
		{ 0 }, { 0 } };
	event->type = TRACE_TYPE_SLICE;
	event->flags = TRACE_FLAG_IMPLIED | TRACE_FLAG_FILTERED |
	    (descendant->flags &
		(TRACE_FLAG_ASYNC | TRACE_FLAG_ID_QUOTED | TRACE_FLAG_ID_LOCAL |
		    TRACE_FLAG_ID_GLOBAL | TRACE_FLAG_ID_TRACK));
	event->depth = TRACE_MAX(descendant->depth - (int32_t)steps, parent != NULL);
	event->track = descendant->track;
	event->label = frame->label;
	event->id = (descendant->flags & TRACE_FLAG_ASYNC) != 0 ? descendant->id : NULL;
	trace_event_move(arena, event);
	event->stack =
	    trace_stack_new(arena, parent != NULL ? parent->event.stack : NULL, event->label);
	event->ancestry = parent != NULL
	    ? trace_ancestry_new(arena, parent->event.ancestry, ancestry->slice_id)
	    : trace_ancestry_copy(arena, ancestry, 0, NULL);
	if (parent != NULL)
		trace_arena_keep(arena, parent->arena);
	trace_list_init(&awaited->children);
	trace_list_append(
	    parent != NULL ? &parent->children : &stand_ins->roots, &awaited->sibling);
	return trace_map_put(&stand_ins->by_id, trace_key_of_slice(ancestry->slice_id))->pointer =
		   awaited;
}

static void
await_ancestors(struct stand_ins *stand_ins, const struct trace_event *event)
{
	const struct trace_ancestry *ancestor = event->ancestry->parent;
	struct awaited *nearest = NULL;

	for (const struct trace_stack *frame = event->stack->parent;
	     frame != NULL && ancestor != NULL &&
	     (nearest = trace_map_get(&stand_ins->by_id, trace_key_of_slice(ancestor->slice_id))) ==
		 NULL;
	     frame = frame->parent, ancestor = ancestor->parent)
		*TRACE_PUSH(stand_ins->frames) = frame;
	while (stand_ins->frames.count > 0)
		nearest = await(
		    stand_ins, nearest, event, stand_ins->frames.items[--stand_ins->frames.count]);
	widen(nearest, event->ts, event->ts);
}

/* Ends the wait for one that has no awaited children. `came` is the slice itself, or NULL. */
static void
dismiss(struct stand_ins *stand_ins, struct awaited *awaited, const struct trace_event *came)
{
	struct trace_event *event = &awaited->event;

	if (awaited->first <= awaited->last &&
	    (came == NULL || awaited->first < came->ts || awaited->last > trace_event_end(came))) {
		event->ts = awaited->first;
		trace_event_end_at(event, awaited->last);
		trace_arena_keep(stand_ins->out->arena, awaited->arena);
		add_to_output(stand_ins, event);
		widen(awaited->parent, awaited->first, awaited->first);
	}
	trace_map_remove(&stand_ins->by_id, trace_key_of_slice(trace_slice_id(event)));
	trace_list_remove(&awaited->sibling);
	trace_arena_release(awaited->arena);
}

static struct awaited *
first_of(struct trace_list *list)
{
	return TRACE_LIST_ITEM(list, list->after, struct awaited, sibling);
}

/* Gives stand-ins to all in the list and below it, children first. */
static void
dismiss_all(struct stand_ins *stand_ins, struct trace_list *list)
{
	for (struct awaited *awaited = first_of(list); awaited != NULL;) {
		while (first_of(&awaited->children) != NULL)
			awaited = first_of(&awaited->children);

		struct awaited *parent = awaited->parent;

		dismiss(stand_ins, awaited, NULL);
		awaited = parent != NULL && &parent->children != list ? parent : first_of(list);
	}
}

static void
take(struct stand_ins *stand_ins, const struct trace_event *event)
{
	struct awaited *awaited =
	    trace_map_get(&stand_ins->by_id, trace_key_of_slice(trace_slice_id(event)));

	if (awaited != NULL) {
		dismiss_all(stand_ins, &awaited->children);
		dismiss(stand_ins, awaited, event);
	}
	await_ancestors(stand_ins, event);
	if (stand_ins->by_id.count > MAX_AWAITED)
		dismiss_all(stand_ins, &stand_ins->roots);
}

static int
pass_output(struct stand_ins *stand_ins)
{
	struct trace_batch *out = stand_ins->out;

	stand_ins->out = NULL;
	if (!stand_ins->has_failed)
		return trace_stage_pass(&stand_ins->stage, out);
	trace_batch_free(out);
	return -1;
}

static bool
may_lack_relatives(const struct trace_event *event)
{
	return (event->flags & (TRACE_FLAG_FILTERED | TRACE_FLAG_LINKED)) != 0 &&
	    trace_event_is_nested(event);
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct stand_ins *stand_ins = (struct stand_ins *)stage;
	size_t whole = 0;

	while (whole < batch->count && !may_lack_relatives(&batch->events[whole]))
		whole++;
	if (whole == batch->count)
		return trace_stage_pass(stage, batch);
	stand_ins->out = trace_batch_copy(batch, 0, 0);
	for (size_t i = 0; i < batch->count; i++) {
		if (may_lack_relatives(&batch->events[i]))
			take(stand_ins, &batch->events[i]);
		add_to_output(stand_ins, &batch->events[i]);
	}
	trace_batch_copy_marks(stand_ins->out, batch);
	trace_batch_free(batch);
	return pass_output(stand_ins);
}

static int
finish(struct trace_stage *stage)
{
	struct stand_ins *stand_ins = (struct stand_ins *)stage;

	stand_ins->out = trace_batch_new(0);
	stand_ins->out->order = TRACE_SLICED;
	dismiss_all(stand_ins, &stand_ins->roots);
	return pass_output(stand_ins);
}

static void
free_stand_ins(struct trace_stage *stage)
{
	struct stand_ins *stand_ins = (struct stand_ins *)stage;

	stand_ins->has_failed = true;
	finish(stage);
	trace_map_free(&stand_ins->by_id);
	free((void *)stand_ins->frames.items);
	free(stand_ins);
}

struct trace_stage *
trace_stand_ins_new(void)
{
	struct stand_ins *stand_ins = TRACE_NEW(struct stand_ins);

	stand_ins->stage = (struct trace_stage){ .push = push,
		.finish = finish,
		.free = free_stand_ins,
		.needs = TRACE_NEED_SLICED,
		.spoils = TRACE_NEED_SLICED };
	trace_list_init(&stand_ins->roots);
	return &stand_ins->stage;
}
