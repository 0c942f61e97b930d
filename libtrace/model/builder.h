/*
 * Fills batches from outside text. Equal texts, labels, tracks and stacks are made once a batch,
 * and what it gives lasts as long as the batch being built. Stray bytes become valid UTF-8.
 * All zeros is ready for use.
 */
#ifndef TRACE_MODEL_BUILDER_H
#define TRACE_MODEL_BUILDER_H

#include "base/map.h"
#include "model/batch.h"

struct trace_builder {
	struct trace_batch *batch; /* NULL until something is made */
	size_t last_count;         /* of events, which sizes the next batch */
	struct trace_map objects;
	const struct trace_text *values[64]; /* recent ones alone, as many are unique */
	struct trace_buf scratch;
};

struct trace_label_spec {
	struct trace_str name, cat, file, scope;
	uint32_t line;
};

struct trace_track_spec {
	struct trace_str pid, tid; /* both present; numbers unless the traits say quoted */
	struct trace_str thread_name;
	int32_t cpu; /* -1 if absent */
	uint8_t traits;
};

void trace_builder_start(struct trace_builder *builder);

static inline struct trace_batch *
trace_builder_batch(struct trace_builder *builder)
{
	if (TRACE_UNLIKELY(builder->batch == NULL))
		trace_builder_start(builder);
	return builder->batch;
}

/* Whether it is time to pass the batch on: it has many events, or large ones. */
static inline bool
trace_builder_is_full(const struct trace_builder *builder)
{
	const struct trace_batch *batch = builder->batch;

	return batch != NULL &&
	    (batch->count >= TRACE_BATCH_EVENTS || batch->arena->bytes >= 4 << 20);
}

/* Hands over the batch, even an empty one, and starts afresh. */
struct trace_batch *trace_builder_take(struct trace_builder *builder);
void trace_builder_free(struct trace_builder *builder);

/* NULL for an absent string. */
const struct trace_text *trace_builder_text(struct trace_builder *, struct trace_str text);

/* The same for a text that is seldom repeated, such as an async id. */
const struct trace_text *trace_builder_rare_text(struct trace_builder *, struct trace_str text);

/* A typed value (see value.h), for args or extra. NULL for an empty string. */
const struct trace_text *trace_builder_value(struct trace_builder *, struct trace_str value);

/* The object less its members that have the unwanted key. NULL if none remain. */
const struct trace_text *trace_builder_value_without(
    struct trace_builder *, struct trace_str object, struct trace_str unwanted);

const struct trace_label *trace_builder_label(
    struct trace_builder *, const struct trace_label_spec *);
const struct trace_track *trace_builder_track(
    struct trace_builder *, const struct trace_track_spec *);

/* The track of a thread with numbers for ids and no name. cpu may be -1. */
const struct trace_track *trace_builder_thread(
    struct trace_builder *, int64_t pid, int64_t tid, int32_t cpu);

/* A track like base, with a name and an owner of its own, and these traits too. */
const struct trace_track *trace_builder_named_track(struct trace_builder *,
    const struct trace_track *base, struct trace_str name, enum trace_owner, uint8_t traits);

const struct trace_stack *trace_builder_stack(
    struct trace_builder *, const struct trace_stack *parent, const struct trace_label *label);

/* Adds an event with all else absent. The pointer lasts until the next is added. */
struct trace_event *trace_builder_event(struct trace_builder *, enum trace_type, int64_t ts);

/* Adds the meta event, "thread_name" or "process_name", that names track. */
void trace_builder_name(struct trace_builder *, const struct trace_track *track, const char *kind,
    struct trace_str name);

#endif
