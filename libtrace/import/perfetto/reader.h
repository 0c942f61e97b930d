/* The state that the parts of the Perfetto reader share. */
#ifndef TRACE_IMPORT_PERFETTO_READER_H
#define TRACE_IMPORT_PERFETTO_READER_H

#include "base/limits.h"
#include "base/protobuf.h"
#include "base/radix.h"
#include "import/chrome/profiles.h"
#include "model/builder.h"
#include "model/samples.h"
#include "model/value.h"
#include "stream/import.h"
#include "stream/perfetto_fields.h"

struct numbers {
	uint64_t *items;
	size_t count, capacity;
};

/* An event's extra counters come in two lists. */
enum { EXTRA_INTEGERS, EXTRA_DOUBLES, EXTRA_KINDS };

/* One writer's packets, which lean on those before them until the writer clears its state. */
struct sequence {
	uint64_t id;
	uint64_t epoch;  /* differs between sequences, and after each clearing */
	bool is_broken;  /* packets were dropped since then */
	bool has_spoken; /* a writer's first packet claims a drop without any loss */

	struct trace_arena *arena; /* NULL until something is interned */
	struct trace_map interned;
	struct trace_map totals; /* of incremental counters, by uuid */

	uint32_t clock_id;
	uint64_t track_uuid;
	struct numbers extra_uuids[EXTRA_KINDS];
	const struct trace_text *sample_event;
	int64_t sample_period;

	/* Old writers describe their thread once, and count microseconds from there. */
	struct track *thread;
	int64_t time_us, thread_time_us;
};

/* A track of the file, or a thread that is known by its ids alone. */
struct track {
	enum { TRACK_IS_UNKNOWN, TRACK_IS_THREAD, TRACK_IS_PROCESS, TRACK_IS_OTHER } kind;
	uint64_t uuid, parent_uuid;
	int64_t pid, tid;
	const struct trace_text *name;
	bool is_placed; /* its process and thread are settled; until then its events wait */
	TRACE_ARRAY(struct trace_event) waiting;
	const struct trace_text *id; /* names it in its events, unless it is a thread */

	bool is_counter, is_incremental, is_thread_time;
	int64_t multiplier;

	bool is_exact;                       /* see EXACT_PID */
	const struct trace_track *exact_ids; /* NULL unless it states them */
};

/* The parts of one packet. Each span may be absent. */
struct packet {
	struct sequence *sequence;
	int64_t ts; /* on the trace's clock, or TRACE_NONE */
	struct trace_str exact;
};

struct flow_point {
	uint64_t id;
	int64_t ts;
	struct track *track;
	char phase;
};

/* What a track event says, before it is known what it becomes. */
struct track_event {
	uint64_t type, track_uuid;
	int64_t ts, tts;
	struct trace_label_spec *label; /* apart, since a larger struct is slow to clear */
	struct trace_str legacy;
	uint64_t counter_value;
	bool counts_in_doubles;
};

struct reader {
	struct trace_import *import;
	struct trace_builder builder;
	struct trace_arena *arena; /* tracks and their texts; each batch keeps it */
	const char *fault;         /* what is wrong with the packet being read */
	const char *excess;        /* the limit that it passes, which ends the reading */

	struct trace_map sequences;
	struct sequence *last_sequence;
	uint64_t epochs;

	struct trace_map clocks;
	uint32_t trace_clock; /* 0 until it is stated or first needed */
	int64_t origin, shift;

	struct trace_map tracks;                 /* by uuid, by tid, and by pid and tid */
	TRACE_ARRAY(struct track *) track_order; /* as they were first met */
	struct trace_map exact_tracks;           /* those of events, made once for all batches */
	struct trace_map counter_names;
	struct trace_arena *waiting_arena;
	size_t waiting_count;

	TRACE_ARRAY(struct flow_point) flows;
	struct trace_frames frames;      /* its shortcuts lead from interned call stacks */
	struct chrome_profiles profiles; /* V8's, which come as legacy events */
	bool has_profiles;
	struct trace_map cpu_times; /* the latest seen on each CPU */

