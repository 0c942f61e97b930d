#include "collect/sampler.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/running_process.h"

struct trace_sampler {
	struct trace_perf_events events;
	struct trace_running_process process;
	struct trace_symbols *symbols;
	struct trace_perf_replay replay;
	struct trace_diagnostics *diag;
	struct trace_emitter *emitter; /* of the last advance */
	TRACE_ARRAY(struct trace_batch *) early;

	struct trace_buf polled, later; /* whole records */
	TRACE_ARRAY(struct trace_perf_record) due;
	struct trace_map chosen_ids; /* see is_repeated() */
	int64_t start_ns, polled_ns;
	uint64_t lost_counted;
};

/* Most of a stack copy's room is unused, and is not kept. */
static void
copy_record(void *context, struct trace_str bytes, struct trace_buf *buf)
{
	struct trace_perf_record record;

	if (trace_perf_record_parse(context, bytes, &record))
		trace_perf_record_copy(buf, bytes, &record);
	else
		trace_buf_put_str(buf, bytes);
}

static int
pass_batch(void *context, struct trace_batch *batch)
{
	const struct trace_sampler *sampler = context;

	trace_emitter_pass(sampler->emitter, batch);
	return sampler->emitter->has_failed ? -1 : 0;
}

/* The few events that describe a process wait for the first advance. */
static int
push_full_batch(void *context, struct trace_batch *batch)
{
	struct trace_sampler *sampler = context;

	if (sampler->emitter != NULL)
		return pass_batch(context, batch);
	*TRACE_PUSH(sampler->early) = batch;
	return 0;
}

static void
start_replay(struct trace_sampler *sampler)
{
	const struct trace_sampler_opts *opts = &sampler->events.opts;

	/* A file's time may lag the clock by a tick. */
	sampler->symbols =
	    trace_symbols_new(&(struct trace_symbols_opts){ .symfs = sampler->process.root,
				  .symfs_is_container = sampler->process.root != NULL,
				  .shows_function_starts = opts->frames.shows_function_starts,
				  .started_at = opts->pid == 0 ? time(NULL) - 1 : 0 },
		sampler->diag);
	trace_perf_replay_start(&sampler->replay, &sampler->events.layout,
	    (struct trace_perf_stacks_opts){ .symbols = sampler->symbols,
		.diag = sampler->diag,
		.inlining = opts->frames.inlining,
		.is_live = true,
		.remedies = { .short_copy = sampler->events.has_largest_copies
			? "the kernel copies no more, but follows frame pointers beyond it in code "
			  "that is built with -fno-omit-frame-pointer"
			: "raise `ulimit -l` or the sysctl kernel.perf_event_mlock_kb",
		    .stackless_waits =
			"their samples were lost, or they began before the recording; --unwind fp loses fewer, and root sees the stacks of sleeping threads",
		    .no_frame_pointers = "leave out --unwind fp" },
		.push = push_full_batch,
		.context = sampler });
}

