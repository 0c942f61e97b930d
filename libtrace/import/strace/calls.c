#include "import/strace/calls.h"

#include <inttypes.h>

#include "base/limits.h"
#include "import/common/scan.h"

#define DAY_NS (86400 * INT64_C(1000000000))

void
trace_strace_prepare(struct strace_parsed *parsed, struct trace_builder *builder)
{
	const struct strace_line *line = &parsed->line;
	struct trace_label_spec spec = { .name = line->name, .cat = TRACE_STR("syscall") };

	if (line->start == STRACE_SIGNAL)
		spec.cat = TRACE_STR("signal");
	else if (line->start == STRACE_EXIT)
		spec.cat = TRACE_STR("exit");
	else if (line->start != STRACE_CALL ||
	    (line->end != STRACE_RESULT && line->end != STRACE_DETACHED))
		return;
	parsed->label = trace_builder_label(builder, &spec);
	parsed->args = trace_strace_args(builder, line);
	parsed->changes_tasks = trace_strace_changes_tasks(line->name);
}

static void
set_clock(struct strace_calls *calls, const struct strace_line *line)
{
	if (line->clock == STRACE_NO_CLOCK)
		return;
	if (line->clock == STRACE_TIME_OF_DAY) {
		/* -t and -tt show no date, so a time far before the last is on the next day. */
		if (calls->now - DAY_NS / 2 > trace_add_clamped(calls->midnight, line->time))
			calls->midnight = trace_add_clamped(calls->midnight, DAY_NS);
		calls->now = trace_add_clamped(calls->midnight, line->time);
	} else {
		calls->now = trace_add_clamped(
		    line->clock == STRACE_SINCE_LAST ? calls->now : 0, line->time);
	}
	calls->clock = line->clock;
}

/*
 * Printed times may be whole seconds, or absent. A task's events must not pass for each other's
 * children, so each starts no earlier than the last one ended.
 */
static struct trace_event *
add_event(struct strace_calls *calls, struct strace_task *task, const struct strace_parsed *parsed,
    int64_t ts, int64_t dur, struct trace_chunk *chunk)
{
	struct trace_event *event = trace_builder_event(&chunk->builder,
	    dur != TRACE_NONE ? TRACE_TYPE_SLICE : TRACE_TYPE_INSTANT,
	    TRACE_MAX(ts, task->busy_until));

	event->dur = dur;
	event->track = task->track;
	event->label = parsed->label;
	event->args = parsed->args;
	task->busy_until = trace_add_clamped(event->ts, TRACE_MAX(dur, 1));
	if (calls->clock == STRACE_NO_CLOCK)
		calls->now = TRACE_MAX(calls->now, task->busy_until);
	return event;
}

/*
 * A bare "?" is the result of a call that never returned, because its task exited or was killed.
 * strace gives it no duration and leaves it out of its own sums, so it is an instant.
 */
static void
add_call(struct strace_calls *calls, struct strace_task *task, const struct strace_parsed *call,
    int64_t ts, struct trace_chunk *chunk)
{
	const struct strace_line *line = &call->line;
	bool has_returned = line->end == STRACE_RESULT &&
	    (line->result.bytes[0] != '?' || line->dur != TRACE_NONE ||
		trace_str_starts_with(line->result, TRACE_STR("? E")));

	if (has_returned) {
		add_event(calls, task, call, ts, TRACE_MAX(line->dur, 0), chunk);
		calls->has_calls = true;
		calls->has_durations |= line->dur != TRACE_NONE;
	} else if (line->end == STRACE_RESULT ||
	    trace_str_starts_with(line->name, TRACE_STR("exit"))) {
		add_event(calls, task, call, ts, TRACE_NONE, chunk);
	} else {
		add_event(calls, task, call, ts, TRACE_MAX(calls->now - ts, 0), chunk)->flags =
		    TRACE_FLAG_UNFINISHED;
	}
	if (call->changes_tasks && line->end == STRACE_RESULT)
		trace_strace_learn(&calls->tasks, task, line);
}