	/* Of the event being read. */
	struct trace_buf args, categories, scratch;
	struct numbers extra_uuids[EXTRA_KINDS], extra_values[EXTRA_KINDS];
	struct numbers flow_ids, ending_flow_ids;
	TRACE_ARRAY(struct trace_str) comms;
};

/* Takes the next field, unless the packet has a fault. A malformed message is one. */
__attribute__((always_inline)) static inline bool
next_field(struct reader *reader, struct trace_cursor *message, struct trace_proto_field *field)
{
	if (TRACE_UNLIKELY(reader->fault != NULL))
		return false;
	if (trace_proto_next(message, field))
		return true;
	if (TRACE_UNLIKELY(message->failed))
		reader->fault = "malformed packet";
	return false;
}

/* Fills fields[N] with the last field numbered N. The number of an absent one is 0. */
void trace_perfetto_load(
    struct reader *, struct trace_str message, struct trace_proto_field *fields, size_t count);

#define LOAD(reader, message, fields) \
	trace_perfetto_load(reader, message, fields, TRACE_COUNT_OF(fields))

static inline int64_t
multiply_clamped(int64_t a, int64_t b)
{
	int64_t product;

	if (__builtin_mul_overflow(a, b, &product) || product == INT64_MIN)
		return (a < 0) != (b < 0) ? -INT64_MAX : INT64_MAX;
	return product;
}

static inline void
exceed(struct reader *reader, const char *limit)
{
	reader->fault = reader->excess = limit;
}

/* Interned text may be named many times over, so a small packet can make a huge event. */
static inline void
check_size(struct reader *reader, const struct trace_buf *part)
{
	if (TRACE_UNLIKELY(part->len > TRACE_MAX_EVENT_BYTES))
		exceed(reader, "an event is larger than the limit of 64 MiB");
}

/* A packet's events share one batch, and compact data can make one of every few bytes. */
static inline void
check_count(struct reader *reader, size_t events)
{
	if (TRACE_UNLIKELY(events > 1 << 20))
		exceed(reader, "a packet holds more than the limit of 1048576 events");
}

static inline void
add_numbers(struct reader *reader, struct numbers *numbers, struct trace_proto_field field,
    enum trace_proto_wire wire)
{
	for (uint64_t value;
	     reader->fault == NULL && trace_proto_next_number(&field, wire, &value);) {
		*TRACE_PUSH(*numbers) = value;
		check_count(reader, numbers->count);
	}
}

static inline void
put_bool(struct trace_buf *args, uint64_t value)
{
	trace_value_put_tag(args, value != 0 ? TRACE_VALUE_TRUE : TRACE_VALUE_FALSE);
}

static inline void
put_unsigned(struct trace_buf *args, uint64_t value)
{
	char text[TRACE_NUMBER_MAX_BYTES];

	trace_value_put_number(args, trace_str_between(text, trace_write_uint(text, value)));
}

static inline void
count_one(struct reader *reader, enum trace_count kind)
{
	trace_diagnostics_count(reader->import->diag, kind, 1);
}

/* packet.c */
void trace_perfetto_packet(struct reader *, struct trace_str bytes, struct trace_proto_field *zip);

/* sequence.c. What is interned is a text, or else a whole message; a missing one is counted. */
struct sequence *trace_perfetto_sequence(struct reader *, uint64_t id);
void trace_perfetto_clear(struct reader *, struct sequence *);
void trace_perfetto_intern(struct reader *, struct sequence *, struct trace_str interned_data);
void trace_perfetto_defaults(struct reader *, struct sequence *, struct trace_str defaults);
struct trace_str trace_perfetto_interned(
    struct reader *, const struct sequence *, enum interned_kind, uint64_t iid);
void trace_perfetto_free_sequences(struct reader *);

