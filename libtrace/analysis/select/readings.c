#include "analysis/select/readings.h"

#include "model/ancestry.h"
#include "model/counter.h"

enum { SPARE_BYTES = 1 << 20 };

/* A forgotten reading keeps its place, and has no args. */
static bool
is_forgotten(const struct trace_event *reading)
{
	return reading->args == NULL;
}

/* Copies what is still needed to a new batch, which frees the readings that were replaced. */
static void
renew(struct trace_latest_readings *latest)
{
	struct trace_batch *old = latest->batch;

	latest->batch = trace_batch_new(0);
	trace_map_clear(&latest->numbers);
	for (size_t i = 0; old != NULL && i < old->count; i++) {
		const struct trace_event *reading = &old->events[i];

		if (is_forgotten(reading))
			continue;
		trace_event_move_whole(
		    latest->batch->arena, trace_batch_add(latest->batch, reading));
		trace_map_put(&latest->numbers, trace_counter_key(reading))->number =
		    latest->batch->count;
	}
	latest->live_bytes = latest->batch->arena->bytes;
	trace_batch_free(old);
}

void
trace_latest_readings_add(struct trace_latest_readings *latest, const struct trace_event *reading)
{
	if (reading->args == NULL)
		return;
	if (latest->batch == NULL ||
	    latest->batch->arena->bytes > 2 * latest->live_bytes + SPARE_BYTES)
		renew(latest);

	struct trace_batch *batch = latest->batch;
	struct trace_map_slot *slot = trace_map_put(&latest->numbers, trace_counter_key(reading));

	if (slot->number == 0) {
		trace_batch_add(batch, reading);
		slot->number = batch->count;
	}

	struct trace_event *held = &batch->events[slot->number - 1];
	const struct trace_text *earlier = held->args;

	*held = *reading;
	held->args = trace_text_merge(batch->arena, &latest->scratch, earlier, reading->args);
	trace_event_move_whole(batch->arena, held);
}

void
trace_latest_readings_complete(
    struct trace_latest_readings *latest, struct trace_event *reading, struct trace_arena *arena)
{
	const struct trace_map_slot *slot =
	    trace_map_find(&latest->numbers, trace_counter_key(reading));

	if (slot == NULL || reading->args == NULL)
		return;

	struct trace_event *held = &latest->batch->events[slot->number - 1];

	reading->args = trace_text_merge(
	    arena, &latest->scratch, trace_text_copy(arena, held->args), reading->args);
	held->args = NULL;
}

void
trace_latest_readings_forget_input(struct trace_latest_readings *latest, uint32_t input)
{
	for (size_t i = 0; latest->batch != NULL && i < latest->batch->count; i++) {
		if (latest->batch->events[i].track->input == input)
			latest->batch->events[i].args = NULL;
	}
}

static const char *
name_of(const struct trace_event *reading)
{
	return reading->label->name != NULL ? reading->label->name->bytes : "";
}

static int
compare_readings(const void *left, const void *right)
{
	const struct trace_event *a = left, *b = right;
	int order = strcmp(name_of(a), name_of(b));
	uint64_t a_key = trace_counter_key(a), b_key = trace_counter_key(b);

	return order != 0 ? order : (a_key > b_key) - (a_key < b_key);
}

struct trace_batch *
trace_latest_readings_take(struct trace_latest_readings *latest, int64_t ts)
{
	if (latest->batch == NULL)
		return NULL;
	renew(latest);

	struct trace_batch *batch = latest->batch;

	latest->batch = NULL;
	trace_latest_readings_free(latest);
	if (batch->count == 0) {
		trace_batch_free(batch);
		return NULL;
	}
	qsort(batch->events, batch->count, sizeof(*batch->events), compare_readings);
	for (size_t i = 0; i < batch->count; i++) {
		batch->events[i].ts = ts;
		batch->events[i].tts = TRACE_NONE;
	}
	return batch;
}

void
trace_latest_readings_free(struct trace_latest_readings *latest)
{
	trace_batch_free(latest->batch);
	trace_map_free(&latest->numbers);
	trace_buf_free(&latest->scratch);
	*latest = (struct trace_latest_readings){ 0 };
}
