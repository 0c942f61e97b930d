/* What the kernel tells: bundles of one CPU's ftrace events, and trees of processes. */
#include "import/common/marker.h"
#include "import/perfetto/reader.h"
#include "model/sched.h"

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

enum { PRINT_TEXT = 2 };
enum { POWER_STATE = 1, POWER_CPU = 2 };
enum { TASK_TID = 1, NEW_TASK_NAME = 2, NEW_TASK_CLONE_FLAGS = 3, RENAME_NEW_NAME = 3 };
enum { TREE_PROCESSES = 1, TREE_THREADS = 2 };
enum { TREE_ID = 1, TREE_THREAD_NAME = 2, TREE_THREAD_PID = 3, TREE_CMDLINE = 3 };
enum { FTRACE_CLOCK_RAW = 4 };
enum { CLONES_A_THREAD = 0x10000, MAX_CPU = 1 << 16 };

struct bundle {
	struct reader *reader;
	const struct sequence *sequence;
	int32_t cpu;
	uint32_t clock_id;
	int64_t to_boot_ns;
	int64_t first_ts, last_ts;
	size_t event_count;
};

static int64_t
time_of(struct bundle *bundle, uint64_t timestamp)
{
	int64_t ts = trace_perfetto_time(bundle->reader, bundle->sequence, bundle->clock_id,
	    timestamp + (uint64_t)bundle->to_boot_ns);

	check_count(bundle->reader, ++bundle->event_count);
	ts = TRACE_MAX(ts, -INT64_MAX);
	bundle->first_ts = TRACE_MIN(bundle->first_ts, ts);
	bundle->last_ts = TRACE_MAX(bundle->last_ts, ts);
	return ts;
}

/* Gives the tid. The idle task has a name for each CPU, and so gets none. */
static int32_t
name_task(struct reader *reader, uint64_t id, struct trace_str name)
{
	int32_t tid = (int32_t)id;

	if (tid > 0 && name.len > 0)
		trace_perfetto_set_name(reader, trace_perfetto_task(reader, tid), name);
	return tid;
}

static void
add_switch(struct bundle *bundle, int64_t ts, const struct trace_proto_field *fields)
{
	struct reader *reader = bundle->reader;

	trace_builder_switch(&reader->builder, ts, bundle->cpu,
	    (struct trace_switch){ .prev_tid = name_task(reader, fields[SWITCH_PREV_TID].value,
				       fields[SWITCH_PREV_NAME].bytes),
		.next_tid = name_task(
		    reader, fields[SWITCH_NEXT_TID].value, fields[SWITCH_NEXT_NAME].bytes),
		.prev_state = trace_task_state_of_bits(fields[SWITCH_PREV_STATE].value),
		.next_priority = (int32_t)fields[SWITCH_NEXT_PRIORITY].value });
}

static void
add_marker(struct bundle *bundle, int64_t ts, int32_t tid, struct trace_str text)
{
	struct reader *reader = bundle->reader;
	struct trace_marker marker = trace_marker_parse(text.len > 0 ? text : TRACE_STR(""));
	struct track *task = trace_perfetto_task(reader, tid);

	/* Only these are sure to name the writer's own process. */
	if (marker.kind == 'B' || marker.kind == 'E' || marker.kind == 'I')
		trace_perfetto_set_pid(task, marker.pid);
	else if (marker.pid > 0 && (!task->is_placed || task->pid != marker.pid))
		task = trace_perfetto_thread(reader, marker.pid, tid);
	trace_marker_add(&reader->builder, &marker, ts,
	    trace_builder_thread(&reader->builder, task->pid, tid, bundle->cpu));
	trace_perfetto_settle(reader, task);
}

static void
add_power_counter(
    struct reader *reader, int64_t ts, const char *name, const struct trace_proto_field *fields)
{
	struct trace_builder *builder = &reader->builder;
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_COUNTER, ts);
	int32_t cpu = (int32_t)(fields[POWER_CPU].value % MAX_CPU);
	char id[TRACE_NUMBER_MAX_BYTES];

	event->track = trace_builder_thread(builder, 0, 0, cpu);
	event->label =
	    trace_builder_label(builder, &(struct trace_label_spec){ .name = trace_str_of(name) });
	event->id = trace_builder_text(builder, trace_str_between(id, trace_write_int(id, cpu)));
	event->flags = TRACE_FLAG_ID_QUOTED;
	/* Leaving an idle state is -1 in 32 bits. */
	event->args = trace_perfetto_counter_args(reader, (int32_t)fields[POWER_STATE].value);
}

