#include "model/batch.h"

struct trace_batch *
trace_batch_new(size_t capacity)
{
	struct trace_batch *batch = trace_alloc(sizeof(*batch));

	*batch = (struct trace_batch){ .capacity = capacity,
		.events = trace_realloc(NULL, capacity, sizeof(*batch->events)),
		.arena = trace_arena_new(256),
		.watermark = TRACE_NONE };
	return batch;
}

void
trace_batch_free(struct trace_batch *batch)
{
	while (batch != NULL) {
		struct trace_batch *next = batch->next;

		trace_arena_release(batch->arena);
		free(batch->events);
		free(batch);
		batch = next;
	}
}

void
trace_batch_grow(struct trace_batch *batch)
{
	batch->events = trace_array_grow(batch->events, &batch->capacity, sizeof(*batch->events));
}

struct trace_event *
trace_batch_add_control(struct trace_batch *batch, enum trace_control phase, int64_t ts)
{
	struct trace_event *event = trace_batch_add(batch, trace_blank_event());

	event->type = TRACE_TYPE_CONTROL;
	event->phase = (char)phase;
	event->ts = ts;
	return event;
}

struct trace_batch *
trace_batch_copy(const struct trace_batch *batch, size_t start, size_t count)
{
	struct trace_batch *copy = trace_batch_new(count);

	memcpy(copy->events, batch->events + start, count * sizeof(*copy->events));
	copy->count = count;
	copy->order = batch->order;
	trace_arena_keep(copy->arena, batch->arena);
	return copy;
}

void
trace_batch_move_front(struct trace_batch *to, struct trace_batch *from, size_t count)
{
	if (count == 0)
		return;
	trace_arena_keep(to->arena, from->arena);
	for (size_t i = 0; i < count; i++)
		trace_batch_add(to, &from->events[i]);
	from->count -= count;
	memmove(from->events, from->events + count, from->count * sizeof(*from->events));
}

void
trace_batch_copy_marks(struct trace_batch *to, const struct trace_batch *from)
{
	to->order = from->order;
	to->watermark = from->watermark;
	to->flush = from->flush;
	to->ends_source = from->ends_source;
}

size_t
trace_batch_bytes(const struct trace_batch *batch)
{
	return sizeof(*batch) + batch->capacity * sizeof(*batch->events) + batch->arena->bytes;
}

void
trace_batch_shift(struct trace_batch *batch, int64_t shift_ns)
{
	for (size_t i = 0; shift_ns != 0 && i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		trace_shift_time(&event->ts, shift_ns);
		if (event->type != TRACE_TYPE_CONTROL ||
		    event->phase == TRACE_CONTROL_CHILDREN_FIRST)
			continue;
		trace_shift_time(&event->self, shift_ns);
		trace_shift_time(&event->origin, -shift_ns);
	}
	trace_shift_time(&batch->watermark, shift_ns);
}
