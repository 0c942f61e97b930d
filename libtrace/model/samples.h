/*
 * Samples, as importers make them. Every frame of a sample's stack has the sampled event for its
 * category, so a function is one frame as a leaf and as a caller. A sample with an empty call
 * chain has no stack and no name. Its self is its period, and is absent if that is not known.
 * The scope of a frame's label is the path of its program or library, where that is known.
 */
#ifndef TRACE_MODEL_SAMPLES_H
#define TRACE_MODEL_SAMPLES_H

#include "model/builder.h"

/* The pid or tid of a sample that has none. */
enum { TRACE_NO_TASK = -1 };

/* The root of a stack whose outer frames are not known, and the two leaves of a wait's stack. */
#define TRACE_FRAME_TRUNCATED "[truncated]"
#define TRACE_FRAME_UNNAMED "[unnamed]"
#define TRACE_FRAME_WAITING "[waiting]"
#define TRACE_FRAME_PREEMPTED "[preempted]"

/* Which stacks show inlined functions as frames of their own. */
enum trace_inlining { TRACE_INLINE_UNWOUND, TRACE_INLINE_ALWAYS, TRACE_INLINE_NEVER };

/* How addresses become frames. All zeros is the default. */
struct trace_frame_opts {
	enum trace_inlining inlining;
	bool shows_function_starts; /* "[libc.so.6+0x2a1c0]" for a function without a name */
};

/*
 * Labels and stacks that outlive a batch, since a profile repeats them without end. The batches
 * of the samples keep them alive. All zeros is ready for use.
 */
struct trace_frames {
	struct trace_builder builder; /* never taken */
	struct trace_map shortcuts;   /* for the owner: to what the builder made, by any key */
	struct trace_map chains;      /* stacks, by their hashes */
	TRACE_ARRAY(uint64_t) hashes; /* for each frame of a new chain */
};

/* The frame called name below parent, which may be NULL. So may event be absent. */
const struct trace_stack *trace_frames_call(struct trace_frames *frames,
    const struct trace_stack *parent, struct trace_str name, struct trace_str event);

/* A call chain has its leaf first, and its labels are the frames'. An empty one has no stack. */
uint64_t trace_call_chain_hash(const struct trace_label *const *labels, size_t count);
const struct trace_stack *trace_frames_stack(struct trace_frames *frames,
    const struct trace_label *const *labels, size_t count, uint64_t hash);

/* Forgets them all if they take more than max_bytes, and says whether it did. */
bool trace_frames_trim(struct trace_frames *frames, size_t max_bytes);

void trace_frames_free(struct trace_frames *frames); /* leaves them empty and usable */

/* The track of a sampled thread, under the name that it had then. The name may be absent. */
const struct trace_track *trace_builder_named_thread(
    struct trace_builder *builder, int32_t pid, int32_t tid, int32_t cpu, struct trace_str name);

/*
 * The label of a sample that was taken at a source line of leaf. Only the sample has the line:
 * a frame of a stack stands for all the lines of its function.
 */
const struct trace_label *trace_builder_label_at(
    struct trace_builder *, const struct trace_label *leaf, struct trace_str file, uint32_t line);

/* Adds a sample whose stack, if it has one, is of frames. The caller sets its time and track. */
struct trace_event *trace_builder_sample(struct trace_builder *builder, struct trace_frames *frames,
    const struct trace_stack *stack, struct trace_str event);

/* The same for a call chain. */
struct trace_event *trace_builder_chain_sample(struct trace_builder *, struct trace_frames *,
    const struct trace_label *const *labels, size_t count, struct trace_str event);

/* The same, but the caller also sets the stack that ends in leaf. leaf is NULL if it has none. */
struct trace_event *trace_builder_leaf_sample(struct trace_builder *, struct trace_frames *,
    const struct trace_label *leaf, struct trace_str event);

#endif
