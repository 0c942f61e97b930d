#include "analysis/slice/overflow.h"

int
trace_overflow_add(
    struct overflow *overflow, const struct trace_event *event, struct trace_diagnostics *diag)
{
	if (event->type != TRACE_TYPE_CONTROL) {
		uint64_t hash = trace_hash_mix(trace_event_lane_family(event), overflow->level);

		return trace_event_log_add(
		    &overflow->partitions[hash % OVERFLOW_PARTITIONS], event, diag);
	}
	for (size_t i = 0; i < OVERFLOW_PARTITIONS; i++) {
		if (trace_event_log_add(&overflow->partitions[i], event, diag) < 0)
			return -1;
	}
	return 0;
}

int
trace_overflow_replay(struct overflow *overflow, size_t partition, struct trace_stage *stage)
{
	struct trace_event_log *log = &overflow->partitions[partition];
	size_t block_count = trace_event_log_close(log);

	for (size_t i = 0; i < block_count; i++) {
		struct trace_batch *batch = trace_event_log_read(log, i, stage->diag);

		if (batch == NULL || trace_stage_push(stage, batch) < 0)
			return -1;
	}
	trace_event_log_free(log);
	return 0;
}

void
trace_overflow_free(struct overflow *overflow)
{
	for (size_t i = 0; overflow != NULL && i < OVERFLOW_PARTITIONS; i++)
		trace_event_log_free(&overflow->partitions[i]);
	free(overflow);
}
