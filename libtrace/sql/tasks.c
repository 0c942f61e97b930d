#include "sql/tasks.h"

#include "model/sched.h"
#include "model/value.h"

/* A process or a thread. Its id is its place in its list, from 1. */
struct task {
	int64_t id;
	int64_t start_ts, end_ts; /* TRACE_NONE if not known */
	uint32_t input;
	const struct trace_text *number, *name;
	bool is_number_quoted;
	bool shares_tid;                /* with a thread of another process, before or after it */
	const struct trace_text *facts; /* a typed object, merged from its meta events */
	const struct trace_text *input_name; /* of a process */
	/* A thread's process, or a process's parent. NULL while it is not known. */
	struct task *parent;
	/* The task that had the same pid and tid before the time `since`; or NULL. */
	struct task *former;
	int64_t since;
};

struct task_list {
	struct trace_map by_key;
	TRACE_ARRAY(struct task *) all;
};

struct trace_sql_tasks {
	struct trace_sql_rows *rows;
	struct trace_sql_args *args;
	struct trace_arena *arena;
	struct task_list processes, threads;
	struct trace_map threads_by_tid;
	TRACE_ARRAY(int64_t) raw_machine_ids; /* as the trace has them, by our ids */
	struct trace_map machine_ids;         /* by input */
	struct trace_buf scratch;
	int64_t now;
};

static uint64_t
input_key(uint32_t input)
{
	return trace_hash_mix(0, input);
}

int64_t
trace_sql_machine_id(const struct trace_sql_tasks *tasks, uint32_t input)
{
	const struct trace_map_slot *slot = trace_map_find(&tasks->machine_ids, input_key(input));

	return slot != NULL ? (int64_t)slot->number : 0;
}

static struct task *
new_task(struct trace_sql_tasks *tasks, struct task_list *list, struct trace_str number)
{
	struct task *task = trace_arena_alloc(tasks->arena, sizeof(*task));

	*TRACE_PUSH(list->all) = task;
	*task = (struct task){ .id = (int64_t)list->all.count,
		.start_ts = TRACE_NONE,
		.end_ts = TRACE_NONE,
		.number = trace_text_new(tasks->arena, number) };
	return task;
}

void
trace_sql_tasks_set_time(struct trace_sql_tasks *tasks, int64_t ts)
{
	tasks->now = ts;
}

/* Takes the latest task with some id, and gives the one that has it now. */
static struct task *
present_owner(const struct trace_sql_tasks *tasks, struct task *task)
{
	while (task->former != NULL && tasks->now < task->since)
		task = task->former;
	return task;
}

/* An empty name erases nothing. */
static void
rename_task(struct trace_sql_tasks *tasks, struct task *task, struct trace_str name)
{
	if (name.len > 0 && !trace_str_equal(name, trace_text_str(task->name)))
		task->name = trace_text_new(tasks->arena, name);
}

static void
name_if_nameless(struct trace_sql_tasks *tasks, struct task *task, struct trace_str name)
{
	if (task->name == NULL)
		rename_task(tasks, task, name);
}

static struct task *
process_of(struct trace_sql_tasks *tasks, const struct trace_track *track)
{
	struct trace_map_slot *slot = trace_map_put(&tasks->processes.by_key, track->process_key);
	struct task *process = slot->pointer;

	if (process == NULL) {
		process = new_task(tasks, &tasks->processes, trace_text_str(track->pid));
		process->is_number_quoted = (track->traits & TRACE_TRACK_PID_QUOTED) != 0;
		process->input_name = trace_text_copy(tasks->arena, track->input_name);
		process->input = track->input;
		slot->pointer = process;
	}
	process = present_owner(tasks, process);
	name_if_nameless(tasks, process, trace_text_str(track->process_name));
	return process;
}

static struct trace_map_slot *
slot_of_tid(struct trace_sql_tasks *tasks, const struct trace_track *near, uint64_t tid_hash)
{
	uint64_t host = (near->traits & TRACE_TRACK_SAME_HOST) != 0 ? 0 : input_key(near->input);

	return trace_map_put(&tasks->threads_by_tid, trace_hash_mix(host, tid_hash));
}

/* The key of a CPU's track is the CPU's, so this makes the thread's own. */
static uint64_t
thread_key(const struct trace_track *track)
{
	return trace_hash_mix(track->process_key, track->tid->hash);
}

