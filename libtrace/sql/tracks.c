#include "sql/tracks.h"

#include "base/map.h"
#include "model/value.h"

/* A process or a thread. Its id is its place in its list, from 1. */
struct task {
	int64_t id;
	const struct trace_text *number, *name;
	const struct trace_text *input; /* of a process */
	struct task *process;           /* of a thread; NULL while only its tid is known */
	int64_t track_id;               /* of a thread, once it has slices */
};

struct tasks {
	struct trace_map by_key;
	TRACE_ARRAY(struct task *) list;
};

struct trace_sql_track_pool {
	TRACE_ARRAY(int64_t) idle;
};

struct trace_sql_tracks {
	struct trace_sql_rows *rows;
	struct trace_arena *arena;
	struct tasks processes, threads;
	struct trace_map threads_by_tid, counters, pools;
	int64_t track_count;
	struct trace_buf name;
};

static struct task *
new_task(struct trace_sql_tracks *tracks, struct tasks *tasks, struct trace_str number)
{
	struct task *task = trace_arena_alloc(tracks->arena, sizeof(*task));

	*TRACE_PUSH(tasks->list) = task;
	*task = (struct task){ .id = (int64_t)tasks->list.count,
		.number = trace_text_new(tracks->arena, number) };
	return task;
}

static void
name_if_nameless(struct trace_sql_tracks *tracks, struct task *task, struct trace_str name)
{
	if (task->name == NULL && name.bytes != NULL)
		task->name = trace_text_new(tracks->arena, name);
}

static struct task *
process_of(struct trace_sql_tracks *tracks, const struct trace_track *track)
{
	struct trace_map_slot *slot = trace_map_put(&tracks->processes.by_key, track->process_key);
	struct task *process = slot->pointer;

	if (process == NULL) {
		process = new_task(tracks, &tracks->processes, trace_text_str(track->pid));
		process->input = trace_text_copy(tracks->arena, track->input_name);
		slot->pointer = process;
	}
	name_if_nameless(tracks, process, trace_text_str(track->process_name));
	return process;
}

static struct trace_map_slot *
slot_of_tid(struct trace_sql_tracks *tracks, const struct trace_track *near, uint64_t tid_hash)
{
	uint64_t host = (near->traits & TRACE_TRACK_SAME_HOST) != 0 ? 0 : near->input + 1ULL;

	return trace_map_put(&tracks->threads_by_tid, trace_hash_mix(host, tid_hash));
}

/* The key of a CPU's track is the CPU's, so this makes the thread's own. */
static struct task *
thread_of(struct trace_sql_tracks *tracks, const struct trace_track *track)
{
	struct trace_map_slot *slot = trace_map_put(
	    &tracks->threads.by_key, trace_hash_mix(track->process_key, track->tid->hash));
	struct task *thread = slot->pointer;

	if (thread == NULL) {
		struct trace_map_slot *same_tid = slot_of_tid(tracks, track, track->tid->hash);

		thread = same_tid->pointer;
		if (thread == NULL || thread->process != NULL)
			thread = new_task(tracks, &tracks->threads, trace_text_str(track->tid));
		thread->process = process_of(tracks, track);
		slot->pointer = same_tid->pointer = thread;
	}
	name_if_nameless(tracks, thread, trace_text_str(track->thread_name));
	name_if_nameless(tracks, thread->process, trace_text_str(track->process_name));
	return thread;
}

void
trace_sql_tracks_name(struct trace_sql_tracks *tracks, const struct trace_event *meta)
{
	struct trace_str kind = trace_text_str(meta->label->name);
	struct trace_str name =
	    trace_value_text(trace_value_member(trace_text_str(meta->args), TRACE_STR("name")));
	struct task *task = NULL;

	if (meta->phase == TRACE_META_MEMBER || name.bytes == NULL)
		return;
	if (trace_str_is(kind, "thread_name"))
		task = thread_of(tracks, meta->track);
	else if (trace_str_is(kind, "process_name"))
		task = process_of(tracks, meta->track);
	if (task != NULL && !trace_str_equal(name, trace_text_str(task->name)))
		task->name = trace_text_new(tracks->arena, name);
}

int64_t
trace_sql_utid(struct trace_sql_tracks *tracks, const struct trace_track *track)
{
	return thread_of(tracks, track)->id;
}

int64_t
trace_sql_utid_of_tid(struct trace_sql_tracks *tracks, const struct trace_track *near,
    struct trace_str tid, struct trace_str name)
{
	struct trace_map_slot *slot = slot_of_tid(tracks, near, trace_hash(tid));

	if (slot->pointer == NULL)
		slot->pointer = new_task(tracks, &tracks->threads, tid);

	struct task *thread = slot->pointer;

	name_if_nameless(tracks, thread, name);
	return thread->id;
}

struct track_row {
	struct trace_str name;
	const char *type;
	int64_t utid, upid;
	struct trace_sql_value cpu;
};

