#include "analysis/link/survey.h"

#include "analysis/link/headers.h"
#include "model/arrival.h"
#include "model/notes.h"
#include "model/value.h"

void
trace_link_survey_init(struct link_survey *survey, trace_cause_reader *read_causes,
    size_t max_bytes, struct trace_diagnostics *diag)
{
	*survey = (struct link_survey){ .read_causes = read_causes };
	trace_link_table_init(&survey->table, max_bytes / 6 * 5, diag);
	trace_link_moves_init(&survey->moves, &survey->table, max_bytes / 12, diag);
	trace_id_map_init(&survey->offers, max_bytes / 24, diag);
	trace_id_map_init(&survey->effects, max_bytes / 48, diag);
	trace_paged_array_init(
	    &survey->arrivals, sizeof(struct trace_arrival), max_bytes / 48, diag);
}

void
trace_link_survey_free(struct link_survey *survey)
{
	trace_link_table_free(&survey->table);
	trace_link_moves_free(&survey->moves);
	trace_link_steps_free(&survey->steps);
	trace_id_map_free(&survey->offers);
	trace_id_map_free(&survey->effects);
	trace_paged_array_free(&survey->arrivals);
}

bool
trace_link_survey_has_failed(const struct link_survey *survey)
{
	return trace_link_table_has_failed(&survey->table) || survey->moves.items.has_failed ||
	    trace_id_map_has_failed(&survey->offers) || trace_id_map_has_failed(&survey->effects) ||
	    survey->arrivals.has_failed;
}

/* Of two slices with one key, the one that starts later takes over from its start. */
static void
add_offer(struct link_survey *survey, uint64_t key, uint32_t number, int64_t start)
{
	uint32_t earlier = trace_id_map_get(&survey->offers, key);

	if (earlier != 0 && trace_link_slice(&survey->table, earlier)->start >= start)
		return;
	if (earlier != 0)
		trace_link_change_slice(&survey->table, earlier)->next_offer = number;
	trace_id_map_put(&survey->offers, key, number);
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

static void
add_slice(struct link_survey *survey, const struct trace_event *slice)
{
	struct trace_causes causes = { 0 };
	uint32_t number = trace_link_table_add(&survey->table, slice);
	struct link_slice *record = trace_link_change_slice(&survey->table, number);
	bool is_fixed = record->is_fixed;

	survey->read_causes(slice, &causes);
	record->waits = causes.waits;
	/* A header that an earlier linker left in its place has already taken its time. */
	record->is_header =
	    causes.nests_in_thread && trace_event_note(slice, TRACE_NOTE_UNLINKED) == TRACE_NONE;
	if (record->is_header)
		survey->has_headers = survey->table.threads.items[record->thread].has_headers =
		    true;
	if (causes.has_step)
		trace_link_steps_add(&survey->steps, slice, causes.step);
	if (causes.offers != 0)
		add_offer(survey, causes.offers, number, slice->ts);
	if (is_fixed)
		return;
	if (causes.wants != 0) {
		struct link_move *move = trace_link_move_of(&survey->moves, number);

		move->wants = causes.wants;
		move->offer = trace_id_map_get(&survey->offers, causes.wants);
	}
	if (causes.misses_cause)
		trace_link_move_of(&survey->moves, number)->kind = MOVE_MISSING_CAUSE;
	else if (survey->arrival_count > 0 &&
	    trace_id_map_get(&survey->effects, (uint64_t)trace_slice_id(slice)) != 0)
		trace_link_move_of(&survey->moves, number)->task =
		    task_hash(trace_text_str(slice->args), slice->label->hash);
}

void
trace_link_survey_add(struct link_survey *survey, const struct trace_event *event)
{
	struct trace_arrival arrival;

	if (trace_event_can_be_linked(event)) {
		add_slice(survey, event);
	} else if (trace_event_arrival(event, &arrival)) {
		*(struct trace_arrival *)trace_paged_array_at(
		    &survey->arrivals, survey->arrival_count++, true) = arrival;
		trace_id_map_put(&survey->effects, (uint64_t)arrival.effect_id, 1);
	}
}

/*
 * Makes the link the cause of its effect, if it is the latest that left before the effect started.
 * Gives false if the effect is in the trace and the cause is not.
 */
static bool
enter_link(struct link_survey *survey, struct trace_arrival link)
{
	struct link_table *table = &survey->table;
	uint32_t number = trace_link_table_find(table, link.effect_id);
	struct link_slice effect = *trace_link_slice(table, number);

	if (number == 0 || effect.start == TRACE_NONE ||
	    trace_link_move(&survey->moves, effect.move).kind == MOVE_MISSING_CAUSE)
		return true;

	uint32_t cause = trace_link_table_find(table, link.cause_id);

	if (!effect.is_fixed && link.left < effect.start) {
		struct link_move *move = trace_link_move_of(&survey->moves, number);

		/* An earlier link is not the cause, even if this one cannot be followed. */
		if (link.left >= move->left) {
			move->left = link.left;
			if (cause != 0 && trace_link_slice(table, cause)->start < effect.start) {
				move->kind = MOVE_BY_LINK;
				move->cause = cause;
			} else if (move->kind == MOVE_BY_LINK) {
				move->kind = MOVE_NONE;
			}
		}
	}
	return cause != 0;
}

/* A clock that is a little off can put an effect before its cause, so the offer may come later. */
static void
enter_offer(struct link_survey *survey, struct link_move move)
{
	struct link_table *table = &survey->table;
	struct link_slice effect = *trace_link_slice(table, move.slice);
	uint32_t offer =
	    move.offer != 0 ? move.offer : trace_id_map_get(&survey->offers, move.wants);

	if (offer == 0)
		return;
	for (uint32_t next; (next = trace_link_slice(table, offer)->next_offer) != 0 &&
	     trace_link_slice(table, next)->start <= effect.start;)
		offer = next;

	struct link_move *entered = trace_link_move_of(&survey->moves, move.slice);

	entered->kind = MOVE_BY_OFFER;
	entered->cause = offer;

	const struct link_slice *cause = trace_link_slice(table, offer);
	int64_t shared_ns = trace_subtract_clamped(
	    TRACE_MIN(effect.end, cause->end), TRACE_MAX(effect.start, cause->start));

	if (cause->waits && shared_ns > 0)
		trace_link_take_self(&survey->moves, offer, shared_ns);
}

uint64_t
trace_link_survey_finish(struct link_survey *survey)
{
	struct link_moves *moves = &survey->moves;
	uint64_t lost_causes = 0;

	trace_link_steps_sort(&survey->steps);
	if (moves->count == 0 && survey->arrival_count == 0 && !survey->has_headers)
		return 0;
	trace_link_table_index(&survey->table);
	if (survey->has_headers)
		trace_link_nest_headers(moves);
	for (uint64_t i = 0; i < survey->arrival_count; i++)
		lost_causes += !enter_link(survey,
		    *(struct trace_arrival *)trace_paged_array_at(&survey->arrivals, i, false));
	for (uint32_t number = 1; number <= moves->count; number++) {
		struct link_move move = trace_link_move(moves, number);

		if (move.wants != 0)
			enter_offer(survey, move);
	}
	return lost_causes;
}
