/* Makes one input of the parts of a split trace, with each event that they share once. */
#ifndef TRACE_CHAIN_MERGE_PARTS_H
#define TRACE_CHAIN_MERGE_PARTS_H

#include "base/map.h"
#include "model/batch.h"

/* All zeros is ready. */
struct trace_part_merger {
	uint64_t trace_id; /* of the part being read, or 0 outside one */
	uint64_t round;    /* a part that comes again starts another input */
	struct trace_map seen_parts, seen_events;
	bool drops_end;     /* of an async slice whose begin was dropped */
	bool drops_carried; /* the flow point of a slice that was dropped */
	struct trace_buf scratch;
};

/* Takes the parts' batches in any order of the parts, and sets their recording_id and part. */
void trace_merge_parts(struct trace_part_merger *merger, struct trace_batch *batch);
void trace_part_merger_free(struct trace_part_merger *merger);

#endif
