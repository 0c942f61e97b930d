#include "analysis/slice/fork.h"

/* A slice that is open after the section. */
struct survivor {
	uint64_t serial;
	int64_t covered_ns;
};

struct fork {
	struct trace_stage collector;
	struct trace_diagnostics diag;
	struct slicer *slicer; /* NULL once it has run */
	struct trace_batch *out, **out_end;
	struct inheritance inheritance;
	TRACE_ARRAY(struct survivor) survivors;
};

struct slice_list {
	struct open_slice **items;
	size_t count, capacity;
};

static int
compare_serials(const void *left, const void *right)
{
	uint64_t a = (*(struct open_slice *const *)left)->serial;
	uint64_t b = (*(struct open_slice *const *)right)->serial;

	return (a > b) - (a < b);
}

/* In the order of their starts. The caller frees the items. */
static struct slice_list
list_open(const struct nest *nest)
{
	struct slice_list open = { 0 };

	for (size_t i = 0; i < nest->ends.count; i++) {
		if (((const struct open_slice *)nest->ends.items[i].pointer)->is_open)
			*TRACE_PUSH(open) = nest->ends.items[i].pointer;
	}
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&nest->lanes, slot)) != NULL;) {
		const struct lane *lane = slot->pointer;

		for (struct open_slice *begin = top_begin(lane); begin != NULL;
		     begin = outer_begin(lane, &begin->begun))
			*TRACE_PUSH(open) = begin;
	}
	if (open.count > 1)
		qsort((void *)open.items, open.count, sizeof(*open.items), compare_serials);
	return open;
}

void
trace_covers_save(struct covers *covers, const struct slicer *slicer)
{
	struct slice_list open = list_open(&slicer->nest);

	covers->count = 0;
	for (size_t i = 0; i < open.count; i++)
		*TRACE_PUSH(*covers) = open.items[i]->covered_ns;
	free((void *)open.items);
}

void
trace_covers_restore(const struct covers *covers, struct slicer *slicer)
{
	struct slice_list open = list_open(&slicer->nest);

	for (size_t i = 0; i < open.count; i++)
		open.items[i]->covered_ns = covers->items[i];
	free((void *)open.items);
}

size_t
trace_fork_cost(const struct slicer *slicer)
{
	return slicer->nest.open_count + slicer->nest.lanes.count +
	    slicer->moment.children_first.count;
}

static void
copy_link(struct link *list, struct link *link, const struct link *original)
{
	link_init(link);
	if (original->after != original)
		link_append(list, link);
}

/* Its serial number is its place among the heirs. */
static struct open_slice *
inherit(struct nest *nest, const struct open_slice *original, struct open_slice *parent)
{
	struct open_slice *heir = trace_arena_alloc(nest->slices_arena, sizeof(*heir));
	struct lane *lane = trace_nest_find_lane(nest, &original->event);

	*heir = (struct open_slice){ .event = original->event,
		.end = original->end,
		.serial = nest->next_serial++,
		.lane = lane,
		.parent = parent,
		.crossed_at = original->crossed_at,
		.covered_since = original->covered_since,
		.open_children = original->open_children,
		.arena = trace_arena_retain(original->arena),
		.holds = 1,
		.is_open = true };
	if (parent != NULL)
		parent->holds++;
	copy_link(&lane->candidates, &heir->candidate, &original->candidate);
	copy_link(&lane->uncrossed, &heir->uncrossed, &original->uncrossed);
	lane->open_count++;
	nest->open_count++;
	if (heir->event.type == TRACE_TYPE_BEGIN)
		trace_nest_await_end(nest, heir);
	else
		trace_nest_await_time(nest, heir);
	return heir;
}

static void
inherit_all(struct nest *nest, const struct nest *from)
{
	struct slice_list open = list_open(from);
	struct trace_map heirs = { 0 };

	for (size_t i = 0; i < open.count; i++) {
		const struct open_slice *original = open.items[i];
		struct open_slice *heir = inherit(nest, original,
		    trace_map_get(&heirs, trace_hash_mix(0, (uintptr_t)original->parent)));

		trace_map_put(&heirs, trace_hash_mix(0, (uintptr_t)original))->pointer = heir;
	}
	nest->inheritance.count = open.count;
	trace_map_free(&heirs);
	free((void *)open.items);
}

static int
collect(struct trace_stage *stage, struct trace_batch *batch)
{
	struct fork *fork = (struct fork *)stage;

	*fork->out_end = batch;
	fork->out_end = &batch->next;
	return 0;
}

struct fork *
trace_fork_new(const struct slicer *slicer)
{
	struct fork *fork = TRACE_NEW(struct fork);
	struct slicer *copy = fork->slicer =
	    trace_serial_slicer_new(&(struct trace_slice_opts){ 0 });
	const struct trace_map *verdicts = &slicer->moment.children_first;

	fork->collector.push = collect;
	fork->out_end = &fork->out;
	copy->stage.next = &fork->collector;
	copy->stage.diag = &fork->diag;
	copy->nest.max_async_bytes = SIZE_MAX;
	for (struct trace_map_slot *slot = NULL; (slot = trace_map_next(verdicts, slot)) != NULL;)
		*trace_map_put(&copy->moment.children_first, slot->key) = *slot;
	inherit_all(&copy->nest, &slicer->nest);
	return fork;
}

void
trace_fork_run(struct fork *fork, struct trace_batch *section, int64_t until)
{
	struct nest *nest = &fork->slicer->nest;

	if (trace_stage_push_all(&fork->slicer->stage, section) == 0)
		trace_slicer_reach(fork->slicer, until);

	struct slice_list open = list_open(nest);

	for (size_t i = 0; i < open.count; i++)
		*TRACE_PUSH(fork->survivors) =
		    (struct survivor){ open.items[i]->serial, open.items[i]->covered_ns };
	free((void *)open.items);
	fork->inheritance = nest->inheritance;
	nest->inheritance = (struct inheritance){ 0 };
	fork->slicer->stage.free(&fork->slicer->stage);
	fork->slicer = NULL;
}

static void
correct_selves(const struct fork *fork, const struct covers *covers)
{
	const struct trace_batch *batch = fork->out;
	size_t passed = 0;

	for (size_t i = 0; i < fork->inheritance.closed.count; i++) {
		const struct closed_heir *heir = &fork->inheritance.closed.items[i];

		for (; heir->position - passed >= batch->count; batch = batch->next)
			passed += batch->count;

		int64_t *self = &batch->events[heir->position - passed].self;

		*self -= TRACE_MIN(*self, covers->items[heir->serial]);
	}
}

static void
update_covers(const struct fork *fork, struct covers *covers)
{
	struct covers before = *covers;

	*covers = (struct covers){ 0 };
	for (size_t i = 0; i < fork->survivors.count; i++) {
		const struct survivor *survivor = &fork->survivors.items[i];

		*TRACE_PUSH(*covers) = trace_add_clamped(survivor->covered_ns,
		    survivor->serial < before.count ? before.items[survivor->serial] : 0);
	}
	free(before.items);
}

int
trace_fork_join(struct fork *fork, struct covers *covers, struct trace_stage *stage)
{
	struct trace_batch *out = fork->out;

	if (trace_diagnostics_deliver(stage->diag, &fork->diag) < 0)
		return -1;
	correct_selves(fork, covers);
	update_covers(fork, covers);
	fork->out = NULL;
	return trace_stage_push_all(stage->next, out);
}

void
trace_fork_free(struct fork *fork)
{
	if (fork == NULL)
		return;
	trace_batch_free(fork->out);
	free(fork->inheritance.closed.items);
	free(fork->survivors.items);
	free(fork);
}
