/*
 * A cause may come anywhere in the trace, so the linker makes two passes. The first is the survey
 * (survey.h), during which the events are held. It ends with each slice's cause in a table.
 * The second pass gives each event its place under its cause. Neither needs the events in another
 * order than the slicer's, so linking costs no sort.
 */
#include "analysis/link/linker.h"

#include <inttypes.h>

#include "analysis/link/survey.h"
#include "model/notes.h"
#include "stream/spill/external_sort.h"

/* Shares of the memory allowed. The survey has three quarters. */
enum { HELD_SHARE = 5, TIES_SHARE = 20 };

struct linker {
	struct trace_stage stage;
	struct link_survey survey;
	struct trace_external_sort *held;
	/* Slices that end together are ordered by depth, which moves change. NULL if by start. */
	struct trace_external_sort *ties;

	/* Most slices get no note but their step, and those of a batch share that. */
	const struct trace_text *step_note;
	int64_t noted_step;
	struct trace_buf scratch;
};

/* The start of the trace goes on at once, so that it stays the first event. */
static int
survey_batch(struct trace_stage *stage, struct trace_batch *batch)
{
	struct linker *linker = (struct linker *)stage;
	size_t kept = 0;
	int status = 0;

	for (size_t i = 0; i < batch->count && status == 0; i++) {
		const struct trace_event *event = &batch->events[i];

		trace_slice_prefetch(batch->events, i, batch->count);
		if (trace_event_is_control(event, TRACE_CONTROL_START)) {
			status = trace_stage_pass(stage, trace_batch_copy(batch, i, 1));
			continue;
		}
		trace_link_survey_add(&linker->survey, event);
		if (kept++ != i)
			batch->events[kept - 1] = *event;
	}
	batch->count = kept;
	if (status == 0 && !trace_link_survey_has_failed(&linker->survey))
		return trace_external_sort_add(linker->held, batch);
	trace_batch_free(batch);
	return -1;
}

/* False if the slice would lie too deep. */
static bool
hang(struct link_table *table, struct trace_event *slice, const struct link_slice *record,
    struct trace_arena *arena)
{
	struct link_lineage above;

	if (!trace_link_table_lineage(table, record->parent_id, arena, &above))
		return false;
	slice->stack = trace_stack_new(arena, above.stack, slice->label);
	slice->ancestry = trace_ancestry_new(arena, above.ancestry, record->id);
	slice->depth = record->depth;
	slice->flags |= TRACE_FLAG_LINKED;
	return true;
}

static void
change_self(struct trace_event *slice, int64_t change)
{
	if (change == 0 || slice->self == TRACE_NONE)
		return;
	slice->self = change == TRACE_NONE
	    ? TRACE_NONE
	    : TRACE_MIN(TRACE_MAX(trace_add_clamped(slice->self, change), 0), slice->dur);
}

/* The counts travel in the stream. So the slice gets a note, and no later linker counts it again.
 */
static void
count_repair(struct linker *linker, const struct trace_event *slice, enum trace_count kind,
    struct trace_notes *notes)
{
	if (trace_event_note(slice, TRACE_NOTE_UNLINKED) != TRACE_NONE)
		return;
	trace_diagnostics_count(linker->stage.diag, kind, 1);
	notes->values[TRACE_NOTE_UNLINKED] = 1;
}

/* Gives the slice the place of its record, and fills in the notes that go with that. */
static void
apply_record(struct linker *linker, struct trace_event *slice, const struct link_slice *record,
    struct trace_notes *notes, struct trace_arena *arena)
{
	struct link_survey *survey = &linker->survey;
	struct link_move move = trace_link_move(&survey->moves, record->move);
	int64_t former_id = trace_parent_id(slice), cause_end = move.left;

	if (record->has_moved && !hang(&survey->table, slice, record, arena) && move.cause != 0)
		move.kind = MOVE_CYCLE;
	change_self(slice, move.self_change);
	switch (move.kind) {
	case MOVE_NONE:
	case MOVE_BY_TIME:
		return;
	case MOVE_MISSING_CAUSE:
		count_repair(linker, slice, TRACE_COUNT_MISSING_CAUSES, notes);
		return;
	case MOVE_CYCLE:
		count_repair(linker, slice, TRACE_COUNT_CYCLES, notes);
		return;
	case MOVE_BY_OFFER: {
		const struct link_slice *cause = trace_link_slice(&survey->table, move.cause);

		notes->values[TRACE_NOTE_STEP] = trace_link_step_at(&survey->steps,
		    survey->table.threads.items[cause->thread].process_key, cause->start);
		if (cause->waits)
			return;
		cause_end = cause->end;
		break;
	}
	case MOVE_BY_LINK:
		break;
	}
	notes->values[TRACE_NOTE_DELAY] =
	    TRACE_MAX(trace_subtract_clamped(slice->ts, cause_end), 0);
	notes->values[TRACE_NOTE_DETACHED] = former_id != 0 ? record->id - former_id : 0;
}

static void
add_notes(struct linker *linker, struct trace_event *slice, const struct trace_notes *notes,
    struct trace_arena *arena)
{
	int64_t step = notes->values[TRACE_NOTE_STEP];

