/* What a trace holds, in a few figures. */
#ifndef TRACE_ANALYSIS_STAT_CENSUS_H
#define TRACE_ANALYSIS_STAT_CENSUS_H

#include "base/map.h"
#include "stream/stage.h"

/* Pairs count as the slices that they make. All zeros is empty. */
struct trace_census {
	int64_t types[TRACE_TYPES];
	int64_t flags[TRACE_COUNT_OF(trace_flag_names)];
	bool has_times;
	int64_t first, last;
	int64_t levels; /* of the deepest stack */
	struct trace_map inputs, processes, threads, cpus, names;
	uint64_t last_track_hash;
};

/* Borrows census. */
struct trace_stage *trace_census_sink(struct trace_census *census);
void trace_census_free(struct trace_census *census);

#endif
