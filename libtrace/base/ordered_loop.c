#include "base/ordered_loop.h"

#include <stdalign.h>

#include "base/ordered_map.h"

struct item {
	enum trace_fetch fetched;
	struct trace_diagnostics diag;
	alignas(max_align_t) char body[];
};

struct loop {
	const struct trace_loop_steps *steps;
	void *context;
	struct trace_diagnostics *diag;
};

static void
work(void *context, void *pointer)
{
	const struct loop *loop = context;
	struct item *item = pointer;

	if (item->fetched != TRACE_FETCH_FAILED)
		loop->steps->work(loop->context, item->body);
}

static int
commit(void *context, void *pointer)
{
	const struct loop *loop = context;
	struct item *item = pointer;

	if (trace_diagnostics_deliver(loop->diag, &item->diag) < 0 ||
	    item->fetched == TRACE_FETCH_FAILED)
		return -1;
	return loop->steps->commit(loop->context, item->body);
}

static void
free_item(void *context, void *pointer)
{
	const struct loop *loop = context;
	struct item *item = pointer;

	loop->steps->free_item(loop->context, item->body);
	trace_buf_free(&item->diag.held);
}

int
trace_ordered_loop_run(
    const struct trace_loop_steps *steps, void *context, struct trace_diagnostics *diag)
{
	const struct trace_map_steps item_steps = { sizeof(struct item) + steps->item_bytes, work,
		commit, .free_item = free_item };
	struct loop loop = { steps, context, diag };
	struct trace_ordered_map items = { &item_steps, .context = &loop };
	enum trace_fetch fetched;
	int status;

	do {
		struct item *item = trace_ordered_map_item(&items);

		trace_diagnostics_hold(&item->diag);
		fetched = item->fetched = steps->fetch(context, item->body, &item->diag);
		status = trace_ordered_map_push(&items, item, 0);
		if (status == 0 && fetched != TRACE_FETCH_MORE)
			status = trace_ordered_map_drain(&items);
	} while (status == 0 && fetched != TRACE_FETCH_LAST);
	trace_ordered_map_free(&items);
	return status;
}