static void
forget_call(struct strace_calls *calls, struct strace_task *task)
{
	calls->tasks.open_clones -= task->call.starts_task;
	task->call.starts_task = false;
	task->call.name.len = task->call.arguments.len = 0;
}

/* Makes the open call whole with the end that a line gives it. */
static void
close_call(struct strace_calls *calls, struct strace_task *task, const struct strace_line *end,
    struct trace_chunk *chunk)
{
	struct strace_parsed call = { .line = *end };

	call.line.start = STRACE_CALL;
	call.line.name = trace_buf_str(&task->call.name);
	call.line.arguments = trace_buf_str(&task->call.arguments);
	trace_strace_prepare(&call, &chunk->builder);
	add_call(calls, task, &call, task->call.ts, chunk);
	forget_call(calls, task);
}

/* For a task that has moved on, or a trace that ends, with no word of the call's return. */
static void
abandon_call(struct strace_calls *calls, struct strace_task *task, struct trace_chunk *chunk)
{
	if (task->call.name.len == 0)
		return;
	close_call(
	    calls, task, &(struct strace_line){ .end = STRACE_DETACHED, .dur = TRACE_NONE }, chunk);
	chunk->counts[TRACE_COUNT_UNFINISHED_SLICES]++;
}

static void
open_call(struct strace_calls *calls, struct strace_task *task, struct trace_str name, int64_t ts)
{
	trace_buf_put_str(&task->call.name, name);
	task->call.ts = ts;
	task->call.starts_task = trace_strace_starts_task(name);
	calls->tasks.open_clones += task->call.starts_task;
}

/* Adds what a line shows of the task's open call. */
static void
continue_call(struct strace_calls *calls, struct strace_task *task, const struct strace_line *line,
    struct trace_chunk *chunk)
{
	if (task->call.arguments.len + line->arguments.len < TRACE_MAX_EVENT_BYTES / 4)
		trace_buf_put_str(&task->call.arguments, line->arguments);
	calls->broken = line->end == STRACE_NO_END ? task : NULL;
	calls->interrupted = line->end == STRACE_UNFINISHED ? task : NULL;
	if (line->end == STRACE_RESULT || line->end == STRACE_DETACHED)
		close_call(calls, task, line, chunk);
}

static void
skip_line(struct trace_import *import, uint64_t number, const char *why)
{
	trace_damage(import->diag, TRACE_COUNT_INVALID_LINES,
	    "%s:%" PRIu64 ": skipped this line: %s", import->name, number, why);
}

static void
drop_broken_line(struct strace_calls *calls, struct trace_import *import, struct trace_chunk *chunk)
{
	if (calls->broken == NULL)
		return;
	if (calls->is_broken_line_sure)
		skip_line(import, calls->broken_line,
		    "its call has no result, and is not marked as unfinished");
	else
		chunk->counts[TRACE_COUNT_FOREIGN_LINES]++;
	forget_call(calls, calls->broken);
	calls->broken = NULL;
}

/* After a thread's execve(), the thread takes its leader's pid, under which the call returns. */
static void
add_exit(struct strace_calls *calls, struct strace_task *task, const struct strace_parsed *parsed,
    struct trace_chunk *chunk)
{
	struct trace_str text = parsed->line.name;
	struct strace_task *thread = NULL;
	int32_t tid;

	abandon_call(calls, task, chunk);
	add_event(calls, task, parsed, calls->now, TRACE_NONE, chunk);
	trace_buf_free(&task->call.name);
	trace_buf_free(&task->call.arguments);
	if (!trace_scan_text(&text, TRACE_STR("superseded by execve in pid ")))
		task->has_ended = true;
	else if (trace_scan_int(&text, &tid))
		thread = trace_strace_find_task(&calls->tasks, tid);
	if (thread != NULL && thread != task) {
		struct strace_open_call none = task->call;

		task->call = thread->call;
		thread->call = none;
		thread->has_ended = true;
		/*
		 * The call began while the leader's own last one went on, which it cannot overlap.
		 */
		task->call.ts = TRACE_MAX(task->call.ts, task->busy_until);
	}
}

