#include "import/strace/tasks.h"

#include "import/common/scan.h"

enum { MAX_NAME_BYTES = 64 };

static void
list_change(struct strace_tasks *tasks, struct strace_task *task)
{
	if (!task->is_listed)
		*TRACE_PUSH(tasks->changed) = task;
	task->is_listed = true;
}

static struct strace_task *
add_task(struct strace_tasks *tasks, int32_t tid)
{
	struct trace_arena *arena = trace_builder_batch(&tasks->memory)->arena;
	struct strace_task *task = trace_arena_alloc(arena, sizeof(*task));

	*task = (struct strace_task){
		.track = trace_arena_alloc(arena, sizeof(*task->track)), .tid = tid, .leader = task
	};
	*TRACE_PUSH(tasks->all) = task;
	list_change(tasks, task);
	if (tid != 0)
		trace_map_put(&tasks->by_tid, trace_key_of_id(tid))->pointer = task;
	return task;
}

struct strace_task *
trace_strace_find_task(const struct strace_tasks *tasks, int32_t tid)
{
	return trace_map_get(&tasks->by_tid, trace_key_of_id(tid));
}

static bool
is_running(const struct strace_task *task)
{
	return !task->has_ended && !task->is_exiting && !task->leader->is_group_exiting;
}

/*
 * The one task that is left. strace -qq never says that a task has ended, so its exit() must tell.
 */
static struct strace_task *
lone_task(struct strace_tasks *tasks, const struct strace_line *line)
{
	struct strace_task **all = tasks->all.items;

	if (tasks->all.count == 0) {
		struct strace_task *first = add_task(tasks, tasks->default_tid);

		tasks->unnumbered = first->tid == 0 ? first : NULL;
		return first;
	}
	while (tasks->first_unended + 1 < tasks->all.count && all[tasks->first_unended]->has_ended)
		tasks->first_unended++;
	while (tasks->first_running < tasks->all.count && !is_running(all[tasks->first_running]))
		tasks->first_running++;
	if (line->start != STRACE_CALL && line->start != STRACE_SIGNAL &&
	    (line->start == STRACE_EXIT || all[tasks->first_unended]->call.name.len > 0))
		return all[tasks->first_unended];
	return all[tasks->first_running < tasks->all.count ? tasks->first_running
							   : tasks->first_unended];
}

/* While the first task is within a call, only its return can be that task's line. */
static bool
is_of_unnumbered(const struct strace_tasks *tasks, const struct strace_line *line)
{
	const struct strace_task *first = tasks->unnumbered;

	if (first == NULL || first->has_ended)
		return false;
	return first->call.name.len == 0 ||
	    (line->start == STRACE_RESUMED &&
		trace_str_equal(line->name, trace_buf_str(&first->call.name)));
}

static struct strace_task *
writer_of(struct strace_tasks *tasks, const struct strace_line *line)
{
	if (line->tid == 0)
		return lone_task(tasks, line);

	struct strace_task *task = trace_strace_find_task(tasks, line->tid);

	if (task != NULL && !task->has_ended)
		return task;
	if (task != NULL || !is_of_unnumbered(tasks, line))
		return add_task(tasks, line->tid);
	task = tasks->unnumbered;
	tasks->unnumbered = NULL;
	/* Once events have left with tid 0, the rest of the task stays with them. */
	if (!task->is_filled)
		task->tid = line->tid;
	return trace_map_put(&tasks->by_tid, trace_key_of_id(line->tid))->pointer = task;
}

struct strace_task *
trace_strace_task_of(struct strace_tasks *tasks, const struct strace_line *line)
{
	struct strace_task *task = writer_of(tasks, line);

	if (!task->has_lines)
		list_change(tasks, task);
	task->has_lines = true;
	if (line->comm.len > 0)
		trace_strace_name_task(tasks, task, line->comm);
	return task;
}

bool
trace_strace_starts_task(struct trace_str name)
{
	return trace_str_starts_with(name, TRACE_STR("clone")) || trace_str_is(name, "fork") ||
	    trace_str_is(name, "vfork");
}

bool
trace_strace_changes_tasks(struct trace_str name)
{
	return trace_strace_starts_task(name) || trace_str_starts_with(name, TRACE_STR("execve")) ||
	    trace_str_starts_with(name, TRACE_STR("exit"));
}

void
trace_strace_name_task(struct strace_tasks *tasks, struct strace_task *task, struct trace_str name)
{
	name.len = TRACE_MIN(name.len, MAX_NAME_BYTES);
	if (name.len == 0 || trace_str_equal(name, trace_text_str(task->name)))
		return;
	task->name = trace_builder_text(&tasks->memory, name);
	list_change(tasks, task);
}

static void
learn_child(struct strace_tasks *tasks, struct strace_task *parent, const struct strace_line *call)
{
	const struct trace_str flag = TRACE_STR("CLONE_THREAD");
	struct trace_str result = call->result;
	int32_t tid;

	if (!trace_scan_int(&result, &tid) || tid <= 0)
		return;

	struct strace_task *child = trace_strace_find_task(tasks, tid);

	/* A task that has a parent, or has ended long ago, is an earlier owner of the tid. */
	if (child == NULL || child->has_parent || (child->has_ended && child->is_filled))
		child = add_task(tasks, tid);
	child->has_parent = true;
	if (!child->is_filled &&
	    memmem(call->arguments.bytes, call->arguments.len, flag.bytes, flag.len) != NULL)
		child->leader = parent->leader;
	if (child->name == NULL) {
		child->name = parent->name;
		list_change(tasks, child);
	}
}

void
trace_strace_learn(
    struct strace_tasks *tasks, struct strace_task *task, const struct strace_line *call)
{
	if (trace_strace_starts_task(call->name)) {
		learn_child(tasks, task, call);
	} else if (trace_str_is(call->name, "exit")) {
		task->is_exiting = true;
	} else if (trace_str_is(call->name, "exit_group")) {
		task->leader->is_group_exiting = true;
	} else if (trace_str_starts_with(call->name, TRACE_STR("execve")) &&
	    trace_str_is(call->result, "0")) {
		struct trace_str path = trace_strace_path(call), program = path;

		while (trace_str_split(&path, '/', &program))
			continue;
		trace_strace_name_task(tasks, task, program);
	}
}

void
trace_strace_fill_tracks(struct strace_tasks *tasks, struct trace_builder *builder)
{
	for (size_t i = 0; i < tasks->changed.count; i++) {
		struct strace_task *task = tasks->changed.items[i];

		task->is_listed = false;
		if (!task->is_filled)
			*task->track =
			    *trace_builder_thread(&tasks->memory, task->leader->tid, task->tid, -1);
		task->is_filled = true;
		/* Without -f, a child is only a number that clone() returned. */
		if (task->name == NULL || !task->has_lines)
			continue;
		trace_builder_name(builder, task->track, "thread_name", trace_text_str(task->name));
		if (task->leader == task)
			trace_builder_name(
			    builder, task->track, "process_name", trace_text_str(task->name));
	}
	tasks->changed.count = 0;
}

void
trace_strace_free_tasks(struct strace_tasks *tasks)
{
	for (size_t i = 0; i < tasks->all.count; i++) {
		trace_buf_free(&tasks->all.items[i]->call.name);
		trace_buf_free(&tasks->all.items[i]->call.arguments);
	}
	trace_builder_free(&tasks->memory);
	free((void *)tasks->all.items);
	free((void *)tasks->changed.items);
	trace_map_free(&tasks->by_tid);
}
