#include "chain/inputs.h"

#include "base/limits.h"
#include "base/map.h"
#include "base/text.h"
#include "chain/merge_parts.h"
#include "chain/missing_parts.h"
#include "model/ancestry.h"
#include "model/arrival.h"

/* Linux's pids stay below this. */
enum { FIRST_NEW_PID = 4194304 };

struct input {
	int64_t last;
	bool has_ended;
};

/* A file, one stream of several joined, or the parts of one recording. It may hold many inputs. */
struct source {
	uint64_t number, recording_id;
	uint32_t first_input;
	TRACE_ARRAY(struct input) inputs;
	struct trace_map new_pids;     /* an old pid's hash to its new number */
	const struct trace_text *name; /* NULL for none */
	struct trace_arena *name_arena;
	int64_t origin;
	int64_t stated_last; /* the end of the trace that a filtered file was cut from */
	enum trace_order order;
	bool is_open, is_due_to_close;
};

struct inputs {
	struct trace_stage stage;
	const struct trace_chain_opts *opts;
	const struct trace_file *file;
	bool is_named;
	struct source source;
	struct trace_part_merger part_merger;
	/* The parts found in directories. A part that the user names may stand alone. */
	struct trace_parts_seen parts;
	struct trace_map pid_owners; /* a pid's hash to the number of the source that has it */
	int64_t next_pid;
	struct trace_map stamped; /* a track's hash to what replaces it, for one batch */
};

static const struct trace_text *
pid_text(struct trace_arena *arena, int64_t pid)
{
	char text[TRACE_NUMBER_MAX_BYTES];

	return trace_text_new(arena, trace_str_between(text, trace_write_int(text, pid)));
}

/* Whether the source has the pid, which it gets if no other does. */
static bool
claim_pid(struct inputs *inputs, const struct trace_text *pid)
{
	struct trace_map_slot *owner = trace_map_put(&inputs->pid_owners, pid->hash);

	if (owner->number == 0)
		owner->number = inputs->source.number;
	return owner->number == inputs->source.number;
}

static void
renumber(struct inputs *inputs, struct trace_arena *arena, struct trace_track *track)
{
	if (inputs->opts->same_host || inputs->opts->keeps_pids ||
	    (track->traits & TRACE_TRACK_SERVICE) != 0 || claim_pid(inputs, track->pid))
		return;

	struct trace_map_slot *slot = trace_map_put(&inputs->source.new_pids, track->pid->hash);

	while (slot->number == 0) {
		struct trace_map_slot *owner =
		    trace_map_put(&inputs->pid_owners, pid_text(arena, inputs->next_pid++)->hash);

		if (owner->number == 0) {
			owner->number = UINT64_MAX;
			slot->number = (uint64_t)inputs->next_pid - 1;
		}
	}
	track->pid = pid_text(arena, (int64_t)slot->number);
	track->traits &= (uint8_t)~TRACE_TRACK_PID_QUOTED;
}

static const struct trace_track *
stamp(
    struct inputs *inputs, struct trace_arena *arena, const struct trace_track *track, bool has_pid)
{
	struct trace_track stamped = *track;

	stamped.input += inputs->source.first_input;
	if (track->parent != NULL)
		stamped.parent = stamp(inputs, arena, track->parent, has_pid);
	if (inputs->source.name != NULL && track->input_name == NULL) {
		stamped.input_name = inputs->source.name;
		trace_arena_keep(arena, inputs->source.name_arena);
	}
	if (inputs->opts->same_host)
		stamped.traits |= TRACE_TRACK_SAME_HOST;
	if (has_pid)
		renumber(inputs, arena, &stamped);
	return trace_track_new(arena, &stamped);
}

/* Also makes sure that the track's input is in the source's list. */
static const struct trace_track *
stamped_track(struct inputs *inputs, struct trace_arena *arena, const struct trace_event *event)
{
	bool has_pid = event->type == TRACE_TYPE_META
	    ? event->phase != TRACE_META_MEMBER
	    : event->type != TRACE_TYPE_CONTROL || event->phase == TRACE_CONTROL_CHILDREN_FIRST;
	struct trace_map_slot *slot = trace_map_put(&inputs->stamped, event->track->hash + has_pid);

	if (slot->object != NULL)
		return slot->object;
	while (inputs->source.inputs.count <= event->track->input)
		*TRACE_PUSH(inputs->source.inputs) = (struct input){ TRACE_NONE, false };
	return slot->object = stamp(inputs, arena, event->track, has_pid);
}

