/* A block: events encoded with a dictionary of their own, as tracepipe(5) describes. */
#ifndef TRACE_STREAM_BLOCK_H
#define TRACE_STREAM_BLOCK_H

#include "base/map.h"
#include "model/batch.h"

enum { TRACE_BLOCK_MAX_EVENTS = 65536 };

/* What a block starts with. A block of version 1 has no times. */
struct __attribute__((packed)) trace_block_header {
	uint32_t event_count;
	uint8_t order;
	int64_t first, last; /* that its events cover; all time, if one of them has none */
};

/* The members that follow an event's shape, in this order. */
enum trace_block_member {
	TRACE_BLOCK_TS = 1 << 0,
	TRACE_BLOCK_DUR = 1 << 1,
	TRACE_BLOCK_SELF = 1 << 2,
	TRACE_BLOCK_TTS = 1 << 3,
	TRACE_BLOCK_TDUR = 1 << 4,
	TRACE_BLOCK_ID = 1 << 5,
	TRACE_BLOCK_ARGS = 1 << 6,
	TRACE_BLOCK_EXTRA = 1 << 7,
};

/* A reference is one of these, or TRACE_BLOCK_FIRST plus the number of an earlier definition. */
enum { TRACE_BLOCK_ABSENT, TRACE_BLOCK_DEFINE, TRACE_BLOCK_FIRST };

/*
 * Texts and values are often unique, so only a fixed number of recent ones are remembered. One
 * that was forgotten is defined again.
 */
struct trace_recent_texts {
	struct trace_map_slot *slots; /* by the low bits of the hash */
	size_t count;                 /* of definitions */
};

/*
 * An ancestry is written as its difference from the last one of its branch: how many ids go from
 * the end, and which ids come. Events share a branch if they share a thread, so most differences
 * are a step or two, and one number holds both counts.
 */
enum { TRACE_BLOCK_STEP_BITS = 3, TRACE_BLOCK_MANY_STEPS = (1 << TRACE_BLOCK_STEP_BITS) - 1 };

struct trace_branch {
	int64_t *items; /* ids, the root's first */
	size_t count, capacity;
};

/* All zeros is ready for use. Each table maps a hash to its reference. */
struct trace_encoder {
	struct trace_buf *out;
	size_t start, event_count, id_count;
	int64_t last_ts, last_tts, last_id;
	int64_t first, last; /* for the header */
	struct trace_recent_texts texts, values;
	struct trace_map labels, tracks, stacks, shapes;
	TRACE_ARRAY(const struct trace_stack *) new_frames;
	struct trace_map branch_numbers;
	TRACE_ARRAY(struct trace_branch) branches; /* those of earlier blocks are used again */
};

/* The calling thread's own, never to be freed. It saves growing the tables anew for each block. */
struct trace_encoder *trace_encoder_of_thread(void);

/* Starts a block at the end of out. */
void trace_encoder_begin(struct trace_encoder *, struct trace_buf *out, enum trace_order order);

/* Adds events until out holds max_len bytes or more, and gives how many. At least one goes in. */
size_t trace_encoder_add(
    struct trace_encoder *, const struct trace_event *events, size_t count, size_t max_len);

/* Completes the block, and gives about how much memory it will take once decoded. */
size_t trace_encoder_end(struct trace_encoder *encoder);

void trace_encoder_free(struct trace_encoder *encoder);

struct trace_decoded {
	struct trace_batch *batch; /* NULL if the block is malformed */
	uint32_t last_input;       /* the highest of its tracks */
	size_t unknown_events;     /* of types from a later version, left out */
};

/* For a block that this process encoded itself. */
struct trace_batch *trace_block_decode(struct trace_str block);

/* For a block of a stream of that version, of which all is checked. */
struct trace_decoded trace_block_decode_foreign(struct trace_str block, unsigned version);

#endif