static void
add_new_task(struct reader *reader, int32_t parent_tid, const struct trace_proto_field *fields)
{
	int32_t tid = name_task(reader, fields[TASK_TID].value, fields[NEW_TASK_NAME].bytes);
	const struct track *parent = trace_perfetto_task(reader, parent_tid);

	if ((fields[NEW_TASK_CLONE_FLAGS].value & CLONES_A_THREAD) == 0)
		trace_perfetto_set_pid(trace_perfetto_task(reader, tid), tid);
	else if (parent->is_placed)
		trace_perfetto_set_pid(trace_perfetto_task(reader, tid), (int32_t)parent->pid);
}

static void
add_event(struct bundle *bundle, int64_t ts, int32_t tid, struct trace_proto_field content)
{
	struct reader *reader = bundle->reader;
	struct trace_proto_field fields[SWITCH_FIELDS];

	LOAD(reader, content.bytes, fields);
	if (reader->fault != NULL)
		return;
	switch (content.number) {
	case FTRACE_SWITCH:
		add_switch(bundle, ts, fields);
		break;
	case FTRACE_WAKING:
	case FTRACE_WAKEUP:
	case FTRACE_WAKEUP_NEW:
		trace_builder_waking(&reader->builder, ts, bundle->cpu,
		    (struct trace_waking){
			name_task(reader, fields[WAKING_TID].value, fields[WAKING_NAME].bytes),
			tid });
		break;
	case FTRACE_PRINT:
		add_marker(bundle, ts, tid, fields[PRINT_TEXT].bytes);
		break;
	case FTRACE_CPU_FREQUENCY:
		add_power_counter(reader, ts, "cpu_frequency", fields);
		break;
	case FTRACE_CPU_IDLE:
		add_power_counter(reader, ts, "cpu_idle", fields);
		break;
	case FTRACE_NEW_TASK:
		add_new_task(reader, tid, fields);
		break;
	case FTRACE_RENAME:
		/* Linux 6.14 leaves out the tid, which is the event's own. */
		name_task(reader,
		    fields[TASK_TID].number != 0 ? fields[TASK_TID].value : (uint64_t)tid,
		    fields[RENAME_NEW_NAME].bytes);
		break;
	default:
		count_one(reader, TRACE_COUNT_UNKNOWN_RECORDS);
	}
}