static struct task *
thread_of(struct trace_sql_tasks *tasks, const struct trace_track *track)
{
	struct trace_map_slot *slot = trace_map_put(&tasks->threads.by_key, thread_key(track));
	struct task *thread = slot->pointer;

	if (thread == NULL) {
		struct trace_map_slot *same_tid = slot_of_tid(tasks, track, track->tid->hash);
		struct task *other = same_tid->pointer;

		/* It may have been met as a waker, without its process. */
		thread = other != NULL && other->parent == NULL
		    ? other
		    : new_task(tasks, &tasks->threads, trace_text_str(track->tid));
		if (other != NULL && other != thread)
			thread->shares_tid = other->shares_tid = true;
		thread->is_number_quoted = (track->traits & TRACE_TRACK_TID_QUOTED) != 0;
		thread->parent = process_of(tasks, track);
		thread->input = track->input;
		slot->pointer = same_tid->pointer = thread;
	}
	/* A bare tid means the thread that was last active under it. */
	if (thread->shares_tid)
		slot_of_tid(tasks, track, track->tid->hash)->pointer = thread;
	thread = present_owner(tasks, thread);
	name_if_nameless(tasks, thread, trace_text_str(track->thread_name));
	name_if_nameless(tasks, thread->parent, trace_text_str(track->process_name));
	return thread;
}

int64_t
trace_sql_upid(struct trace_sql_tasks *tasks, const struct trace_track *track)
{
	return process_of(tasks, track)->id;
}

int64_t
trace_sql_utid(struct trace_sql_tasks *tasks, const struct trace_track *track)
{
	return thread_of(tasks, track)->id;
}

int64_t
trace_sql_utid_of_tid(struct trace_sql_tasks *tasks, const struct trace_track *near,
    struct trace_str tid, struct trace_str name)
{
	struct trace_map_slot *slot = slot_of_tid(tasks, near, trace_hash(tid));
	struct task *thread = slot->pointer;

	if (thread == NULL) {
		slot->pointer = thread = new_task(tasks, &tasks->threads, tid);
		thread->input = near->input;
	}
	thread = present_owner(tasks, thread);
	name_if_nameless(tasks, thread, name);
	return thread->id;
}

/* A tid may be used again, so a thread keeps its first start, and cannot end before that. */
void
trace_sql_thread_started(struct trace_sql_tasks *tasks, int64_t utid, int64_t ts)
{
	struct task *thread = tasks->threads.all.items[utid - 1];

	if (thread->start_ts == TRACE_NONE && thread->end_ts == TRACE_NONE)
		thread->start_ts = ts;
}

void
trace_sql_thread_ended(struct trace_sql_tasks *tasks, int64_t utid, int64_t ts)
{
	struct task *thread = tasks->threads.all.items[utid - 1];

	if (thread->start_ts <= ts)
		thread->end_ts = ts;
}

static struct trace_str
member_of(const struct trace_text *object, const char *key)
{
	return trace_value_member(trace_text_str(object), trace_str_of(key));
}

static void
note_machine(struct trace_sql_tasks *tasks, const struct trace_event *meta)
{
	int64_t raw_id;
	size_t id = 0;

	if (!trace_parse_integer(trace_value_text(member_of(meta->args, "machine_id")), &raw_id))
		return;
	while (id < tasks->raw_machine_ids.count && tasks->raw_machine_ids.items[id] != raw_id)
		id++;
	if (id == tasks->raw_machine_ids.count)
		*TRACE_PUSH(tasks->raw_machine_ids) = raw_id;
	trace_map_put(&tasks->machine_ids, input_key(meta->track->input))->number = id;
}

static void
add_facts(struct trace_sql_tasks *tasks, struct task *task, const struct trace_text *facts)
{
	int64_t ts;

	if (trace_parse_integer(trace_value_text(member_of(facts, "start_ts")), &ts))
		task->start_ts = ts;
	if (trace_parse_integer(trace_value_text(member_of(facts, "end_ts")), &ts))
		task->end_ts = ts;
	if (facts != NULL)
		task->facts = task->facts == NULL
		    ? trace_text_copy(tasks->arena, facts)
		    : trace_text_merge(tasks->arena, &tasks->scratch, task->facts, facts);
}

