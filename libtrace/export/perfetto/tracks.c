/* The descriptors of processes, threads and the tracks below them. */
#include "export/perfetto/writer.h"

/* Perfetto's ids are 32-bit numbers. Any other gets one from here up, and serves as a name. */
enum { FIRST_INVENTED_ID = 1 << 30 };

static int32_t
number_for(struct writer *writer, const struct trace_text *id, int64_t least)
{
	int64_t number;

	if (trace_parse_integer(trace_text_str(id), &number) && number >= least &&
	    number < FIRST_INVENTED_ID)
		return (int32_t)number;
	return FIRST_INVENTED_ID + writer->invented_ids++;
}

void
trace_perfetto_add_lane(struct writer *writer, struct lane *lane, uint64_t uuid)
{
	*lane = (struct lane){ .uuid = uuid, .last_ts = TRACE_NONE };
	*TRACE_PUSH(writer->lanes) = lane;
}

static struct task *
new_task(struct writer *writer, uint64_t key, int32_t pid, int32_t tid)
{
	struct task *task = trace_arena_alloc(writer->arena, sizeof(*task));

	*task = (struct task){ .pid = pid, .tid = tid };
	trace_perfetto_add_lane(writer, &task->lane, ++writer->last_uuid);
	return trace_map_put(&writer->tasks, key)->pointer = task;
}

/* Whether the name is news, which takes another descriptor. */
static bool
rename_task(struct task *task, struct trace_str name)
{
	uint64_t before = task->name_hash;

	if (name.bytes != NULL)
		task->name_hash = trace_hash(name);
	return task->name_hash != before;
}

static void
describe_task(struct writer *writer, const struct task *task, const struct trace_track *track,
    struct trace_str name, bool is_thread)
{
	struct trace_buf *out = &writer->out;
	const struct trace_text *id = is_thread ? track->tid : track->pid;
	uint64_t traits = track->traits;

	if (name.bytes == NULL && task->tid >= FIRST_INVENTED_ID)
		name = trace_text_str(id);
	if (!is_thread)
		traits = (traits & TRACE_TRACK_PID_QUOTED) != 0
		    ? TRACE_TRACK_PID_QUOTED | TRACE_TRACK_TID_QUOTED
		    : 0;
	trace_perfetto_open_packet(writer, TRACE_NONE, false);

	size_t descriptor = trace_proto_open(out, PACKET_TRACK_DESCRIPTOR);

	trace_proto_put_varint(out, TRACK_UUID, task->lane.uuid);

	size_t mark = trace_proto_open(out, is_thread ? TRACK_THREAD : TRACK_PROCESS);

	trace_proto_put_varint(out, is_thread ? THREAD_PID : PROCESS_PID, (uint64_t)task->pid);
	if (is_thread)
		trace_proto_put_varint(out, THREAD_TID, (uint64_t)task->tid);
	if (name.bytes != NULL)
		trace_proto_put_bytes(out, is_thread ? THREAD_NAME : PROCESS_NAME, name);
	trace_proto_close(out, mark);
	trace_proto_close(out, descriptor);
	mark = trace_proto_open(out, PACKET_EXACT);
	trace_proto_put_bytes(out, EXACT_PID, trace_text_str(track->pid));
	trace_proto_put_bytes(out, EXACT_TID, trace_text_str(id));
	trace_proto_put_varint(out, EXACT_TRAITS, traits);
	trace_proto_close(out, mark);
	trace_perfetto_close_packet(writer);
}

struct task *
trace_perfetto_process_of(
    struct writer *writer, const struct trace_track *track, struct trace_str name)
{
	struct task *process = trace_map_get(&writer->tasks, track->process_key);
	bool is_new = process == NULL;

	if (is_new) {
		int32_t pid = number_for(writer, track->pid, 0);

		process = new_task(writer, track->process_key, pid, pid);
	}
	if (rename_task(process, name) || is_new)
		describe_task(writer, process, track, name, false);
	return process;
}

struct task *
trace_perfetto_thread_of(
    struct writer *writer, const struct trace_track *track, struct trace_str name)
{
	uint64_t key = trace_hash_mix(track->process_key, track->tid->hash);
	struct task *thread = trace_map_get(&writer->tasks, key);
	bool is_new = thread == NULL;

	if (is_new) {
		int32_t pid =
		    trace_perfetto_process_of(writer, track, trace_text_str(track->process_name))
			->pid;

		/* Thread 0 is the idle task to Perfetto, whatever its process. */
		thread = new_task(writer, key, pid, number_for(writer, track->tid, pid != 0));
	}
	if (rename_task(thread, name) || is_new)
		describe_task(writer, thread, track, name, true);
	return thread;
}

uint64_t
trace_perfetto_describe(
    struct writer *writer, uint64_t parent_uuid, struct trace_str name, bool is_counter)
{
	struct trace_buf *out = &writer->out;

	trace_perfetto_open_packet(writer, TRACE_NONE, false);

	size_t descriptor = trace_proto_open(out, PACKET_TRACK_DESCRIPTOR);

	trace_proto_put_varint(out, TRACK_UUID, ++writer->last_uuid);
	trace_proto_put_varint(out, TRACK_PARENT_UUID, parent_uuid);
	trace_proto_put_bytes(out, TRACK_NAME, name);
	if (is_counter)
		trace_proto_put_bytes(out, TRACK_COUNTER, TRACE_NO_STR);
	trace_proto_close(out, descriptor);
	trace_proto_put_bytes(out, PACKET_EXACT, TRACE_NO_STR);
	trace_perfetto_close_packet(writer);
	return writer->last_uuid;
}
