#include "analysis/sched/sched_slices.h"

#include "model/value.h"

enum { MAX_ARENA_BYTES = 8 << 20 };
enum { KEY_RUN = 1, KEY_RUN_ARGS, KEY_WAIT_ARGS };

static const char *const state_names[] = { [TRACE_THREAD_RUNNING] = "running",
	[TRACE_THREAD_RUNNABLE] = "runnable",
	[TRACE_THREAD_SLEEPING] = "sleeping",
	[TRACE_THREAD_BLOCKED] = "blocked",
	[TRACE_THREAD_WAITING] = "waiting" };

/* Of one thread on one CPU. */
struct run_tracks {
	struct trace_track thread, cpu;
};

static struct trace_map_slot *
slot_of(struct trace_sched_slices *slices, unsigned kind, uint64_t hash, uint64_t detail)
{
	return trace_map_put(&slices->made, trace_hash_mix(hash, detail << 8 | kind));
}

static const struct trace_label *
new_label(struct trace_arena *arena, const char *cat, struct trace_str name)
{
	return trace_label_new(arena,
	    &(struct trace_label){ .cat = trace_text_new(arena, trace_str_of(cat)),
		.name = trace_text_new(arena, name) });
}

static void
renew_arena(struct trace_sched_slices *slices)
{
	trace_arena_release(slices->arena);
	slices->arena = trace_arena_new(4096);
	slices->arena_count++;
	trace_map_clear(&slices->made);
	for (int state = TRACE_THREAD_RUNNING; state < TRACE_THREAD_STATES; state++)
		slices->state_labels[state] =
		    new_label(slices->arena, "state", trace_str_of(state_names[state]));
}

void
trace_sched_slices_begin(struct trace_sched_slices *slices, size_t capacity)
{
	if (slices->arena == NULL || slices->arena->bytes > MAX_ARENA_BYTES)
		renew_arena(slices);
	slices->batch = trace_batch_new(capacity);
	trace_arena_keep(slices->batch->arena, slices->arena);
}

static void
refresh(struct trace_sched_slices *slices, struct trace_thread_objects *objects,
    const struct trace_track *thread)
{
	uint64_t version = thread->hash + slices->arena_count;

	if (objects->version == version)
		return;
	*objects = (struct trace_thread_objects){ version, trace_track_copy(slices->arena, thread),
		new_label(slices->arena, "sched",
		    trace_text_str(
			thread->thread_name != NULL ? thread->thread_name : thread->tid)) };
}

static const struct run_tracks *
tracks_on_cpu(
    struct trace_sched_slices *slices, const struct trace_thread_objects *objects, int32_t cpu)
{
	struct trace_map_slot *slot = slot_of(slices, KEY_RUN, objects->version, (uint64_t)cpu);

	if (slot->object != NULL)
		return slot->object;

	struct run_tracks *tracks = trace_arena_alloc(slices->arena, sizeof(*tracks));
	struct trace_track members = *objects->track;

	members.cpu = cpu;
	tracks->thread = *trace_track_new(slices->arena, &members);
	members.traits |= TRACE_TRACK_CPU;
	tracks->cpu = *trace_track_new(slices->arena, &members);
	return slot->object = tracks;
}

static bool
has_letters(trace_task_state state)
{
	return state != 0 && state != TRACE_TASK_WAITING;
}

static void
open_args(struct trace_buf *args, const char *letters_key, trace_task_state letters)
{
	char text[4];

	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	if (has_letters(letters)) {
		trace_value_put_string(args, trace_str_of(letters_key));
		trace_value_put_string(args, trace_task_state_text(letters, text));
	}
}

static const struct trace_text *
close_args(struct trace_sched_slices *slices)
{
	trace_value_put_tag(&slices->args, TRACE_VALUE_CLOSE);
	return trace_text_new(slices->arena, trace_buf_str(&slices->args));
}

static const struct trace_text *
run_args(struct trace_sched_slices *slices, const struct trace_state_period *run)
{
	if (!has_letters(run->letters) && run->priority == TRACE_PRIORITY_UNKNOWN)
		return NULL;

	struct trace_map_slot *slot =
	    slot_of(slices, KEY_RUN_ARGS, (uint64_t)run->priority, run->letters);

	if (slot->object != NULL)
		return slot->object;
	open_args(&slices->args, "end_state", run->letters);
	if (run->priority != TRACE_PRIORITY_UNKNOWN) {
		trace_value_put_string(&slices->args, TRACE_STR("priority"));
		trace_value_put_int(&slices->args, run->priority);
	}
	return slot->object = close_args(slices);
}

static const struct trace_text *
wait_args(struct trace_sched_slices *slices, const struct trace_state_period *wait)
{
	const struct trace_track *waker = wait->waker;
	struct trace_map_slot *slot =
	    slot_of(slices, KEY_WAIT_ARGS, waker != NULL ? waker->hash : 0, wait->letters);

	if (slot->object != NULL)
		return slot->object;
	open_args(&slices->args, "state", wait->letters);
	if (waker != NULL) {
		trace_value_put_string(&slices->args, TRACE_STR("waker"));
		trace_value_put_number(&slices->args, trace_text_str(waker->tid));
	}
	if (waker != NULL && waker->thread_name != NULL) {
		trace_value_put_string(&slices->args, TRACE_STR("waker_name"));
		trace_value_put_string(&slices->args, trace_text_str(waker->thread_name));
	}
	return slot->object = close_args(slices);
}

static inline struct trace_event *
add_slice(struct trace_sched_slices *slices, enum trace_type type, int64_t ts, int64_t end,
    uint16_t flags)
{
	struct trace_event *slice = trace_batch_add(slices->batch, trace_blank_event());

	slice->type = (uint8_t)type;
	slice->ts = ts;
	trace_event_end_at(slice, end);
	slice->self = slice->dur;
	slice->flags = flags;
	return slice;
}

void
trace_sched_slices_add(struct trace_sched_slices *slices, struct trace_thread_objects *objects,
    const struct trace_state_period *period, int64_t end, uint16_t flags)
{
	struct trace_event *slice;

	refresh(slices, objects, period->thread);
	if (period->state != TRACE_THREAD_RUNNING) {
		slice = add_slice(slices, TRACE_TYPE_STATE, period->ts, end, flags);
		slice->track = objects->track;
		slice->label = slices->state_labels[period->state];
		slice->args = wait_args(slices, period);
		return;
	}

	const struct run_tracks *tracks = tracks_on_cpu(slices, objects, period->cpu);

	if (period->cpu >= 0) {
		slice = add_slice(slices, TRACE_TYPE_SCHED, period->ts, end, flags);
		slice->track = &tracks->cpu;
		slice->label = objects->run_label;
		slice->args = run_args(slices, period);
	}
	slice = add_slice(slices, TRACE_TYPE_STATE, period->ts, end, flags);
	slice->track = &tracks->thread;
	slice->label = slices->state_labels[TRACE_THREAD_RUNNING];
}

struct trace_batch *
trace_sched_slices_take(struct trace_sched_slices *slices)
{
	struct trace_batch *batch = slices->batch;

	slices->batch = NULL;
	return batch;
}

void
trace_sched_slices_free(struct trace_sched_slices *slices)
{
	trace_arena_release(slices->arena);
	trace_map_free(&slices->made);
	trace_buf_free(&slices->args);
}
