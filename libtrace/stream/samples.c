#include "stream/samples.h"

const struct trace_stack *
trace_frames_call(struct trace_frames *frames, const struct trace_stack *parent,
    struct trace_span name, struct trace_span event)
{
	struct trace_label_spec spec = { .name = name, .cat = event };

	return trace_builder_stack(
	    &frames->builder, parent, trace_builder_label(&frames->builder, &spec));
}

/*
 * Nearly every chain has been seen, or all but its last frames. So this works out the hashes
 * without touching a stack, and looks from the leaf: one miss of the cache, not one a frame.
 */
const struct trace_stack *
trace_frames_chain(
    struct trace_frames *frames, const struct trace_label *const *labels, size_t count)
{
	const struct trace_stack *stack = NULL;
	uint64_t hash = 0;
	size_t missing = 0;

	while (frames->hashes.capacity < count)
		frames->hashes.items =
		    trace_array_grow(frames->hashes.items, &frames->hashes.capacity, sizeof(hash));
	for (size_t i = count; i-- > 0;)
		frames->hashes.items[i] = hash = trace_hash_mix(hash, labels[i]->frame_hash);
	while (missing < count &&
	    (stack = trace_map_get(&frames->chains, frames->hashes.items[missing])) == NULL)
		missing++;
	while (missing-- > 0) {
		stack = trace_stack_new(frames->builder.batch->store, stack, labels[missing]);
		trace_map_put(&frames->chains, frames->hashes.items[missing])->object = stack;
	}
	return stack;
}

bool
trace_frames_trim(struct trace_frames *frames, size_t max_bytes)
{
	size_t slots =
	    frames->builder.objects.capacity + frames->shortcuts.capacity + frames->chains.capacity;
	size_t bytes = trace_builder_batch(&frames->builder)->store->bytes;

	if (bytes + slots * sizeof(struct trace_map_slot) <= max_bytes)
		return false;
	trace_frames_free(frames);
	return true;
}

void
trace_frames_free(struct trace_frames *frames)
{
	trace_builder_free(&frames->builder);
	trace_map_free(&frames->shortcuts);
	trace_map_free(&frames->chains);
	free(frames->hashes.items);
	*frames = (struct trace_frames){ 0 };
}

const struct trace_track *
trace_builder_named_thread(
    struct trace_builder *builder, int32_t pid, int32_t tid, int32_t cpu, struct trace_span name)
{
	const struct trace_track *bare = trace_builder_thread(builder, pid, tid, cpu);

	if (name.len == 0)
		return bare;

	uint64_t key = trace_hash_mix(bare->hash, trace_hash(name));
	const struct trace_track *track = trace_map_get(&builder->objects, key);

	if (track != NULL)
		return track;

	struct trace_track named = *bare;

	named.thread_name = trace_builder_text(builder, name);
	return trace_map_put(&builder->objects, key)->object =
		   trace_track_new(builder->batch->store, &named);
}

struct trace_event *
trace_builder_sample(struct trace_builder *builder, struct trace_frames *frames,
    const struct trace_stack *stack, struct trace_span event)
{
	struct trace_event *sample = trace_builder_event(builder, TRACE_TYPE_SAMPLE, 0);

	if (stack == NULL) {
		sample->label =
		    trace_builder_label(builder, &(struct trace_label_spec){ .cat = event });
		return sample;
	}
	trace_store_keep(builder->batch->store, frames->builder.batch->store);
	sample->stack = stack;
	sample->label = stack->label;
	return sample;
}
