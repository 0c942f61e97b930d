#include "import/perf/stacks.h"

#include "base/ordered_map.h"
#include "import/perf/chain.h"
#include "import/perf/unnamed.h"
#include "import/perf/waits.h"

enum {
	JOB_ENTRIES = 128,
	JOB_BYTES = 1 << 20,
	MIN_SHARED_JOB_BYTES = 4 << 10, /* only unwinding repays a change of threads */
	MAX_EARLY_BYTES = 4 << 20,
	SPARE_JOBS = 16, /* lets the workers go on while the caller reads a file's symbols */
};

struct entry {
	unsigned actions;
	struct trace_perf_sample sample;
	struct trace_perf_record record;
	struct trace_perf_spaces spaces;
};

struct job {
	struct entry entries[JOB_ENTRIES];
	size_t count, bytes;        /* those of the stack copies */
	struct trace_places frames; /* of one entry after the other */
};

struct trace_perf_stacks {
	struct trace_perf_stacks_opts opts;
	struct trace_ordered_map jobs;
	struct job *filling; /* may be NULL */
	bool has_failed;

	/*
	 * A file's symbols may take a tenth of a second to read. So the first samples are kept here
	 * while they show which files are needed, and those are read side by side.
	 */
	struct trace_buf early;
	size_t early_bytes_left;

	struct trace_perf_waits waits;
	struct trace_perf_unnamed unnamed;
	struct trace_perf_namer namer;
	struct trace_perf_quality quality;
};

static bool
has_stack(const struct entry *entry)
{
	return (entry->actions & (TRACE_PERF_ADD_SAMPLE | TRACE_PERF_BEGIN_WAIT)) != 0;
}

/* Each frame's address follows from the last, so unwinding would wait for memory at every step. */
static void
prefetch(struct trace_str stack)
{
	enum { CACHE_LINE_BYTES = 64 };

	for (size_t at = 0; at < stack.len; at += CACHE_LINE_BYTES)
		__builtin_prefetch(stack.bytes + at);
}

static void
locate_frames(void *context, void *item)
{
	const struct trace_perf_stacks *stacks = context;
	struct job *job = item;

	job->frames.count = 0;
	for (struct entry *entry = job->entries; entry < job->entries + job->count; entry++) {
		if (entry + 1 < job->entries + job->count && has_stack(entry + 1))
			prefetch(entry[1].record.stack);
		if (has_stack(entry))
			entry->sample.stack = trace_perf_read_chain(
			    &entry->record, &entry->spaces, stacks->opts.inlining, &job->frames);
	}
}

int
trace_perf_stacks_push_if_full(struct trace_perf_stacks *stacks)
{
	if (!stacks->has_failed &&
	    trace_builder_batch(stacks->opts.builder)->count >= TRACE_BATCH_EVENTS)
		stacks->has_failed = stacks->opts.push(stacks->opts.context,
					 trace_builder_take(stacks->opts.builder)) < 0;
	return stacks->has_failed ? -1 : 0;
}

static int
after_released_sample(void *context)
{
	return trace_perf_stacks_push_if_full(context);
}

static void
release_if_due(struct trace_perf_stacks *stacks, int64_t now)
{
	if (!stacks->has_failed &&
	    trace_perf_unnamed_are_due(&stacks->unnamed, stacks->opts.symbols, now) &&
	    trace_perf_unnamed_release(&stacks->unnamed, &stacks->namer, after_released_sample,
		stacks, stacks->opts.diag) < 0)
		stacks->has_failed = true;
}

static void
name_early_samples(struct trace_perf_stacks *stacks)
{
	struct trace_str rest = trace_buf_str(&stacks->early);
	const struct trace_perf_sample *sample;
	const struct trace_place *frames;

	while (trace_perf_stacks_push_if_full(stacks) == 0 &&
	    (sample = trace_perf_sample_take(&rest, &frames)) != NULL)
		trace_perf_name_sample(&stacks->namer, sample, frames);
	trace_buf_free(&stacks->early);
}

