#include "model/samples.h"

const struct trace_stack *
trace_frames_call(struct trace_frames *frames, const struct trace_stack *parent,
    struct trace_str name, struct trace_str event)
{
	struct trace_label_spec spec = {
		.name = name.len > 0 ? name : TRACE_STR(TRACE_FRAME_UNNAMED),
		.cat = event,
	};

	return trace_builder_stack(
	    &frames->builder, parent, trace_builder_label(&frames->builder, &spec));
}

/* All but its last frames have usually been seen, so the search starts from the leaf. */
static __attribute__((noinline)) const struct trace_stack *
add_chain(struct trace_frames *frames, const struct trace_label *const *labels, size_t count)
{
	const struct trace_stack *stack = NULL;
	uint64_t hash = 0;
	size_t known = count;

	frames->hashes.count = 0;
	for (size_t i = count; i-- > 0;)
		*TRACE_PUSH(frames->hashes) = hash = trace_hash_mix(hash, labels[i]->frame_hash);
	while (known > 0 &&
	    (stack = trace_map_get(&frames->chains, frames->hashes.items[known - 1])) == NULL)
		known--;
	for (; known < count; known++) {
		stack =
		    trace_stack_new(frames->builder.batch->arena, stack, labels[count - 1 - known]);
		trace_map_put(&frames->chains, frames->hashes.items[known])->object = stack;
	}
	return stack;
}

uint64_t
trace_call_chain_hash(const struct trace_label *const *labels, size_t count)
{
	uint64_t hash = 0;

	for (size_t i = count; i-- > 0;)
		hash = trace_hash_mix(hash, labels[i]->frame_hash);
	return hash;
}

/* By its hash, a known stack costs one miss of the cache, and not one a frame. */
const struct trace_stack *
trace_frames_stack(struct trace_frames *frames, const struct trace_label *const *labels,
    size_t count, uint64_t hash)
{
	const struct trace_stack *stack = trace_map_get(&frames->chains, hash);

	return stack != NULL ? stack : add_chain(frames, labels, count);
}

bool
trace_frames_trim(struct trace_frames *frames, size_t max_bytes)
{
	size_t slots =
	    frames->builder.objects.capacity + frames->shortcuts.capacity + frames->chains.capacity;
	size_t bytes = trace_builder_batch(&frames->builder)->arena->bytes;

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
    struct trace_builder *builder, int32_t pid, int32_t tid, int32_t cpu, struct trace_str name)
{
	uint64_t ids = (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
	uint64_t key = trace_hash_mix(trace_hash_mix(trace_hash(name), ids), (uint64_t)cpu);
	const struct trace_track *track = trace_map_get(&builder->objects, key);

	if (track != NULL)
		return track;
	track = trace_builder_thread(builder, pid, tid, cpu);
	if (name.len > 0) {
		struct trace_track named = *track;

		named.thread_name = trace_builder_text(builder, name);
		track = trace_track_new(builder->batch->arena, &named);
	}
	return trace_map_put(&builder->objects, key)->object = track;
}

const struct trace_label *
trace_builder_label_at(struct trace_builder *builder, const struct trace_label *leaf,
    struct trace_str file, uint32_t line)
{
	return trace_builder_label(builder,
	    &(struct trace_label_spec){ .name = trace_text_str(leaf->name),
		.cat = trace_text_str(leaf->cat),
		.scope = trace_text_str(leaf->scope),
		.file = file,
		.line = line });
}

struct trace_event *
trace_builder_leaf_sample(struct trace_builder *builder, struct trace_frames *frames,
    const struct trace_label *leaf, struct trace_str event)
{
	struct trace_event *sample = trace_builder_event(builder, TRACE_TYPE_SAMPLE, 0);

	if (leaf == NULL)
		leaf = trace_builder_label(builder, &(struct trace_label_spec){ .cat = event });
	else
		trace_arena_keep(builder->batch->arena, frames->builder.batch->arena);
	sample->label = leaf;
	return sample;
}

struct trace_event *
trace_builder_sample(struct trace_builder *builder, struct trace_frames *frames,
    const struct trace_stack *stack, struct trace_str event)
{
	struct trace_event *sample =
	    trace_builder_leaf_sample(builder, frames, stack != NULL ? stack->label : NULL, event);

	sample->stack = stack;
	return sample;
}

/* The label is not the stack's: an equal stack may have one with another line or library. */
struct trace_event *
trace_builder_chain_sample(struct trace_builder *builder, struct trace_frames *frames,
    const struct trace_label *const *labels, size_t count, struct trace_str event)
{
	struct trace_event *sample =
	    trace_builder_leaf_sample(builder, frames, count > 0 ? labels[0] : NULL, event);

	sample->stack =
	    trace_frames_stack(frames, labels, count, trace_call_chain_hash(labels, count));
	return sample;
}
