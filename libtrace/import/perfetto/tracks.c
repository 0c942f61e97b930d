/*
 * Tracks and their descriptors. Events on a thread's track belong to that thread. Those on any
 * other are async, with an id that names the track, in the process or thread above it.
 */
#include <inttypes.h>

#include "base/text.h"
#include "import/perfetto/reader.h"

enum { COUNTER_TYPE = 1, COUNTER_MULTIPLIER = 4, COUNTER_IS_INCREMENTAL = 5, COUNTER_FIELDS };
enum { COUNTER_IS_THREAD_TIME = 1 };
enum { KEY_UUID = 1, KEY_TASK, KEY_THREAD, KEY_PROCESS };
enum { MAX_ANCESTORS = 100, MAX_EXACT_TRACKS = 1 << 17 };

static struct track *
find_or_add(struct reader *reader, uint64_t key, const struct track *fresh)
{
	struct trace_map_slot *slot = trace_map_put(&reader->tracks, key);

	if (TRACE_UNLIKELY(slot->pointer == NULL)) {
		struct track *track = trace_arena_alloc(reader->arena, sizeof(*track));

		*track = *fresh;
		*TRACE_PUSH(reader->track_order) = slot->pointer = track;
	}
	return slot->pointer;
}

/* Track 0 needs no descriptor: it is the whole trace's. */
struct track *
trace_perfetto_track(struct reader *reader, uint64_t uuid)
{
	uint64_t key = trace_hash_mix(KEY_UUID, uuid);
	struct track *track = trace_map_get(&reader->tracks, key);

	if (track != NULL)
		return track;
	return find_or_add(reader, key,
	    &(struct track){ .uuid = uuid,
		.kind = uuid == 0 ? TRACK_IS_OTHER : TRACK_IS_UNKNOWN,
		.multiplier = 1 });
}

struct track *
trace_perfetto_thread(struct reader *reader, int64_t pid, int64_t tid)
{
	return find_or_add(reader,
	    trace_hash_mix(trace_hash_mix(KEY_THREAD, (uint64_t)pid), (uint64_t)tid),
	    &(struct track){ .kind = TRACK_IS_THREAD, .pid = pid, .tid = tid, .is_placed = true });
}

struct track *
trace_perfetto_process(struct reader *reader, int32_t pid)
{
	return find_or_add(reader, trace_hash_mix(KEY_PROCESS, (uint32_t)pid),
	    &(struct track){ .kind = TRACK_IS_PROCESS, .pid = pid, .tid = pid });
}

struct track *
trace_perfetto_task(struct reader *reader, int32_t tid)
{
	uint64_t key = trace_hash_mix(KEY_TASK, (uint32_t)tid);
	struct track *task = trace_map_get(&reader->tracks, key);

	if (task != NULL)
		return task;
	return find_or_add(reader, key,
	    &(struct track){
		.kind = TRACK_IS_THREAD, .pid = tid, .tid = tid, .is_placed = tid == 0 });
}

/* The first pid stays, so that no begin is parted from its end. */
void
trace_perfetto_set_pid(struct track *task, int32_t pid)
{
	if (!task->is_placed && pid > 0) {
		task->pid = pid;
		task->is_placed = true;
	}
}

static const struct trace_text *
keep_text(struct reader *reader, struct trace_str text)
{
	struct trace_buf mended = { 0 };

	if (!trace_is_utf8(text)) {
		trace_buf_put_utf8(&mended, text);
		text = trace_buf_str(&mended);
	}

	const struct trace_text *kept = trace_text_new(reader->arena, text);

	trace_buf_free(&mended);
	return kept;
}

void
trace_perfetto_set_name(struct reader *reader, struct track *track, struct trace_str name)
{
	if (name.bytes != NULL &&
	    (track->name == NULL || !trace_str_equal(trace_text_str(track->name), name)))
		track->name = keep_text(reader, name);
}

static void
describe_process(struct reader *reader, struct track *track, struct trace_str descriptor)
{
	struct trace_cursor message = trace_cursor_of(descriptor);
	struct trace_proto_field field;
	struct trace_str name = TRACE_NO_STR;

	while (next_field(reader, &message, &field)) {
		if (field.number == PROCESS_PID && !track->is_placed)
			track->pid = track->tid = (int32_t)field.value;
		else if (field.number == PROCESS_NAME ||
		    (field.number == PROCESS_CMDLINE && name.len == 0 && track->name == NULL))
			name = field.bytes;
	}
	track->kind = TRACK_IS_PROCESS;
	trace_perfetto_set_name(reader, track, name);
}

static void
describe_thread(struct reader *reader, struct track *track, struct trace_str descriptor)
{
	struct trace_proto_field fields[THREAD_FIELDS];

	LOAD(reader, descriptor, fields);
	track->kind = TRACK_IS_THREAD;
	track->pid = (int32_t)fields[THREAD_PID].value;
	track->tid = (int64_t)fields[THREAD_TID].value;
	track->is_placed = true;
	trace_perfetto_set_name(reader, track, fields[THREAD_NAME].bytes);
	if (!track->is_exact)
		trace_perfetto_set_pid(
		    trace_perfetto_task(reader, (int32_t)track->tid), (int32_t)track->pid);
}

