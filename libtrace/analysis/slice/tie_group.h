/* Events that share one time, and the order in which they close, open and nest. */
#ifndef TRACE_ANALYSIS_SLICE_TIE_GROUP_H
#define TRACE_ANALYSIS_SLICE_TIE_GROUP_H

#include "analysis/slice/nester.h"

struct tie_entry {
	const struct trace_event *event;
	struct lane *lane; /* NULL if nesting has nothing to do with it */
	int64_t id;        /* for its slice; afterwards, of the slice that it is or lies in */
	bool is_done;
};

struct tie_start {
	struct tie_entry *entry;
	size_t rank; /* among the complete events that are otherwise alike */
};

/* Set children_first; the rest start as zeros. */
struct tie_group {
	const struct trace_map *children_first; /* a lane's key to 1 if it is written that way */
	uint64_t serial;
	TRACE_ARRAY(struct tie_entry) entries; /* the caller's to fill, in the order of the input */
	TRACE_ARRAY(struct tie_start) starts;
};

/* Nests the entries, once all that ended earlier is closed. */
void trace_tie_group_nest(struct tie_group *group, struct nester *nester);

void trace_tie_group_free(struct tie_group *group);

#endif
