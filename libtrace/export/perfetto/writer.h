/* The state that the parts of the Perfetto writer share. It takes slices in order of their starts.
 */
#ifndef TRACE_EXPORT_PERFETTO_WRITER_H
#define TRACE_EXPORT_PERFETTO_WRITER_H

#include "base/heap.h"
#include "base/map.h"
#include "base/protobuf.h"
#include "model/event.h"
#include "model/value.h"
#include "stream/perfetto_fields.h"

struct open_slice {
	int64_t start, end, end_tts;
	uint64_t stack_hash;
};

/* A track for slices. Perfetto has only begins and ends, so those on one lane must nest. */
struct lane {
	uint64_t uuid;
	int64_t last_ts;
	TRACE_ARRAY(struct open_slice) open;

	/* A lane that is not a thread's own is lent to one thread or async id while it has slices.
	 */
	uint64_t pool_key, borrower_key;
	struct lane *newer, *older; /* among the borrower's; older also links a pool */
};

/* A process or a thread. */
struct task {
	struct lane lane;
	int32_t pid, tid; /* as Perfetto knows it */
	uint64_t name_hash;
};

struct cpu {
	int32_t number, tid, priority; /* tid is 0 while it is idle */
	int64_t end;
	uint64_t end_state;
	bool is_unfinished;
	struct trace_buf name;
};

struct writer {
	struct trace_buf out;
	int64_t shift_ns; /* added to every time */

	size_t packet_mark;
	struct trace_buf interned; /* what the open packet defines */
	struct trace_map iids;
	bool has_state; /* a packet has cleared the sequence's state since iids was emptied */

	struct trace_arena *arena; /* of the tasks, lanes and CPUs */
	struct trace_map tasks, counters, cpus;
	struct trace_map borrowers, pools; /* each to its newest lane */
	TRACE_ARRAY(struct lane *) lanes;
	struct trace_heap ends;
	uint64_t last_uuid;
	int32_t invented_ids;

	TRACE_ARRAY(uint64_t) frames;
	struct trace_buf scratch;
};

/* packets.c. One packet is open at a time; only one that uses state may intern. */
void trace_perfetto_open_packet(struct writer *, int64_t ts, bool uses_state);
void trace_perfetto_close_packet(struct writer *);

/* 0 for what is not yet interned. */
uint64_t trace_perfetto_known_iid(const struct writer *, enum interned_kind, uint64_t hash);

/* Sets *iid for what has this hash. If that is new, it opens its entry and gives the mark. */
size_t trace_perfetto_open_interned(
    struct writer *, enum interned_kind, uint64_t hash, uint64_t *iid);
uint64_t trace_perfetto_intern_text(
    struct writer *, enum interned_kind, struct trace_str, uint64_t hash);

/* Writes the iid of a text as that field, unless the text is NULL. */
void trace_perfetto_put_iid(
    struct writer *, uint32_t field, enum interned_kind, const struct trace_text *);

/* What the rest of a packet leaves unsaid of its event. */
enum { UNSAID_THREAD = 1 << 0, UNSAID_LABEL = 1 << 1, UNSAID_ARGS = 1 << 2, UNSAID_ALL = 7 };

void trace_perfetto_put_exact(
    struct writer *, const struct trace_event *, const struct task *thread, unsigned unsaid);

/* tracks.c. These write descriptors, so no packet may be open. */
struct task *trace_perfetto_process_of(
    struct writer *, const struct trace_track *, struct trace_str name);
struct task *trace_perfetto_thread_of(
    struct writer *, const struct trace_track *, struct trace_str name);
uint64_t trace_perfetto_describe(
    struct writer *, uint64_t parent_uuid, struct trace_str name, bool is_counter);
void trace_perfetto_add_lane(struct writer *, struct lane *, uint64_t uuid);

/* lanes.c. The first finds a lane on which the slice or instant nests, and opens it there. */
struct lane *trace_perfetto_enter(struct writer *, struct task *thread, const struct trace_event *);
void trace_perfetto_end_until(struct writer *, int64_t ts);

/* annotations.c. False if the arguments have no such form, and were not written. */
bool trace_perfetto_put_annotations(struct writer *, struct trace_str args);

/* events.c and system.c */
void trace_perfetto_write(struct writer *, const struct trace_event *);
void trace_perfetto_write_sample(
    struct writer *, const struct task *thread, const struct trace_event *);
void trace_perfetto_write_sched(
    struct writer *, const struct task *thread, const struct trace_event *);
void trace_perfetto_write_state(
    struct writer *, const struct task *thread, const struct trace_event *);
void trace_perfetto_finish_cpus(struct writer *);

static inline uint64_t
parent_hash(const struct trace_event *event)
{
	return event->stack != NULL && event->stack->parent != NULL ? event->stack->parent->hash
								    : 0;
}

static inline struct trace_str
member_text(const struct trace_text *object, const char *key)
{
	return trace_value_text(trace_value_member(trace_text_str(object), trace_str_of(key)));
}

#endif
