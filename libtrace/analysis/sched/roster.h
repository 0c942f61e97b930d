/* The process and name of each tid, which is all that scheduler events call a thread. */
#ifndef TRACE_ANALYSIS_ROSTER_H
#define TRACE_ANALYSIS_ROSTER_H

#include "base/map.h"
#include "model/event.h"

/* All zeros is empty. */
struct trace_roster {
	struct trace_map by_tid;
	struct trace_arena *arena;
};

/* Learns from the event, if it names a thread. */
void trace_roster_learn(struct trace_roster *roster, const struct trace_event *meta);

/*
 * The thread's track, in the input of like. One that was never named is its own process.
 * The track lasts as long as the roster, and changes as the roster learns.
 */
const struct trace_track *trace_roster_thread(
    struct trace_roster *roster, int32_t tid, const struct trace_track *like);

void trace_roster_free(struct trace_roster *roster);

#endif
