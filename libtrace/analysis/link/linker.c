/*
 * Three stages share one linker, with a sort between each and the next:
 *  1. The survey notes the slices that offer themselves as causes, since a clock that is a little
 *     off can put an effect before its cause. It also adds a copy of each link at the time when
 *     it left.
 *  2. The placer takes slices by their starts. A slice's cause has its place by then, and so has
 *     every link that left before the slice started.
 *  3. The corrector changes the self times of the slices that got or lost children that they
 *     wait for.
 */
#include "analysis/link/linker.h"

#include "analysis/link/joins.h"
#include "analysis/link/table.h"
#include "model/notes.h"
#include "model/value.h"

/* A chain of links that gets this deep starts a new root. */
enum { MAX_CHAIN_DEPTH = 256 };

/* The phase of the survey's copy of a flow point. */
enum { DEPARTURE = 'd' };

/* A slice that is, or may be, a cause. */
struct cause {
	int64_t id;
	int64_t start, end; /* of a link, both are when it left */
	uint64_t process;
	bool waits;
};

struct current_step {
	int64_t number, end;
};

struct linker {
	struct trace_stage survey, placer, corrector;
	trace_cause_reader *read_causes;
	struct link_table table;
	struct trace_spill_map *offers;       /* the causes that are placed, by key */
	struct trace_spill_map *early_offers; /* all causes, for effects that start first */
	struct trace_spill_map *links;        /* the latest that has left, by its effect */
	struct trace_spill_map *self_changes;
	bool has_links, has_joiners, has_self_changes;
	struct trace_map steps; /* by process */
	struct link_joins joins;
	struct trace_buf scratch;
};

/* Where a slice is to hang. */
struct move {
	int64_t parent_id; /* 0 for a new root */
	bool is_due, is_detached;
	int64_t delay;
	uint64_t hop, place;
};

#define LINKER_OF(stage, member) \
	((struct linker *)(void *)((char *)(stage)-offsetof(struct linker, member)))

static struct trace_causes
causes_of(const struct linker *linker, const struct trace_event *event)
{
	struct trace_causes causes = { 0 };

	linker->read_causes(event, &causes);
	return causes;
}

static struct cause
as_cause(const struct trace_event *slice, const struct trace_causes *causes)
{
	return (struct cause){ trace_slice_id(slice), slice->ts, trace_event_end(slice),
		slice->track->process_key, causes->waits };
}

static struct link_entry
entry_of(struct linker *linker, const struct trace_event *slice, const struct link_entry *parent)
{
	return (struct link_entry){ .parent_id = trace_parent_id(slice),
		.label = trace_link_table_label(&linker->table, slice->label),
		.start = slice->ts,
		.end = trace_event_end(slice),
		.step = TRACE_NONE,
		.place = trace_hash_mix(parent->place, slice->label->hash),
		.depth = slice->depth };
}

static bool
takes_part(const struct trace_event *event)
{
	return trace_event_is_nested(event) && trace_event_is_timed(event);
}

static int
survey_slice(struct linker *linker, const struct trace_event *slice)
{
	struct trace_causes causes = causes_of(linker, slice);
	struct link_entry parent;

	linker->has_joiners |= causes.joins_thread;
	if (causes.offers == 0)
		return 0;
	if (trace_link_table_parent(&linker->table, linker->table.offered, slice, &parent) < 0)
		return -1;

	struct link_entry entry = entry_of(linker, slice, &parent);
	struct cause offer = as_cause(slice, &causes);

	if (trace_spill_map_put(linker->table.offered, (uint64_t)offer.id, &entry) < 0)
		return -1;
	return trace_spill_map_put(linker->early_offers, causes.offers, &offer);
}

static int
survey(struct trace_stage *stage, struct trace_batch *batch)
{
	struct linker *linker = LINKER_OF(stage, survey);

	for (size_t i = 0, count = batch->count; i < count; i++) {
		struct trace_event event = batch->events[i];
		const struct trace_link *link = trace_event_link(&event);

		if (takes_part(&event) && survey_slice(linker, &event) < 0) {
			trace_batch_free(batch);
			return -1;
		}
		if (link != NULL && link->cause_id != 0 && link->slice_id != 0) {
			event.ts = trace_subtract_clamped(event.ts, link->transit_ns);
			event.phase = DEPARTURE;
			event.id = event.args = event.extra = NULL;
			trace_batch_add(batch, &event);
		}
	}
	/* A link may have left at any earlier time, so the sort must wait for the end. */
	batch->order = TRACE_UNORDERED;
	batch->watermark = TRACE_NONE;
	batch->flush = false;
	return trace_stage_pass(stage, batch);
}

