#include "analysis/select/select.h"

#include "analysis/select/arrivals.h"
#include "analysis/select/clip.h"
#include "analysis/select/context.h"
#include "analysis/select/descendants.h"
#include "analysis/select/match.h"
#include "analysis/select/sift.h"
#include "model/arrival.h"
#include "model/counter.h"
#include "model/notes.h"
#include "stream/spill/spool.h"

struct select {
	struct trace_stage stage;
	const struct trace_select_opts *opts;
	struct trace_matcher *matcher;
	struct trace_stage *descendants; /* a later stage of the chain, or NULL */
	struct trace_context *context;   /* or NULL */
	bool has_window, has_matched;
	struct trace_window window;
	struct trace_coverage coverage;
	struct trace_arrivals arrivals;
	struct trace_compactor compactor;
	struct trace_arena *arena; /* of the batch that is being sifted */
	struct trace_buf scratch;

	/*
	 * A slice is known only at its end, after all that happened during it. So with opts->during
	 * the events wait in a spool while the periods are gathered.
	 */
	struct trace_periods *periods;
	struct trace_spool *spool;
};

/* 1 if so, 0 if not, -1 on failure. */
static int
touches_window(struct select *select, struct trace_event *event)
{
	struct trace_period window = select->window.period;

	if (window.start > window.end)
		return 0;
	if (!select->opts->clips)
		return event->ts <= window.end && trace_event_end(event) >= window.start;
	if (trace_event_is_sliced(event) && trace_event_is_timed(event) &&
	    trace_clip(&select->coverage, window, event, select->stage.diag) < 0)
		return -1;
	/* A producer's total cannot be cut. */
	return event->ts >= window.start && trace_event_end(event) <= window.end;
}

/* 1 if it passes every test, 0 if not, -1 on failure. */
static int
passes(struct select *select, struct trace_event *event)
{
	if (TRACE_UNLIKELY(!trace_type_has_time(event->type)) &&
	    (select->has_window || select->periods != NULL || select->context != NULL))
		return trace_fail(select->stage.diag,
		    "call trees and statistics hold no times; select from the trace itself");

	int touches = select->has_window ? touches_window(select, event) : 1;

	if (touches <= 0 || !trace_matcher_passes(select->matcher, event))
		return TRACE_MIN(touches, 0);
	if (select->periods == NULL)
		return 1;
	return trace_periods_meet(
	    select->periods, (struct trace_period){ event->ts, trace_event_end(event) });
}

/*
 * Whether a slice lies under one that passes is known only later. So every slice goes on to that
 * stage, unless --clip cut it away.
 */
static int
leave_to_descendants(struct select *select, const struct trace_event *event, bool has_passed)
{
	if (has_passed && event->type != TRACE_TYPE_FLOW &&
	    trace_descendants_choose(select->descendants, event) < 0)
		return -1;
	return !select->opts->clips ||
	    (event->ts >= select->window.period.start &&
		trace_event_end(event) <= select->window.period.end);
}

static bool
is_same_for_whole_counter(enum trace_field_kind field)
{
	return field == TRACE_FIELD_NAME || field == TRACE_FIELD_TYPE || field == TRACE_FIELD_ID ||
	    field == TRACE_FIELD_PID || field == TRACE_FIELD_PROCESS || field == TRACE_FIELD_RANK ||
	    field == TRACE_FIELD_INPUT;
}

/*
 * Whether the tests may keep this reading and drop a later one of its counter. If so, no later tool
 * can tell how long its value held. A window says where it ends, so it leaves no such doubt.
 */
static bool
may_drop_later_readings(const struct select *select, const struct trace_event *reading)
{
	const struct trace_select_opts *opts = select->opts;

	for (size_t i = 0; i < opts->fields.count; i++) {
		if (!is_same_for_whole_counter(opts->fields.items[i].field.kind))
			return true;
	}
	return opts->cats.count + opts->args.count + opts->during.count > 0 || opts->has_context ||
	    (opts->inverts && select->has_window) ||
	    (opts->tids.count + opts->threads.count > 0 && trace_counter_is_shared(reading));
}