	if (slice->extra != NULL || notes->values[TRACE_NOTE_DELAY] != TRACE_NONE ||
	    notes->values[TRACE_NOTE_UNLINKED] != TRACE_NONE) {
		trace_event_add_notes(slice, notes, arena, &linker->scratch);
	} else if (step == linker->noted_step) {
		slice->extra = linker->step_note;
	} else if (step != TRACE_NONE) {
		trace_event_add_notes(slice, notes, arena, &linker->scratch);
		linker->step_note = slice->extra;
		linker->noted_step = step;
	}
}

static void
link_slice(struct linker *linker, struct trace_event *slice, struct trace_arena *arena)
{
	struct link_survey *survey = &linker->survey;
	struct trace_notes notes = trace_no_notes();
	uint32_t number = survey->moves.count > 0
	    ? trace_link_table_find(&survey->table, slice->ancestry->slice_id)
	    : 0;

	notes.values[TRACE_NOTE_STEP] =
	    trace_link_step_at(&survey->steps, slice->track->process_key, slice->ts);
	if (number != 0) {
		trace_link_place(&survey->moves, number);

		struct link_slice record = *trace_link_slice(&survey->table, number);

		/* If an input repeats an id, only one of those slices has the record. */
		if ((record.has_moved || record.move != 0) && record.start == slice->ts)
			apply_record(linker, slice, &record, &notes, arena);
		if (record.is_header && !record.has_moved && !record.is_fixed)
			notes.values[TRACE_NOTE_UNLINKED] = 1;
	}
	add_notes(linker, slice, &notes, arena);
}

/* Takes over the batch. The next one may add to its last tie, so that stays behind. */
static int
pass_with_ties_ordered(struct linker *linker, struct trace_batch *batch)
{
	struct trace_sort_key last;

	trace_order_by_end(&batch->events[batch->count - 1], 1, &last);
	if (trace_external_sort_add(linker->ties, batch) < 0)
		return -1;
	return trace_external_sort_replay_until(
	    linker->ties, (struct trace_sort_key){ last.key, 0 }, linker->stage.next, TRACE_SLICED);
}

static int
link_batch(struct trace_stage *stage, struct trace_batch *batch)
{
	struct linker *linker = (struct linker *)stage;
	struct link_survey *survey = &linker->survey;

	trace_arena_keep(batch->arena, survey->table.arena);
	trace_map_clear(&survey->table.lineages);
	linker->step_note = NULL;
	linker->noted_step = TRACE_NONE;
	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		trace_slice_prefetch(batch->events, i, batch->count);
		if (trace_event_can_be_linked(event))
			link_slice(linker, event, batch->arena);
		/*
		 * Any slice may have gained or lost a child. The flag keeps later stages from
		 * working out its self time again.
		 */
		trace_event_mark_filtered(event);
	}
	if (trace_link_survey_has_failed(survey)) {
		trace_batch_free(batch);
		return -1;
	}
	if (linker->ties != NULL && survey->moves.count > 0 && batch->count > 0)
		return pass_with_ties_ordered(linker, batch);
	return trace_stage_pass(stage, batch);
}

static int
finish(struct trace_stage *stage)
{
	struct linker *linker = (struct linker *)stage;
	uint64_t lost_causes = trace_link_survey_finish(&linker->survey);

	if (trace_link_survey_has_failed(&linker->survey))
		return -1;
	if (lost_causes > 0)
		trace_note(stage->diag,
		    "%" PRIu64 " %s not followed, since a filter removed the slice that %s left",
		    lost_causes, lost_causes == 1 ? "link was" : "links were",
		    lost_causes == 1 ? "it" : "each");
	stage->push = link_batch;
	if (linker->ties == NULL)
		return trace_external_sort_replay(linker->held, stage, TRACE_UNORDERED);
	if (trace_external_sort_replay(linker->held, stage, TRACE_SLICED) < 0)
		return -1;
	return trace_external_sort_replay(linker->ties, stage->next, TRACE_SLICED);
}

static void
free_linker(struct trace_stage *stage)
{
	struct linker *linker = (struct linker *)stage;

	trace_external_sort_free(linker->held);
	trace_external_sort_free(linker->ties);
	trace_link_survey_free(&linker->survey);
	trace_buf_free(&linker->scratch);
	free(linker);
}

struct trace_stage *
trace_linker_new(trace_cause_reader *read_causes, enum trace_need order, size_t max_bytes,
    struct trace_diagnostics *diag)
{
	struct linker *linker = TRACE_NEW(struct linker);
	bool is_by_end = order == TRACE_NEED_SLICED;

	/*
	 * Asking for the last time merges streams that come one after another. The names tell apart
	 * the recordings in a merged file.
	 */
	linker->stage = (struct trace_stage){ .push = survey_batch,
		.finish = finish,
		.free = free_linker,
		.needs = TRACE_NEED_SLICED | TRACE_NEED_LAST_TIME | TRACE_NEED_NAMES,
		.gives = order };
	trace_link_survey_init(&linker->survey, read_causes, max_bytes / 4 * 3, diag);
	linker->held = trace_external_sort_new(
	    is_by_end ? trace_order_by_end : trace_order_by_start, max_bytes / HELD_SHARE, diag);
	if (is_by_end)
		linker->ties =
		    trace_external_sort_new(trace_order_by_end, max_bytes / TIES_SHARE, diag);
	return &linker->stage;
}