static int
take_self(void *context, int64_t id, int64_t ns)
{
	struct linker *linker = context;
	int64_t sum = 0;

	linker->has_self_changes = true;
	if (trace_spill_map_get(linker->self_changes, (uint64_t)id, &sum) < 0)
		return -1;
	sum = sum == TRACE_NONE || ns == TRACE_NONE ? TRACE_NONE : trace_subtract_clamped(sum, ns);
	return trace_spill_map_put(linker->self_changes, (uint64_t)id, &sum);
}

static int64_t
step_at(const struct linker *linker, uint64_t process, int64_t ts)
{
	const struct current_step *step = trace_map_get(&linker->steps, process);

	return step != NULL && ts < step->end ? step->number : TRACE_NONE;
}

static void
start_step(struct linker *linker, const struct trace_event *slice, int64_t number)
{
	struct trace_map_slot *slot = trace_map_put(&linker->steps, slice->track->process_key);

	if (slot->pointer == NULL)
		slot->pointer = trace_arena_alloc(linker->table.arena, sizeof(struct current_step));
	*(struct current_step *)slot->pointer =
	    (struct current_step){ number, trace_event_end(slice) };
}

/* Finds the cause that the slice names by a key, and the step in which that started. */
static int
move_to_offer(struct linker *linker, const struct trace_event *slice, uint64_t key,
    struct move *move, int64_t *step)
{
	struct cause offer;
	struct link_entry entry;
	int found = trace_spill_map_get(linker->offers, key, &offer);
	bool is_placed = found > 0;

	if (found == 0)
		found = trace_spill_map_get(linker->early_offers, key, &offer);
	if (found <= 0 || (found = trace_link_table_get(&linker->table, offer.id, &entry)) <= 0)
		return found;
	*step = is_placed ? entry.step : step_at(linker, offer.process, offer.start);
	*move = (struct move){ .parent_id = offer.id,
		.is_due = true,
		.is_detached = !offer.waits,
		.delay = TRACE_NONE };
	if (!offer.waits) {
		move->delay = TRACE_MAX(trace_subtract_clamped(slice->ts, offer.end), 0);
		return 0;
	}

	int64_t shared = trace_subtract_clamped(
	    TRACE_MIN(trace_event_end(slice), offer.end), TRACE_MAX(slice->ts, offer.start));

	return take_self(linker, offer.id, TRACE_MAX(shared, 0));
}

/* What tells one task from another. Where all have one name, their arguments name their source. */
static uint64_t
task_hash(struct trace_str args, uint64_t hash)
{
	struct trace_cursor members = trace_value_enter(args);
	struct trace_str key, value;

	while (trace_value_tag(args) == TRACE_VALUE_OBJECT &&
	    trace_value_next_member(&members, &key, &value)) {
		if (trace_value_tag(value) == TRACE_VALUE_STRING)
			hash = trace_hash_mix(hash, trace_hash(value));
		else
			hash = task_hash(value, hash);
	}
	return hash;
}

/*
 * Finds the latest link that left before the slice started. If the chain above its cause has taken
 * the same hop before, the slice goes beside the one that took it, or a loop would nest without
 * end.
 */
static int
move_along_link(struct linker *linker, const struct trace_event *slice, struct move *move)
{
	struct cause link;
	struct link_entry above;
	int found = trace_spill_map_get(linker->links, (uint64_t)trace_slice_id(slice), &link);

	if (found <= 0 ||
	    (found = trace_spill_map_get(linker->table.placed, (uint64_t)link.id, &above)) <= 0)
		return found;

	uint64_t task = task_hash(trace_text_str(slice->args), slice->label->hash);
	int32_t depth = above.depth + 1;

	*move = (struct move){ .parent_id = link.id,
		.is_due = true,
		.is_detached = true,
		.delay = trace_subtract_clamped(slice->ts, link.end),
		.hop = trace_hash_mix(above.place, task) | 1,
		.place = task };
	for (int steps = 0;
	     found > 0 && above.hop != move->hop && above.parent_id != 0 && steps < MAX_CHAIN_DEPTH;
	     steps++)
		found = trace_link_table_get(&linker->table, above.parent_id, &above);
	if (above.hop == move->hop && above.parent_id != 0)
		move->parent_id = above.parent_id;
	else if (depth >= MAX_CHAIN_DEPTH)
		move->parent_id = 0;
	return TRACE_MIN(found, 0);
}

