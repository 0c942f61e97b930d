/* What the slicer writes, on its way to the next stage. */
#ifndef TRACE_ANALYSIS_SLICE_OUTPUT_H
#define TRACE_ANALYSIS_SLICE_OUTPUT_H

#include "stream/compact.h"
#include "stream/spill/external_sort.h"

/* Any number of slices may end at once, and the stages that follow count on modest batches. */
enum { SLICER_MAX_EVENTS = 8 * TRACE_BATCH_EVENTS };

/* Set stage; the rest start as zeros. */
struct slicer_output {
	struct trace_stage *stage; /* the slicer */
	struct trace_batch *batch;
	uint64_t serial; /* of that batch */
	struct trace_compactor compactor;
	struct trace_external_sort *sort; /* if not NULL, it takes the batches instead */
	bool has_failed;                  /* the diagnostics have the error */
};

/* Starts a batch for events that the input's arena, which may be NULL, keeps alive. */
void trace_slicer_output_start(struct slicer_output *, struct trace_arena *input, size_t capacity);

void trace_slicer_output_make_room(struct slicer_output *output);

/* The copy may be changed until the next call. */
static inline struct trace_event *
trace_slicer_output_add(struct slicer_output *output, const struct trace_event *event)
{
	if (TRACE_UNLIKELY(output->batch->count == output->batch->capacity))
		trace_slicer_output_make_room(output);
	return trace_batch_add(output->batch, event);
}

/* These take over a batch that was made of input_count events. 0, or -1 after any failure. */
int trace_slicer_output_send(struct slicer_output *, struct trace_batch *, size_t input_count);
int trace_slicer_output_pass(struct slicer_output *output, size_t input_count);

/* Passes on what the sort or the compactor still holds. */
int trace_slicer_output_finish(struct slicer_output *output);

void trace_slicer_output_free(struct slicer_output *output);

#endif