static void
read_event(struct bundle *bundle, struct trace_str event)
{
	struct trace_cursor message = trace_cursor_of(event);
	struct trace_proto_field field, content = { 0 };
	uint64_t timestamp = 0;
	int32_t tid = 0;

	while (next_field(bundle->reader, &message, &field)) {
		if (field.number == FTRACE_TIMESTAMP)
			timestamp = field.value;
		else if (field.number == FTRACE_TID)
			tid = (int32_t)field.value;
		else if (field.wire == TRACE_PROTO_BYTES)
			content = field;
	}
	if (bundle->reader->fault == NULL)
		add_event(bundle, time_of(bundle, timestamp), tid, content);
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
compact_task(struct reader *reader, struct column *tids, struct column *names)
{
	uint64_t tid = cell(reader, tids), index;
	bool has_name = next_cell(names, &index) && index < reader->comms.count;

	return name_task(reader, tid, has_name ? reader->comms.items[index] : TRACE_NO_STR);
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
		struct trace_switch change = { .prev_tid = TRACE_TID_UNKNOWN,
			.next_tid = compact_task(reader, &tids, &names),
			.prev_state = trace_task_state_of_bits(cell(reader, &states)),
			.next_priority = (int32_t)cell(reader, &priorities) };

		if (reader->fault != NULL)
			return;
		timestamp += step;
		trace_builder_switch(
		    &reader->builder, time_of(bundle, timestamp), bundle->cpu, change);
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
		struct trace_waking waking = { compact_task(reader, &tids, &names),
			TRACE_TID_UNKNOWN };

		if (reader->fault != NULL)
			return;
		timestamp += step;
		trace_builder_waking(
		    &reader->builder, time_of(bundle, timestamp), bundle->cpu, waking);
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

/* A bundle that tells of a loss follows it, so the gap starts at the CPU's last event before. */
static void
note_times(const struct bundle *bundle, bool follows_loss)
{
	struct reader *reader = bundle->reader;
	uint64_t key = trace_hash_mix(0, (uint64_t)bundle->cpu);
	const struct trace_map_slot *before = trace_map_find(&reader->cpu_times, key);
	bool has_events = bundle->last_ts != TRACE_NONE;

	if (follows_loss)
		count_one(reader, TRACE_COUNT_LOST_EVENTS);
	if (follows_loss && before != NULL)
		trace_builder_cpu_gap(&reader->builder, (int64_t)before->number,
		    has_events ? bundle->first_ts : TRACE_NONE, bundle->cpu);
	if (has_events)
		trace_map_put(&reader->cpu_times, key)->number = (uint64_t)bundle->last_ts;
}

void
trace_perfetto_bundle(struct reader *reader, const struct packet *packet, struct trace_str bytes)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field fields[BUNDLE_FIELDS], field;

	LOAD(reader, bytes, fields);
	if (fields[BUNDLE_CPU].value >= MAX_CPU)
		reader->fault = "a CPU's number is out of range";
	if (reader->fault != NULL)
		return;

	struct bundle bundle = { .reader = reader,
		.sequence = packet->sequence,
		.cpu = (int32_t)fields[BUNDLE_CPU].value,
		.clock_id =
		    fields[BUNDLE_CLOCK].value == FTRACE_CLOCK_RAW ? CLOCK_ID_RAW : CLOCK_ID_BOOT,
		.first_ts = INT64_MAX,
		.last_ts = TRACE_NONE };

	/* A bundle on one of ftrace's own clocks reads that beside the boot clock. */
	if (bundle.clock_id == CLOCK_ID_BOOT && fields[BUNDLE_CLOCK_TIME].number != 0)
		bundle.to_boot_ns =
		    (int64_t)(fields[BUNDLE_BOOT_TIME].value - fields[BUNDLE_CLOCK_TIME].value);
	read_compact(&bundle, fields[BUNDLE_COMPACT_SCHED].bytes);
	while (next_field(reader, &message, &field)) {
		if (field.number == BUNDLE_EVENTS)
			read_event(&bundle, field.bytes);
	}
	note_times(&bundle, fields[BUNDLE_LOST_EVENTS].value != 0);
}

/* A process is named for the first word of its command line. */
static void
read_process(struct reader *reader, struct trace_str process)
{
	struct trace_cursor message = trace_cursor_of(process);
	struct trace_proto_field field;
	struct trace_str name = TRACE_NO_STR;
	int32_t pid = 0;

	while (next_field(reader, &message, &field)) {
		if (field.number == TREE_ID)
			pid = (int32_t)field.value;
		else if (field.number == TREE_CMDLINE && name.len == 0)
			name = field.bytes;
	}
	trace_perfetto_set_name(reader, trace_perfetto_process(reader, pid), name);
	trace_perfetto_set_pid(trace_perfetto_task(reader, pid), pid);
}

void
trace_perfetto_process_tree(struct reader *reader, struct trace_str tree)
{
	struct trace_cursor message = trace_cursor_of(tree);
	struct trace_proto_field field, thread[TREE_THREAD_PID + 1];

	while (next_field(reader, &message, &field)) {
		if (field.number == TREE_PROCESSES)
			read_process(reader, field.bytes);
		if (field.number != TREE_THREADS)
			continue;
		LOAD(reader, field.bytes, thread);

		int32_t tid =
		    name_task(reader, thread[TREE_ID].value, thread[TREE_THREAD_NAME].bytes);

		trace_perfetto_set_pid(
		    trace_perfetto_task(reader, tid), (int32_t)thread[TREE_THREAD_PID].value);
	}
}
