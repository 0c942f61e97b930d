/* The state that the parts of the Perfetto writer share. */
#ifndef TRACE_EXPORT_PERFETTO_WRITER_H
#define TRACE_EXPORT_PERFETTO_WRITER_H

#include "base/heap.h"
#include "base/output.h"
#include "base/protobuf.h"
#include "base/spill_map.h"
#include "model/ancestry.h"
#include "model/sched.h"
#include "model/value.h"
#include "stream/perfetto_fields.h"

/* Where a slice was put, for its children to follow. A thread has one that holds all its slices. */
struct placement {
	uint64_t uuid; /* of its track */
	int64_t end;
	int64_t free_from;  /* when its latest child on that track ends */
	int64_t instant_ts; /* of its latest instant there */
	uint16_t depth;     /* how many slices are open on that track, with itself */
	uint8_t track_depth;
	bool is_endless; /* it gets no end event, so that Perfetto shows it as unfinished */
	bool is_on_thread;
};

/* A slice whose end is still to be written. */
struct open_slice {
	struct placement placement;
	int64_t id, end_tts;
	uint64_t pool_key;                 /* not 0 if its track can be used again after it */
	struct open_slice *parent, *child; /* on its track; a spare one's child is the next spare */
	bool is_instant; /* it needs no end, and only keeps a borrowed track until its time is over
			  */
	bool is_open;
};

/* A process or a thread. */
struct task {
	struct open_slice root;
	int32_t pid, tid; /* as Perfetto knows it */
	uint64_t name_hash;
	uint64_t others_uuid; /* of the track for its instants that do not nest; 0 if it has none */
};

/* What the first pass learns of a thread. */
struct thread_facts {
	int64_t last_end;  /* of its slices */
	bool is_reused;    /* several threads had its pid and tid, one after another */
	bool is_scheduled; /* it has scheduler slices */
	bool shares_tid;   /* with another such thread, which Perfetto would take it for */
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
	struct trace_output *output;
	struct trace_diagnostics *diag;
	size_t max_bytes;
	bool has_failed;  /* the output or a temporary file did, and has said why */
	int64_t shift_ns; /* added to every time */

	/* From the first pass. */
	struct trace_map thread_facts, scheduled_tids;
	struct trace_spill_map *flows; /* NULL if there are no links */
	uint64_t flow_entries;
	int32_t next_cpu_number;
	int64_t sample_events, sample_count;

	/* Each sampled event has a sequence of its own, and all else shares one. */
	uint32_t sequence;
	size_t packet_mark;
	struct trace_buf interned; /* what the open packet defines */
	struct trace_map iids, sequences_with_state;
	struct trace_map sample_sequences, sample_totals;

	struct trace_arena *arena; /* of the tasks, open slices and CPUs */
	struct trace_map tasks, named_tracks, counters, cpus, cpu_numbers;
	uint64_t last_uuid;
	int32_t invented_ids;

	struct trace_map open_slices; /* by id */
	struct trace_heap ends;
	struct open_slice *spare_slices;
	struct trace_spill_map *placements; /* of the slices for which there was no room above */
	struct trace_map pools;             /* to the first free track with one parent and name */
	struct trace_map free_tracks;       /* from each of those to the next */
	uint64_t displaced_count;           /* of slices that are not on their parent's track */
	uint64_t shortened_count;           /* of unfinished slices that had to get an end */

	TRACE_ARRAY(uint64_t) frames;
	struct trace_buf scratch;
};

/* packets.c. One packet is open at a time; only one that uses state may intern. */
enum { MAIN_SEQUENCE = 2 };

void trace_perfetto_open_packet(struct writer *, int64_t ts, bool uses_state);
void trace_perfetto_close_packet(struct writer *);
void trace_perfetto_drain_if_full(struct writer *); /* between packets */

/* Opens a packet that uses state. True if it clears that state, and must state any defaults. */
bool trace_perfetto_open_on_sequence(struct writer *, int64_t ts, uint32_t sequence);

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
enum { UNSAID_TRACK = 1 << 0, UNSAID_LABEL = 1 << 1, UNSAID_ARGS = 1 << 2, UNSAID_ALL = 7 };

/* home_uuid is what trace_perfetto_home_of() gave. */
void trace_perfetto_put_exact(
    struct writer *, const struct trace_event *, uint64_t home_uuid, unsigned unsaid);

/* Marks the open packet as one that is only for Perfetto, and is no event when it is read back. */
void trace_perfetto_put_no_event(struct writer *);

/* tracks.c. All but the first write descriptors, so no packet may be open. */
struct thread_facts *trace_perfetto_facts_of(struct writer *, const struct trace_track *);
struct task *trace_perfetto_process_of(
    struct writer *, const struct trace_track *, struct trace_str name);
struct task *trace_perfetto_thread_of(
    struct writer *, const struct trace_track *, struct trace_str name);

/* The uuid of the descriptor from which a reader gets this track back: its own, or its thread's. */
uint64_t trace_perfetto_home_of(struct writer *, const struct trace_track *);

/* The uuid that a track of this one's slices or counters lies under; 0 for none. */
uint64_t trace_perfetto_parent_of(struct writer *, const struct trace_track *);

/* Describes a track that only lays events out, and gives its uuid. */
uint64_t trace_perfetto_slice_track(struct writer *, uint64_t parent_uuid, struct trace_str name);
uint64_t trace_perfetto_counter_track(
    struct writer *, uint64_t parent_uuid, struct trace_str name, struct trace_str unit);

/* layout.c */
struct layout {
	struct placement placement;
	bool is_instant;           /* it is written as one, and not as a begin and an end */
	struct open_slice *parent; /* on its track, or NULL */
	uint64_t pool_key;
	bool is_stored; /* its end must be written at once */
};

/* Finds the track for a slice or an instant. Call the second once its first event is written. */
struct layout trace_perfetto_place(
    struct writer *, struct task *thread, const struct trace_event *);
void trace_perfetto_open_slice(struct writer *, const struct layout *, const struct trace_event *);

/* Writes the end of one slice that is over by ts. False if there is none. */
bool trace_perfetto_end_next(struct writer *, int64_t ts);

/* flows.c. The first is for the first pass, and the second for the begin of a slice. */
void trace_perfetto_note_link(struct writer *, const struct trace_event *point);
void trace_perfetto_put_flow_ids(struct writer *, int64_t slice_id);

/* annotations.c. False if the arguments have no such form, and were not written. */
bool trace_perfetto_put_annotations(struct writer *, struct trace_str args);

/* events.c */
void trace_perfetto_write(struct writer *, const struct trace_event *);

/* samples.c. The first tells whether each sample is written as often as it counts. */
bool trace_perfetto_repeats_samples(const struct writer *);
void trace_perfetto_write_sample(
    struct writer *, const struct task *thread, const struct trace_event *);

/* sched.c. The third is false, and writes nothing, unless it is a CPU's frequency or idle state. */
void trace_perfetto_write_sched(
    struct writer *, const struct task *thread, const struct trace_event *);
void trace_perfetto_write_state(
    struct writer *, const struct task *thread, const struct trace_event *);
bool trace_perfetto_write_cpu_counter(struct writer *, const struct trace_event *);
void trace_perfetto_write_new_thread(
    struct writer *, const struct task *thread, const struct trace_event *meta);
void trace_perfetto_finish_cpus(struct writer *);

static inline uint64_t
uuid_of(const struct task *task)
{
	return task->root.placement.uuid;
}

static inline struct trace_str
member_text(const struct trace_text *object, const char *key)
{
	return trace_value_text(trace_value_member(trace_text_str(object), trace_str_of(key)));
}

#endif
