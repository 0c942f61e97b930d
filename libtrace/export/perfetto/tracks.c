/* The descriptors of processes, threads and the tracks below them. */
#include "export/perfetto/writer.h"

/* Perfetto's ids are 32-bit numbers. Any other gets one from here up, and serves as a name. */
enum { FIRST_INVENTED_ID = 1 << 30 };
enum { MAX_KNOWN_TRACKS = 1 << 17 };

static int32_t
number_for(struct writer *writer, const struct trace_text *id, int64_t least)
{
	int64_t number;

	if (trace_parse_integer(trace_text_str(id), &number) && number >= least &&
	    number < FIRST_INVENTED_ID)
		return (int32_t)number;
	return FIRST_INVENTED_ID + writer->invented_ids++;
}

static uint64_t
thread_key(const struct trace_track *track)
{
	return trace_hash_mix(track->process_key, track->tid->hash);
}

struct thread_facts *
trace_perfetto_facts_of(struct writer *writer, const struct trace_track *track)
{
	struct trace_map_slot *slot = trace_map_put(&writer->thread_facts, thread_key(track));

	if (TRACE_UNLIKELY(slot->pointer == NULL)) {
		slot->pointer = trace_arena_alloc(writer->arena, sizeof(struct thread_facts));
		*(struct thread_facts *)slot->pointer =
		    (struct thread_facts){ .last_end = TRACE_NONE };
	}
	return slot->pointer;
}

static struct task *
new_task(struct writer *writer, uint64_t key, int32_t pid, int32_t tid)
{
	struct task *task = trace_arena_alloc(writer->arena, sizeof(*task));

	*task = (struct task){ .pid = pid, .tid = tid };
	task->root.placement = (struct placement){ .uuid = ++writer->last_uuid,
		.end = INT64_MAX,
		.free_from = TRACE_NONE,
		.instant_ts = TRACE_NONE,
		.is_on_thread = true };
	return trace_map_put(&writer->tasks, key)->pointer = task;
}

/* Whether the name is new, which takes another descriptor. */
static bool
rename_task(struct task *task, struct trace_str name)
{
	uint64_t before = task->name_hash;

	if (name.bytes != NULL)
		task->name_hash = trace_hash(name);
	return task->name_hash != before;
}

/* Opens the exact fields of a descriptor, with the ids as the model has them. Gives the mark. */
static size_t
open_exact_ids(struct trace_buf *out, const struct trace_track *track, bool is_thread)
{
	size_t mark = trace_proto_open(out, PACKET_EXACT);
	uint64_t traits = track->traits & (TRACE_TRACK_PID_QUOTED | TRACE_TRACK_TID_QUOTED);

	if (!is_thread)
		traits = (traits & TRACE_TRACK_PID_QUOTED) != 0
		    ? TRACE_TRACK_PID_QUOTED | TRACE_TRACK_TID_QUOTED
		    : 0;
	trace_proto_put_bytes(out, EXACT_PID, trace_text_str(track->pid));
	trace_proto_put_bytes(out, EXACT_TID, trace_text_str(is_thread ? track->tid : track->pid));
	trace_proto_put_varint(out, EXACT_TRAITS, traits | (track->traits & TRACE_TRACK_SERVICE));
	return mark;
}

static void
describe_task(struct writer *writer, const struct task *task, const struct trace_track *track,
    struct trace_str name, bool is_thread)
{
	struct trace_buf *out = &writer->out;
	const struct trace_text *id = is_thread ? track->tid : track->pid;

	/* A descriptor would give all the owners of an id one name. The kernel's events name each.
	 */
	if ((is_thread || track->pid->hash == track->tid->hash) &&
	    trace_perfetto_facts_of(writer, track)->is_reused)
		name = TRACE_NO_STR;
	if (name.bytes == NULL && task->tid >= FIRST_INVENTED_ID)
		name = trace_text_str(id);
	trace_perfetto_open_packet(writer, TRACE_NONE, false);

	size_t descriptor = trace_proto_open(out, PACKET_TRACK_DESCRIPTOR);

	trace_proto_put_varint(out, TRACK_UUID, uuid_of(task));

	size_t mark = trace_proto_open(out, is_thread ? TRACK_THREAD : TRACK_PROCESS);

	trace_proto_put_varint(out, is_thread ? THREAD_PID : PROCESS_PID, (uint64_t)task->pid);
	if (is_thread)
		trace_proto_put_varint(out, THREAD_TID, (uint64_t)task->tid);
	if (name.bytes != NULL)
		trace_proto_put_bytes(out, is_thread ? THREAD_NAME : PROCESS_NAME, name);
	trace_proto_close(out, mark);
	trace_proto_close(out, descriptor);
	trace_proto_close(out, open_exact_ids(out, track, is_thread));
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
	uint64_t key = thread_key(track);
	struct task *thread = trace_map_get(&writer->tasks, key);
	bool is_new = thread == NULL;

