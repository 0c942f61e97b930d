/* The process and name of each thread. Scheduler events give only a tid. */
#ifndef TRACE_ANALYSIS_THREAD_TABLE_H
#define TRACE_ANALYSIS_THREAD_TABLE_H

#include "base/map.h"
#include "model/event.h"

/* A thread, for as long as it has its tid. It lasts as long as the table, and changes with it. */
struct trace_known_thread {
	struct trace_track track;
	int64_t until;                   /* when the tid goes to the next */
	struct trace_known_thread *next; /* NULL if it never does */
	struct trace_known_thread *last; /* of the first with a tid: the last with it */
};

/* All zeros is empty. */
struct trace_thread_table {
	struct trace_map by_tid;
	struct trace_arena *arena;
};

/* Learns from the event, if it names a thread. */
void trace_thread_table_learn(struct trace_thread_table *table, const struct trace_event *meta);

/* The first thread with that tid, in the input of like. One never named is its own process. */
const struct trace_known_thread *trace_thread_table_find(
    struct trace_thread_table *table, int32_t tid, const struct trace_track *like);

void trace_thread_table_free(struct trace_thread_table *table);

#endif
