/* A stable sort in which all keys are equal leaves the order as it was. */
#include "stream/spill/spool.h"

#include "stream/spill/external_sort.h"

enum { MAX_BYTES = 12 << 20 };

struct trace_spool {
	struct trace_external_sort *events;
	enum trace_order order; /* that all batches so far have stated; TRACE_ORDERS before any */
};

static void
order_by_arrival(const struct trace_event *events, size_t count, struct trace_sort_key *keys)
{
	(void)events;
	memset(keys, 0, count * sizeof(*keys));
}

int
trace_spool_add(struct trace_spool *spool, struct trace_batch *batch)
{
	if (batch->count > 0 && batch->order != spool->order)
		spool->order = spool->order == TRACE_ORDERS ? batch->order : TRACE_UNORDERED;
	return trace_external_sort_add(spool->events, batch);
}

int
trace_spool_replay(struct trace_spool *spool, struct trace_stage *stage)
{
	return trace_external_sort_replay(spool->events, stage, spool->order);
}

struct trace_spool *
trace_spool_new(struct trace_diagnostics *diag)
{
	struct trace_spool *spool = TRACE_NEW(struct trace_spool);

	spool->events = trace_external_sort_new(order_by_arrival, MAX_BYTES, diag);
	spool->order = TRACE_ORDERS;
	return spool;
}

void
trace_spool_free(struct trace_spool *spool)
{
	if (spool != NULL)
		trace_external_sort_free(spool->events);
	free(spool);
}
