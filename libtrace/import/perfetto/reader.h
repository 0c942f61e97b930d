/* The state that the parts of the Perfetto reader share. */
#ifndef TRACE_IMPORT_PERFETTO_READER_H
#define TRACE_IMPORT_PERFETTO_READER_H

#include "base/limits.h"
#include "base/protobuf.h"
#include "import/chrome/profiles.h"
#include "import/perfetto/framing.h"
#include "import/perfetto/schema.h"
#include "import/perfetto/tasks.h"
#include "model/builder.h"
#include "model/samples.h"
#include "model/sched.h"
#include "model/value.h"
#include "stream/import.h"
#include "stream/perfetto_fields.h"

struct numbers {
	uint64_t *items;
	size_t count, capacity;
};

/* An event's extra counters come in two lists. */
enum { EXTRA_INTEGERS, EXTRA_DOUBLES, EXTRA_KINDS };

/* How far a remote clock is ahead of the host's: the mean of count measurements. */
struct clock_lead {
	int64_t ns, count;
};

/* One of the computers that a trace was recorded on. Each becomes an input of its own. */
struct machine {
	uint32_t id, input;
	const struct trace_text *input_name; /* NULL for the first */
	struct task_table tasks;
	struct trace_map cpu_times; /* the latest seen on each CPU */
	bool has_new_kernel;        /* Linux 4.14 or later, which renumbered the task states */

	/*
	 * A ring buffer overwrites each CPU's events at its own pace. From here on, all are there.
	 */
	int64_t complete_from;
	struct trace_map surveyed_cpus;
	bool has_bundles;

	struct clock_lead leads[CLOCK_ID_BOOT + 1]; /* by the id of a built-in clock */
};

/* One writer's packets, which depend on those before them until the writer clears its state. */
struct sequence {
	uint64_t id;
	uint64_t epoch;   /* differs between sequences, and after each clearing */
	bool is_broken;   /* packets were dropped since then */
	bool has_started; /* a writer's first packet claims a drop without any loss */
	bool has_lost_start;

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

enum track_kind { TRACK_IS_UNKNOWN, TRACK_IS_THREAD, TRACK_IS_PROCESS, TRACK_IS_OTHER };

/* A track of the file, or a thread or process that is known by its ids alone. */
struct track {
	enum track_kind kind;
	struct machine *machine;
	uint64_t uuid, parent_uuid;
	int64_t pid, tid;
	int32_t trusted_pid; /* of the process that described it, outside any namespace; or 0 */
	const struct trace_text *name, *task_name;
	bool is_apart; /* its slices do not nest with others of its thread */

	const struct trace_track *model; /* NULL until it has an event */
	const struct trace_text *id;     /* names it in its events, unless it is a thread */

	bool is_counter, is_incremental, is_thread_time;
	int64_t multiplier;
	const struct trace_text *unit; /* as the extra members of its events */

	bool is_exact;                       /* see EXACT_PID */
	const struct trace_track *exact_ids; /* NULL unless it states them */
};

/* What the content of a packet needs to know of the rest. */
struct packet {
	struct sequence *sequence;
	int64_t ts;        /* on the trace's clock, or TRACE_NONE */
	int64_t stated_ts; /* as the packet has it, or TRACE_NONE */
	int32_t trusted_pid;
	struct trace_str exact; /* may be absent */
};

/* What a track event says, before it is known what it becomes. */
struct track_event {
	uint64_t type, track_uuid;
	int64_t ts, tts;
	struct trace_label_spec *label; /* apart, since a larger struct is slow to clear */
	struct trace_str legacy;
	uint64_t counter_value;
	bool has_track, counts_in_doubles;
};

struct reader {
	struct trace_import *import;
	struct packet_walk walk;
	struct trace_builder builder;
	struct trace_arena *arena; /* tracks and their texts; each batch keeps it */
	const char *fault;         /* what is wrong with the packet being read */
	const char *excess;        /* the limit that it passes, which ends the reading */
	bool has_failed;           /* looking ahead did, and has said why */
	bool has_looked_ahead;

