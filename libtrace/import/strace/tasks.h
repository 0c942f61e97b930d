/*
 * The threads that strace follows, and whose each line is. Two things are told late. On standard
 * error a line has no pid while only one task lives, so the first task shows its own only after it
 * has started a second. And a new task may write lines before the clone() that tells its process
 * returns. So a task's track stays blank until trace_strace_fill_tracks(), and the reader holds
 * its events back for as long as trace_strace_is_unsure().
 */
#ifndef TRACE_IMPORT_STRACE_TASKS_H
#define TRACE_IMPORT_STRACE_TASKS_H

#include "import/strace/line.h"
#include "model/sched.h"

/* The start of a call whose end is on a later line. */
struct strace_open_call {
	struct trace_buf name, arguments; /* name is empty if no call is open */
	int64_t ts;
	bool starts_task;
};

struct strace_task {
	struct trace_track *track;
	int64_t busy_until; /* the end of its last call */
	struct strace_open_call call;
	int32_t tid;                /* 0 while it is unknown */
	struct strace_task *leader; /* of its process; perhaps itself */
	const struct trace_text *name;
	bool is_filled, is_listed, has_parent, has_lines;
	bool has_ended;        /* strace has said so */
	bool is_exiting;       /* it has called exit() */
	bool is_group_exiting; /* of a leader: a thread of its process has called exit_group() */
};

/* All zeros is empty. */
struct strace_tasks {
	struct trace_builder memory; /* never taken; its arena holds the tasks, tracks and names */
	TRACE_ARRAY(struct strace_task *) all;     /* oldest first */
	TRACE_ARRAY(struct strace_task *) changed; /* since tracks were last filled */
	struct trace_map by_tid;
	size_t first_unended, first_running; /* in all: no earlier task is such */
	size_t open_clones;
	int32_t default_tid;            /* of lines that show none, if the file's name tells it */
	struct strace_task *unnumbered; /* the first task, while no line has shown its tid */
};

/* The task that wrote the line, which is new if need be. */
struct strace_task *trace_strace_task_of(struct strace_tasks *, const struct strace_line *line);

/* NULL if no such task is known. */
struct strace_task *trace_strace_find_task(const struct strace_tasks *tasks, int32_t tid);

/* Whether the call is one that trace_strace_learn() wants: it starts, renames or ends a task. */
bool trace_strace_changes_tasks(struct trace_str name);
bool trace_strace_starts_task(struct trace_str name);

/* Learns from a whole call of the task. */
void trace_strace_learn(
    struct strace_tasks *, struct strace_task *task, const struct strace_line *call);

void trace_strace_name_task(struct strace_tasks *, struct strace_task *task, struct trace_str name);

static inline bool
trace_strace_is_unsure(const struct strace_tasks *tasks)
{
	return tasks->open_clones > 0 ||
	    (tasks->unnumbered != NULL && !tasks->unnumbered->is_filled);
}

/* Fills in the blank tracks for good, and adds the events that name them. */
void trace_strace_fill_tracks(struct strace_tasks *tasks, struct trace_builder *builder);

void trace_strace_free_tasks(struct strace_tasks *tasks);

#endif
