#include "collect/collector.h"

#include <errno.h>
#include <signal.h>

#include "collect/rings.h"
#include "model/overhead.h"

enum {
	WATERMARK_PERIOD_NS = 40000000,
	/* A thread's clock may be read a moment before others can see that it is busy. */
	WATERMARK_MARGIN_NS = 1000000,
	/*
	 * A thread in mid-record holds the watermark back this long; after that its record is
	 * delayed.
	 */
	LONGEST_RECORD_NS = 150000000,
	LONGEST_PROBE_GAP_NS = 50000000,
	SHORTEST_REST_NS = 100000,
	LONGEST_REST_NS = 10000000,
	CELLS_WORTH_A_VISIT = RING_SMALL_CELLS / 4,
};

struct thread {
	struct trace_rings rings;
	uint64_t owner;
	int64_t complete_ns; /* it has published every record from before this */
	int64_t active_ns, probe_due_ns;
};

struct trace_collector {
	struct trace_decoder decoder;
	struct trace_session *session;
	struct trace_sampler *sampler;
	struct thread *threads[RING_SLOTS];
	uint32_t slots_used;
	int64_t watermark_due_ns;
	uint64_t counted_ns;
	uint64_t most_cells; /* that one thread had at the last visit */
	long rest_ns;
	int64_t command_cpu_ns; /* 0 until the command has ended */
};

struct trace_collector *
trace_collector_new(struct trace_session *session, const struct trace_collector_opts *opts,
    struct trace_diagnostics *diag)
{
	struct trace_collector *collector = TRACE_NEW(struct trace_collector);
	struct trace_decoder *decoder = &collector->decoder;

	collector->session = session;
	collector->sampler = opts->sampler;
	collector->rest_ns = SHORTEST_REST_NS;
	decoder->diag = diag;
	decoder->min_dur_ns = opts->min_dur_ns;
	decoder->steps = trace_steps_new(&decoder->emitter, diag);
	trace_emitter_start(&decoder->emitter, opts->sink, opts->part);
	trace_sites_start(&decoder->sites, session->fd, &decoder->emitter.lasting, diag);
	decoder->wait_label = trace_builder_label(&decoder->emitter.lasting,
	    &(struct trace_label_spec){
		.name = TRACE_STR("[ring wait]"), .cat = TRACE_STR("recorder") });
	trace_clock_start(&decoder->clock, session->settings.use_counter);
	collector->counted_ns = ring_monotonic_ns();
	decoder->emitter.watermark_ns = (int64_t)collector->counted_ns;
	return collector;
}

static void
forget_thread(struct trace_collector *collector, uint32_t slot)
{
	if (collector->threads[slot] != NULL)
		trace_scopes_free(&collector->threads[slot]->rings.scopes);
	free(collector->threads[slot]);
	collector->threads[slot] = NULL;
}

void
trace_collector_free(struct trace_collector *collector)
{
	if (collector == NULL)
		return;
	for (uint32_t slot = 0; slot < collector->slots_used; slot++)
		forget_thread(collector, slot);
	trace_steps_free(collector->decoder.steps);
	trace_sites_free(&collector->decoder.sites);
	trace_emitter_free(&collector->decoder.emitter);
	free(collector);
}

static void
report_overwritten(struct trace_collector *collector)
{
	trace_damage(collector->decoder.diag, TRACE_COUNT_DAMAGED_BLOCKS,
	    "a program wrote over the table of rings; look for a stray pointer in it");
}

static void
adopt_threads(struct trace_collector *collector, int64_t now_ns)
{
	struct ring_arena *arena = collector->session->arena;
	uint32_t used = atomic_load(&arena->slots_used);

	collector->slots_used = TRACE_MAX(collector->slots_used, TRACE_MIN(used, RING_SLOTS));
	for (uint32_t slot = 0; slot < collector->slots_used; slot++) {
		uint64_t owner = atomic_load(&arena->owners[slot]);
		struct thread *thread = collector->threads[slot];

		if (thread == NULL && owner != 0) {
			thread = collector->threads[slot] = TRACE_NEW(struct thread);
			thread->owner = owner;
			thread->active_ns = now_ns;
			if (trace_rings_open(&thread->rings, &collector->decoder,
				collector->session, slot, owner) < 0) {
				forget_thread(collector, slot);
				collector->decoder.emitter.has_failed = true;
			}
		} else if (thread != NULL && owner != thread->owner) {
			report_overwritten(collector);
			atomic_store(&arena->owners[slot], thread->owner);
		}
	}
}

