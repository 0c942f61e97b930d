/* What a trace says of its tracks, threads and processes. */
#include "base/text.h"
#include "import/perfetto/args.h"

enum { COUNTS_THREAD_TIME = 1, COUNTS_INSTRUCTIONS = 2 };
enum { KEY_UUID = 1, KEY_THREAD, KEY_PROCESS };

static uint64_t
key_of(const struct reader *reader, unsigned kind, uint64_t id)
{
	return trace_hash_mix((uint64_t)reader->machine->input << 2 | kind, id);
}

static struct track *
find_or_add(struct reader *reader, uint64_t key, enum track_kind kind)
{
	struct trace_map_slot *slot = trace_map_put(&reader->tracks, key);

	if (TRACE_UNLIKELY(slot->pointer == NULL)) {
		struct track *track = trace_arena_alloc(reader->arena, sizeof(*track));

		*track =
		    (struct track){ .kind = kind, .machine = reader->machine, .multiplier = 1 };
		*TRACE_PUSH(reader->track_order) = slot->pointer = track;
	}
	return slot->pointer;
}

/* Track 0 needs no descriptor: it is the whole trace's. */
struct track *
trace_perfetto_track(struct reader *reader, uint64_t uuid)
{
	struct track *track = find_or_add(
	    reader, key_of(reader, KEY_UUID, uuid), uuid == 0 ? TRACK_IS_OTHER : TRACK_IS_UNKNOWN);

	track->uuid = uuid;
	return track;
}

struct track *
trace_perfetto_described_track(struct reader *reader, uint64_t uuid)
{
	struct track *track = trace_perfetto_track(reader, uuid);

	if (TRACE_UNLIKELY(track->kind == TRACK_IS_UNKNOWN))
		trace_perfetto_look_ahead(reader);
	return track;
}

struct track *
trace_perfetto_thread(struct reader *reader, int64_t pid, int64_t tid)
{
	struct track *thread = find_or_add(reader,
	    trace_hash_mix(key_of(reader, KEY_THREAD, (uint64_t)pid), (uint64_t)tid),
	    TRACK_IS_THREAD);

	thread->pid = pid;
	thread->tid = tid;
	return thread;
}

const struct trace_text *
trace_perfetto_keep_text(struct reader *reader, const struct trace_text *old, struct trace_str text)
{
	if (text.len == 0 || (old != NULL && trace_str_equal(trace_text_str(old), text)))
		return old;

	struct trace_buf valid = { 0 };

	trace_buf_put_utf8(&valid, text);
	if (old == NULL || !trace_str_equal(trace_text_str(old), trace_buf_str(&valid)))
		old = trace_text_new(reader->arena, trace_buf_str(&valid));
	trace_buf_free(&valid);
	return old;
}

/* A trace that was joined onto another may use a uuid again, for a different thread. */
static void
set_ids(struct track *track, enum track_kind kind, int64_t pid, int64_t tid)
{
	if (track->kind != kind || track->pid != pid || track->tid != tid)
		track->model = NULL;
	track->kind = kind;
	track->pid = pid;
	track->tid = tid;
}

static void
describe_process(struct reader *reader, struct track *track, struct trace_str descriptor)
{
	struct trace_cursor message = trace_cursor_of(descriptor);
	struct trace_proto_field field;
	struct trace_str name = TRACE_NO_STR;
	int32_t pid = 0;

	while (next_field(reader, &message, &field)) {
		if (field.number == PROCESS_PID)
			pid = (int32_t)field.value;
		else if ((field.number == PROCESS_NAME && field.bytes.len > 0) ||
		    (field.number == PROCESS_CMDLINE && name.len == 0 && track->task_name == NULL))
			name = field.bytes;
	}
	set_ids(track, TRACK_IS_PROCESS, pid, pid);
	track->task_name = trace_perfetto_keep_text(reader, track->task_name, name);
}

static void
describe_thread(struct reader *reader, struct track *track, struct trace_str descriptor)
{
	struct trace_proto_field fields[THREAD_FIELDS];

	LOAD(reader, descriptor, fields);
	set_ids(track, TRACK_IS_THREAD, (int32_t)fields[THREAD_PID].value,
	    (int64_t)fields[THREAD_TID].value);
	track->task_name =
	    trace_perfetto_keep_text(reader, track->task_name, fields[THREAD_NAME].bytes);
	if (!track->is_exact && (track->trusted_pid == 0 || track->trusted_pid == track->pid))
		trace_perfetto_note_task(&reader->machine->tasks,
		    (struct task_fact){ reader->kernel_time, (int32_t)track->tid,
			(int32_t)track->pid, TASK_HINTED });
}