static void
read_zeros_instead(int number, siginfo_t *info, __attribute__((unused)) void *context)
{
	size_t page_bytes = (size_t)getpagesize();
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_bytes;

	if (info->si_code != BUS_ADRERR ||
	    mmap(page, page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
		MAP_FAILED) {
		(void)signal(number, SIG_DFL);
		(void)raise(number);
	}
}

/*
 * libelf maps the programs that are sampled, and a build may copy over one of them while its last
 * samples are unwound. Reading past the file's new end must cost those frames, not the recording.
 */
static void
survive_shrinking_files(void)
{
	sigaction(SIGBUS,
	    &(struct sigaction){ .sa_sigaction = read_zeros_instead, .sa_flags = SA_SIGINFO },
	    NULL);
}

static int
start(struct trace_sampler *sampler, const struct trace_sampler_opts *opts)
{
	struct trace_perf_events *events = &sampler->events;
	struct trace_diagnostics *diag = sampler->diag;

	if (trace_perf_events_open(events, opts, diag) < 0 ||
	    (opts->pid != 0 ? trace_running_process_follow(&sampler->process, events, diag)
			    : trace_perf_events_follow(events, 0, diag)) < 0 ||
	    trace_perf_rings_start(events->rings, copy_record, &events->layout, diag) < 0)
		return -1;
	sampler->start_ns = (int64_t)ring_monotonic_ns();
	survive_shrinking_files();
	start_replay(sampler);
	if (opts->pid == 0)
		return 0;
	return trace_running_process_describe(
	    &sampler->process, events, &sampler->replay, sampler->start_ns, diag);
}

struct trace_sampler *
trace_sampler_new(const struct trace_sampler_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_sampler *sampler = TRACE_NEW(struct trace_sampler);

	sampler->diag = diag;
	if (start(sampler, opts) == 0)
		return sampler;
	trace_sampler_free(sampler);
	return NULL;
}

void
trace_sampler_free(struct trace_sampler *sampler)
{
	if (sampler == NULL)
		return;
	trace_perf_replay_free(&sampler->replay);
	trace_symbols_free(sampler->symbols);
	trace_perf_events_close(&sampler->events);
	trace_running_process_free(&sampler->process);
	for (size_t i = 0; i < sampler->early.count; i++)
		trace_batch_free(sampler->early.items[i]);
	free((void *)sampler->early.items);
	trace_buf_free(&sampler->polled);
	trace_buf_free(&sampler->later);
	trace_map_free(&sampler->chosen_ids);
	free(sampler->due.items);
	free(sampler);
}

void
trace_sampler_poll(struct trace_sampler *sampler)
{
	sampler->polled_ns = (int64_t)ring_monotonic_ns();
	trace_perf_rings_read(sampler->events.rings, &sampler->polled);
}

/* Parts the polled records into those up to ts and those for later. */
static void
pick_due(struct trace_sampler *sampler, int64_t ts)
{
	struct trace_perf_record record;
	struct perf_event_header header;

	sampler->due.count = sampler->later.len = 0;
	for (size_t at = 0; at < sampler->polled.len; at += header.size) {
		memcpy(&header, sampler->polled.bytes + at, sizeof(header));

		struct trace_str bytes = { sampler->polled.bytes + at, header.size };

		if (!trace_perf_record_parse(&sampler->events.layout, bytes, &record))
			trace_diagnostics_count(sampler->diag, TRACE_COUNT_UNKNOWN_RECORDS, 1);
		else if (record.ts <= ts)
			*TRACE_PUSH(sampler->due) = record;
		else
			trace_buf_put_str(&sampler->later, bytes);
	}
}

/* Those of one time stay in the order in which they were read. */
static int
compare_times(const void *left, const void *right)
{
	const struct trace_perf_record *a = left, *b = right;

	if (a->ts != b->ts)
		return a->ts > b->ts ? 1 : -1;
	return (a->body.bytes > b->body.bytes) - (a->body.bytes < b->body.bytes);
}

static uint64_t
key_of_event(const struct trace_perf_event *event, int32_t tid, int32_t cpu)
{
	return trace_hash_mix(trace_hash_mix((uintptr_t)event, (uint64_t)tid), (uint64_t)cpu);
}

static void
forget_ids(struct trace_sampler *sampler, int32_t tid)
{
	const struct trace_perf_events *events = &sampler->events;

	for (size_t i = 0; i < trace_perf_rings_cpu_count(events->rings); i++) {
		for (size_t purpose = 0; purpose < TRACE_PERF_PURPOSES; purpose++)
			trace_map_remove(&sampler->chosen_ids,
			    key_of_event(events->layout.events.items[purpose], tid,
				trace_perf_rings_cpu(events->rings, i)));
	}
}

/*
 * A thread that starts while a running process is being joined may both inherit the events and be
 * given its own. So for each thread, CPU and kind of event, only the first that is heard counts.
 */
static bool
is_repeated(struct trace_sampler *sampler, const struct trace_perf_record *record)
{
	if (sampler->events.opts.pid == 0 || record->header.type == PERF_RECORD_LOST)
		return false;
	if (record->header.type == PERF_RECORD_EXIT) {
		forget_ids(sampler, record->tid);
		return false;
	}

	struct trace_map_slot *chosen = trace_map_put(
	    &sampler->chosen_ids, key_of_event(record->event, record->tid, record->cpu));

	if (chosen->number == 0)
		chosen->number = record->id;
	return chosen->number != record->id;
}

static void
replay_due(struct trace_sampler *sampler)
{
	int64_t earliest_ns = TRACE_MAX(sampler->emitter->watermark_ns, sampler->start_ns);

	/* A mapping made on one CPU must be known before a sample in it on another. */
	qsort(sampler->due.items, sampler->due.count, sizeof(*sampler->due.items), compare_times);
	for (size_t i = 0; i < sampler->due.count; i++) {
		struct trace_perf_record *record = &sampler->due.items[i];

		if (is_repeated(sampler, record))
			continue;
		/* A virtual CPU can be held up between taking a sample and publishing it. */
		record->ts = TRACE_MAX(record->ts, earliest_ns);
		/* The switches have a ring of their own, so lost samples leave no gap in them. */
		if (record->header.type == PERF_RECORD_LOST && !record->event->attr.context_switch)
			record->cpu = -1;
		trace_perf_replay_record(&sampler->replay, record);
	}
}

int64_t
trace_sampler_advance(struct trace_sampler *sampler, struct trace_emitter *emitter, int64_t ts)
{
	struct trace_perf_stacks *stacks = sampler->replay.stacks;
	int64_t complete_ns = ts;

	sampler->emitter = emitter;
	for (size_t i = 0; i < sampler->early.count; i++)
		pass_batch(sampler, sampler->early.items[i]);
	sampler->early.count = 0;
	pick_due(sampler, ts);
	if (sampler->due.count > 0)
		replay_due(sampler);
	if (ts == INT64_MAX)
		trace_perf_stacks_finish(
		    stacks, TRACE_MAX(sampler->polled_ns, sampler->replay.last_ts));
	pass_batch(sampler, trace_perf_stacks_take(stacks, &complete_ns));
	emitter->has_failed |= trace_perf_stacks_push_if_full(stacks) < 0;
	sampler->polled.len = 0;
	trace_buf_put_str(&sampler->polled, trace_buf_str(&sampler->later));

	uint64_t lost = trace_perf_replay_lost(&sampler->replay);

	trace_diagnostics_count(
	    sampler->diag, TRACE_COUNT_LOST_SAMPLES, lost - sampler->lost_counted);
	sampler->lost_counted = lost;
	return complete_ns;
}