static int
find_move(struct linker *linker, const struct trace_event *slice, const struct trace_causes *causes,
    struct move *move, int64_t *step)
{
	/* A stated parent outranks any cause, and a slice is never linked twice. */
	if ((slice->flags & TRACE_FLAG_LINKED) != 0 && slice->stack->parent != NULL)
		return 0;

	int64_t around = 0;

	if (linker->has_joiners &&
	    (causes->joins_thread || (slice->flags & TRACE_FLAG_ASYNC) == 0) &&
	    trace_joins_add(&linker->joins, slice, causes->joins_thread, &around) < 0)
		return -1;
	if (causes->wants != 0 && move_to_offer(linker, slice, causes->wants, move, step) < 0)
		return -1;
	if (move->is_due || causes->misses_cause) {
		trace_diagnostics_count(
		    linker->placer.diag, TRACE_COUNT_MISSING_CAUSES, !move->is_due);
		return 0;
	}
	if (linker->has_links && move_along_link(linker, slice, move) < 0)
		return -1;
	if (!move->is_due && around != 0)
		*move = (struct move){ .parent_id = around, .is_due = true, .delay = TRACE_NONE };
	return 0;
}

/* Gives the slice its stack and ancestry under a new parent. 1, or 0 if that would be a cycle. */
static int
hang(struct linker *linker, struct trace_event *slice, int64_t parent_id, struct trace_arena *arena)
{
	struct link_lineage above;
	struct link_entry parent = { .depth = -1 };
	int status = trace_link_table_lineage(&linker->table, parent_id, arena, &above);

	if (status > 0 && parent_id != 0)
		status = trace_link_table_get(&linker->table, parent_id, &parent);
	if (status <= 0)
		return status;

	/* Only a parent that starts no earlier than the slice can lie under it. */
	for (const struct trace_ancestry *up = above.ancestry;
	     up != NULL && parent.start >= slice->ts; up = up->parent) {
		if (up->slice_id == trace_slice_id(slice))
			return 0;
	}
	slice->stack = trace_stack_new(arena, above.stack, slice->label);
	slice->ancestry = trace_ancestry_new(arena, above.ancestry, trace_slice_id(slice));
	slice->depth = TRACE_MIN(TRACE_MAX(parent.depth, -1), INT32_MAX - 2) + 1;
	slice->flags |= TRACE_FLAG_LINKED;
	return 1;
}

static int
place(struct linker *linker, struct trace_event *slice, struct trace_arena *arena)
{
	struct trace_causes causes = causes_of(linker, slice);
	struct trace_notes notes = TRACE_NO_NOTES;
	int64_t id = trace_slice_id(slice), former_id = trace_parent_id(slice);
	struct move move = { 0 };
	struct link_entry parent;
	int status = 0;

	if (causes.has_step)
		start_step(linker, slice, causes.step);

	int64_t step = step_at(linker, slice->track->process_key, slice->ts);

	if (trace_link_table_parent(&linker->table, linker->table.placed, slice, &parent) < 0 ||
	    find_move(linker, slice, &causes, &move, &step) < 0)
		return -1;
	if (move.is_due && (status = hang(linker, slice, move.parent_id, arena)) == 0)
		trace_diagnostics_count(linker->placer.diag, TRACE_COUNT_CYCLES, 1);
	move.is_due = status > 0;
	if (status == 0 && parent.has_moved)
		status = hang(linker, slice, former_id, arena);
	if (status < 0)
		return -1;

	struct link_entry entry = entry_of(linker, slice, &parent);

	entry.step = notes.values[TRACE_NOTE_STEP] = step;
	entry.has_moved = status > 0;
	if (move.is_due && move.is_detached) {
		entry.hop = move.hop;
		entry.place = move.hop != 0 ? move.place : slice->label->hash;
		notes.values[TRACE_NOTE_DELAY] = move.delay;
		notes.values[TRACE_NOTE_DETACHED] = former_id != 0 ? id - former_id : 0;
	}
	trace_event_add_notes(slice, &notes, arena, &linker->scratch);

	/* An effect that came early may have made this slice's lineage as it was before. */
	if (entry.has_moved &&
	    trace_map_find(&linker->table.lineages, trace_key_of_slice(id)) != NULL)
		trace_map_clear(&linker->table.lineages);

	struct cause offer = as_cause(slice, &causes);

	if (causes.offers != 0 && trace_spill_map_put(linker->offers, causes.offers, &offer) < 0)
		return -1;
	return trace_spill_map_put(linker->table.placed, (uint64_t)id, &entry);
}