/* Perfetto keeps Chrome's sort_index among the task's arguments, under this key. */
static void
add_sort_index(struct trace_sql_tasks *tasks, struct task *task, const struct trace_event *meta,
    struct trace_str key)
{
	struct trace_str index = member_of(meta->args, "sort_index");

	if (index.bytes == NULL)
		return;
	tasks->scratch.len = 0;
	trace_value_put_tag(&tasks->scratch, TRACE_VALUE_OBJECT);
	trace_value_put_string(&tasks->scratch, key);
	trace_buf_put_str(&tasks->scratch, index);
	trace_value_put_tag(&tasks->scratch, TRACE_VALUE_CLOSE);
	add_facts(tasks, task, trace_text_new(tasks->arena, trace_buf_str(&tasks->scratch)));
}

static void
describe_process(struct trace_sql_tasks *tasks, const struct trace_event *meta)
{
	struct task *process = process_of(tasks, meta->track);
	struct trace_str parent_pid = trace_value_text(member_of(meta->args, "parent_pid"));

	add_facts(tasks, process, meta->args);
	if (parent_pid.bytes == NULL)
		return;

	struct trace_track parent = *meta->track;

	parent.pid = trace_text_new(tasks->arena, parent_pid);
	parent.process_name = NULL;
	process->parent = process_of(tasks, trace_track_new(tasks->arena, &parent));
}

/* From ts on, the track's tid stands for a new thread; and its pid too, if that is the same. */
static void
start_new_thread(struct trace_sql_tasks *tasks, const struct trace_track *track, int64_t ts)
{
	struct task *former_thread = trace_map_get(&tasks->threads.by_key, thread_key(track));
	struct task *former_process = track->pid->hash == track->tid->hash && former_thread != NULL
	    ? former_thread->parent
	    : NULL;

	trace_map_remove(&tasks->threads.by_key, thread_key(track));
	if (former_process != NULL)
		trace_map_remove(&tasks->processes.by_key, track->process_key);

	struct task *thread = thread_of(tasks, track);

	thread->former = former_thread;
	thread->since = ts;
	if (former_process != NULL) {
		thread->parent->former = former_process;
		thread->parent->since = ts;
	}
}

void
trace_sql_tasks_describe(struct trace_sql_tasks *tasks, const struct trace_event *meta)
{
	const struct trace_track *track = meta->track;
	struct trace_str kind = trace_text_str(meta->label->name);
	struct trace_str name = trace_value_text(member_of(meta->args, "name"));

	if (meta->phase == TRACE_META_MEMBER)
		return;
	if (trace_event_names_new_thread(meta))
		start_new_thread(tasks, track, meta->ts);
	if (trace_str_is(kind, "thread_name") && name.bytes != NULL)
		rename_task(tasks, thread_of(tasks, track), name);
	else if (trace_str_is(kind, "process_name") && name.bytes != NULL)
		rename_task(tasks, process_of(tasks, track), name);
	else if (trace_str_is(kind, "machine_info"))
		note_machine(tasks, meta);
	else if (trace_str_is(kind, "thread_info"))
		add_facts(tasks, thread_of(tasks, track), meta->args);
	else if (trace_str_is(kind, "process_info"))
		describe_process(tasks, meta);
	else if (trace_str_is(kind, "thread_sort_index"))
		add_sort_index(
		    tasks, thread_of(tasks, track), meta, TRACE_STR("thread_sort_index_hint"));
	else if (trace_str_is(kind, "process_sort_index"))
		add_sort_index(
		    tasks, process_of(tasks, track), meta, TRACE_STR("process_sort_index_hint"));
}

/* The facts that have no column of their own. */
static struct trace_sql_value
arg_set_of(struct trace_sql_tasks *tasks, const struct task *task)
{
	static const char *const columns[] = { "start_ts", "end_ts", "parent_pid", "uid",
		"cmdline" };
	struct trace_cursor facts = trace_value_enter(trace_text_str(task->facts));
	struct trace_buf *others = &tasks->scratch;
	struct trace_str key, value;

	others->len = 0;
	trace_value_put_tag(others, TRACE_VALUE_OBJECT);
	while (trace_value_tag(trace_text_str(task->facts)) == TRACE_VALUE_OBJECT &&
	    trace_value_next_member(&facts, &key, &value)) {
		bool has_column = false;

		for (size_t i = 0; i < TRACE_COUNT_OF(columns); i++)
			has_column |= trace_str_is(key, columns[i]);
		if (!has_column) {
			trace_value_put_string(others, key);
			trace_buf_put_str(others, value);
		}
	}
	trace_value_put_tag(others, TRACE_VALUE_CLOSE);
	return trace_sql_args_of_object(tasks->args, trace_buf_str(others));
}

