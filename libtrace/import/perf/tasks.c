#include "import/perf/tasks.h"

#include <stdio.h>

#include "model/sched.h"

/* While it is in exec, a process still returns to its old program, whose mappings wait here. */
static int64_t
old_space_of(const struct trace_perf_process *process)
{
	return process->pid + (1LL << 33);
}

static struct trace_perf_process *
join_process(struct trace_perf_tasks *tasks, int32_t pid)
{
	struct trace_map_slot *slot = trace_map_put(&tasks->processes, trace_key_of_id(pid));
	struct trace_perf_process *process = slot->pointer;

	if (process == NULL) {
		slot->pointer = process = TRACE_NEW(struct trace_perf_process);
		*process = (struct trace_perf_process){ .pid = pid };
	}
	process->threads++;
	return process;
}

static void
leave_process(struct trace_perf_tasks *tasks, struct trace_perf_process *process)
{
	if (--process->threads > 0)
		return;
	trace_perf_end_exec(tasks, process);
	if (process->pid != TRACE_KERNEL_PID)
		trace_symbols_forget(tasks->symbols, process->pid);
	trace_map_remove(&tasks->processes, trace_key_of_id(process->pid));
	free(process);
}

static void
free_thread(struct trace_perf_tasks *tasks, struct trace_perf_thread *thread)
{
	leave_process(tasks, thread->process);
	free(thread);
}

void
trace_perf_tasks_free(struct trace_perf_tasks *tasks)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&tasks->threads, slot)) != NULL;)
		free_thread(tasks, slot->pointer);
	trace_map_free(&tasks->threads);
	trace_map_free(&tasks->processes);
}

struct trace_perf_thread *
trace_perf_thread(struct trace_perf_tasks *tasks, int32_t pid, int32_t tid)
{
	struct trace_map_slot *slot = trace_map_put(&tasks->threads, trace_key_of_id(tid));
	struct trace_perf_thread *thread = slot->pointer;

	if (thread == NULL) {
		slot->pointer = thread = TRACE_NEW(struct trace_perf_thread);
		*thread = (struct trace_perf_thread){
			.tid = tid, .process = join_process(tasks, pid), .comm = "swapper"
		};
		/* As perf names a thread that it knows nothing of. */
		if (tid != 0)
			(void)snprintf(thread->comm, sizeof(thread->comm), ":%d", tid);
	} else if (thread->process->pid != pid) {
		leave_process(tasks, thread->process);
		thread->process = join_process(tasks, pid);
		thread->is_announced = false;
	}
	return thread;
}

struct trace_perf_thread *
trace_perf_known_thread(const struct trace_perf_tasks *tasks, int32_t tid)
{
	return trace_map_get(&tasks->threads, trace_key_of_id(tid));
}

void
trace_perf_rename(struct trace_perf_thread *thread, struct trace_str comm)
{
	size_t len = TRACE_MIN(comm.len, TRACE_PERF_COMM_BYTES);

	memmove(thread->comm, comm.bytes, len);
	thread->comm[len] = '\0';
	thread->is_announced = false;
}

void
trace_perf_map(struct trace_perf_tasks *tasks, int32_t pid, const struct trace_mapping *mapping)
{
	trace_perf_thread(tasks, pid, pid);
	trace_symbols_map(tasks->symbols, pid, mapping);
}

void
trace_perf_exec(struct trace_perf_tasks *tasks, struct trace_perf_process *process)
{
	trace_symbols_fork(tasks->symbols, process->pid, old_space_of(process));
	trace_symbols_forget(tasks->symbols, process->pid);
	process->is_in_exec = true;
}

void
trace_perf_end_exec(struct trace_perf_tasks *tasks, struct trace_perf_process *process)
{
	if (!process->is_in_exec)
		return;
	trace_symbols_forget(tasks->symbols, old_space_of(process));
	process->is_in_exec = false;
}

void
trace_perf_exit(struct trace_perf_tasks *tasks, int32_t pid, int32_t tid)
{
	int32_t *place = &tasks->exited[tasks->exits++ % TRACE_PERF_LINGERING];
	struct trace_perf_thread *oldest = trace_perf_known_thread(tasks, *place);

	if (oldest != NULL && oldest->has_exited) {
		trace_map_remove(&tasks->threads, trace_key_of_id(*place));
		free_thread(tasks, oldest);
	}
	trace_perf_thread(tasks, pid, tid)->has_exited = true;
	*place = tid;
}

void
trace_perf_fork(struct trace_perf_tasks *tasks, struct trace_perf_fork fork, bool is_made_up)
{
	const struct trace_perf_thread *parent = trace_perf_known_thread(tasks, fork.parent_tid);
	struct trace_perf_thread *child = trace_perf_thread(tasks, fork.pid, fork.tid);

	child->has_exited = false;
	if (parent != NULL && parent->comm[0] != ':')
		trace_perf_rename(child, trace_str_of(parent->comm));
	if (fork.pid == fork.parent_pid || is_made_up)
		return;
	trace_perf_end_exec(tasks, child->process);
	trace_symbols_fork(tasks->symbols, fork.parent_pid, fork.pid);
}

const struct trace_space *
trace_perf_space_of(const struct trace_perf_tasks *tasks, const struct trace_perf_process *process,
    uint64_t address)
{
	const struct trace_space *space = trace_symbols_space(tasks->symbols, process->pid);

	/* A sample without a process has the kernel's pid, but none of the kernel's mappings. */
	if (process->pid < 0 || (process->is_in_exec && trace_space_find(space, address) == NULL))
		return trace_symbols_space(tasks->symbols, old_space_of(process));
	return space;
}