static void
add_started_line(
    struct strace_calls *calls, const struct strace_parsed *parsed, struct trace_chunk *chunk)
{
	const struct strace_line *line = &parsed->line;
	struct strace_task *task = trace_strace_task_of(&calls->tasks, line);
	bool resumes = line->start == STRACE_RESUMED &&
	    trace_str_equal(line->name, trace_buf_str(&task->call.name));

	set_clock(calls, line);
	if (line->start == STRACE_EXIT) {
		add_exit(calls, task, parsed, chunk);
	} else if (line->start == STRACE_SIGNAL) {
		add_event(calls, task, parsed, calls->now, TRACE_NONE, chunk);
	} else if (resumes) {
		continue_call(calls, task, line, chunk);
	} else {
		abandon_call(calls, task, chunk);
		if (line->start == STRACE_CALL &&
		    (line->end == STRACE_RESULT || line->end == STRACE_DETACHED)) {
			add_call(calls, task, parsed, calls->now, chunk);
			return;
		}
		/*
		 * A return whose call precedes the text, as in the tail of a log, tells when it
		 * began.
		 */
		open_call(calls, task, line->name,
		    calls->now - (line->start == STRACE_RESUMED ? TRACE_MAX(line->dur, 0) : 0));
		continue_call(calls, task, line, chunk);
	}
}

static bool
has_columns(const struct strace_line *line)
{
	return line->tid != 0 || line->clock != STRACE_NO_CLOCK;
}

/* On standard error the traced program writes between strace's lines, and in the midst of them. */
static void
add_other_line(struct strace_calls *calls, const struct strace_line *line, uint64_t number,
    struct trace_import *import, struct trace_chunk *chunk)
{
	/* With -z or -Z, the second half of an unfinished call follows the first with no start. */
	struct strace_task *task = calls->broken != NULL ? calls->broken : calls->interrupted;
	bool ends_call = line->end != STRACE_NO_END && !trace_strace_lacks_duration(calls, line);

	if (ends_call && task != NULL)
		continue_call(calls, task, line, chunk);
	else if (ends_call && (calls->has_calls || line->dur != TRACE_NONE))
		skip_line(import, number, "it has the end of a call, but no start");
	else if (has_columns(line) && line->arguments.len > 0 &&
	    line->arguments.bytes[line->arguments.len - 1] == '>')
		skip_line(import, number, "it looks like a line of strace, but has no call");
	else if (line->arguments.len > 0)
		chunk->counts[TRACE_COUNT_FOREIGN_LINES]++;
}

void
trace_strace_add_line(struct strace_calls *calls, struct strace_parsed *parsed, uint64_t number,
    struct trace_import *import, struct trace_chunk *chunk)
{
	const struct strace_line *line = &parsed->line;

	if (line->start == STRACE_REMARK)
		return;
	/* Once lines have times, one that has none is not strace's, whatever it looks like. */
	if (line->start == STRACE_NO_START ||
	    (line->clock == STRACE_NO_CLOCK && calls->clock != STRACE_NO_CLOCK) ||
	    (calls->broken != NULL && !has_columns(line) && line->start == STRACE_CALL &&
		line->end == STRACE_NO_END)) {
		add_other_line(calls, line, number, import, chunk);
		return;
	}
	drop_broken_line(calls, import, chunk);
	/*
	 * What looks like its result is then the program's output, and the true one is yet to come.
	 */
	if (trace_strace_lacks_duration(calls, line) && line->result.bytes[0] != '?')
		parsed->line.end = STRACE_NO_END;
	calls->interrupted = NULL;
	calls->broken_line = number;
	calls->is_broken_line_sure = has_columns(line);
	add_started_line(calls, parsed, chunk);
}

void
trace_strace_end_calls(
    struct strace_calls *calls, struct trace_import *import, struct trace_chunk *chunk)
{
	calls->is_broken_line_sure = true;
	drop_broken_line(calls, import, chunk);
	for (size_t i = 0; i < calls->tasks.all.count; i++)
		abandon_call(calls, calls->tasks.all.items[i], chunk);
}