/* False for an event by which a reader only states its input's origin. That is not passed on. */
static bool
take_untimed(struct inputs *inputs, struct trace_arena *arena, struct trace_event *event)
{
	uint32_t input = event->track->input;

	event->track = stamped_track(inputs, arena, event);
	if (trace_event_is_control(event, TRACE_CONTROL_START))
		inputs->source.stated_last = event->self;
	if (!trace_event_is_control(event, TRACE_CONTROL_INPUT_END))
		return true;
	if (event->ts == TRACE_NONE)
		inputs->source.origin = event->origin;
	else
		inputs->source.inputs.items[input].has_ended = true;
	return event->ts != TRACE_NONE;
}

/* A recently met track. Threads interleave, so remembering only the last would rarely help. */
struct recent_track {
	uint64_t key;
	const struct trace_track *track, *stamped; /* stamped is NULL if nothing changes */
	int64_t last;
};

static void
note_last_time(struct inputs *inputs, const struct recent_track *recent)
{
	if (recent->track != NULL) {
		struct input *input = &inputs->source.inputs.items[recent->track->input];

		input->last = TRACE_MAX(input->last, recent->last);
	}
}

/* Gives the event's end. One that would end later is cut, so that every route gives one length. */
static inline int64_t
end_within_64_bits(struct trace_event *event)
{
	int64_t end = trace_event_end(event);

	if (TRACE_UNLIKELY(end == INT64_MAX) && event->dur > 0)
		event->dur = end - event->ts;
	return end;
}

static void
take_events(struct inputs *inputs, struct trace_batch *batch)
{
	struct recent_track recents[64] = { 0 };
	/* The usual lone input keeps its tracks, so one of them can stand for a whole process. */
	bool keeps_tracks =
	    inputs->source.number == 1 && inputs->source.name == NULL && !inputs->opts->same_host;
	struct trace_event *kept = batch->events, *end = batch->events + batch->count;
	unsigned flags = 0;

	for (struct trace_event *event = batch->events; event < end; event++) {
		const struct trace_track *track = event->track;
		uint64_t key = keeps_tracks ? track->process_key + track->input : track->hash;
		struct recent_track *recent = &recents[key % TRACE_COUNT_OF(recents)];

		trace_prefetch_to_read(event);
		flags |= event->flags;
		if (TRACE_UNLIKELY(!trace_event_is_timed(event))) {
			if (!take_untimed(inputs, batch->arena, event))
				continue;
		} else {
			if (TRACE_UNLIKELY(recent->key != key || recent->track == NULL)) {
				const struct trace_track *stamped =
				    stamped_track(inputs, batch->arena, event);

				note_last_time(inputs, recent);
				*recent = (struct recent_track){ key, track,
					stamped->hash != track->hash ? stamped : NULL, TRACE_NONE };
			}
			if (recent->stamped != NULL)
				event->track = recent->stamped;
			recent->last = TRACE_MAX(recent->last, end_within_64_bits(event));
		}
		if (TRACE_UNLIKELY(kept != event))
			*kept = *event;
		kept++;
	}
	for (size_t i = 0; i < TRACE_COUNT_OF(recents); i++)
		note_last_time(inputs, &recents[i]);
	batch->count = (size_t)(kept - batch->events);
	batch->lacks_spans = (flags & TRACE_FLAG_LINKED) == 0;
	trace_map_clear(&inputs->stamped);
}

/* Slices that were numbered as part of another stream get ids that no earlier input has. */
static void
renumber_slices(struct trace_batch *batch, uint32_t first_input)
{
	struct trace_map copies = { 0 };

	for (size_t i = 0; first_input > 0 && i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];
		const struct trace_link *link = trace_event_link(event);
		struct trace_arrival arrival;

		if (trace_event_is_nested(event)) {
			event->ancestry = trace_ancestry_copy(
			    batch->arena, event->ancestry, first_input, &copies);
		} else if (link != NULL && (event->flags & TRACE_FLAG_STATED) == 0) {
			event->link = trace_link_new(batch->arena,
			    (struct trace_link){ trace_id_renumbered(link->slice_id, first_input),
				trace_id_renumbered(link->cause_id, first_input),
				link->transit_ns });
		} else if (link == NULL && trace_event_arrival(event, &arrival)) {
			arrival.effect_id = trace_id_renumbered(arrival.effect_id, first_input);
			arrival.cause_id = trace_id_renumbered(arrival.cause_id, first_input);
			*event = trace_arrival_event(&arrival, event->label, batch->arena);
		}
	}
	trace_map_free(&copies);
}