static int
keeps(struct trace_stage *stage, struct trace_event *event)
{
	struct select *select = (struct select *)stage;

	if (TRACE_UNLIKELY(event->type == TRACE_TYPE_CONTROL))
		return 1;
	if (TRACE_UNLIKELY(event->type == TRACE_TYPE_META)) {
		select->has_matched |= (select->opts->choice.types & 1U << TRACE_TYPE_META) != 0;
		return trace_matcher_needs_meta(select->matcher, event);
	}

	int verdict = passes(select, event);

	if (verdict < 0)
		return -1;
	select->has_matched |= verdict != select->opts->inverts;
	trace_event_mark_filtered(event);
	if (event->type == TRACE_TYPE_COUNTER &&
	    (verdict != select->opts->inverts || select->context != NULL) &&
	    may_drop_later_readings(select, event))
		trace_event_add_note(event, TRACE_NOTE_SPARSE, 1, select->arena, &select->scratch);
	if (select->descendants != NULL && trace_descendants_decide(event))
		return leave_to_descendants(select, event, verdict > 0);
	return verdict != select->opts->inverts;
}

static int
sift_with_context(struct select *select, struct trace_batch *batch)
{
	int status = 0;

	for (size_t i = 0; i < batch->count && status == 0; i++) {
		int verdict = keeps(&select->stage, &batch->events[i]);

		status = verdict < 0
		    ? -1
		    : trace_context_add(select->context, &batch->events[i], verdict > 0);
	}
	if (status == 0)
		status = trace_context_end_batch(select->context, batch);
	trace_batch_free(batch);
	return status;
}

/* The reader may have passed over other such events, so nothing may depend on them. */
static bool
lies_outside_window(const struct select *select, const struct trace_event *event)
{
	return select->stage.narrow != NULL &&
	    (event->ts > select->window.period.end ||
		trace_event_end(event) < select->window.period.start);
}

static int
keeps_with_links(struct trace_stage *stage, struct trace_event *event)
{
	struct select *select = (struct select *)stage;
	int verdict = keeps(stage, event);

	if (!lies_outside_window(select, event))
		trace_arrivals_observe(&select->arrivals, event, verdict > 0);
	else if (trace_event_is_control(event, TRACE_CONTROL_ARRIVAL))
		return 0;
	return verdict;
}

static int
sift(struct trace_stage *stage, struct trace_batch *batch)
{
	struct select *select = (struct select *)stage;

	select->arena = batch->arena;
	if (select->has_window)
		trace_window_prepare(&select->window, batch);
	if (select->context != NULL)
		return sift_with_context(select, batch);
	if (select->stage.spoils != 0) {
		batch->order = TRACE_UNORDERED;
		batch->watermark = TRACE_MIN(batch->watermark, select->window.period.end);
	}

	size_t count = batch->count;

	if (trace_sift_batch(stage, batch, keeps_with_links) < 0)
		return -1;
	trace_arrivals_insert(&select->arrivals, batch);
	return trace_compact(&select->compactor, stage, batch, count);
}

static int
gather_periods(struct trace_stage *stage, struct trace_batch *batch)
{
	struct select *select = (struct select *)stage;

	if (select->spool == NULL) {
		select->spool = trace_spool_new(stage->diag);
		select->periods = trace_periods_new(stage->diag);
	}
	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];
		struct trace_period period = { event->ts, trace_event_end(event) };

		if (trace_matcher_opens_period(select->matcher, event) &&
		    trace_periods_add(select->periods, period) < 0) {
			trace_batch_free(batch);
			return -1;
		}
	}
	return trace_spool_add(select->spool, batch);
}

static int
finish(struct trace_stage *stage)
{
	struct select *select = (struct select *)stage;

	stage->push = sift;
	if (select->spool != NULL && trace_spool_replay(select->spool, stage) < 0)
		return -1;
	if (select->context != NULL && trace_context_finish(select->context) < 0)
		return -1;
	if (!select->has_matched)
		trace_note(stage->diag, "the selection matched nothing");
	return trace_compactor_flush(&select->compactor, stage);
}