static void
describe_counter(struct reader *reader, struct track *track, struct trace_str descriptor)
{
	struct trace_proto_field fields[COUNTER_FIELDS];

	LOAD(reader, descriptor, fields);
	track->is_counter = true;
	track->is_thread_time = fields[COUNTER_TYPE].value == COUNTER_IS_THREAD_TIME;
	track->is_incremental = fields[COUNTER_IS_INCREMENTAL].value != 0;
	track->multiplier = TRACE_MAX((int64_t)fields[COUNTER_MULTIPLIER].value, 1);
}

static void
describe_exactly(struct reader *reader, struct track *track, struct trace_str exact)
{
	struct trace_proto_field fields[EXACT_FIELDS];

	LOAD(reader, exact, fields);
	track->is_exact = true;

	struct trace_str pid = fields[EXACT_PID].bytes, tid = fields[EXACT_TID].bytes;
	uint8_t traits =
	    fields[EXACT_TRAITS].value & (TRACE_TRACK_PID_QUOTED | TRACE_TRACK_TID_QUOTED);

	if (pid.bytes == NULL || tid.bytes == NULL)
		return;
	if (track->exact_ids != NULL) {
		if (trace_str_equal(trace_text_str(track->exact_ids->pid), pid) &&
		    trace_str_equal(trace_text_str(track->exact_ids->tid), tid))
			return;
		/* Another of our files was joined on, and numbers its tracks afresh. */
		trace_perfetto_add_names(reader, track);
		track->name = NULL;
	}
	track->exact_ids = trace_track_new(reader->arena,
	    &(struct trace_track){ .pid = keep_text(reader, pid),
		.tid = keep_text(reader, tid),
		.cpu = -1,
		.traits = traits | (trace_is_json_number(pid) ? 0 : TRACE_TRACK_PID_QUOTED) |
		    (trace_is_json_number(tid) ? 0 : TRACE_TRACK_TID_QUOTED) });
}

const struct trace_track *
trace_perfetto_exact_track(struct reader *reader, const struct trace_track *ids, int32_t cpu,
    uint8_t traits, struct trace_str thread_name)
{
	if (cpu == -1 && traits == 0 && thread_name.bytes == NULL)
		return ids;

	uint64_t key = trace_hash_mix(
	    trace_hash_mix(ids->hash, (uint64_t)cpu << 8 | traits), trace_hash(thread_name));
	const struct trace_track *known = trace_map_get(&reader->exact_tracks, key);

	if (known != NULL)
		return known;

	struct trace_track members = *ids;

	members.cpu = cpu;
	members.traits |= traits;
	members.thread_name = trace_builder_text(&reader->builder, thread_name);
	if (reader->exact_tracks.count >= MAX_EXACT_TRACKS)
		return trace_track_new(trace_builder_batch(&reader->builder)->arena, &members);
	members.thread_name = trace_text_copy(reader->arena, members.thread_name);
	return trace_map_put(&reader->exact_tracks, key)->object =
		   trace_track_new(reader->arena, &members);
}

void
trace_perfetto_track_descriptor(
    struct reader *reader, const struct packet *packet, struct trace_str descriptor)
{
	struct trace_proto_field fields[TRACK_FIELDS];

	LOAD(reader, descriptor, fields);
	if (reader->fault != NULL)
		return;

	struct track *track = trace_perfetto_track(reader, fields[TRACK_UUID].value);

	if (packet->exact.bytes != NULL)
		describe_exactly(reader, track, packet->exact);
	if (fields[TRACK_PARENT_UUID].number != 0)
		track->parent_uuid = fields[TRACK_PARENT_UUID].value;
	if (track->kind == TRACK_IS_UNKNOWN)
		track->kind = TRACK_IS_OTHER;
	if (fields[TRACK_THREAD].number != 0)
		describe_thread(reader, track, fields[TRACK_THREAD].bytes);
	else if (fields[TRACK_PROCESS].number != 0)
		describe_process(reader, track, fields[TRACK_PROCESS].bytes);
	else if (fields[TRACK_COUNTER].number != 0)
		describe_counter(reader, track, fields[TRACK_COUNTER].bytes);
	if (track->kind == TRACK_IS_OTHER || track->name == NULL) {
		trace_perfetto_set_name(reader, track, fields[TRACK_ATRACE_NAME].bytes);
		trace_perfetto_set_name(reader, track, fields[TRACK_STATIC_NAME].bytes);
		trace_perfetto_set_name(reader, track, fields[TRACK_NAME].bytes);
	}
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
	describe_process(
	    reader, trace_perfetto_process(reader, (int32_t)fields[PROCESS_PID].value), descriptor);
}

