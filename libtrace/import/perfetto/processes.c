/* Process trees, and the names and details of the kernel's threads and processes. */
#include "import/perfetto/args.h"

enum { TREE_PROCESSES = 1, TREE_THREADS = 2 };
enum { TREE_ID = 1 };
enum { TREE_PARENT_PID = 2, TREE_CMDLINE = 3, TREE_UID = 5, TREE_INNER_PIDS = 6 };
enum { TREE_THREAD_NAME = 2, TREE_THREAD_PID = 3, TREE_INNER_TIDS = 4 };
enum { TREE_FIELDS = TREE_INNER_PIDS + 1 };

/* A thread keeps its latest name. The idle task has one for each CPU, and so gets none. */
int32_t
trace_perfetto_name_task(struct reader *reader, uint64_t id, int64_t time, struct trace_str name)
{
	int32_t tid = (int32_t)id;

	if (tid <= 0 || name.len == 0)
		return tid;

	struct task *task = trace_perfetto_task_at(&reader->machine->tasks, tid, time);

	if (time >= task->name_time) {
		task->name = trace_perfetto_keep_text(reader, task->name, name);
		task->name_time = time;
	}
	return tid;
}

static int64_t
time_of(const struct reader *reader, const struct packet *packet)
{
	return packet->stated_ts != TRACE_NONE ? packet->stated_ts : reader->kernel_time;
}

void
trace_perfetto_survey_process_tree(
    struct reader *reader, const struct packet *packet, struct trace_str tree)
{
	struct task_table *tasks = &reader->machine->tasks;
	struct trace_cursor message = trace_cursor_of(tree);
	struct trace_proto_field field, fields[TREE_FIELDS];

	while (next_field(reader, &message, &field)) {
		bool is_thread = field.number == TREE_THREADS;
		uint64_t inner_tid = 0;

		if (!is_thread && field.number != TREE_PROCESSES)
			continue;
		LOAD(reader, field.bytes, fields);

		int32_t tid = (int32_t)fields[TREE_ID].value;
		int32_t pid = is_thread ? (int32_t)fields[TREE_THREAD_PID].value : tid;
		struct trace_proto_field inner =
		    fields[is_thread ? TREE_INNER_TIDS : TREE_INNER_PIDS];

		trace_perfetto_note_task(
		    tasks, (struct task_fact){ time_of(reader, packet), tid, pid, TASK_LISTED });
		/* It has an id in each namespace that it lies in, and uses the last. */
		for (uint64_t id; trace_proto_next_number(&inner, TRACE_PROTO_VARINT, &id);)
			inner_tid = id;
		if (inner_tid != 0)
			trace_perfetto_note_namespace(tasks, pid, (int32_t)inner_tid, tid);
	}
}

/* Puts the whole command line into reader->scratch, and gives its first word. */
static struct trace_str
join_cmdline(struct reader *reader, struct trace_str process)
{
	struct trace_cursor message = trace_cursor_of(process);
	struct trace_proto_field field;
	struct trace_str first = TRACE_NO_STR;

	reader->scratch.len = 0;
	while (next_field(reader, &message, &field)) {
		if (field.number != TREE_CMDLINE)
			continue;
		if (first.len == 0)
			first = field.bytes;
		else
			trace_buf_putc(&reader->scratch, ' ');
		trace_buf_put_str(&reader->scratch, field.bytes);
	}
	return first;
}

static void
read_process(struct reader *reader, int64_t time, struct trace_str process)
{
	struct trace_proto_field fields[TREE_FIELDS];

	LOAD(reader, process, fields);

	struct task *task =
	    trace_perfetto_task_at(&reader->machine->tasks, (int32_t)fields[TREE_ID].value, time);

	if (task->process == NULL) {
		task->process = trace_arena_alloc(reader->arena, sizeof(*task->process));
		*task->process =
		    (struct process_details){ .parent_pid = TRACE_NONE, .uid = TRACE_NONE };
	}

	struct process_details *details = task->process;

	details->name =
	    trace_perfetto_keep_text(reader, details->name, join_cmdline(reader, process));
	details->cmdline =
	    trace_perfetto_keep_text(reader, details->cmdline, trace_buf_str(&reader->scratch));
	if (fields[TREE_PARENT_PID].number != 0)
		details->parent_pid = (int32_t)fields[TREE_PARENT_PID].value;
	if (fields[TREE_UID].number != 0)
		details->uid = (int32_t)fields[TREE_UID].value;
}

void
trace_perfetto_process_tree(
    struct reader *reader, const struct packet *packet, struct trace_str tree)
{
	struct trace_cursor message = trace_cursor_of(tree);
	struct trace_proto_field field, thread[TREE_FIELDS];

	trace_perfetto_look_ahead(reader);
	while (next_field(reader, &message, &field)) {
		if (field.number == TREE_PROCESSES) {
			read_process(reader, time_of(reader, packet), field.bytes);
		} else if (field.number == TREE_THREADS) {
			LOAD(reader, field.bytes, thread);
			trace_perfetto_name_task(reader, thread[TREE_ID].value,
			    time_of(reader, packet), thread[TREE_THREAD_NAME].bytes);
		}
	}
}

static int64_t
start_of(struct reader *reader, const struct task *task)
{
	return trace_perfetto_time(reader, NULL, CLOCK_ID_BOOT, (uint64_t)task->since);
}

/* The meta event from which trace-sql fills the other columns of `process` and `thread`. */
static void
add_info(struct reader *reader, const struct task *task, const struct trace_track *track,
    bool is_process)
{
	const struct process_details *details = is_process ? task->process : NULL;
	struct trace_buf *args = &reader->args;

	open_object(args);
	if (task->was_born)
		put_int_member(args, "start_ts", start_of(reader, task));
	if (is_process && task->forker != NULL)
		put_int_member(args, "parent_pid", trace_perfetto_pid_of(task->forker));
	else if (details != NULL)
		put_int_member(args, "parent_pid", details->parent_pid);
	if (details != NULL) {
		put_int_member(args, "uid", details->uid);
		put_text_member(args, "cmdline", trace_text_str(details->cmdline));
	}
	trace_perfetto_add_meta(
	    reader, TRACE_META_CHROME, is_process ? "process_info" : "thread_info", track);
}

void
trace_perfetto_add_task(struct reader *reader, const struct task *first)
{
	struct trace_builder *builder = &reader->builder;
	bool is_tid_used = false;

	for (size_t i = 0; i <= first->renewals.count; i++) {
		const struct task *task = i == 0 ? first : first->renewals.items[i - 1];

		if (task->name == NULL && task->process == NULL)
			continue;

		const struct trace_track *track =
		    trace_builder_thread(builder, trace_perfetto_pid_of(task), task->tid, -1);

		if (task->name != NULL)
			trace_builder_name_thread(builder, track,
			    is_tid_used ? start_of(reader, task) : TRACE_NONE,
			    trace_text_str(task->name));
		is_tid_used |= task->name != NULL;
		add_info(reader, task, track, false);
		if (task->process != NULL && task->process->name != NULL)
			trace_builder_name(
			    builder, track, "process_name", trace_text_str(task->process->name));
		if (task->process != NULL || task->forker != NULL)
			add_info(reader, task, track, true);
	}
}