	struct machine *machine; /* of the packet being read */
	TRACE_ARRAY(struct machine *) machines;
	struct trace_map machines_by_id;
	size_t first_unplaced; /* the batch's events from here on have yet to get their machine */
	int64_t kernel_time;   /* the latest that ftrace stated, for a process tree that has none */

	struct proto_schema schema;
	uint64_t event_type, ftrace_type, annotation_type; /* keys in the schema */

	struct trace_map sequences;
	uint64_t epochs;

	struct trace_map clocks;
	uint32_t trace_clock; /* 0 until it is stated or first needed */
	int64_t origin, shift;

	struct trace_map tracks;                 /* by uuid, by pid, and by pid and tid */
	TRACE_ARRAY(struct track *) track_order; /* as they were first met */
	struct trace_map exact_tracks;           /* those of events, made once for all batches */
	struct trace_map counter_names;

	struct trace_frames frames;      /* its shortcuts lead from interned call stacks */
	struct chrome_profiles profiles; /* V8's, which come as legacy events */
	bool has_profiles;
	struct trace_map sample_counts; /* the last value of each sampled counter */

	/* Of the event being read. */
	bool is_exact;
	struct trace_buf args, extra, categories, scratch;
	TRACE_ARRAY(struct trace_proto_field) fields; /* of the typed messages that are open */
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

/* As trace_proto_load(), but a malformed message is the packet's fault. */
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

static inline int64_t
number_or_none(struct trace_proto_field field)
{
	return field.number != 0 ? (int64_t)field.value : TRACE_NONE;
}

static inline unsigned
depth_of_track(const struct trace_track *track)
{
	unsigned depth = 0;

	for (; track != NULL; track = track->parent)
		depth++;
	return depth;
}

static inline void
count_one(struct reader *reader, enum trace_count kind)
{
	trace_diagnostics_count(reader->import->diag, kind, 1);
}

/* packet.c */
void trace_perfetto_packet(struct reader *, struct trace_str bytes, struct trace_proto_field *zip);

/*
 * look_ahead.c. A trace may state what is needed to read an event long after that event: its types,
 * its track, its thread's process. The first call reads on to the end for all of that.
 */
void trace_perfetto_read_ahead(struct reader *);

static inline void
trace_perfetto_look_ahead(struct reader *reader)
{
	if (TRACE_UNLIKELY(!reader->has_looked_ahead))
		trace_perfetto_read_ahead(reader);
}

/* Adds the types of an ExtensionDescriptor to the schema. */
void trace_perfetto_extensions(struct reader *, struct trace_str descriptor);

/* machines.c */
void trace_perfetto_enter_machine(struct reader *, uint32_t id);
void trace_perfetto_put_on_machine(struct reader *); /* the events from first_unplaced on */
void trace_perfetto_survey_system(struct reader *, struct trace_str system_info);
void trace_perfetto_system_info(struct reader *, struct trace_str system_info);
void trace_perfetto_add_machine(struct reader *); /* a meta event with its id */
void trace_perfetto_free_machines(struct reader *);

/* Adds a meta event with reader->args, unless that has no members. */
void trace_perfetto_add_meta(
    struct reader *, enum trace_meta, const char *name, const struct trace_track *);

/* sequence.c. What is interned is a text, or else a whole message; a missing one is counted. */
struct sequence *trace_perfetto_sequence(struct reader *, uint64_t id);
void trace_perfetto_clear(struct reader *, struct sequence *);
void trace_perfetto_intern(struct reader *, struct sequence *, struct trace_str interned_data);
void trace_perfetto_defaults(struct reader *, struct sequence *, struct trace_str defaults);
struct trace_str trace_perfetto_interned(
    struct reader *, const struct sequence *, enum interned_kind, uint64_t iid);
struct trace_str trace_perfetto_symbol(struct reader *, const struct sequence *, uint64_t iid);
void trace_perfetto_free_sequences(struct reader *);

/* clocks.c. A time is converted to the trace's clock, and advances an incremental one. */
void trace_perfetto_snapshot(struct reader *, const struct sequence *, struct trace_str);
int64_t trace_perfetto_time(struct reader *, const struct sequence *, uint32_t clock, uint64_t);
void trace_perfetto_survey_clock_sync(struct reader *, struct trace_str);
void trace_perfetto_free_clocks(struct reader *);

/* descriptors.c. The first three make the track if it is new; the second looks ahead for it. */
struct track *trace_perfetto_track(struct reader *, uint64_t uuid);
struct track *trace_perfetto_described_track(struct reader *, uint64_t uuid);
struct track *trace_perfetto_thread(struct reader *, int64_t pid, int64_t tid);
void trace_perfetto_survey_track(struct reader *, const struct packet *, struct trace_str);
void trace_perfetto_track_descriptor(struct reader *, const struct packet *, struct trace_str);
void trace_perfetto_thread_descriptor(struct reader *, struct sequence *, struct trace_str);
void trace_perfetto_process_descriptor(struct reader *, struct trace_str);

/* A valid copy that lasts as long as the reader, or `old` if text is empty or the same. */
const struct trace_text *trace_perfetto_keep_text(
    struct reader *, const struct trace_text *old, struct trace_str text);

/* tracks.c. Puts an event, which has its label and any id of its own, on the track. */
void trace_perfetto_put_on_track(struct reader *, struct track *, struct trace_event *);

/* The plain track of the thread that owns this one. */
struct track *trace_perfetto_thread_of_track(struct reader *, const struct track *);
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

/* exact.c. Reads what we wrote beside a descriptor. False if its track is of no use to us. */
bool trace_perfetto_describe_exactly(struct reader *,
    const struct trace_proto_field descriptor[TRACK_FIELDS], struct trace_str exact);

/* Gives the event of one of our own packets, if it has one. parsed may be NULL. */
bool trace_perfetto_exact(struct reader *, const struct packet *, const struct track_event *parsed,
    struct trace_event *event);
void trace_perfetto_add_exact(struct reader *, const struct packet *, const struct track_event *);

/* annotations.c: adds a member to reader->args, in an object that lies inside depth - 1 others. */
void trace_perfetto_annotation(
    struct reader *, const struct sequence *, struct trace_str, unsigned depth);

/* typed_args.c. The first adds reader->fields to reader->args, and lists them in reader->extra. */
void trace_perfetto_typed_args(struct reader *, const struct sequence *);
void trace_perfetto_put_message(struct reader *, const struct sequence *, uint64_t type_key,
    struct trace_str message, unsigned depth);

/* A 64-bit id as Chrome's JSON spells it, such as "0x1f". Overwrites reader->scratch. */
struct trace_str trace_perfetto_hex(struct reader *, uint64_t number);

/* bundles.c */
void trace_perfetto_survey_bundle(struct reader *, struct trace_str);
void trace_perfetto_bundle(struct reader *, const struct packet *, struct trace_str);

/* processes.c. The first gives the tid. The last adds the meta events of all tasks of one tid. */
int32_t trace_perfetto_name_task(struct reader *, uint64_t tid, int64_t time, struct trace_str);
void trace_perfetto_survey_process_tree(struct reader *, const struct packet *, struct trace_str);
void trace_perfetto_process_tree(struct reader *, const struct packet *, struct trace_str);
void trace_perfetto_add_task(struct reader *, const struct task *first);

/* samples.c */
struct trace_str trace_perfetto_mapping_path(
    struct reader *, const struct sequence *, uint64_t iid);
void trace_perfetto_perf_sample(struct reader *, const struct packet *, struct trace_str);
void trace_perfetto_streaming_profile(struct reader *, const struct packet *, struct trace_str);

#endif