/* The thread in the slot is dead, and has been since ts. */
static void
retire(struct trace_collector *collector, uint32_t slot, int64_t ts)
{
	struct ring_arena *arena = collector->session->arena;
	struct thread *thread = collector->threads[slot];

	atomic_store(&arena->owners[slot], thread->owner | RING_OWNER_GONE);
	trace_rings_drain(&thread->rings);
	trace_rings_abandon(&thread->rings, ts);
	forget_thread(collector, slot);
	memset(&arena->slots[slot], 0, sizeof(arena->slots[slot]));
	atomic_store(&arena->owners[slot], 0);
}

static bool
is_dead(uint64_t owner)
{
	return (owner & RING_OWNER_FOREIGN) == 0 &&
	    tgkill(ring_owner_pid(owner), ring_owner_tid(owner), 0) < 0 && errno != EPERM;
}

/* Gives the time before which the thread has no more records. */
static int64_t
visit(struct trace_collector *collector, uint32_t slot, int64_t now_ns)
{
	struct thread *thread = collector->threads[slot];
	bool is_busy = trace_rings_are_busy(&thread->rings);
	uint64_t cells = trace_rings_drain(&thread->rings);

	collector->most_cells = TRACE_MAX(collector->most_cells, cells);
	if (cells > 0)
		thread->active_ns = thread->probe_due_ns = now_ns;
	thread->complete_ns = TRACE_MAX(TRACE_MAX(thread->complete_ns, thread->rings.last_ns),
	    now_ns - (is_busy ? LONGEST_RECORD_NS : WATERMARK_MARGIN_NS));

	/* Most threads that fall silent have just ended, so ask soon, then less and less often. */
	if (cells > 0 || now_ns < thread->probe_due_ns)
		return thread->complete_ns;
	thread->probe_due_ns = now_ns + TRACE_MIN(now_ns - thread->active_ns, LONGEST_PROBE_GAP_NS);
	if (!is_dead(thread->owner))
		return thread->complete_ns;
	retire(collector, slot, now_ns);
	return now_ns;
}

static void
take_counts(struct trace_collector *collector)
{
	static const enum trace_count counts[RING_COUNTS] = {
		[RING_DROPPED] = TRACE_COUNT_DROPPED_EVENTS,
		[RING_WAITS] = TRACE_COUNT_RING_WAITS,
		[RING_CUT] = TRACE_COUNT_CUT_STRINGS,
	};
	bool is_overwritten = trace_session_mend(collector->session);
	uint64_t since_ns = collector->counted_ns;

	collector->counted_ns = ring_monotonic_ns();
	for (int kind = 0; kind < RING_COUNTS; kind++) {
		uint64_t count = atomic_exchange(&collector->session->arena->counts[kind], 0);

		/* No shared counter rises more than once a nanosecond. */
		if (count > ring_monotonic_ns() - since_ns)
			is_overwritten = true;
		else
			trace_diagnostics_count(collector->decoder.diag, counts[kind], count);
	}
	if (is_overwritten)
		report_overwritten(collector);
}

/* Writes what does not come straight from a thread's ring. Gives the time up to which it has. */
static int64_t
advance_others(struct trace_collector *collector, int64_t complete_ns)
{
	take_counts(collector);
	trace_steps_advance(collector->decoder.steps, complete_ns);
	if (collector->sampler == NULL)
		return complete_ns;
	return trace_sampler_advance(collector->sampler, &collector->decoder.emitter, complete_ns);
}

static void
write_watermark(struct trace_collector *collector, int64_t complete_ns)
{
	int64_t watermark_ns = complete_ns;

	for (uint32_t slot = 0; slot < collector->slots_used; slot++) {
		if (collector->threads[slot] != NULL) {
			int64_t pending_ns = trace_scopes_advance(
			    &collector->threads[slot]->rings.scopes, complete_ns);

			watermark_ns = TRACE_MIN(watermark_ns, pending_ns);
		}
	}
	complete_ns = advance_others(collector, complete_ns);
	trace_emitter_push(&collector->decoder.emitter, TRACE_MIN(watermark_ns, complete_ns));
}

