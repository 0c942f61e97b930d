#include "import/perf/backlog.h"

struct trace_perf_waiting {
	struct trace_perf_waiting *next; /* in its run */
	int64_t ts;
	struct trace_str record;
};

void
trace_perf_backlog_add(struct trace_perf_backlog *backlog, struct trace_arena *arena, int64_t ts,
    struct trace_str record)
{
	struct trace_perf_waiting *added = trace_arena_alloc(arena, sizeof(*added));

	*added = (struct trace_perf_waiting){ .ts = ts, .record = record };
	if (backlog->newest != NULL && backlog->newest->ts <= ts)
		backlog->newest->next = added;
	else
		trace_heap_push(
		    &backlog->runs, (struct trace_heap_item){ ts, backlog->run_count++, added });
	backlog->newest = added;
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
	*record = first->record;
	return true;
}