static int
place_batch(struct trace_stage *stage, struct trace_batch *batch)
{
	struct linker *linker = LINKER_OF(stage, placer);
	size_t kept = 0;
	int status = 0;

	trace_arena_keep(batch->arena, linker->table.arena);
	for (size_t i = 0; i < batch->count && status == 0; i++) {
		struct trace_event *event = &batch->events[i];

		if (trace_event_link(event) != NULL && event->phase == DEPARTURE) {
			linker->has_links = true;
			status = trace_spill_map_put(linker->links, (uint64_t)event->link->slice_id,
			    &(struct cause){ .id = event->link->cause_id,
				.start = event->ts,
				.end = event->ts });
			continue;
		}
		if (takes_part(event))
			status = place(linker, event, batch->arena);
		/*
		 * Any slice may have gained or lost a child. The flag keeps later stages from
		 * working out its self time again.
		 */
		trace_event_mark_filtered(event);
		batch->events[kept++] = *event;
	}
	batch->count = kept;
	batch->order = TRACE_UNORDERED;
	trace_map_clear(&linker->table.lineages);
	if (status == 0)
		return trace_stage_pass(stage, batch);
	trace_batch_free(batch);
	return -1;
}

static int
finish_placing(struct trace_stage *stage)
{
	return trace_joins_finish(&LINKER_OF(stage, placer)->joins);
}

static int
correct(struct trace_stage *stage, struct trace_batch *batch)
{
	struct linker *linker = LINKER_OF(stage, corrector);

	for (size_t i = 0; linker->has_self_changes && i < batch->count; i++) {
		struct trace_event *slice = &batch->events[i];
		int64_t change = 0;

		if (!takes_part(slice) || slice->self == TRACE_NONE)
			continue;
		if (trace_spill_map_get(
			linker->self_changes, (uint64_t)trace_slice_id(slice), &change) < 0) {
			trace_batch_free(batch);
			return -1;
		}
		slice->self = change == TRACE_NONE
		    ? TRACE_NONE
		    : TRACE_MIN(TRACE_MAX(trace_add_clamped(slice->self, change), 0), slice->dur);
	}
	return trace_stage_pass(stage, batch);
}

/* The stages lie in the linker, and are freed in their order. So the last frees it. */
static void
keep_linker(struct trace_stage *stage)
{
	(void)stage;
}

static void
free_linker(struct linker *linker)
{
	trace_link_table_free(&linker->table);
	trace_spill_map_free(linker->offers);
	trace_spill_map_free(linker->early_offers);
	trace_spill_map_free(linker->links);
	trace_spill_map_free(linker->self_changes);
	trace_map_free(&linker->steps);
	trace_joins_free(&linker->joins);
	trace_buf_free(&linker->scratch);
	free(linker);
}

static void
free_after_placer(struct trace_stage *stage)
{
	free_linker(LINKER_OF(stage, placer));
}

static void
free_after_corrector(struct trace_stage *stage)
{
	free_linker(LINKER_OF(stage, corrector));
}

struct trace_stage *
trace_linker_new(trace_cause_reader *read_causes, bool corrects_self, size_t max_bytes,
    struct trace_diagnostics *diag)
{
	struct linker *linker = TRACE_NEW(struct linker);
	unsigned orders = TRACE_NEED_SLICED | TRACE_NEED_SORTED;

	linker->survey = (struct trace_stage){ .push = survey,
		.free = keep_linker,
		.needs = TRACE_NEED_NESTED,
		.spoils = orders,
		.next = &linker->placer };
	linker->placer = (struct trace_stage){ .push = place_batch,
		.finish = finish_placing,
		.free = corrects_self ? keep_linker : free_after_placer,
		.needs = TRACE_NEED_PARENTS_FIRST,
		.next = corrects_self ? &linker->corrector : NULL };
	linker->corrector = (struct trace_stage){
		.push = correct, .free = free_after_corrector, .needs = TRACE_NEED_SLICED
	};
	linker->read_causes = read_causes;
	linker->joins = (struct link_joins){ .take_self = take_self, .context = linker };
	trace_link_table_init(&linker->table, max_bytes / 2, diag);
	linker->offers = trace_spill_map_new(sizeof(struct cause), max_bytes / 8, diag);
	linker->early_offers = trace_spill_map_new(sizeof(struct cause), max_bytes / 8, diag);
	linker->links = trace_spill_map_new(sizeof(struct cause), max_bytes / 8, diag);
	linker->self_changes = trace_spill_map_new(sizeof(int64_t), max_bytes / 8, diag);
	return &linker->survey;
}