/* A pid or tid that is a string is also the name, if there is no other. */
static struct trace_sql_value
name_of(const struct task *task)
{
	return trace_sql_text(task->name == NULL && task->is_number_quoted && task->number->len > 0
		? task->number
		: task->name);
}

static bool
is_main(const struct task *thread)
{
	return thread->parent != NULL && thread->parent->number->hash == thread->number->hash;
}

/* Unless the trace says otherwise, a process lives as long as its main thread. */
static void
date_processes(struct trace_sql_tasks *tasks)
{
	for (size_t i = 0; i < tasks->threads.all.count; i++) {
		const struct task *thread = tasks->threads.all.items[i];

		if (is_main(thread) && thread->parent->start_ts == TRACE_NONE)
			thread->parent->start_ts = thread->start_ts;
		if (is_main(thread) && thread->parent->end_ts == TRACE_NONE)
			thread->parent->end_ts = thread->end_ts;
	}
}

static struct trace_sql_value
parent_id_of(const struct task *task)
{
	return trace_sql_id(task->parent != NULL ? task->parent->id : 0);
}

/* Pids and tids go in as text, and the column's affinity makes numbers of those that are. */
void
trace_sql_tasks_finish(struct trace_sql_tasks *tasks)
{
	date_processes(tasks);
	for (size_t i = 0; i < tasks->raw_machine_ids.count; i++)
		TRACE_SQL_ADD(tasks->rows, TRACE_SQL_MACHINE, trace_sql_int((int64_t)i),
		    trace_sql_int(tasks->raw_machine_ids.items[i]));
	for (size_t i = 0; i < tasks->processes.all.count; i++) {
		const struct task *process = tasks->processes.all.items[i];

		TRACE_SQL_ADD(tasks->rows, TRACE_SQL_PROCESS, trace_sql_id(process->id),
		    trace_sql_text(process->number), name_of(process),
		    trace_sql_text(process->input_name), TRACE_SQL_NULL,
		    trace_sql_int(process->start_ts), trace_sql_int(process->end_ts),
		    parent_id_of(process), trace_sql_number(member_of(process->facts, "uid")),
		    trace_sql_str(trace_value_text(member_of(process->facts, "cmdline"))),
		    arg_set_of(tasks, process),
		    trace_sql_int(trace_sql_machine_id(tasks, process->input)));
	}
	for (size_t i = 0; i < tasks->threads.all.count; i++) {
		const struct task *thread = tasks->threads.all.items[i];

		TRACE_SQL_ADD(tasks->rows, TRACE_SQL_THREAD, trace_sql_id(thread->id),
		    trace_sql_text(thread->number), name_of(thread), parent_id_of(thread),
		    trace_sql_int(thread->parent != NULL ? is_main(thread) : TRACE_NONE),
		    trace_sql_int(false), TRACE_SQL_NULL, trace_sql_int(thread->start_ts),
		    trace_sql_int(thread->end_ts), arg_set_of(tasks, thread),
		    trace_sql_int(trace_sql_machine_id(tasks, thread->input)));
	}
}

struct trace_sql_tasks *
trace_sql_tasks_new(struct trace_sql_rows *rows, struct trace_sql_args *args)
{
	struct trace_sql_tasks *tasks = TRACE_NEW(struct trace_sql_tasks);

	tasks->rows = rows;
	tasks->args = args;
	tasks->arena = trace_arena_new(4096);
	*TRACE_PUSH(tasks->raw_machine_ids) = 0;
	return tasks;
}

void
trace_sql_tasks_free(struct trace_sql_tasks *tasks)
{
	trace_map_free(&tasks->machine_ids);
	trace_map_free(&tasks->threads_by_tid);
	trace_map_free(&tasks->processes.by_key);
	trace_map_free(&tasks->threads.by_key);
	free((void *)tasks->processes.all.items);
	free((void *)tasks->threads.all.items);
	free(tasks->raw_machine_ids.items);
	trace_buf_free(&tasks->scratch);
	trace_arena_release(tasks->arena);
	free(tasks);
}
