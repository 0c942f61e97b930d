/*
 * The process of each thread of one machine, at each time. A trace tells that in pieces and in no
 * order: a thread may be forked by one whose process is only listed at the end, and a tid may be
 * used again. So the pieces are collected first, and then replayed in the order of time.
 *
 * All times here are as the packets state them, on the machine's boot clock.
 */
#ifndef TRACE_IMPORT_PERFETTO_TASKS_H
#define TRACE_IMPORT_PERFETTO_TASKS_H

#include "base/map.h"
#include "model/event.h"

/* What a process tree says of a process. A number that it leaves out is TRACE_NONE. */
struct process_details {
	const struct trace_text *name, *cmdline;
	int64_t parent_pid, uid;
};

/* One thread, from its birth until its tid goes to another. */
struct task {
	int32_t tid;
	int32_t pid;         /* 0 if unknown; read it with trace_perfetto_pid_of() */
	int64_t since;       /* TRACE_NONE for the first of its tid */
	bool was_born;       /* since is when it was created, not just when it was first seen */
	struct task *group;  /* a thread of the same process that was met earlier, or NULL */
	struct task *forker; /* of a process's main thread, if that was seen */
	TRACE_ARRAY(struct task *) renewals; /* of the first of a tid: the later ones, in order */

	/* For the reader to fill in. */
	const struct trace_text *name;
	int64_t name_time;
	struct process_details *process;
};

enum task_fact_kind {
	TASK_FORKED, /* tid is a new process, and `other` is the thread that forked it */
	TASK_CLONED, /* tid is a new thread in the process of the thread `other` */
	TASK_LISTED, /* tid is in the process `other`; if it was in another, it is a new thread */
	TASK_CLAIMS, /* the same, but the program said so, and may mean its own pid namespace */
	TASK_HINTED, /* tid is in the process `other`, unless more is known */
};

struct task_fact {
	int64_t time;
	int32_t tid, other;
	enum task_fact_kind kind;
};

/* All zeros is empty. */
struct task_table {
	TRACE_ARRAY(struct task_fact) facts;
	struct trace_map repeated_facts; /* to the index of their earliest, plus 1 */
	struct trace_map namespaced_tids;
	struct trace_map by_tid;
	TRACE_ARRAY(struct task *) firsts; /* of each tid, as they were met */
	struct trace_arena *arena;
	bool is_resolved;
};

/* Has no effect once the table is resolved. */
void trace_perfetto_note_task(struct task_table *table, struct task_fact fact);

/* Notes that the thread tid of process pid calls itself inner_tid. */
void trace_perfetto_note_namespace(
    struct task_table *, int32_t pid, int32_t inner_tid, int32_t tid);

/* The machine's id of the thread that process pid calls tid. That is tid, if nothing is noted. */
int64_t trace_perfetto_outer_tid(const struct task_table *table, int32_t pid, int64_t tid);

/* Replays the facts, unless it has before. */
void trace_perfetto_resolve_tasks(struct task_table *table);

/* Makes the task if its tid is new. Until the table is resolved, each tid has only one. */
struct task *trace_perfetto_task_at(struct task_table *table, int32_t tid, int64_t time);

/* A thread of which nothing is known is its own process. */
int32_t trace_perfetto_pid_of(const struct task *task);

void trace_perfetto_free_tasks(struct task_table *table);

#endif