/* The ends of a source's inputs all bear its last time, so that they break no order. */
static int
close_source(struct inputs *inputs)
{
	struct source *source = &inputs->source;
	struct trace_batch *batch = trace_batch_new(1);
	struct trace_track track = *trace_blank_event()->track;
	/* A part states the bounds of the whole, but knows nothing of the time after its own. */
	int64_t last = source->recording_id == 0 ? source->stated_last : TRACE_NONE;

	for (size_t i = 0; i < source->inputs.count; i++)
		last = TRACE_MAX(last, source->inputs.items[i].last);
	for (; track.input < source->inputs.count; track.input++) {
		const struct input *input = &source->inputs.items[track.input];

		if (input->has_ended || input->last == TRACE_NONE)
			continue;

		struct trace_event *end =
		    trace_batch_add_control(batch, TRACE_CONTROL_INPUT_END, last);

		end->origin = source->origin;
		end->track = stamp(inputs, batch->arena, &track, false);
	}
	batch->order = source->order;
	batch->ends_source = true;
	source->first_input += (uint32_t)TRACE_MAX(source->inputs.count, 1);
	source->inputs.count = 0;
	source->is_open = source->is_due_to_close = false;
	trace_map_clear(&source->new_pids);
	return trace_stage_pass(&inputs->stage, batch);
}

static void
name_source(struct source *source, const char *path)
{
	struct trace_buf name = { 0 };

	trace_buf_put_utf8(&name, trace_str_of(path));
	trace_arena_release(source->name_arena);
	source->name_arena = trace_arena_new(name.len + 2 * sizeof(struct trace_text));
	source->name =
	    path != NULL ? trace_text_new(source->name_arena, trace_buf_str(&name)) : NULL;
	trace_buf_free(&name);
}

/* A source closes only once the next one shows that it is no further part of it. */
static int
enter_source(struct inputs *inputs, const struct trace_batch *batch)
{
	struct source *source = &inputs->source;

	if (source->is_due_to_close &&
	    (batch->recording_id == 0 || batch->recording_id != source->recording_id) &&
	    close_source(inputs) < 0)
		return -1;
	if (!source->is_open) {
		source->number++;
		name_source(source, inputs->is_named ? inputs->file->path : NULL);
		source->origin = source->stated_last = TRACE_NONE;
		source->recording_id = 0;
		source->is_open = true;
	}
	source->is_due_to_close = batch->ends_source;
	if (batch->recording_id != 0)
		source->recording_id = batch->recording_id;
	if (batch->count > 0)
		source->order = batch->order;
	return 0;
}

/* By hand, a shift moves the events against the wall clock, so their origin stays. */
static void
shift_by_hand(struct trace_batch *batch, int64_t shift_ns)
{
	trace_batch_shift(batch, shift_ns);
	for (size_t i = 0; shift_ns != 0 && i < batch->count; i++) {
		if (batch->events[i].type == TRACE_TYPE_CONTROL)
			trace_shift_time(&batch->events[i].origin, shift_ns);
	}
}

static int
inputs_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct inputs *inputs = (struct inputs *)stage;

	trace_merge_parts(&inputs->part_merger, batch);
	if (batch->part.series != 0 && inputs->file->is_found)
		trace_parts_seen_add(&inputs->parts, &batch->part, inputs->file->path);

	int status = enter_source(inputs, batch);

	shift_by_hand(batch, inputs->file->shift_ns);
	take_events(inputs, batch);
	renumber_slices(batch, inputs->source.first_input);
	if (inputs->source.first_input + inputs->source.inputs.count > TRACE_MAX_INPUTS)
		status = trace_fail(
		    stage->diag, "there are more inputs than the limit of %d", TRACE_MAX_INPUTS);
	batch->ends_source = false;
	if (status == 0 && (batch->count > 0 || batch->flush || batch->watermark != TRACE_NONE))
		return trace_stage_pass(stage, batch);
	trace_batch_free(batch);
	return status;
}

static int
inputs_finish(struct trace_stage *stage)
{
	struct inputs *inputs = (struct inputs *)stage;

	trace_parts_seen_check(&inputs->parts, stage->diag);
	return inputs->source.is_open ? close_source(inputs) : 0;
}

static void
inputs_free(struct trace_stage *stage)
{
	struct inputs *inputs = (struct inputs *)stage;

	free(inputs->source.inputs.items);
	trace_arena_release(inputs->source.name_arena);
	trace_part_merger_free(&inputs->part_merger);
	trace_parts_seen_free(&inputs->parts);
	trace_map_free(&inputs->source.new_pids);
	trace_map_free(&inputs->pid_owners);
	trace_map_free(&inputs->stamped);
	free(inputs);
}

struct trace_stage *
trace_inputs_new(const struct trace_chain_opts *opts)
{
	struct inputs *inputs = TRACE_NEW(struct inputs);

	inputs->stage = (struct trace_stage){
		.push = inputs_push, .finish = inputs_finish, .free = inputs_free
	};
	inputs->opts = opts;
	inputs->next_pid = FIRST_NEW_PID;
	return &inputs->stage;
}

void
trace_inputs_start_file(struct trace_stage *stage, const struct trace_file *file, bool is_named)
{
	struct inputs *inputs = (struct inputs *)stage;

	inputs->file = file;
	inputs->part_merger.trace_id = 0;
	inputs->is_named = is_named;
	inputs->source.is_due_to_close = inputs->source.is_open;
}