static int64_t
add_track(struct trace_sql_tracks *tracks, struct track_row row)
{
	int64_t id = ++tracks->track_count;

	TRACE_SQL_ADD(tracks->rows, TRACE_SQL_TRACK, trace_sql_id(id), trace_sql_str(row.name),
	    trace_sql_str(trace_str_of(row.type)), trace_sql_id(row.utid), trace_sql_id(row.upid),
	    row.cpu);
	return id;
}

int64_t
trace_sql_thread_track(struct trace_sql_tracks *tracks, const struct trace_track *track)
{
	struct task *thread = thread_of(tracks, track);

	if (thread->track_id == 0)
		thread->track_id = add_track(
		    tracks, (struct track_row){ .type = "thread_track", .utid = thread->id });
	return thread->track_id;
}

/* As Perfetto has it: "NAME KEY" for Chrome's counters, and NAME for those of one value. */
static struct trace_str
counter_name(struct trace_buf *name, const struct trace_event *counter, struct trace_str series)
{
	name->len = 0;
	trace_buf_put_str(name, trace_text_str(counter->label->name));
	if (counter->id != NULL) {
		trace_buf_puts(name, " id: ");
		trace_buf_put_str(name, trace_text_str(counter->id));
	}
	if (counter->phase == 'C' || !trace_str_is(series, "value")) {
		trace_buf_putc(name, ' ');
		trace_buf_put_str(name, series);
	}
	return trace_buf_str(name);
}

int64_t
trace_sql_counter_track(
    struct trace_sql_tracks *tracks, const struct trace_event *counter, struct trace_str series)
{
	const struct trace_track *track = counter->track;
	bool is_of_cpu = (track->traits & TRACE_TRACK_CPU) != 0;
	struct track_row row = { .name = counter_name(&tracks->name, counter, series) };
	struct trace_map_slot *slot = trace_map_put(&tracks->counters,
	    trace_hash_mix(is_of_cpu ? track->key : track->process_key, trace_hash(row.name)));

	if (slot->number == 0) {
		row.type = is_of_cpu ? "cpu_counter_track" : "process_counter_track";
		if (is_of_cpu)
			row.cpu = trace_sql_int(track->cpu);
		else
			row.upid = process_of(tracks, track)->id;
		slot->number = (uint64_t)add_track(tracks, row);
	}
	return (int64_t)slot->number;
}

int64_t
trace_sql_borrow_track(struct trace_sql_tracks *tracks, const struct trace_event *root,
    struct trace_sql_track_pool **pool)
{
	const struct trace_text *name = root->label->name;
	struct trace_map_slot *slot = trace_map_put(
	    &tracks->pools, trace_hash_mix(root->track->process_key, trace_text_hash(name)));

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct trace_sql_track_pool);
	*pool = slot->pointer;
	if ((*pool)->idle.count > 0)
		return (*pool)->idle.items[--(*pool)->idle.count];
	return add_track(tracks,
	    (struct track_row){ .name = trace_text_str(name),
		.type = "process_track",
		.upid = process_of(tracks, root->track)->id });
}

void
trace_sql_return_track(struct trace_sql_track_pool *pool, int64_t track_id)
{
	*TRACE_PUSH(pool->idle) = track_id;
}

/* Pids and tids go in as text, and the column's affinity makes numbers of those that are. */
void
trace_sql_tracks_finish(struct trace_sql_tracks *tracks)
{
	for (size_t i = 0; i < tracks->processes.list.count; i++) {
		const struct task *process = tracks->processes.list.items[i];

		TRACE_SQL_ADD(tracks->rows, TRACE_SQL_PROCESS, trace_sql_id(process->id),
		    trace_sql_text(process->number), trace_sql_text(process->name),
		    trace_sql_text(process->input));
	}
	for (size_t i = 0; i < tracks->threads.list.count; i++) {
		const struct task *thread = tracks->threads.list.items[i];
		const struct task *process = thread->process;

		TRACE_SQL_ADD(tracks->rows, TRACE_SQL_THREAD, trace_sql_id(thread->id),
		    trace_sql_text(thread->number), trace_sql_text(thread->name),
		    trace_sql_id(process != NULL ? process->id : 0),
		    trace_sql_int(process != NULL ? process->number->hash == thread->number->hash
						  : TRACE_NONE),
		    trace_sql_int(false));
	}
}

struct trace_sql_tracks *
trace_sql_tracks_new(struct trace_sql_rows *rows)
{
	struct trace_sql_tracks *tracks = TRACE_NEW(struct trace_sql_tracks);

	tracks->rows = rows;
	tracks->arena = trace_arena_new(4096);
	return tracks;
}

void
trace_sql_tracks_free(struct trace_sql_tracks *tracks)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&tracks->pools, slot)) != NULL;) {
		struct trace_sql_track_pool *pool = slot->pointer;

		free(pool->idle.items);
		free(pool);
	}
	trace_map_free(&tracks->pools);
	trace_map_free(&tracks->counters);
	trace_map_free(&tracks->threads_by_tid);
	trace_map_free(&tracks->processes.by_key);
	trace_map_free(&tracks->threads.by_key);
	free((void *)tracks->processes.list.items);
	free((void *)tracks->threads.list.items);
	trace_buf_free(&tracks->name);
	trace_arena_release(tracks->arena);
	free(tracks);
}
