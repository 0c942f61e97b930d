/*
 * Who the threads are. A line has a tid, but the process and the best name may be told anywhere
 * before it. So each chunk gathers its own sightings and leaves its tracks blank, and they are
 * settled in the order of the input. All zeros is empty, for both structs.
 */
#ifndef TRACE_IMPORT_FTRACE_THREADS_H
#define TRACE_IMPORT_FTRACE_THREADS_H

#include "model/sched.h"

/* The comm column may be cut, or belong to a later owner of the tid; a payload's is exact. */
enum trace_name_source { TRACE_NAME_NONE, TRACE_NAME_COLUMN, TRACE_NAME_PAYLOAD };

/* A thread, for as much of a chunk as it stays in one process. */
struct trace_sighting {
	int32_t tid;
	int32_t pid;  /* 0 if none was told */
	bool is_born; /* it starts here, so an earlier owner of the tid is gone */
	enum trace_name_source name_source;
	struct trace_str name;
	uint64_t closed, opened; /* marker slices: from before it, and still open after it */
	struct trace_blank_track *tracks;
};

struct trace_sightings {
	TRACE_ARRAY(struct trace_sighting) all;
	struct trace_map latest; /* by tid: an index into all, plus one */
	struct trace_map tracks; /* by index and CPU */
};

struct trace_ftrace_threads {
	struct trace_map by_tid;
	TRACE_ARRAY(struct trace_ftrace_thread *) untold;
	struct trace_builder tracks;   /* never taken: each chunk meets the same ones again */
	const struct trace_map *named; /* see trace_ftrace_new() */
};

/* Each gives a pointer that lasts until the next sighting is added. */
struct trace_sighting *trace_sighting_add(struct trace_sightings *, int32_t tid);

static inline struct trace_sighting *
trace_sighting_of(struct trace_sightings *sightings, int32_t tid)
{
	const struct trace_map_slot *slot =
	    trace_map_find(&sightings->latest, trace_key_of_id(tid));

	return slot != NULL ? &sightings->all.items[slot->number - 1]
			    : trace_sighting_add(sightings, tid);
}

static inline void
trace_sighting_name(
    struct trace_sighting *sighting, struct trace_str name, enum trace_name_source source)
{
	if (source >= sighting->name_source && !trace_str_is(name, "<...>")) {
		sighting->name = name;
		sighting->name_source = source;
	}
}

/* A track of the builder's batch that is blank until the sightings are settled. */
const struct trace_track *trace_sighting_track(
    struct trace_sightings *, struct trace_sighting *, struct trace_builder *, int32_t cpu);

void trace_sightings_free(struct trace_sightings *sightings);

/* Learns from the sightings, fills in their tracks, adds new names, and empties them. */
void trace_ftrace_threads_settle(
    struct trace_ftrace_threads *, struct trace_sightings *, struct trace_builder *);

/* The tid itself, if no process is known. */
int32_t trace_ftrace_pid_of(const struct trace_ftrace_threads *threads, int32_t tid);

/* Adds the names that have been waiting for their threads' processes to become known. */
void trace_ftrace_threads_tell(struct trace_ftrace_threads *, struct trace_builder *);

void trace_ftrace_threads_free(struct trace_ftrace_threads *threads);

#endif