static void
describe_counter(struct reader *reader, struct track *track, struct trace_str descriptor)
{
	static const char *const units[] = { NULL, "ns", "count", "bytes" };
	struct trace_proto_field fields[COUNTER_FIELDS];
	struct trace_buf extra = { 0 };

	LOAD(reader, descriptor, fields);
	track->is_counter = true;
	track->is_thread_time = fields[COUNTER_TYPE].value == COUNTS_THREAD_TIME;
	track->is_incremental = fields[COUNTER_IS_INCREMENTAL].value != 0;
	track->multiplier = TRACE_MAX((int64_t)fields[COUNTER_MULTIPLIER].value, 1);
	if (track->name == NULL && fields[COUNTER_TYPE].value == COUNTS_INSTRUCTIONS)
		track->name = trace_text_new(reader->arena, TRACE_STR("thread_instruction_count"));

	uint64_t unit = fields[COUNTER_UNIT].value;
	struct trace_str name = unit > 0 && unit < TRACE_COUNT_OF(units)
	    ? trace_str_of(units[unit])
	    : fields[COUNTER_UNIT_NAME].bytes;

	if (name.len == 0 || track->unit != NULL)
		return;
	open_object(&extra);
	put_text_member(&extra, "unit", name);
	trace_value_put_tag(&extra, TRACE_VALUE_CLOSE);
	track->unit = trace_text_new(reader->arena, trace_buf_str(&extra));
	trace_buf_free(&extra);
}

static void
describe(struct reader *reader, struct track *track, const struct packet *packet,
    const struct trace_proto_field *fields)
{
	static const enum track_field names[] = { TRACK_ATRACE_NAME, TRACK_STATIC_NAME,
		TRACK_NAME };

	if (fields[TRACK_PARENT_UUID].number != 0)
		track->parent_uuid = fields[TRACK_PARENT_UUID].value;
	if (track->kind == TRACK_IS_UNKNOWN)
		track->kind = TRACK_IS_OTHER;
	track->trusted_pid = packet->trusted_pid;
	track->is_apart |= fields[TRACK_IS_APART].value != 0;
	for (size_t i = 0; i < TRACE_COUNT_OF(names); i++)
		track->name = trace_perfetto_keep_text(reader, track->name, fields[names[i]].bytes);
	if (fields[TRACK_THREAD].number != 0)
		describe_thread(reader, track, fields[TRACK_THREAD].bytes);
	else if (fields[TRACK_PROCESS].number != 0)
		describe_process(reader, track, fields[TRACK_PROCESS].bytes);
	if (fields[TRACK_COUNTER].number != 0)
		describe_counter(reader, track, fields[TRACK_COUNTER].bytes);
}

void
trace_perfetto_track_descriptor(
    struct reader *reader, const struct packet *packet, struct trace_str descriptor)
{
	struct trace_proto_field fields[TRACK_FIELDS];

	LOAD(reader, descriptor, fields);
	if (reader->fault != NULL ||
	    (packet->exact.bytes != NULL &&
		!trace_perfetto_describe_exactly(reader, fields, packet->exact)))
		return;

	struct track *track = trace_perfetto_track(reader, fields[TRACK_UUID].value);

	describe(reader, track, packet, fields);
	/* Only a process tree, which may come later, gives the ids outside a pid namespace. */
	if (track->trusted_pid != 0 && track->kind != TRACK_IS_OTHER &&
	    track->trusted_pid != track->pid)
		trace_perfetto_look_ahead(reader);
}

/* A track that has its descriptor by the time of its events must not see a later one. */
void
trace_perfetto_survey_track(
    struct reader *reader, const struct packet *packet, struct trace_str descriptor)
{
	struct trace_proto_field fields[TRACK_FIELDS];

	LOAD(reader, descriptor, fields);
	if (reader->fault != NULL)
		return;

	struct track *track = trace_perfetto_track(reader, fields[TRACK_UUID].value);

	if (track->kind == TRACK_IS_UNKNOWN)
		describe(reader, track, packet, fields);
}

void
trace_perfetto_thread_descriptor(
    struct reader *reader, struct sequence *sequence, struct trace_str descriptor)
{
	struct trace_proto_field fields[THREAD_FIELDS];

	LOAD(reader, descriptor, fields);
	sequence->thread = trace_perfetto_thread(
	    reader, (int32_t)fields[THREAD_PID].value, (int64_t)fields[THREAD_TID].value);
	sequence->time_us = (int64_t)fields[THREAD_TIME_US].value;
	sequence->thread_time_us = (int64_t)fields[THREAD_THREAD_TIME_US].value;
	describe_thread(reader, sequence->thread, descriptor);
}

void
trace_perfetto_process_descriptor(struct reader *reader, struct trace_str descriptor)
{
	struct trace_proto_field fields[PROCESS_FIELDS];

	LOAD(reader, descriptor, fields);
	describe_process(reader,
	    find_or_add(
		reader, key_of(reader, KEY_PROCESS, fields[PROCESS_PID].value), TRACK_IS_PROCESS),
	    descriptor);
}
