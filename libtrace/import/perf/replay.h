/* Turns the kernel's records, taken in the order of time, into events. */
#ifndef TRACE_IMPORT_PERF_REPLAY_H
#define TRACE_IMPORT_PERF_REPLAY_H

#include "import/perf/layout.h"
#include "import/perf/tasks.h"
#include "model/samples.h"

/* Zeros, the layout and the symbols of the tasks, both borrowed, are ready for use. */
struct trace_perf_replay {
	const struct trace_perf_layout *layout;
	struct trace_perf_tasks tasks;
	struct trace_builder builder; /* the owner takes the batches */

	struct trace_frames frames;
	struct trace_map_slot recent[4096]; /* labels, by address and what else names it */
	uint64_t generation;                /* of the frames and the kernel's mappings */

	TRACE_ARRAY(struct trace_perf_step) chain;      /* of the sample at hand, leaf first */
	TRACE_ARRAY(const struct trace_label *) labels; /* of those frames */
	struct trace_map last_counts;   /* of the members of a sampled group, by id */
	struct trace_map last_switches; /* their times, by CPU */
	struct trace_map foreign_names; /* given to threads that only a tracepoint shows */

	/* perf's totals at the end of a recording count the losses of its rings again. */
	uint64_t lost_in_rings, lost_in_totals, lost_elsewhere;
};

/* False if the record is too short for its type. */
bool trace_perf_replay_record(struct trace_perf_replay *, const struct trace_perf_record *record);

uint64_t trace_perf_replay_lost(const struct trace_perf_replay *replay);
/* The events so far, as a batch for the caller to own. */
struct trace_batch *trace_perf_replay_take(struct trace_perf_replay *replay);

void trace_perf_replay_free(struct trace_perf_replay *replay);

#endif
