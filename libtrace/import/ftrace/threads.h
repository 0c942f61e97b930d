/*
 * The process and the name of each thread. A line has only a tid for certain, and the rest may come
 * from any earlier line, in a chunk that another worker is still parsing. So a chunk lists what it
 * says about each thread (its mentions), and gives its events blank tracks. At the commit, which
 * runs in the order of the input, the mentions update the table of threads and the tracks are
 * filled in. All zeros is empty, for both structs.
 */
#ifndef TRACE_IMPORT_FTRACE_THREADS_H
#define TRACE_IMPORT_FTRACE_THREADS_H

#include "model/sched.h"

/* The comm column may be cut, or belong to a later owner of the tid; a payload's is exact. */
enum trace_name_source { TRACE_NAME_NONE, TRACE_NAME_COLUMN, TRACE_NAME_PAYLOAD };

/* What a chunk says about a thread. Another mention starts if the thread changes its process. */
struct trace_mention {
	int32_t tid;
	int32_t pid;  /* 0 if no line shows it */
	bool is_new;  /* it starts at ts, so an earlier owner of the tid is gone */
	bool is_dead; /* it is gone from ts on */
	int64_t ts;
	enum trace_name_source name_source;
	struct trace_str name;
	uint64_t closed, opened; /* how many earlier marker slices it ends, and leaves open */
	struct trace_blank_track *tracks;
};

struct trace_mentions {
	TRACE_ARRAY(struct trace_mention) all;
	struct trace_map latest; /* by tid: an index into all, plus one */
	struct trace_map tracks; /* by index and CPU */
};

struct trace_ftrace_threads {
	struct trace_map by_tid;
	TRACE_ARRAY(struct trace_ftrace_thread *) pending_names;
	struct trace_builder tracks;   /* never taken: each chunk meets the same ones again */
	const struct trace_map *named; /* see trace_ftrace_new() */
};

/* Each gives a pointer that lasts until the next mention is added. */
struct trace_mention *trace_mention_add(struct trace_mentions *, int32_t tid);

static inline struct trace_mention *
trace_mention_of(struct trace_mentions *mentions, int32_t tid)
{
	const struct trace_map_slot *slot = trace_map_find(&mentions->latest, trace_key_of_id(tid));

	return slot != NULL ? &mentions->all.items[slot->number - 1]
			    : trace_mention_add(mentions, tid);
}

/* The thread is gone from ts on. */
void trace_mention_death(struct trace_mentions *, int32_t tid, int64_t ts);

static inline void
trace_mention_name(
    struct trace_mention *mention, struct trace_str name, enum trace_name_source source)
{
	if (source >= mention->name_source && !trace_str_is(name, "<...>")) {
		mention->name = name;
		mention->name_source = source;
	}
}

/* A track of the builder's batch that is blank until the mentions are resolved. */
const struct trace_track *trace_mention_track(
    struct trace_mentions *, struct trace_mention *, struct trace_builder *, int32_t cpu);

void trace_mentions_free(struct trace_mentions *mentions);

/*
 * Updates the threads, fills in the mentions' tracks, adds events for new names, and empties them.
 */
void trace_ftrace_threads_resolve(
    struct trace_ftrace_threads *, struct trace_mentions *, struct trace_builder *);

/* The tid itself, if no process is known. */
int32_t trace_ftrace_pid_of(const struct trace_ftrace_threads *threads, int32_t tid);

/* Adds the names that have been waiting for their threads' processes to become known. */
void trace_ftrace_threads_flush_names(struct trace_ftrace_threads *, struct trace_builder *);

void trace_ftrace_threads_free(struct trace_ftrace_threads *threads);

#endif