static bool
keep_if_early(struct trace_perf_stacks *stacks, const struct trace_perf_sample *sample,
    const struct trace_place *frames)
{
	if (stacks->early_bytes_left == 0)
		return false;
	trace_perf_prepare_sample(&stacks->namer, sample, frames);
	trace_perf_sample_put(&stacks->early, sample, frames);
	stacks->early_bytes_left -= TRACE_MIN(
	    stacks->early_bytes_left, sizeof(*sample) + sample->stack.count * sizeof(*frames));
	if (stacks->early_bytes_left == 0)
		name_early_samples(stacks);
	return true;
}

static void
add_sample(struct trace_perf_stacks *stacks, const struct trace_perf_sample *sample,
    const struct trace_place *frames)
{
	if (stacks->has_failed || keep_if_early(stacks, sample, frames))
		return;

	int is_held = stacks->opts.is_live
	    ? trace_perf_unnamed_hold(&stacks->unnamed, sample, frames, stacks->opts.diag)
	    : 0;

	if (is_held < 0)
		stacks->has_failed = true;
	if (is_held == 0)
		trace_perf_name_sample(&stacks->namer, sample, frames);
	trace_perf_stacks_push_if_full(stacks);
}

static void
end_wait(struct trace_perf_stacks *stacks, int32_t tid, int64_t ts)
{
	const struct trace_perf_wait *wait = trace_perf_wait_end(&stacks->waits, tid, ts);

	if (wait == NULL)
		return;
	trace_perf_quality_add_wait(&stacks->quality, &wait->sample);
	add_sample(stacks, &wait->sample, wait->frames.items);
}

static void
carry_out(struct trace_perf_stacks *stacks, struct entry *entry, const struct trace_place *frames)
{
	struct trace_perf_sample *sample = &entry->sample;

	if (has_stack(entry))
		trace_perf_quality_add(&stacks->quality, sample, frames);
	if ((entry->actions & TRACE_PERF_BEGIN_WAIT) != 0)
		trace_perf_wait_begin(&stacks->waits, sample, frames);
	if ((entry->actions & TRACE_PERF_SWITCH_OUT) != 0)
		trace_perf_wait_switch_out(&stacks->waits, sample);
	if ((entry->actions & TRACE_PERF_END_WAIT) != 0)
		end_wait(stacks, sample->tid, sample->ts);
	if ((entry->actions & TRACE_PERF_CANCEL_WAIT) != 0)
		trace_perf_wait_cancel(&stacks->waits, sample->tid);
	if ((entry->actions & TRACE_PERF_END_THREAD) != 0) {
		trace_perf_wait_forget(&stacks->waits, sample->tid);
		if (sample->tid == sample->pid)
			trace_perf_unnamed_end_process(&stacks->unnamed, sample->pid);
	}
	if ((entry->actions & TRACE_PERF_ADD_SAMPLE) != 0) {
		sample->wait = TRACE_PERF_NO_WAIT;
		add_sample(stacks, sample, frames);
	}
}

/* A failure is kept in has_failed, since a change of mappings drains and cannot return one. */
static int
collect(void *context, void *item)
{
	struct trace_perf_stacks *stacks = context;
	struct job *job = item;
	size_t first = 0;

	for (struct entry *entry = job->entries; entry < job->entries + job->count; entry++) {
		size_t count = entry->sample.stack.count;

		if (entry + 1 < job->entries + job->count && entry[1].sample.stack.count > 0)
			trace_perf_prefetch_names(
			    &stacks->namer, &entry[1].sample, job->frames.items + first + count);
		carry_out(stacks, entry, count > 0 ? job->frames.items + first : NULL);
		first += count;
	}
	job->count = job->bytes = 0;
	return 0;
}

static void
free_job(void *context, void *item)
{
	(void)context;
	free(((struct job *)item)->frames.items);
}

static void
submit(struct trace_perf_stacks *stacks)
{
	struct job *job = stacks->filling;

	stacks->filling = NULL;
	if (job != NULL)
		trace_ordered_map_push(&stacks->jobs, job, job->bytes);
}