static void
narrow(struct trace_stage *stage, int64_t *first, int64_t *last)
{
	struct select *select = (struct select *)stage;

	trace_window_place(&select->window, *first, *last);
	*first = select->window.period.start;
	*last = select->window.period.end;
}

static void
free_select(struct trace_stage *stage)
{
	struct select *select = (struct select *)stage;

	trace_context_free(select->context);
	trace_window_free(&select->window);
	trace_matcher_free(select->matcher);
	trace_coverage_free(&select->coverage);
	trace_arrivals_free(&select->arrivals);
	trace_compactor_free(&select->compactor);
	trace_buf_free(&select->scratch);
	trace_periods_free(select->periods);
	trace_spool_free(select->spool);
	free(select);
}

struct trace_stage *
trace_select_new(const struct trace_select_opts *opts)
{
	struct select *select = TRACE_NEW(struct select);

	select->stage = (struct trace_stage){ .push = sift,
		.finish = finish,
		.free = free_select,
		.needs = TRACE_NEED_SLICED | trace_window_needs(opts) };
	if (opts->threads.count > 0)
		select->stage.needs |= TRACE_NEED_NAMES;
	for (size_t i = 0; i < opts->fields.count; i++)
		select->stage.needs |= trace_fields_needs(
		    &(struct trace_fields){ &opts->fields.items[i].field, 1, 1 });
	if (opts->keeps_descendants)
		select->stage.next = select->descendants = trace_descendants_new(opts->inverts);
	if (opts->during.count > 0) {
		/* Asking for the last time merges streams that come one after another. */
		select->stage.needs |= TRACE_NEED_LAST_TIME;
		select->stage.push = gather_periods;
	}
	select->opts = opts;
	select->matcher = trace_matcher_new(opts);
	if (opts->has_context) {
		/* Asking for the first time merges streams, and lets a live one through. */
		select->stage.needs |= TRACE_NEED_FIRST_TIME;
		select->context =
		    trace_context_new(opts->context_ns, select->matcher, &select->stage);
	}
	select->has_window = opts->since.count + opts->until.count > 0;
	/* Slices that are cut at one edge become a tie, which has an order of its own. */
	if (opts->clips && select->has_window)
		select->stage.spoils = TRACE_NEED_SLICED;
	/* These five look at what lies outside the window too. */
	if (select->has_window && !opts->clips && !opts->inverts && !opts->keeps_descendants &&
	    opts->during.count == 0 && !opts->has_context)
		select->stage.narrow = narrow;
	select->window.opts = opts;
	trace_window_place(&select->window, 0, 0);
	return &select->stage;
}

struct trace_stage *
trace_select_watcher_new(struct trace_stage *stage)
{
	struct select *select = (struct select *)stage;

	/* If nothing is decided before the end, there is no use in knowing what has begun. */
	if (select->context == NULL || (stage->needs & TRACE_NEED_LAST_TIME) != 0)
		return NULL;
	return trace_context_watcher_new(select->context);
}

bool
trace_select_has_tests(const struct trace_select_opts *opts)
{
	size_t listed = opts->names.count + opts->cats.count + opts->threads.count +
	    opts->subtrees.count + opts->during.count + opts->pids.count + opts->tids.count +
	    opts->args.count + opts->fields.count + opts->since.count + opts->until.count;

	return listed > 0 || trace_choice_is_made(&opts->choice) || opts->has_min_dur ||
	    opts->has_max_depth;
}

void
trace_select_opts_free(struct trace_select_opts *opts)
{
	const struct trace_patterns lists[] = { opts->names, opts->cats, opts->threads,
		opts->subtrees, opts->during, opts->pids, opts->tids };

	for (size_t i = 0; i < TRACE_COUNT_OF(lists); i++)
		free((void *)lists[i].items);
	for (size_t i = 0; i < opts->args.count; i++)
		free(opts->args.items[i].text);
	for (size_t i = 0; i < opts->fields.count; i++)
		free(opts->fields.items[i].text);
	free(opts->args.items);
	free(opts->fields.items);
	free(opts->since.items);
	free(opts->until.items);
}
