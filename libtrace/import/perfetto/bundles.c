/* Bundles of one CPU's ftrace events, and the compact form of the scheduler's. */
#include "import/perfetto/ftrace.h"

enum compact_field {
	COMPACT_SWITCH_TIMES = 1,
	COMPACT_SWITCH_STATES = 2,
	COMPACT_SWITCH_TIDS = 3,
	COMPACT_SWITCH_PRIORITIES = 4,
	COMPACT_NAMES = 5,
	COMPACT_SWITCH_NAMES = 6,
	COMPACT_WAKING_TIMES = 7,
	COMPACT_WAKING_TIDS = 8,
	COMPACT_WAKING_NAMES = 11,
};

enum { GENERIC_NUMBER = 1, GENERIC_DESCRIPTOR = 2 };
enum { FTRACE_CLOCK_RAW = 4, MAX_CPU = 1 << 16 };

static int64_t
boot_time(const struct bundle *bundle, uint64_t timestamp)
{
	return (int64_t)(timestamp + (uint64_t)bundle->to_boot_ns);
}

static int64_t
time_of(struct bundle *bundle, int64_t stated_ts)
{
	int64_t ts = trace_perfetto_time(
	    bundle->reader, bundle->sequence, bundle->clock_id, (uint64_t)stated_ts);

	check_count(bundle->reader, ++bundle->event_count);
	bundle->reader->kernel_time = TRACE_MAX(bundle->reader->kernel_time, stated_ts);
	ts = TRACE_MAX(ts, -INT64_MAX);
	bundle->first_ts = TRACE_MIN(bundle->first_ts, ts);
	bundle->last_ts = TRACE_MAX(bundle->last_ts, ts);
	return ts;
}

/* Fills in all but its time on the trace's clock. False if it is malformed. */
static bool
parse_event(const struct bundle *bundle, struct trace_str bytes, struct ftrace_event *event)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field field;

	*event = (struct ftrace_event){ .stated_ts = bundle->to_boot_ns };
	while (next_field(bundle->reader, &message, &field)) {
		if (field.number == FTRACE_TIMESTAMP)
			event->stated_ts = boot_time(bundle, field.value);
		else if (field.number == FTRACE_TID)
			event->tid = (int32_t)field.value;
		else if (field.wire == TRACE_PROTO_BYTES)
			event->content = field;
	}
	return bundle->reader->fault == NULL;
}

/* One of the parallel arrays of compact data, which may be packed, in pieces or neither. */
struct column {
	struct trace_cursor message;
	uint32_t number;
	struct trace_proto_field piece;
};

static struct column
column_of(struct trace_str compact, enum compact_field number)
{
	return (struct column){ trace_cursor_of(compact), number, { .wire = TRACE_PROTO_BYTES } };
}

static bool
next_cell(struct column *column, uint64_t *value)
{
	while (!trace_proto_next_number(&column->piece, TRACE_PROTO_VARINT, value)) {
		do {
			if (!trace_proto_next(&column->message, &column->piece))
				return false;
		} while (column->piece.number != column->number);
	}
	return true;
}

/* The value in a column beside that of the times, which must be as long. */
static uint64_t
cell(struct reader *reader, struct column *column)
{
	uint64_t value = 0;

	if (!next_cell(column, &value))
		reader->fault = "the arrays of compact scheduler data differ in length";
	return value;
}

static int32_t
compact_task(struct reader *reader, int64_t time, struct column *tids, struct column *names)
{
	uint64_t tid = cell(reader, tids), index;
	bool has_name = next_cell(names, &index) && index < reader->comms.count;

	return trace_perfetto_name_task(
	    reader, tid, time, has_name ? reader->comms.items[index] : TRACE_NO_STR);
}

static void
read_compact_switches(struct bundle *bundle, struct trace_str compact)
{
	struct reader *reader = bundle->reader;
	struct column times = column_of(compact, COMPACT_SWITCH_TIMES),
		      states = column_of(compact, COMPACT_SWITCH_STATES),
		      tids = column_of(compact, COMPACT_SWITCH_TIDS),
		      priorities = column_of(compact, COMPACT_SWITCH_PRIORITIES),
		      names = column_of(compact, COMPACT_SWITCH_NAMES);

	for (uint64_t timestamp = 0, step; next_cell(&times, &step);) {
		int64_t time = boot_time(bundle, timestamp += step);
		struct trace_switch change = { .prev_tid = TRACE_TID_UNKNOWN,
			.next_tid = compact_task(reader, time, &tids, &names),
			.prev_state = trace_perfetto_task_state(reader, cell(reader, &states)),
			.next_priority = (int32_t)cell(reader, &priorities) };

		if (reader->fault != NULL)
			return;
		trace_builder_switch(&reader->builder, time_of(bundle, time), bundle->cpu, change);
	}
}

static void
read_compact_wakings(struct bundle *bundle, struct trace_str compact)
{
	struct reader *reader = bundle->reader;
	struct column times = column_of(compact, COMPACT_WAKING_TIMES),
		      tids = column_of(compact, COMPACT_WAKING_TIDS),
		      names = column_of(compact, COMPACT_WAKING_NAMES);

	for (uint64_t timestamp = 0, step; next_cell(&times, &step);) {
		int64_t time = boot_time(bundle, timestamp += step);
		struct trace_waking waking = { compact_task(reader, time, &tids, &names),
			TRACE_TID_UNKNOWN };

		if (reader->fault != NULL)
			return;
		trace_builder_waking(&reader->builder, time_of(bundle, time), bundle->cpu, waking);
	}
}