void
trace_perf_stacks_drain(struct trace_perf_stacks *stacks)
{
	submit(stacks);
	trace_ordered_map_drain(&stacks->jobs);
}

static void
before_change(void *context)
{
	trace_perf_stacks_drain(context);
}

struct trace_perf_stacks *
trace_perf_stacks_new(const struct trace_perf_stacks_opts *opts)
{
	static const struct trace_map_steps steps = { .item_bytes = sizeof(struct job),
		.work = locate_frames,
		.collect = collect,
		.free_item = free_job,
		.slack = SPARE_JOBS,
		.min_bytes = MIN_SHARED_JOB_BYTES };
	struct trace_perf_stacks *stacks = TRACE_NEW(struct trace_perf_stacks);

	stacks->opts = *opts;
	stacks->early_bytes_left = opts->is_live ? 0 : MAX_EARLY_BYTES;
	stacks->jobs = (struct trace_ordered_map){ .steps = &steps, .context = stacks };
	stacks->namer =
	    (struct trace_perf_namer){ .symbols = opts->symbols, .builder = opts->builder };
	trace_symbols_before_change(opts->symbols, before_change, stacks);
	return stacks;
}

void
trace_perf_stacks_free(struct trace_perf_stacks *stacks)
{
	if (stacks == NULL)
		return;
	trace_symbols_before_change(stacks->opts.symbols, NULL, NULL);
	/* The map frees only the jobs that it was given. */
	if (stacks->filling != NULL) {
		stacks->filling->count = 0;
		trace_ordered_map_submit(&stacks->jobs, stacks->filling, 0);
	}
	trace_ordered_map_free(&stacks->jobs);
	trace_buf_free(&stacks->early);
	trace_perf_waits_free(&stacks->waits);
	trace_perf_unnamed_free(&stacks->unnamed);
	trace_perf_namer_free(&stacks->namer);
	trace_perf_quality_free(&stacks->quality);
	free(stacks);
}

void
trace_perf_stacks_add(struct trace_perf_stacks *stacks, unsigned actions,
    const struct trace_perf_sample *sample, const struct trace_perf_record *record,
    const struct trace_space *space)
{
	const struct trace_symbols *symbols = stacks->opts.symbols;

	if (stacks->filling == NULL)
		stacks->filling = trace_ordered_map_item(&stacks->jobs);

	struct entry *entry = &stacks->filling->entries[stacks->filling->count++];

	entry->actions = actions;
	entry->sample = *sample;
	if (has_stack(entry)) {
		entry->record = *record;
		stacks->filling->bytes += record->stack.len;
		entry->spaces = (struct trace_perf_spaces){ symbols,
			trace_symbols_space(symbols, TRACE_KERNEL_PID), space };
	}
	if (stacks->filling->count == JOB_ENTRIES || stacks->filling->bytes >= JOB_BYTES)
		submit(stacks);
}

struct trace_batch *
trace_perf_stacks_take(struct trace_perf_stacks *stacks, int64_t *watermark)
{
	trace_perf_stacks_drain(stacks);
	name_early_samples(stacks);
	if (*watermark != TRACE_NONE) {
		release_if_due(stacks, *watermark);
		*watermark = TRACE_MIN(*watermark, trace_perf_unnamed_first_ts(&stacks->unnamed));
	}
	return trace_builder_take(stacks->opts.builder);
}

void
trace_perf_stacks_finish(struct trace_perf_stacks *stacks, int64_t ts)
{
	size_t count;

	trace_perf_stacks_drain(stacks);

	int32_t *tids = trace_perf_waiting_threads(&stacks->waits, &count);

	for (size_t i = 0; i < count; i++)
		end_wait(stacks, tids[i], ts);
	free(tids);
	name_early_samples(stacks);
	release_if_due(stacks, INT64_MAX);
	trace_perf_quality_report(&stacks->quality, &stacks->opts.remedies, stacks->opts.diag);
}
