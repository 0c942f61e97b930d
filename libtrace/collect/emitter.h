/* The batch that all sources of a recording add to, and the tracks that they add it on. */
#ifndef TRACE_COLLECT_EMITTER_H
#define TRACE_COLLECT_EMITTER_H

#include "model/builder.h"
#include "runtime/ring.h"
#include "stream/stage.h"

struct trace_emitter {
	struct trace_builder builder;
	struct trace_builder lasting; /* never taken, so its objects outlive every batch */
	struct trace_stage *sink;
	const uint64_t *part; /* changes when the sink starts a file, which needs the names again */
	uint64_t batch_number;
	int64_t watermark_ns;       /* no event may be earlier */
	struct trace_event pattern; /* blank, but for its track */
	bool has_failed;            /* the recording has; later batches are discarded */
};

/* A thread as the trace shows it. Its names are written before its first event in each part. */
struct trace_recorded_thread {
	int32_t pid, tid;
	char process_name[RING_NAME_SIZE];
	char *thread_name; /* owned; may be NULL */
	const struct trace_track *track;
	uint64_t track_batch, named_part; /* 0: not yet */
};

/* Borrows sink and part. */
void trace_emitter_start(struct trace_emitter *, struct trace_stage *sink, const uint64_t *part);
void trace_emitter_free(struct trace_emitter *emitter);

/* Hands the batch to the sink. With a watermark, it is also written out at once. */
void trace_emitter_push(struct trace_emitter *emitter, int64_t watermark_ns);

/* Hands the sink a batch that was built elsewhere. */
void trace_emitter_pass(struct trace_emitter *emitter, struct trace_batch *batch);

void trace_recorded_thread_rename(
    struct trace_recorded_thread *thread, struct trace_str thread_name);

/* Makes thread->track good for the current batch, and writes the names if they are due. */
void trace_emitter_use_thread(struct trace_emitter *emitter, struct trace_recorded_thread *thread);

/* Call it between events, when nothing that the builder made is in hand. */
static inline void
trace_emitter_push_if_full(struct trace_emitter *emitter)
{
	if (TRACE_UNLIKELY(emitter->builder.batch->count >= TRACE_BATCH_EVENTS))
		trace_emitter_push(emitter, TRACE_NONE);
}

static inline struct trace_event *
trace_emitter_add(struct trace_emitter *emitter, struct trace_recorded_thread *thread,
    enum trace_type type, int64_t ts)
{
	if (TRACE_UNLIKELY(thread->track_batch != emitter->batch_number))
		trace_emitter_use_thread(emitter, thread);

	struct trace_event *event = trace_batch_add(emitter->builder.batch, &emitter->pattern);

	event->type = (uint8_t)type;
	event->ts = ts;
	event->track = thread->track;
	return event;
}

#endif