	if (is_new) {
		int32_t pid =
		    trace_perfetto_process_of(writer, track, trace_text_str(track->process_name))
			->pid;

		/* Thread 0 is the idle task to Perfetto, whatever its process. */
		int64_t least =
		    trace_perfetto_facts_of(writer, track)->shares_tid ? INT64_MAX : pid != 0;

		thread = new_task(writer, key, pid, number_for(writer, track->tid, least));
	}
	if (rename_task(thread, name) || is_new)
		describe_task(writer, thread, track, name, true);
	return thread;
}

/* Opens a packet and its descriptor, for the uuid writer->last_uuid. Gives the descriptor's mark.
 */
static size_t
open_descriptor(struct writer *writer, uint64_t parent_uuid, struct trace_str name)
{
	struct trace_buf *out = &writer->out;

	trace_perfetto_open_packet(writer, TRACE_NONE, false);

	size_t mark = trace_proto_open(out, PACKET_TRACK_DESCRIPTOR);

	trace_proto_put_varint(out, TRACK_UUID, ++writer->last_uuid);
	if (parent_uuid != 0)
		trace_proto_put_varint(out, TRACK_PARENT_UUID, parent_uuid);
	if (name.bytes != NULL)
		trace_proto_put_bytes(out, TRACK_NAME, name);
	return mark;
}

uint64_t
trace_perfetto_parent_of(struct writer *writer, const struct trace_track *track)
{
	if (track->parent != NULL)
		return trace_perfetto_home_of(writer, track->parent);
	if (track->owner == TRACE_OWNER_THREAD)
		return uuid_of(trace_perfetto_thread_of(writer, track, TRACE_NO_STR));
	if (track->owner == TRACE_OWNER_NOBODY || track->owner == TRACE_OWNER_CPU)
		return 0;
	return uuid_of(trace_perfetto_process_of(writer, track, TRACE_NO_STR));
}

/* No event lies on it. Perfetto merges it with those of the same name and parent, which have them.
 */
static uint64_t
describe_named(struct writer *writer, const struct trace_track *track)
{
	struct trace_buf *out = &writer->out;

	trace_proto_close(out,
	    open_descriptor(
		writer, trace_perfetto_parent_of(writer, track), trace_text_str(track->name)));

	size_t exact = open_exact_ids(out, track, true);

	trace_proto_put_varint(out, EXACT_OWNER, track->owner);
	trace_proto_put_varint(out, EXACT_UUID, track->uuid);
	trace_proto_close(out, exact);
	trace_perfetto_close_packet(writer);
	return writer->last_uuid;
}

uint64_t
trace_perfetto_home_of(struct writer *writer, const struct trace_track *track)
{
	if (track->name == NULL && track->owner == TRACE_OWNER_UNSTATED && track->uuid == 0 &&
	    track->parent == NULL)
		return uuid_of(
		    trace_perfetto_thread_of(writer, track, trace_text_str(track->thread_name)));

	uint64_t key = trace_hash_mix(trace_hash_mix(thread_key(track) + track->owner, track->uuid),
	    trace_text_hash(track->name));
	const struct trace_map_slot *known = trace_map_find(&writer->named_tracks, key);

	if (known != NULL)
		return known->number;

	uint64_t uuid = describe_named(writer, track);

	if (writer->named_tracks.count == MAX_KNOWN_TRACKS)
		trace_map_clear(&writer->named_tracks);
	return trace_map_put(&writer->named_tracks, key)->number = uuid;
}

static uint64_t
close_layout_track(struct writer *writer, size_t descriptor)
{
	struct trace_buf *out = &writer->out;

	trace_proto_close(out, descriptor);

	size_t exact = trace_proto_open(out, PACKET_EXACT);

	trace_proto_put_varint(out, EXACT_IS_LAYOUT, true);
	trace_proto_close(out, exact);
	trace_perfetto_close_packet(writer);
	return writer->last_uuid;
}

uint64_t
trace_perfetto_slice_track(struct writer *writer, uint64_t parent_uuid, struct trace_str name)
{
	return close_layout_track(writer, open_descriptor(writer, parent_uuid, name));
}

uint64_t
trace_perfetto_counter_track(
    struct writer *writer, uint64_t parent_uuid, struct trace_str name, struct trace_str unit)
{
	size_t descriptor = open_descriptor(writer, parent_uuid, name);
	size_t counter = trace_proto_open(&writer->out, TRACK_COUNTER);

	if (unit.bytes != NULL)
		trace_proto_put_bytes(&writer->out, COUNTER_UNIT_NAME, unit);
	trace_proto_close(&writer->out, counter);
	return close_layout_track(writer, descriptor);
}