/* clocks.c. A time is converted to the trace's clock, and advances an incremental one. */
void trace_perfetto_snapshot(struct reader *, const struct sequence *, struct trace_str);
int64_t trace_perfetto_time(struct reader *, const struct sequence *, uint32_t clock, uint64_t);
void trace_perfetto_free_clocks(struct reader *);

/* tracks.c. The first four make the track if it is new. */
struct track *trace_perfetto_track(struct reader *, uint64_t uuid);
struct track *trace_perfetto_thread(struct reader *, int64_t pid, int64_t tid);
struct track *trace_perfetto_process(struct reader *, int32_t pid);
struct track *trace_perfetto_task(struct reader *, int32_t tid); /* its pid may come later */
void trace_perfetto_set_pid(struct track *task, int32_t pid);
void trace_perfetto_set_name(struct reader *, struct track *, struct trace_str name);
void trace_perfetto_track_descriptor(struct reader *, const struct packet *, struct trace_str);
void trace_perfetto_thread_descriptor(struct reader *, struct sequence *, struct trace_str);
void trace_perfetto_process_descriptor(struct reader *, struct trace_str);

/* A thread's exact_ids with these members added. It lasts at least as long as the batch. */
const struct trace_track *trace_perfetto_exact_track(struct reader *, const struct trace_track *ids,
    int32_t cpu, uint8_t traits, struct trace_str thread_name);

/* Puts the event that was added last on the track, or holds it until the track is placed. */
void trace_perfetto_settle(struct reader *, struct track *);

/* Adds all the events that wait; and, at the end, the names of the threads and processes. */
void trace_perfetto_release_all(struct reader *);
void trace_perfetto_add_names(struct reader *, const struct track *);
void trace_perfetto_free_tracks(struct reader *);

/* track_event.c */
void trace_perfetto_track_event(struct reader *, const struct packet *, struct trace_str);

/* Arguments that hold the one number, for a counter. */
const struct trace_text *trace_perfetto_counter_args(struct reader *, int64_t value);

/* The track of an event that names none: as a rule, the thread that wrote it. */
struct track *trace_perfetto_writer(struct reader *, const struct sequence *);

/* legacy.c: adds the event, unless it has none of Chrome's phases. */
bool trace_perfetto_legacy(
    struct reader *, const struct sequence *, struct track *, struct track_event *);

/* exact.c: gives the event of one of our own packets, if it has one. parsed may be NULL. */
bool trace_perfetto_exact(struct reader *, const struct packet *, const struct track_event *parsed,
    struct trace_event *event);
void trace_perfetto_add_exact(struct reader *, const struct packet *, const struct track_event *);

/* flows.c: a flow's points are held, since only their order in time tells which is its start. */
void trace_perfetto_hold_flows(struct reader *, struct track *, int64_t ts);
struct trace_ranked *trace_perfetto_sort_flows(struct reader *); /* the caller frees it */
void trace_perfetto_add_flow(struct reader *, const struct flow_point *);

/* annotations.c and typed_args.c: each adds a member to reader->args. */
void trace_perfetto_annotation(struct reader *, const struct packet *, struct trace_str);
void trace_perfetto_typed_arg(struct reader *, const struct sequence *, struct trace_proto_field);
void trace_perfetto_source_arg(struct reader *, const struct sequence *, struct trace_str location);

/* The arguments gathered so far, or NULL for none. */
const struct trace_text *trace_perfetto_take_args(struct reader *);

/* A 64-bit id as Chrome's JSON spells it, such as "0x1f". Overwrites reader->scratch. */
struct trace_str trace_perfetto_hex(struct reader *, uint64_t number);

/* kernel.c and samples.c */
void trace_perfetto_bundle(struct reader *, const struct packet *, struct trace_str);
void trace_perfetto_process_tree(struct reader *, struct trace_str);
void trace_perfetto_perf_sample(struct reader *, const struct packet *, struct trace_str);
void trace_perfetto_streaming_profile(struct reader *, const struct packet *, struct trace_str);

#endif