static void
read_compact(struct bundle *bundle, struct trace_str compact)
{
	struct reader *reader = bundle->reader;
	struct trace_cursor message = trace_cursor_of(compact);
	struct trace_proto_field field;

	reader->comms.count = 0;
	while (next_field(reader, &message, &field)) {
		if (field.number == COMPACT_NAMES)
			*TRACE_PUSH(reader->comms) = field.bytes;
	}
	read_compact_switches(bundle, compact);
	read_compact_wakings(bundle, compact);
}

static uint64_t
cpu_key(const struct bundle *bundle)
{
	return trace_key_of_id(bundle->cpu);
}

/* A bundle that tells of a loss follows it, so the gap starts at the CPU's last event before. */
static void
note_times(const struct bundle *bundle, bool follows_loss)
{
	struct reader *reader = bundle->reader;
	uint64_t key = cpu_key(bundle);
	const struct trace_map_slot *before = trace_map_find(&reader->machine->cpu_times, key);
	bool has_events = bundle->last_ts != TRACE_NONE;

	if (follows_loss)
		count_one(reader, TRACE_COUNT_LOST_EVENTS);
	if (follows_loss && before != NULL)
		trace_builder_cpu_gap(&reader->builder, (int64_t)before->number,
		    has_events ? bundle->first_ts : TRACE_NONE, bundle->cpu);
	if (has_events)
		trace_map_put(&reader->machine->cpu_times, key)->number = (uint64_t)bundle->last_ts;
}

/* Loads its fields too. False if it is invalid. */
static bool
open_bundle(struct reader *reader, struct trace_str bytes, struct bundle *bundle,
    struct trace_proto_field fields[BUNDLE_FIELDS])
{
	trace_perfetto_load(reader, bytes, fields, BUNDLE_FIELDS);
	if (fields[BUNDLE_CPU].value >= MAX_CPU)
		reader->fault = "a CPU's number is out of range";
	*bundle = (struct bundle){ .reader = reader,
		.cpu = (int32_t)fields[BUNDLE_CPU].value,
		.clock_id =
		    fields[BUNDLE_CLOCK].value == FTRACE_CLOCK_RAW ? CLOCK_ID_RAW : CLOCK_ID_BOOT,
		.first_ts = INT64_MAX,
		.last_ts = TRACE_NONE };

	/* A bundle on one of ftrace's own clocks reads that beside the boot clock. */
	if (bundle->clock_id == CLOCK_ID_BOOT && fields[BUNDLE_CLOCK_TIME].number != 0)
		bundle->to_boot_ns =
		    (int64_t)(fields[BUNDLE_BOOT_TIME].value - fields[BUNDLE_CLOCK_TIME].value);
	return reader->fault == NULL;
}

/* Events that Perfetto has no number for are described in the bundles that hold them. */
static void
add_generic_type(struct reader *reader, struct trace_str generic)
{
	struct trace_proto_field fields[GENERIC_DESCRIPTOR + 1];

	LOAD(reader, generic, fields);
	trace_proto_add_message_field(&reader->schema, reader->ftrace_type,
	    (uint32_t)fields[GENERIC_NUMBER].value, fields[GENERIC_DESCRIPTOR].bytes);
}

void
trace_perfetto_survey_bundle(struct reader *reader, struct trace_str bytes)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field fields[BUNDLE_FIELDS], field;
	struct machine *machine = reader->machine;
	struct ftrace_event event;
	struct bundle bundle;

	if (!open_bundle(reader, bytes, &bundle, fields))
		return;

	/* If the first bundle of a CPU tells where the one before it ended, that one is gone. */
	uint64_t lost_until =
	    fields[BUNDLE_PREVIOUS_END].value | fields[BUNDLE_OLD_PREVIOUS_END].value;

	if (trace_map_put(&machine->surveyed_cpus, cpu_key(&bundle))->number++ == 0 &&
	    lost_until != 0)
		machine->complete_from =
		    TRACE_MAX(machine->complete_from, boot_time(&bundle, lost_until));
	while (next_field(reader, &message, &field)) {
		if (field.number == BUNDLE_GENERIC_TYPES) {
			add_generic_type(reader, field.bytes);
		} else if (field.number == BUNDLE_EVENTS &&
		    parse_event(&bundle, field.bytes, &event)) {
			reader->kernel_time = TRACE_MAX(reader->kernel_time, event.stated_ts);
			trace_perfetto_survey_ftrace_event(reader, &event);
		}
	}
}

/* Until all CPUs have data, a thread that seems to wait may be running on one that has none. */
static void
add_first_gap(const struct bundle *bundle)
{
	struct reader *reader = bundle->reader;
	struct machine *machine = reader->machine;

	if (machine->complete_from != TRACE_NONE && !machine->has_bundles)
		trace_builder_cpu_gap(&reader->builder, 0,
		    trace_perfetto_time(reader, bundle->sequence, bundle->clock_id,
			(uint64_t)machine->complete_from),
		    bundle->cpu);
	machine->has_bundles = true;
}

void
trace_perfetto_bundle(struct reader *reader, const struct packet *packet, struct trace_str bytes)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field fields[BUNDLE_FIELDS], field;
	struct ftrace_event event;
	struct bundle bundle;

	trace_perfetto_look_ahead(reader);
	if (!open_bundle(reader, bytes, &bundle, fields))
		return;
	bundle.sequence = packet->sequence;
	add_first_gap(&bundle);
	read_compact(&bundle, fields[BUNDLE_COMPACT_SCHED].bytes);
	while (next_field(reader, &message, &field)) {
		if (field.number == BUNDLE_EVENTS && parse_event(&bundle, field.bytes, &event)) {
			event.ts = time_of(&bundle, event.stated_ts);
			trace_perfetto_ftrace_event(&bundle, &event);
		}
	}
	note_times(&bundle, fields[BUNDLE_LOST_EVENTS].value != 0);
}
