#include "analysis/select/coverage.h"

#include "model/notes.h"
#include "model/spans.h"

enum { MAX_PARENTS = 1 << 17, SPILLED_BYTES = 8 << 20 };

/*
 * Siblings on one track start in the order in which they end, so only the last end is needed to
 * tell how much of the next one is new.
 */
static void
add_period(struct trace_union *sum, struct trace_period period)
{
	if (period.end <= period.start)
		return;
	if (sum->ns == 0 || period.start <= sum->start)
		*sum = (struct trace_union){ 0, period.start, period.start };
	sum->ns = trace_add_clamped(sum->ns,
	    TRACE_MAX(trace_subtract_clamped(period.end, TRACE_MAX(period.start, sum->end)), 0));
	sum->end = TRACE_MAX(sum->end, period.end);
}

static int
spill(struct trace_coverage *coverage, struct trace_diagnostics *diag)
{
	int status = 0;

	if (coverage->spilled == NULL)
		coverage->spilled =
		    trace_spill_map_new(sizeof(struct trace_covered), SPILLED_BYTES, diag);
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&coverage->by_parent, slot)) != NULL;) {
		if (status == 0)
			status = trace_spill_map_put(coverage->spilled, slot->key, slot->pointer);
		free(slot->pointer);
	}
	trace_map_clear(&coverage->by_parent);
	return status;
}

static int
recall(struct trace_coverage *coverage, uint64_t key, struct trace_covered *covered)
{
	*covered = (struct trace_covered){ 0 };
	return coverage->spilled != NULL && trace_spill_map_get(coverage->spilled, key, covered) < 0
	    ? -1
	    : 0;
}

int
trace_coverage_take(struct trace_coverage *coverage, const struct trace_event *slice,
    struct trace_period after, struct trace_covered *covered, struct trace_diagnostics *diag)
{
	uint64_t key = trace_key_of_slice(trace_slice_id(slice));
	struct trace_covered *entry = trace_map_get(&coverage->by_parent, key);

	if (entry != NULL) {
		*covered = *entry;
		free(entry);
		trace_map_remove(&coverage->by_parent, key);
	} else if (recall(coverage, key, covered) < 0) {
		return -1;
	}

	/* A task or a kernel that was hung under its cause still counts against its former parent.
	 */
	bool has_moved = !trace_event_is_of_span(slice) &&
	    trace_event_note(slice, TRACE_NOTE_DETACHED) != TRACE_NONE;
	int64_t parent_id = has_moved ? trace_former_parent_id(slice) : trace_parent_id(slice);

	if (parent_id == 0)
		return 0;
	key = trace_key_of_slice(parent_id);
	if ((entry = trace_map_get(&coverage->by_parent, key)) == NULL) {
		trace_map_put(&coverage->by_parent, key)->pointer = entry =
		    trace_alloc(sizeof(*entry));
		if (recall(coverage, key, entry) < 0)
			return -1;
	}
	add_period(&entry->before, (struct trace_period){ slice->ts, trace_event_end(slice) });
	add_period(&entry->after, after);
	entry->has_linked |= !has_moved && (slice->flags & TRACE_FLAG_LINKED) != 0;
	return coverage->by_parent.count > MAX_PARENTS ? spill(coverage, diag) : 0;
}

void
trace_coverage_free(struct trace_coverage *coverage)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&coverage->by_parent, slot)) != NULL;)
		free(slot->pointer);
	trace_map_free(&coverage->by_parent);
	trace_spill_map_free(coverage->spilled);
}
