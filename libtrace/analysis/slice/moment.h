/* Events that share one time: in which order they close, open and nest. */
#ifndef TRACE_ANALYSIS_SLICE_MOMENT_H
#define TRACE_ANALYSIS_SLICE_MOMENT_H

#include "analysis/slice/nest.h"

struct moment_entry {
	const struct trace_event *event;
	struct lane *lane;
	bool is_done;
};

struct moment_start {
	size_t lane_rank, tie_rank;
	const struct moment_entry *entry;
};

/* All zeros is ready for use. */
struct moment {
	struct trace_map children_first; /* a lane's key to 1 or 0 */
	uint64_t serial;
	TRACE_ARRAY(struct moment_entry) entries;
	TRACE_ARRAY(struct moment_start) starts;
};

/* Whether slicing has anything to do with it. */
static inline bool
trace_event_nests(const struct trace_event *event)
{
	if (event->type > TRACE_TYPE_INSTANT || event->stack != NULL ||
	    (event->flags & TRACE_FLAG_SUMMARY) != 0)
		return false;
	/* The phase 0, of inputs that have none, is found too. */
	return event->type != TRACE_TYPE_INSTANT || strchr("iIRnTp", event->phase) != NULL;
}

/* Nests events of one time, once all that ended earlier is closed. Others among them pass. */
void trace_moment_nest(
    struct moment *, struct nest *, const struct trace_event *events, size_t count);

/* Passes on an event that does not nest. */
void trace_moment_pass(struct moment *, struct nest *, const struct trace_event *event);

void trace_moment_free(struct moment *moment);

#endif
