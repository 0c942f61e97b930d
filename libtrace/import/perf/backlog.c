#include "import/perf/backlog.h"

struct trace_perf_waiting {
	struct trace_perf_waiting *next; /* in its run */
	int64_t ts;
	size_t len;
	char bytes[];
};

void
trace_perf_backlog_add(struct trace_perf_backlog *backlog, struct trace_arena *arena, int64_t ts,
    struct trace_str record)
{
	struct trace_perf_waiting *copy = trace_arena_alloc(arena, sizeof(*copy) + record.len);

	*copy = (struct trace_perf_waiting){ .ts = ts, .len = record.len };
	trace_copy(copy->bytes, record);
	if (backlog->newest != NULL && backlog->newest->ts <= ts)
		backlog->newest->next = copy;
	else
		trace_heap_push(
		    &backlog->runs, (struct trace_heap_item){ ts, backlog->run_count++, copy });
	backlog->newest = copy;
}

bool
trace_perf_backlog_take(struct trace_perf_backlog *backlog, int64_t until, struct trace_str *record)
{
	struct trace_heap *runs = &backlog->runs;

	if (runs->count == 0 || runs->items[0].time > until)
		return false;

	const struct trace_perf_waiting *first = runs->items[0].pointer;

	if (first->next != NULL)
		trace_heap_replace(runs,
		    (struct trace_heap_item){ first->next->ts, runs->items[0].rank, first->next });
	else
		trace_heap_pop(runs);
	if (first == backlog->newest)
		backlog->newest = NULL;
	*record = (struct trace_str){ first->bytes, first->len };
	return true;
}
