#include "base/relay.h"

#include <stdalign.h>

#include "base/pool.h"
#include "base/workers.h"

struct item {
	struct trace_job job;
	struct race *race;
	struct item *next_spare;
	enum trace_fetch fetched;
	struct trace_diagnostics diag;
	alignas(max_align_t) char body[];
};

/* One run of a relay. If it roams, the pool's lock guards all below the gap. */
struct race {
	const struct trace_relay *relay;
	void *context;
	struct trace_diagnostics *diag;
	struct race *outer;

	struct item *spare;
	size_t fetches, commits, carriers;
	char turns[TRACE_MAX_THREADS]; /* their addresses name what the carriers wait for */
	bool may_fetch, has_ended, has_failed;
};

static bool may_roam;
static struct race *innermost; /* of those that roam; under the pool's lock */

void
trace_relays_roam(void)
{
	may_roam = true;
}

static void
work(struct trace_job *job)
{
	struct item *item = (struct item *)job;

	if (item->fetched != TRACE_FETCH_FAILED)
		item->race->relay->work(item->race->context, item->body);
}

static struct item *
take_spare(struct race *race)
{
	struct item *item = race->spare;

	if (item != NULL) {
		race->spare = item->next_spare;
		return item;
	}
	item = trace_alloc_zeroed(1, sizeof(*item) + race->relay->item_bytes);
	item->job.run = work;
	item->race = race;
	trace_diagnostics_hold(&item->diag);
	return item;
}

static void
give_back(struct item *item)
{
	item->next_spare = item->race->spare;
	item->race->spare = item;
}

static void
fetch(struct item *item)
{
	item->fetched = item->race->relay->fetch(item->race->context, item->body, &item->diag);
}

static bool
is_final(const struct item *item)
{
	return item->fetched == TRACE_FETCH_LAST || item->fetched == TRACE_FETCH_FAILED;
}

/* Gives whether the race has failed by now. */
static bool
commit(struct item *item, bool has_failed)
{
	struct race *race = item->race;

	return has_failed || trace_diagnostics_deliver(race->diag, &item->diag) < 0 ||
	    item->fetched == TRACE_FETCH_FAILED ||
	    race->relay->commit(race->context, item->body) < 0;
}

static void
run_at_home(struct race *race)
{
	struct trace_queue working = { 0 };

	while (!race->has_ended && !race->has_failed) {
		struct item *item = take_spare(race);

		fetch(item);
		race->has_ended = is_final(item);
		trace_queue_submit(&working, &item->job);
		for (bool drains = item->fetched != TRACE_FETCH_MORE; working.count > 0 &&
		     (drains || race->has_failed || trace_queue_is_due(&working));) {
			item = (struct item *)trace_queue_take(&working);
			race->has_failed = commit(item, race->has_failed);
			give_back(item);
		}
	}
}

static bool carry_innermost(void);

static void
fetch_in_turn(struct race *race, struct item *item)
{
	race->may_fetch = false;
	trace_pool_unlock();
	fetch(item);
	trace_pool_lock();
	race->has_ended = is_final(item);
	race->may_fetch = item->fetched == TRACE_FETCH_MORE;
	if (race->may_fetch)
		trace_pool_offer(TRACE_CHORE_RELAY, carry_innermost, false);
}

static const void *
cause_of(const struct race *race, size_t turn)
{
	return &race->turns[turn % TRACE_MAX_THREADS];
}

/* While it waits it helps the commit before it. A later item of this race would wait for ever. */
static void
commit_in_turn(struct race *race, struct item *item, size_t turn)
{
	while (race->commits != turn) {
		if (!trace_workers_run_job() && (innermost == race || !carry_innermost()))
			trace_pool_sleep((struct trace_wait){
			    cause_of(race, turn), innermost != race, turn == race->commits + 1 });
	}

	bool has_failed = race->has_failed;

	/* After the last item, the other threads have nothing to do but its jobs. */
	if (!is_final(item))
		trace_workers_keep_jobs();
	trace_pool_unlock();
	has_failed = commit(item, has_failed);
	trace_pool_lock();
	race->has_failed = has_failed;
	race->commits++;
	race->may_fetch |= item->fetched == TRACE_FETCH_PAUSE;
	/* The one after the next is put on the alert. */
	trace_pool_wake(cause_of(race, race->commits));
	trace_pool_wake(cause_of(race, race->commits + 1));
	if (item->fetched == TRACE_FETCH_PAUSE)
		trace_pool_offer(TRACE_CHORE_RELAY, carry_innermost, true);
	trace_workers_run_kept_jobs();
}

/* Takes one item all the way. The pool is locked before and after. */
static bool
carry_innermost(void)
{
	struct race *race = innermost;

	if (race == NULL || !race->may_fetch || race->has_failed)
		return false;

	struct item *item = take_spare(race);
	size_t turn = race->fetches++;

	race->carriers++;
	fetch_in_turn(race, item);
	trace_pool_unlock();
	work(&item->job);
	trace_pool_lock();
	commit_in_turn(race, item, turn);
	give_back(item);
	if (--race->carriers == 0)
		trace_pool_wake(race);
	return true;
}

static void
run_roaming(struct race *race)
{
	trace_pool_lock();
	trace_workers_share_kept_jobs();
	race->outer = innermost;
	innermost = race;
	if (race->outer != NULL)
		trace_pool_wake(NULL);
	while (race->carriers > 0 || !(race->has_ended || race->has_failed)) {
		if (!carry_innermost() && !trace_workers_run_job())
			trace_pool_sleep((struct trace_wait){ race, true, true });
	}
	innermost = race->outer;
	trace_pool_unlock();
}

int
trace_relay_run(const struct trace_relay *relay, void *context, struct trace_diagnostics *diag)
{
	struct race race = { relay, context, diag, .may_fetch = true };

	if (may_roam && !trace_workers_are_out_of_reach())
		run_roaming(&race);
	else
		run_at_home(&race);
	while (race.spare != NULL) {
		struct item *item = take_spare(&race);

		relay->free_item(context, item->body);
		trace_buf_free(&item->diag.held);
		free(item);
	}
	return race.has_failed ? -1 : 0;
}
