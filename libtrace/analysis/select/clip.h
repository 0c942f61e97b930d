/* Cuts slices to a period, and works out how much of their self time lies within it. */
#ifndef TRACE_ANALYSIS_CLIP_H
#define TRACE_ANALYSIS_CLIP_H

#include "analysis/select/periods.h"
#include "base/map.h"

/* All zeros is ready. For each open parent: what its children cover, and where the last ended. */
struct trace_clipper {
	struct trace_map covered_ns, covered_until;
};

/* It must see every slice that touches the period, in the order of their ends. */
void trace_clip(struct trace_clipper *, struct trace_period period, struct trace_event *slice);
void trace_clipper_free(struct trace_clipper *clipper);

#endif
