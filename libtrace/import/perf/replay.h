/* Turns the kernel's records, taken in the order of time, into events. */
#ifndef TRACE_IMPORT_PERF_REPLAY_H
#define TRACE_IMPORT_PERF_REPLAY_H

#include "import/perf/stacks.h"
#include "import/perf/tasks.h"

struct trace_perf_replay {
	const struct trace_perf_layout *layout;
	struct trace_perf_tasks tasks;
	struct trace_builder builder;
	struct trace_perf_stacks *stacks; /* the owner drains it, and takes the batches from it */

	int64_t last_ts;
	bool has_unusable_switches;
	struct trace_map last_counts;   /* of the members of a sampled group */
	struct trace_map last_switches; /* their times, by CPU */
	struct trace_map named_tids;    /* those that a meta event has named */

	/* perf's totals at the end of a recording count the losses of its rings again. */
	uint64_t lost_in_rings, lost_in_totals, lost_elsewhere;
};

/* Borrows layout. The builder in opts is ignored. The replay must not move afterwards. */
void trace_perf_replay_start(struct trace_perf_replay *replay,
    const struct trace_perf_layout *layout, struct trace_perf_stacks_opts opts);

/* False if the record is too short for its type. A sample's bytes must last until a drain. */
bool trace_perf_replay_record(struct trace_perf_replay *, const struct trace_perf_record *record);

uint64_t trace_perf_replay_lost(const struct trace_perf_replay *replay);

void trace_perf_replay_free(struct trace_perf_replay *replay); /* accepts all zeros */

#endif
