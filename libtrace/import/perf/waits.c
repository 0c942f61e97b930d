#include "import/perf/waits.h"

#include "model/wall.h"

static struct trace_perf_wait *
open_wait(struct trace_perf_waits *waits, const struct trace_perf_sample *sample)
{
	struct trace_map_slot *slot = trace_map_put(&waits->by_tid, trace_key_of_id(sample->tid));

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct trace_perf_wait);
	if (waits->event.name == NULL)
		trace_perf_event_rename(&waits->event, TRACE_STR(TRACE_EVENT_OFF_CPU));

	struct trace_perf_wait *wait = slot->pointer;

	*wait = (struct trace_perf_wait){ *sample, wait->frames, .is_open = true };
	wait->sample.event = &waits->event;
	wait->frames.count = 0;
	return wait;
}

static struct trace_perf_wait *
wait_of(const struct trace_perf_waits *waits, int32_t tid)
{
	struct trace_perf_wait *wait = trace_map_get(&waits->by_tid, trace_key_of_id(tid));

	return wait != NULL && wait->is_open ? wait : NULL;
}

void
trace_perf_wait_begin(struct trace_perf_waits *waits, const struct trace_perf_sample *sample,
    const struct trace_place *frames)
{
	struct trace_perf_wait *wait = open_wait(waits, sample);

	for (size_t i = 0; i < sample->stack.count; i++)
		*TRACE_PUSH(wait->frames) = frames[i];
}

void
trace_perf_wait_switch_out(struct trace_perf_waits *waits, const struct trace_perf_sample *thread)
{
	struct trace_perf_wait *wait = wait_of(waits, thread->tid);

	if (wait == NULL || wait->has_switch_record) {
		wait = open_wait(waits, thread);
		wait->sample.stack = (struct trace_perf_stack){ .end = TRACE_STACK_NO_COPY };
	}
	wait->sample.ts = thread->ts;
	wait->sample.wait = thread->wait;
	wait->has_switch_record = true;
}

const struct trace_perf_wait *
trace_perf_wait_end(struct trace_perf_waits *waits, int32_t tid, int64_t ts)
{
	struct trace_perf_wait *wait = wait_of(waits, tid);

	if (wait == NULL)
		return NULL;
	wait->is_open = false;
	wait->sample.period = TRACE_MAX(ts - wait->sample.ts, 0);
	wait->sample.ts = ts;
	return wait;
}

void
trace_perf_wait_cancel(struct trace_perf_waits *waits, int32_t tid)
{
	struct trace_perf_wait *wait = wait_of(waits, tid);

	if (wait != NULL)
		wait->is_open = false;
}

static void
free_wait(struct trace_perf_wait *wait)
{
	if (wait != NULL)
		free(wait->frames.items);
	free(wait);
}

void
trace_perf_wait_forget(struct trace_perf_waits *waits, int32_t tid)
{
	free_wait(trace_map_get(&waits->by_tid, trace_key_of_id(tid)));
	trace_map_remove(&waits->by_tid, trace_key_of_id(tid));
}

static int
compare_tids(const void *left, const void *right)
{
	const int32_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

int32_t *
trace_perf_waiting_threads(const struct trace_perf_waits *waits, size_t *count)
{
	int32_t *tids = trace_alloc_zeroed(waits->by_tid.count + 1, sizeof(*tids));

	*count = 0;
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&waits->by_tid, slot)) != NULL;) {
		const struct trace_perf_wait *wait = slot->pointer;

		if (wait->is_open)
			tids[(*count)++] = wait->sample.tid;
	}
	qsort(tids, *count, sizeof(*tids), compare_tids);
	return tids;
}

void
trace_perf_waits_free(struct trace_perf_waits *waits)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&waits->by_tid, slot)) != NULL;)
		free_wait(slot->pointer);
	trace_map_free(&waits->by_tid);
	free(waits->event.name);
}
