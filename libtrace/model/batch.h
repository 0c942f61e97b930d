/* Events travel in batches. A batch has one owner at a time, who may change its events. */
#ifndef TRACE_MODEL_BATCH_H
#define TRACE_MODEL_BATCH_H

#include "model/event.h"

/* A good size: small enough to stay in a core's cache. Larger batches are allowed. */
#ifndef TRACE_SMALL_PIECES
enum { TRACE_BATCH_EVENTS = 2048 };
#else
enum { TRACE_BATCH_EVENTS = 4 }; /* so that a fuzzer's short input spans batches and chunks */
#endif

/* Work on fewer events than this is not worth waking another thread for. */
enum { TRACE_FEW_EVENTS = TRACE_BATCH_EVENTS / 2 };

/* What is known of the order. It holds until an input ends, and not for events flagged late. */
enum trace_order {
	TRACE_UNORDERED,
	TRACE_SORTED,        /* by time */
	TRACE_SLICED,        /* nested, with the slices in the order of their ends */
	TRACE_SORTED_SLICES, /* by time, with slices among them that are already nested */
	TRACE_ORDERS
};

/* One of the numbered files of a split trace or a rotated recording. */
struct trace_part {
	uint64_t series;      /* shared by all the parts; 0 if the file is no part */
	uint32_t number;      /* from 1 */
	uint32_t first, last; /* the parts that this one knows to exist; first is 0 if unknown */
};

struct trace_batch {
	struct trace_event *events;
	size_t count, capacity;
	/* Keeps alive all that the events point to. Other batches may keep it too. */
	struct trace_arena *arena;
	struct trace_batch *next; /* for an owner who holds several */

	enum trace_order order;
	int64_t watermark; /* nothing that starts earlier will follow (if sliced: ends); or none */
	bool flush;        /* the input is live and pausing: pass on and write all that can be */
	bool ends_source;  /* the last batch of a file, or of one stream among several joined */
	bool lacks_spans;  /* no event is linked; chain/inputs.c finds that out for the joiner */
	uint64_t recording_id; /* if not 0, sources in a row that share it are parts of one input */
	struct trace_part part; /* on one batch of a file that is a part */
};

/* Empty and unordered, with an arena of its own. */
struct trace_batch *trace_batch_new(size_t capacity);

/* Frees all that follow it through next too. Accepts NULL. */
void trace_batch_free(struct trace_batch *batch);

void trace_batch_grow(struct trace_batch *batch);

/* Adds a copy of event. What it points to must live as long as the batch's arena. */
static inline struct trace_event *
trace_batch_add(struct trace_batch *batch, const struct trace_event *event)
{
	if (TRACE_UNLIKELY(batch->count == batch->capacity))
		trace_batch_grow(batch);
	trace_prefetch_to_write(&batch->events[batch->count]);
	batch->events[batch->count] = *event;
	return &batch->events[batch->count++];
}

/* Adds a control event on the blank track. */
struct trace_event *trace_batch_add_control(struct trace_batch *, enum trace_control, int64_t ts);

/* A new batch with copies of count events from start on, and the same order. */
struct trace_batch *trace_batch_copy(const struct trace_batch *batch, size_t start, size_t count);

/* Moves the first count events of from to the end of to, which keeps their objects alive. */
void trace_batch_move_front(struct trace_batch *to, struct trace_batch *from, size_t count);

/* Gives to the order, watermark, flush and ends_source of from. */
void trace_batch_copy_marks(struct trace_batch *to, const struct trace_batch *from);

/* The memory that it takes, apart from the arenas that it keeps. */
size_t trace_batch_bytes(const struct trace_batch *batch);

/* Moves every event in time, and the origin with it. */
void trace_batch_shift(struct trace_batch *batch, int64_t shift_ns);

#endif
