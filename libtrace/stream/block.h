/* A block: events encoded with a dictionary of their own, as tracepipe(5) describes. */
#ifndef TRACE_STREAM_BLOCK_H
#define TRACE_STREAM_BLOCK_H

#include "base/map.h"
#include "model/batch.h"

enum { TRACE_BLOCK_MAX_EVENTS = 65536 };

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

/* All zeros is ready for use. Each table maps a hash to its reference. */
struct trace_encoder {
	struct trace_buf *out;
	size_t start, event_count;
	int64_t last_ts, last_tts;
	struct trace_recent_texts texts, values;
	struct trace_map labels, tracks, stacks, shapes;
	TRACE_ARRAY(const struct trace_stack *) new_frames;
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

/* Texts and values are checked as well, unless this process encoded them itself. */
struct trace_decoded trace_block_decode(struct trace_str block, bool is_own);

#endif
