#include "analysis/sched_slices.h"

#include "stream/value.h"

enum { MAX_STORE_BYTES = 8 << 20 };
enum { KEY_TRACK = 1, KEY_LABEL, KEY_RUN_ARGS, KEY_WAIT_ARGS };

static const char *const state_names[] = { [TRACE_THREAD_RUNNING] = "running",
	[TRACE_THREAD_RUNNABLE] = "runnable",
	[TRACE_THREAD_SLEEPING] = "sleeping",
	[TRACE_THREAD_BLOCKED] = "blocked" };

void
trace_sched_slices_begin(struct trace_sched_slices *slices, size_t capacity)
{
	if (slices->store == NULL || slices->store->bytes > MAX_STORE_BYTES) {
		trace_store_release(slices->store);
		slices->store = trace_store_new(4096);
		trace_map_clear(&slices->made);
	}
	slices->blank = *trace_blank_event();
	slices->batch = trace_batch_new(capacity);
	trace_store_keep(slices->batch->store, slices->store);
}

static struct trace_map_slot *
slot_of(struct trace_sched_slices *slices, unsigned kind, uint64_t hash, uint64_t detail)
{
	return trace_map_put(&slices->made, trace_hash_mix(hash, detail << 8 | kind));
}

static const struct trace_track *
track_of(struct trace_sched_slices *slices, const struct trace_track *thread, int32_t cpu,
    uint8_t traits)
{
	struct trace_map_slot *slot =
	    slot_of(slices, KEY_TRACK, thread->hash, (uint64_t)cpu << 8 | traits);

	if (slot->object == NULL) {
		struct trace_track members = *trace_track_copy(slices->store, thread);

		members.cpu = cpu;
		members.traits |= traits;
		slot->object = trace_track_new(slices->store, &members);
	}
	return slot->object;
}

static const struct trace_label *
new_label(struct trace_store *store, const char *cat, struct trace_span name)
{
	return trace_label_new(store,
	    &(struct trace_label){ .cat = trace_text_new(store, trace_span_of(cat)),
		.name = trace_text_new(store, name) });
}

static const struct trace_label *
state_label(struct trace_sched_slices *slices, enum trace_thread_state state)
{
	struct trace_map_slot *slot = slot_of(slices, KEY_LABEL, 0, state);

	if (slot->object == NULL)
		slot->object = new_label(slices->store, "state", trace_span_of(state_names[state]));
	return slot->object;
}

static const struct trace_label *
run_label(struct trace_sched_slices *slices, const struct trace_track *thread)
{
	const struct trace_text *name =
	    thread->thread_name != NULL ? thread->thread_name : thread->tid;
	struct trace_map_slot *slot = slot_of(slices, KEY_LABEL, name->hash, 0);

	if (slot->object == NULL)
		slot->object = new_label(slices->store, "sched", trace_text_span(name));
	return slot->object;
}

static void
open_args(struct trace_buf *args, const char *letters_key, trace_task_state letters)
{
	char text[4];

	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	if (letters != 0) {
		trace_value_put_string(args, trace_span_of(letters_key));
		trace_value_put_string(args, trace_task_state_text(letters, text));
	}
}

static const struct trace_text *
close_args(struct trace_sched_slices *slices)
{
	trace_value_put_tag(&slices->args, TRACE_VALUE_CLOSE);
	return trace_text_new(slices->store, trace_buf_span(&slices->args));
}

static const struct trace_text *
run_args(struct trace_sched_slices *slices, const struct trace_stretch *run)
{
	if (run->letters == 0 && run->priority == TRACE_PRIORITY_UNKNOWN)
		return NULL;

	struct trace_map_slot *slot =
	    slot_of(slices, KEY_RUN_ARGS, (uint64_t)run->priority, run->letters);

	if (slot->object != NULL)
		return slot->object;
	open_args(&slices->args, "end_state", run->letters);
	if (run->priority != TRACE_PRIORITY_UNKNOWN) {
		trace_value_put_string(&slices->args, TRACE_SPAN("priority"));
		trace_value_put_int(&slices->args, run->priority);
	}
	return slot->object = close_args(slices);
}

static const struct trace_text *
wait_args(struct trace_sched_slices *slices, const struct trace_stretch *wait)
{
	const struct trace_track *waker = wait->waker;
	struct trace_map_slot *slot =
	    slot_of(slices, KEY_WAIT_ARGS, waker != NULL ? waker->hash : 0, wait->letters);

	if (slot->object != NULL)
		return slot->object;
	open_args(&slices->args, "state", wait->letters);
	if (waker != NULL) {
		trace_value_put_string(&slices->args, TRACE_SPAN("waker"));
		trace_value_put_number(&slices->args, trace_text_span(waker->tid));
	}
	if (waker != NULL && waker->thread_name != NULL) {
		trace_value_put_string(&slices->args, TRACE_SPAN("waker_name"));
		trace_value_put_string(&slices->args, trace_text_span(waker->thread_name));
	}
	return slot->object = close_args(slices);
}

static struct trace_event *
add_slice(struct trace_sched_slices *slices, enum trace_type type, int64_t ts, int64_t end,
    uint16_t flags)
{
	struct trace_event *slice = trace_batch_add(slices->batch, &slices->blank);

	slice->type = (uint8_t)type;
	slice->ts = ts;
	slice->dur = slice->self = trace_subtract_clamped(end, ts);
	slice->flags = flags;
	return slice;
}

void
trace_sched_slices_add(struct trace_sched_slices *slices, const struct trace_stretch *stretch,
    int64_t end, uint16_t flags)
{
	bool is_run = stretch->state == TRACE_THREAD_RUNNING;
	struct trace_event *slice;

	if (is_run && stretch->cpu >= 0) {
		slice = add_slice(slices, TRACE_TYPE_SCHED, stretch->ts, end, flags);
		slice->track = track_of(slices, stretch->thread, stretch->cpu, TRACE_TRACK_CPU);
		slice->label = run_label(slices, stretch->thread);
		slice->args = run_args(slices, stretch);
	}
	slice = add_slice(slices, TRACE_TYPE_STATE, stretch->ts, end, flags);
	slice->track = track_of(slices, stretch->thread, is_run ? stretch->cpu : -1, 0);
	slice->label = state_label(slices, stretch->state);
	slice->args = is_run ? NULL : wait_args(slices, stretch);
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
	trace_store_release(slices->store);
	trace_map_free(&slices->made);
	trace_buf_free(&slices->args);
}