int
trace_collector_poll(struct trace_collector *collector)
{
	/* Read first: a thread that claims a slot unseen, or turns busy unseen, records later. */
	int64_t now_ns = (int64_t)ring_monotonic_ns();
	int64_t complete_ns = now_ns - WATERMARK_MARGIN_NS;

	collector->most_cells = 0;
	adopt_threads(collector, now_ns);
	for (uint32_t slot = 0; slot < collector->slots_used; slot++) {
		if (collector->threads[slot] != NULL) {
			int64_t thread_ns = visit(collector, slot, now_ns);

			complete_ns = TRACE_MIN(complete_ns, thread_ns);
		}
	}
	if (collector->sampler != NULL)
		trace_sampler_poll(collector->sampler);
	if (now_ns >= collector->watermark_due_ns) {
		write_watermark(collector, complete_ns);
		collector->watermark_due_ns = now_ns + WATERMARK_PERIOD_NS;
	}
	return collector->decoder.emitter.has_failed ? -1 : 0;
}

/*
 * A producer wakes the collector only when its ring fills up, since that costs it a system call.
 * So the sleep is short while events come fast, and doubles while they do not. There is none if
 * the last visit found so many cells that a ring could fill meanwhile.
 */
void
trace_collector_rest(struct trace_collector *collector)
{
	_Atomic uint32_t *asleep = &collector->session->arena->asleep;

	if (collector->most_cells >= CELLS_WORTH_A_VISIT)
		collector->rest_ns = SHORTEST_REST_NS;
	else
		collector->rest_ns = TRACE_MIN(2 * collector->rest_ns, LONGEST_REST_NS);
	if (collector->most_cells >= RING_SMALL_CELLS / 2 &&
	    (collector->slots_used > RING_LARGE_SLOTS ||
		collector->most_cells >= RING_LARGE_CELLS / 4))
		return;
	atomic_store(asleep, 1);
	ring_sleep(asleep, 1, collector->rest_ns);
	atomic_store(asleep, 0);
}

void
trace_collector_begin_command(struct trace_collector *collector, const char *name)
{
	trace_steps_begin(collector->decoder.steps, (int64_t)ring_monotonic_ns(), getpid(), 0,
	    trace_str_of(name));
}

void
trace_collector_end_command(struct trace_collector *collector, const struct trace_command *command)
{
	struct trace_decoder *decoder = &collector->decoder;
	int64_t ts = TRACE_MAX(command->end_ns, decoder->emitter.watermark_ns);

	adopt_threads(collector, ts);
	for (uint32_t slot = 0; slot < collector->slots_used; slot++) {
		const struct thread *thread = collector->threads[slot];

		if (thread != NULL && ring_owner_pid(thread->owner) == command->pid &&
		    is_dead(thread->owner))
			retire(collector, slot, ts);
	}
	trace_steps_end(decoder->steps, ts, getpid(), &command->outcome);
	collector->command_cpu_ns = command->outcome.cpu_ns;
}

/* Without a command there is no CPU time, and the threads' elapsed time stands in for it. */
static void
state_overhead(struct trace_collector *collector)
{
	struct trace_decoder *decoder = &collector->decoder;

	if (decoder->events == 0)
		return;
	trace_overhead_add(&decoder->emitter.builder,
	    &(struct trace_overhead){ .events = decoder->events,
		.cost_ns =
		    (int64_t)((double)decoder->events * trace_clock_read_cost_ns(&decoder->clock)),
		.total_ns = collector->command_cpu_ns > 0 ? collector->command_cpu_ns
							  : decoder->elapsed_ns });
}

int
trace_collector_finish(struct trace_collector *collector)
{
	int64_t now_ns = (int64_t)ring_monotonic_ns();

	adopt_threads(collector, now_ns);
	for (uint32_t slot = 0; slot < collector->slots_used; slot++) {
		if (collector->threads[slot] != NULL) {
			trace_rings_drain(&collector->threads[slot]->rings);
			trace_rings_abandon(&collector->threads[slot]->rings, now_ns);
		}
	}
	if (collector->sampler != NULL)
		trace_sampler_poll(collector->sampler);
	advance_others(collector, INT64_MAX);
	state_overhead(collector);
	trace_steps_state_failures(collector->decoder.steps);
	trace_emitter_push(&collector->decoder.emitter, TRACE_NONE);
	return collector->decoder.emitter.has_failed ? -1 : 0;
}