/* A counter goes by its name, and gets an id only if another of its process has that name. */
static void
choose_id(struct reader *reader, struct track *track)
{
	struct trace_buf *id = &reader->scratch;

	if (track->is_counter &&
	    trace_map_put(&reader->counter_names,
		trace_hash_mix((uint64_t)track->pid, trace_text_hash(track->name)))
		    ->number++ == 0)
		return;
	id->len = 0;
	if (track->kind == TRACK_IS_OTHER && track->name != NULL && !track->is_counter) {
		trace_buf_put_str(id, trace_text_str(track->name));
		trace_buf_putc(id, '@');
	}
	trace_buf_printf(id, "0x%" PRIx64, track->uuid);
	track->id = trace_text_new(reader->arena, trace_buf_str(id));
}

/* Settles the track's process and thread. Unless it must, it does so only once they are known. */
static bool
place(struct reader *reader, struct track *track, bool must)
{
	const struct track *owner = track;

	for (int i = 0;
	     i < MAX_ANCESTORS && owner->kind == TRACK_IS_OTHER && owner->parent_uuid != 0; i++)
		owner = trace_perfetto_track(reader, owner->parent_uuid);
	if (!must && (owner->kind == TRACK_IS_UNKNOWN || track->kind == TRACK_IS_THREAD))
		return false;
	track->pid = owner->pid;
	track->tid = owner->tid;
	track->is_placed = true;
	if (track->kind != TRACK_IS_THREAD)
		choose_id(reader, track);
	return true;
}

static void
put_on_track(struct reader *reader, const struct track *track, struct trace_event *event)
{
	event->track =
	    trace_builder_thread(&reader->builder, track->pid, track->tid, event->track->cpu);
	if (track->kind == TRACK_IS_THREAD || event->id != NULL)
		return;
	event->id = track->id;
	event->flags |= track->id != NULL ? TRACE_FLAG_ID_QUOTED : 0;
	if (event->type != TRACE_TYPE_COUNTER) {
		event->flags |= TRACE_FLAG_ASYNC | TRACE_FLAG_ID_TRACK;
	} else if (event->label->name == NULL) {
		event->label = trace_builder_label(&reader->builder,
		    &(struct trace_label_spec){ .name = trace_text_str(track->name) });
	}
}

static void
release(struct reader *reader, struct track *track)
{
	struct trace_batch *batch = trace_builder_batch(&reader->builder);

	trace_arena_keep(batch->arena, reader->waiting_arena);
	for (size_t i = 0; i < track->waiting.count; i++)
		put_on_track(reader, track, trace_batch_add(batch, &track->waiting.items[i]));
	reader->waiting_count -= track->waiting.count;
	free(track->waiting.items);
	memset(&track->waiting, 0, sizeof(track->waiting));
}

void
trace_perfetto_settle(struct reader *reader, struct track *track)
{
	struct trace_batch *batch = reader->builder.batch;

	if ((track->is_placed || place(reader, track, false)) && track->waiting.count == 0) {
		put_on_track(reader, track, &batch->events[batch->count - 1]);
		return;
	}
	if (reader->waiting_arena == NULL)
		reader->waiting_arena = trace_arena_new(4096);

	struct trace_event *held = TRACE_PUSH(track->waiting);

	*held = batch->events[--batch->count];
	trace_event_move(reader->waiting_arena, held);
	reader->waiting_count++;
	if (track->is_placed)
		release(reader, track);
}

void
trace_perfetto_release_all(struct reader *reader)
{
	/* Placing a track may add its unknown parent, so the list grows meanwhile. */
	for (size_t i = 0; i < reader->track_order.count; i++) {
		struct track *track = reader->track_order.items[i];

		if (track->waiting.count > 0 && (track->is_placed || place(reader, track, true)))
			release(reader, track);
	}
	trace_arena_release(reader->waiting_arena);
	reader->waiting_arena = NULL;
}

void
trace_perfetto_add_names(struct reader *reader, const struct track *track)
{
	const struct trace_track *ids = track->exact_ids;
	struct trace_builder *builder = &reader->builder;

	/* An id that Perfetto cannot hold stands in for a missing name. */
	if (track->name == NULL || track->kind == TRACK_IS_OTHER ||
	    (ids != NULL && trace_str_equal(trace_text_str(track->name), trace_text_str(ids->tid))))
		return;
	trace_builder_name(builder,
	    ids != NULL ? ids : trace_builder_thread(builder, track->pid, track->tid, -1),
	    track->kind == TRACK_IS_THREAD ? "thread_name" : "process_name",
	    trace_text_str(track->name));
}

void
trace_perfetto_free_tracks(struct reader *reader)
{
	for (size_t i = 0; i < reader->track_order.count; i++)
		free(reader->track_order.items[i]->waiting.items);
	free((void *)reader->track_order.items);
	trace_map_free(&reader->tracks);
	trace_map_free(&reader->exact_tracks);
	trace_map_free(&reader->counter_names);
	trace_arena_release(reader->waiting_arena);
}
