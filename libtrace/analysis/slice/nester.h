/*
 * The rules by which slices nest. This is the one place that decides a parent by time. Calls come
 * in the order of time, and tie_group.h orders those that share one.
 */
#ifndef TRACE_ANALYSIS_SLICE_NESTER_H
#define TRACE_ANALYSIS_SLICE_NESTER_H

#include "analysis/slice/lanes.h"
#include "analysis/slice/numbering.h"
#include "analysis/slice/output.h"
#include "base/heap.h"

/* A begin whose end came while begins inside it were still open. */
struct early_end {
	struct open_slice *begin;
	const struct trace_event *end;
};

/* Set output.stage; the rest start as zeros. */
struct nester {
	struct slicer_output output;
	struct open_slices slices;
	struct lanes lanes;
	struct trace_heap ends;  /* of the open complete events */
	struct trace_map stated; /* the open slices by their stated_key */
	TRACE_ARRAY(struct early_end) early_ends;
	size_t async_bytes; /* of the open async slices */
	struct trace_buf scratch;
};

/* Each takes the id to use for a new slice, and gives the id of the slice that holds the event. */
int64_t trace_nest_begin(struct nester *, struct lane *, const struct trace_event *, int64_t id);
int64_t trace_nest_complete(struct nester *, struct lane *, const struct trace_event *, int64_t id);
int64_t trace_nest_instant(struct nester *, struct lane *, const struct trace_event *, int64_t id);

/* For a complete event that starts before the present, and has a length. */
void trace_nest_late(struct nester *, struct lane *, const struct trace_event *, int64_t id);

/*
 * For a complete event that is of no length. It is never a parent, and its own is the slice that
 * lies strictly around it.
 */
struct open_slice *trace_nest_around(const struct lane *, const struct trace_event *slice);
int64_t trace_nest_leaf(struct nester *, struct lane *, const struct trace_event *, int64_t id,
    struct open_slice *around);

/*
 * Gives 0 if no begin fits. An end that would cut the begins inside its own is put off, since their
 * ends may follow at the same time. So call trace_nest_close_early_ends() before the next begin or
 * time.
 */
int64_t trace_nest_end(struct nester *, struct lane *, const struct trace_event *end);
void trace_nest_cut_for_early_ends(struct nester *nester);

static inline void
trace_nest_close_early_ends(struct nester *nester)
{
	if (TRACE_UNLIKELY(nester->early_ends.count > 0))
		trace_nest_cut_for_early_ends(nester);
}

/*
 * Takes the plain begins and ends at the front that each have a time of their own, later than *now,
 * and gives how many. That is most of many traces, so it has a loop of its own.
 */
size_t trace_nest_lone_pairs(
    struct nester *, struct numbering *, const struct trace_event *, size_t count, int64_t *now);

void trace_nest_close_next(struct nester *nester);

/* Closes the complete events that end by then. */
static inline void
trace_nest_close_until(struct nester *nester, int64_t time)
{
	while (nester->ends.count > 0 && nester->ends.items[0].time <= time)
		trace_nest_close_next(nester);
}

/* Closes as unfinished the begins of the track's input, or of every input if track is NULL. */
void trace_nest_cut(struct nester *nester, const struct trace_track *track, int64_t time);

/* Passes on the output, after copying out of it what the open slices need. 0, or -1. */
int trace_nester_pass(struct nester *nester, size_t input_count);

/*
 * Frees all but the output, and leaves the nester empty. If slices are still open,
 * output.has_failed must be set.
 */
void trace_nester_free(struct nester *nester);

#endif
