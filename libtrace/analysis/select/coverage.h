/*
 * How much of each slice its children cover, for a stage that changes the children and must then
 * correct their parent's self time. It takes slices in the order of their ends.
 */
#ifndef TRACE_ANALYSIS_SELECT_COVERAGE_H
#define TRACE_ANALYSIS_SELECT_COVERAGE_H

#include "analysis/select/periods.h"
#include "base/spill_map.h"
#include "model/ancestry.h"

struct trace_union {
	int64_t ns, start, end;
};

/* Of the children that have come so far. */
struct trace_covered {
	struct trace_union before, after; /* the change */
	bool has_linked; /* so they may overlap in ways that the unions undercount */
};

/* All zeros is empty. */
struct trace_coverage {
	struct trace_map by_parent;
	struct trace_spill_map *spilled; /* parents that a filter removed never come, and pile up */
};

/*
 * Gives what the children of a nested slice cover, and counts the slice for its own parent: as it
 * is, and as the period that it becomes, which may be empty. 0, or -1 after trace_fail().
 */
int trace_coverage_take(struct trace_coverage *, const struct trace_event *slice,
    struct trace_period after, struct trace_covered *covered, struct trace_diagnostics *diag);

void trace_coverage_free(struct trace_coverage *coverage);

#endif
