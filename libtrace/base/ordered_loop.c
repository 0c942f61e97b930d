/*
 * On its caller's thread, a loop is just an ordered map. But moving events to another core can
 * cost as much as making them. So where it is allowed, each thread instead carries an item all the
 * way: it fetches, works, waits for its turn, commits, and runs the jobs that the commit submitted.
 *
 *	thread 1   fetch 1  work 1 ....  commit 1  jobs 1  fetch 3  work 3 ....
 *	thread 2            fetch 2  work 2 ....   commit 2  jobs 2  fetch 4
 */
#include "base/ordered_loop.h"

#include <stdalign.h>

#include "base/ordered_map.h"
#include "base/pool.h"
#include "base/workers.h"

struct item {
	enum trace_fetch fetched;
	struct trace_diagnostics diag;
	alignas(max_align_t) char body[];
};

struct loop {
	const struct trace_loop_steps *steps;
	void *context;
	struct trace_diagnostics *diag;
	struct trace_ordered_map items;

	/* While threads carry the items. The pool's lock guards these, and the map's spare items.
	 */
	size_t fetches, commits, carriers;
	char turns[TRACE_MAX_THREADS]; /* their addresses name what the carriers wait for */
	bool may_fetch, has_ended, has_failed;
};

static bool uses_any_thread;

/* The one loop whose items idle threads take; those around it wait in a commit. Under the lock. */
static struct loop *innermost;

void
trace_ordered_loops_use_any_thread(void)
{
	uses_any_thread = true;
}

static void
fetch(const struct loop *loop, struct item *item)
{
	trace_diagnostics_hold(&item->diag);
	item->fetched = loop->steps->fetch(loop->context, item->body, &item->diag);
}

static bool
is_final(const struct item *item)
{
	return item->fetched == TRACE_FETCH_LAST || item->fetched == TRACE_FETCH_FAILED;
}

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

static int
run_as_map(struct loop *loop)
{
	for (bool has_ended = false; !has_ended;) {
		struct item *item = trace_ordered_map_item(&loop->items);

		fetch(loop, item);
		has_ended = is_final(item);
		if (trace_ordered_map_push(&loop->items, item, 0) < 0 ||
		    (item->fetched != TRACE_FETCH_MORE &&
			trace_ordered_map_drain(&loop->items) < 0))
			return -1;
	}
	return 0;
}

static bool carry_item(void);

/* Afterwards it wakes an idle thread, to fetch the next item while this one is worked on. */
static void
fetch_in_turn(struct loop *loop, struct item *item)
{
	loop->may_fetch = false;
	trace_pool_unlock();
	fetch(loop, item);
	trace_pool_lock();
	loop->has_ended = is_final(item);
	loop->may_fetch = item->fetched == TRACE_FETCH_MORE;
	if (loop->may_fetch)
		trace_pool_offer(TRACE_WORK_LOOP, carry_item, false);
}

static const void *
cause_of(const struct loop *loop, size_t turn)
{
	return &loop->turns[turn % TRACE_MAX_THREADS];
}

/*
 * Meanwhile the thread helps the commit that holds it up, by running its jobs and carrying the
 * items of a loop inside it. It must not take a later item of its own loop: that one would wait
 * for the item that the same thread is holding.
 */
static void
wait_for_turn(struct loop *loop, size_t turn)
{
	while (loop->commits != turn) {
		if (!trace_jobs_run_one() && (innermost == loop || !carry_item()))
			trace_pool_sleep((struct trace_wait){ cause_of(loop, turn),
			    .takes_loops = innermost != loop,
			    .is_short = turn == loop->commits + 1 });
	}
}

static void
commit_in_turn(struct loop *loop, struct item *item)
{
	bool has_failed = loop->has_failed;

	/* The last item's jobs are shared, since the other threads have nothing else to do. */
	if (!is_final(item))
		trace_jobs_keep();
	trace_pool_unlock();
	has_failed = has_failed || commit(loop, item) < 0;
	trace_pool_lock();
	loop->has_failed = has_failed;
	loop->commits++;
	/*
	 * Wakes the thread whose turn it is now, and the one after it. The second goes from
	 * sleeping to polling; otherwise each commit would start by waiting for a core to wake up.
	 */
	trace_pool_wake(cause_of(loop, loop->commits));
	trace_pool_wake(cause_of(loop, loop->commits + 1));
	if (item->fetched == TRACE_FETCH_PAUSE) {
		loop->may_fetch = true;
		trace_pool_offer(TRACE_WORK_LOOP, carry_item, true);
	}
	trace_jobs_run_kept();
}

/* Takes one item of the innermost loop all the way. The pool is locked before and after. */
static bool
carry_item(void)
{
	struct loop *loop = innermost;

	if (loop == NULL || !loop->may_fetch || loop->has_failed)
		return false;

	struct item *item = trace_ordered_map_item(&loop->items);
	size_t turn = loop->fetches++;

	loop->carriers++;
	fetch_in_turn(loop, item);
	trace_pool_unlock();
	work(loop, item);
	trace_pool_lock();
	wait_for_turn(loop, turn);
	commit_in_turn(loop, item);
	trace_ordered_map_recycle(&loop->items, item);
	/* The loop lives on its caller's stack, so that thread waits until no other is using it. */
	if (--loop->carriers == 0)
		trace_pool_wake(loop);
	return true;
}

static int
run_on_any_thread(struct loop *loop)
{
	trace_pool_lock();
	trace_jobs_share_kept();

	struct loop *outer = innermost;

	innermost = loop;
	/* The outer loop's carriers went to sleep refusing items, but they may take this loop's. */
	if (outer != NULL)
		trace_pool_wake(NULL);
	while (loop->carriers > 0 || !(loop->has_ended || loop->has_failed)) {
		if (!carry_item() && !trace_jobs_run_one())
			trace_pool_sleep(
			    (struct trace_wait){ loop, .takes_loops = true, .is_short = true });
	}
	innermost = outer;
	trace_pool_unlock();
	return loop->has_failed ? -1 : 0;
}

int
trace_ordered_loop_run(
    const struct trace_loop_steps *steps, void *context, struct trace_diagnostics *diag)
{
	const struct trace_map_steps item_steps = { sizeof(struct item) + steps->item_bytes, work,
		commit, .free_item = free_item };
	struct loop loop = { steps, context, diag, { &item_steps, .context = &loop },
		.may_fetch = true };
	int status = uses_any_thread && trace_jobs_can_be_shared() ? run_on_any_thread(&loop)
								   : run_as_map(&loop);

	trace_ordered_map_free(&loop.items);
	return status;
}
