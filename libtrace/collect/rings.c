#include "collect/rings.h"

enum {
	CLOCK_SLACK_NS = 100000000,
	MAX_BAD_HEADS = 3,
	STRIDE_CELLS = 4096, /* read before the producer is told of the room */
};

int
trace_rings_open(struct trace_rings *rings, struct trace_decoder *decoder,
    struct trace_session *session, uint32_t slot, uint64_t owner)
{
	struct ring_place place = ring_place_of(slot, owner);
	const struct ring_cell *cells = trace_session_rings(session, place);
	struct ring_arena *arena = session->arena;
	uint64_t count = place.main_cells;

	if (cells == NULL)
		return trace_fail_errno(
		    decoder->diag, "cannot map the rings of a thread (see ulimit -v)");
	*rings = (struct trace_rings){
		.decoder = decoder,
		.main = { &arena->slots[slot].main, cells, .mask = count - 1 },
		.side = { &arena->slots[slot].side, cells + count, .mask = RING_SIDE_CELLS - 1 },
		.scopes = { &decoder->emitter, decoder->diag, decoder->min_dur_ns,
		    .thread = { .pid = ring_owner_pid(owner), .tid = ring_owner_tid(owner) } },
	};
	return 0;
}

bool
trace_rings_are_busy(const struct trace_rings *rings)
{
	return atomic_load(&rings->main.ends->busy) != 0 ||
	    atomic_load(&rings->side.ends->busy) != 0;
}

void
trace_rings_abandon(struct trace_rings *rings, int64_t ts)
{
	if (rings->hello_ns != 0)
		rings->decoder->elapsed_ns += rings->active_ns - rings->hello_ns;
	rings->hello_ns = 0;
	rings->last_ns = TRACE_MAX(rings->last_ns, ts);
	trace_scopes_abandon(&rings->scopes, rings->last_ns);
	if (rings->runs_step)
		trace_steps_end(
		    rings->decoder->steps, rings->last_ns, rings->scopes.thread.pid, NULL);
	rings->runs_step = false;
}

/* Each word is read once, so what was checked is what is used. */
static struct ring_cell
read_cell(const struct trace_ring *ring, uint64_t position)
{
	const volatile struct ring_cell *cell = &ring->cells[position & ring->mask];

	return (struct ring_cell){ cell->ticks, cell->what };
}

/* Moves last_ns on to the time of a record. False if it has no time that could be true. */
static bool
take_time(struct trace_rings *rings, uint64_t ticks)
{
	int64_t ns = trace_clock_ns(&rings->decoder->clock, ticks);

	if (TRACE_UNLIKELY(ns > rings->horizon_ns))
		return false;
	rings->last_ns = TRACE_MAX(rings->last_ns, ns);
	return true;
}

static bool
take_event(struct trace_rings *rings, uint64_t what, enum tracepipe_type type, uint64_t value)
{
	const struct trace_site *site = trace_sites_get(&rings->decoder->sites, ring_site_of(what));

	if (site != NULL)
		trace_scopes_add_event(&rings->scopes,
		    &(struct trace_pending_event){ rings->last_ns, site->label, value,
			(uint8_t)ring_kind_of(what), (uint8_t)type, site->flags });
	return site != NULL;
}

static bool
take_arg(struct trace_rings *rings, uint64_t what, enum tracepipe_type type, struct trace_str value)
{
	const struct trace_site *site = trace_sites_get(&rings->decoder->sites, ring_site_of(what));

	if (site != NULL)
		trace_scopes_add_arg(&rings->scopes, site->label->name, type, value);
	return site != NULL;
}

static void
take_hello(struct trace_rings *rings, const struct ring_hello *hello)
{
	struct trace_recorded_thread *thread = &rings->scopes.thread;

	trace_rings_abandon(rings, rings->last_ns);
	rings->hello_ns = rings->active_ns = rings->last_ns;
	rings->scopes.inherits_scopes = hello->forked != 0;
	memcpy(thread->process_name, hello->process, sizeof(thread->process_name) - 1);
	trace_recorded_thread_rename(thread,
	    (struct trace_str){ hello->thread, strnlen(hello->thread, sizeof(hello->thread)) });
}

static bool
take_payload(struct trace_rings *rings, uint64_t what, const union trace_payload *payload)
{
	struct trace_str bytes = { payload->bytes, ring_payload_size(what) };
	uint64_t type = ring_number_of(what) >> RING_LENGTH_BITS;
	bool is_number = type < TRACEPIPE_STRING && bytes.len == sizeof(payload->number);

	switch (ring_kind_of(what)) {
	case RING_HELLO:
		if (bytes.len != sizeof(payload->hello))
			return false;
		take_hello(rings, &payload->hello);
		return true;
	case RING_ARG:
		return (is_number || type == TRACEPIPE_STRING) &&
		    take_arg(rings, what, (enum tracepipe_type)type, bytes);
	case RING_THREAD_NAME:
		trace_recorded_thread_rename(&rings->scopes.thread, bytes);
		trace_emitter_use_thread(&rings->decoder->emitter, &rings->scopes.thread);
		return true;
	case RING_STEP_BEGIN:
		if (bytes.len < sizeof(payload->step.parent))
			return false;
		rings->runs_step = true;
		trace_steps_begin(rings->decoder->steps, rings->last_ns, rings->scopes.thread.pid,
		    payload->step.parent, trace_str_after(bytes, sizeof(payload->step.parent)));
		return true;
	case RING_STEP_END:
		if (bytes.len != sizeof(payload->outcome) || !rings->runs_step)
			return false;
		rings->runs_step = false;
		trace_steps_end(rings->decoder->steps, rings->last_ns, rings->scopes.thread.pid,
		    &payload->outcome);
		return true;
	default:
		return is_number &&
		    take_event(rings, what, (enum tracepipe_type)type, payload->number);
	}
}

static bool
take_begin(struct trace_rings *rings, uint64_t what)
{
	const struct trace_site *site = trace_sites_get(&rings->decoder->sites, ring_site_of(what));

	if (site != NULL)
		trace_scopes_begin(&rings->scopes, site->label, 0, rings->last_ns, site->flags);
	return site != NULL;
}

static bool
take_call(struct trace_rings *rings, uint64_t what)
{
	const struct trace_label *label = trace_sites_function(&rings->decoder->sites, what);

	if (label != NULL)
		trace_scopes_begin(&rings->scopes, label, what, rings->last_ns, 0);
	return label != NULL;
}

static uint64_t
call_of_return(uint64_t what)
{
	return what - RING_RETURN + RING_CALL;
}

/* A record without a payload. Bits that its kind leaves clear expose most garbage. */
static bool
take_bare(struct trace_rings *rings, uint64_t what)
{
	struct trace_scopes *scopes = &rings->scopes;
	enum ring_kind kind = ring_kind_of(what);

	if (kind == RING_BEGIN)
		return ring_number_of(what) == 0 && take_begin(rings, what);
	if (kind == RING_MARK)
		return ring_number_of(what) == 0 && take_event(rings, what, TRACEPIPE_INT, 0);
	if (kind == RING_CALL)
		return take_call(rings, what);
	if (kind == RING_RETURN) {
		trace_scopes_end(scopes, call_of_return(what), rings->last_ns, 0);
	} else if (what == RING_END || what == RING_HIDDEN_END) {
		trace_scopes_end(scopes, 0, rings->last_ns, 0);
	} else if (what == ring_what(RING_END, 0, 1)) {
		trace_scopes_end(scopes, 0, rings->last_ns, TRACE_FLAG_IMPORTANT);
	} else if (what == ring_what(RING_WAIT, 0, 1)) {
		trace_scopes_begin(
		    scopes, rings->decoder->wait_label, TRACE_SCOPE_WAIT, rings->last_ns, 0);
	} else if (what == RING_WAIT) {
		trace_scopes_end(scopes, TRACE_SCOPE_WAIT, rings->last_ns, 0);
	} else if (what == RING_HIDDEN_BEGIN) {
		trace_scopes_begin(scopes, NULL, 0, rings->last_ns, 0);
	} else {
		return false;
	}
	return true;
}

/* Whether a macro or an instrumented call read the clock for the record. */
static bool
is_event(enum ring_kind kind)
{
	return ring_kind_is_timed(kind) && kind != RING_HELLO && kind != RING_WAIT &&
	    kind != RING_STEP_BEGIN && kind != RING_STEP_END;
}

/* Moves the tail past the record there. False if it makes no sense. */
static bool
take_record(struct trace_rings *rings, struct trace_ring *ring, uint64_t end)
{
	struct ring_cell cell = read_cell(ring, ring->tail);
	uint64_t cells = ring_record_cells(cell.what);
	union trace_payload *payload = &rings->decoder->payload;

	if (ring_kind_of(cell.what) >= RING_KINDS || cells > end - ring->tail ||
	    ring_payload_size(cell.what) > RING_MAX_TEXT ||
	    (ring_kind_is_timed(ring_kind_of(cell.what)) && !take_time(rings, cell.ticks)))
		return false;
	for (uint64_t i = 1; i < cells; i++) {
		struct ring_cell piece = read_cell(ring, ring->tail + i);

		memcpy(payload->bytes + (i - 1) * sizeof(piece), &piece, sizeof(piece));
	}
	if (ring_kind_of(cell.what) < RING_HELLO ? !take_bare(rings, cell.what)
						 : !take_payload(rings, cell.what, payload))
		return false;
	rings->decoder->events += is_event(ring_kind_of(cell.what));
	ring->tail += cells;
	return true;
}

/* False, with nothing done, if take_record() must have it. */
static inline bool
take_plain(struct trace_plain_run *run, const struct trace_sites *sites, uint64_t what, int64_t ts)
{
	if (what == RING_END)
		return trace_plain_run_end(run, 0, ts);
	if (what == ring_what(RING_BEGIN, ring_site_of(what), 0)) {
		const struct trace_site *site = trace_sites_known(sites, ring_site_of(what));

		if (site == NULL)
			return false;
		trace_plain_run_begin(run, site->label, 0, ts, site->flags);
		return true;
	}
	if (ring_kind_of(what) == RING_CALL) {
		const struct trace_label *label = trace_sites_known_function(sites, what);

		if (label == NULL)
			return false;
		trace_plain_run_begin(run, label, what, ts, 0);
		return true;
	}
	return ring_kind_of(what) == RING_RETURN &&
	    trace_plain_run_end(run, call_of_return(what), ts);
}

/* The collector's inner loop: takes plain begins and ends for as long as they come. */
static void
take_plain_run(struct trace_rings *rings, struct trace_ring *ring, uint64_t stop)
{
	struct trace_plain_run run = trace_plain_run_start(&rings->scopes);
	const struct trace_clock clock = rings->decoder->clock;
	const struct trace_sites sites = rings->decoder->sites;
	struct trace_ring at = *ring;
	int64_t last_ns = rings->last_ns, horizon_ns = rings->horizon_ns;

	if (run.room == 0)
		return;
	for (stop = at.tail + TRACE_MIN(stop - at.tail, run.room); at.tail != stop; at.tail++) {
		struct ring_cell cell = read_cell(&at, at.tail);
		int64_t ns = trace_clock_ns(&clock, cell.ticks);

		ns = TRACE_MAX(ns, last_ns);
		if (ns > horizon_ns || !take_plain(&run, &sites, cell.what, ns))
			break;
		last_ns = ns;
	}
	trace_plain_run_stop(run, &rings->scopes);
	rings->last_ns = last_ns;
	rings->decoder->events += (int64_t)(at.tail - ring->tail);
	ring->tail = at.tail;
}

static void
report_damage(struct trace_rings *rings, uint64_t lost)
{
	const struct trace_recorded_thread *thread = &rings->scopes.thread;

	trace_damage(rings->decoder->diag, TRACE_COUNT_DAMAGED_BLOCKS,
	    "pid %d, tid %d: the program wrote over its ring; look for a stray pointer in it",
	    thread->pid, thread->tid);
	trace_diagnostics_count(rings->decoder->diag, TRACE_COUNT_LOST_EVENTS, lost);
}

/* Nothing marks where the next record starts, so all up to the head is lost. */
static void
skip_to(struct trace_rings *rings, struct trace_ring *ring, uint64_t head)
{
	report_damage(rings, TRACE_MIN(head - ring->tail, ring->mask + 1));
	trace_scopes_abandon(&rings->scopes, rings->last_ns);
	ring->tail = head;
}

/* Takes the records that start before `stop`; none may reach past `end`. */
static void
take_records(struct trace_rings *rings, struct trace_ring *ring, uint64_t stop, uint64_t end)
{
	while ((int64_t)(stop - ring->tail) > 0) {
		take_plain_run(rings, ring, stop);
		if (ring->tail != stop && !take_record(rings, ring, end))
			skip_to(rings, ring, end);
		trace_emitter_push_if_full(&rings->decoder->emitter);
	}
}

static void
drain_main(struct trace_rings *rings, uint64_t end)
{
	struct trace_ring *ring = &rings->main;

	while (ring->tail != end) {
		take_records(
		    rings, ring, ring->tail + TRACE_MIN(end - ring->tail, STRIDE_CELLS), end);
		atomic_store_explicit(&ring->ends->tail, ring->tail, memory_order_release);
	}
}

/* Each record of the side ring goes at the place in the main ring where its signal came. */
static void
drain_side(struct trace_rings *rings, uint64_t side_head, uint64_t main_head)
{
	struct trace_ring *side = &rings->side;

	while (side->tail != side_head) {
		struct ring_cell position = read_cell(side, side->tail);
		uint64_t ahead = position.ticks - rings->main.tail;

		if (position.what != RING_POSITION || side_head - side->tail < 2) {
			skip_to(rings, side, side_head);
			return;
		}
		if (ahead <= main_head - rings->main.tail)
			drain_main(rings, position.ticks);
		else if (ahead <= rings->main.mask + 1)
			return; /* the main ring moved on after its head was read */
		side->tail++;
		take_records(rings, side, side->tail + 1, side_head);
	}
}

/* The producer has its own copy of the head, so a garbled one is mended by its next record. */
static uint64_t
read_head(struct trace_rings *rings, struct trace_ring *ring)
{
	uint64_t head = atomic_load_explicit(&ring->ends->head, memory_order_acquire);

	if (head - ring->tail <= ring->mask + 1) {
		if (head != ring->tail)
			ring->bad_heads = 0;
		return head;
	}
	if (++ring->bad_heads < MAX_BAD_HEADS) {
		report_damage(rings, 1);
		atomic_compare_exchange_strong(&ring->ends->head, &head, ring->tail);
	} else {
		skip_to(rings, ring, head);
	}
	return ring->tail;
}

static void
publish_tail(struct trace_ring *ring)
{
	if (atomic_load_explicit(&ring->ends->tail, memory_order_relaxed) != ring->tail)
		atomic_store_explicit(&ring->ends->tail, ring->tail, memory_order_release);
}

uint64_t
trace_rings_drain(struct trace_rings *rings)
{
	struct trace_decoder *decoder = rings->decoder;

	rings->last_ns = TRACE_MAX(rings->last_ns, decoder->emitter.watermark_ns);

	/* In this order, every side record that belongs before the main head is seen. */
	uint64_t main_head = read_head(rings, &rings->main);
	uint64_t side_head = read_head(rings, &rings->side);
	uint64_t cells = (main_head - rings->main.tail) + (side_head - rings->side.tail);

	if (cells > 0) {
		rings->horizon_ns = trace_clock_update(&decoder->clock) + CLOCK_SLACK_NS;
		drain_side(rings, side_head, main_head);
		drain_main(rings, main_head);
		rings->active_ns = rings->last_ns;
	}
	publish_tail(&rings->main);
	publish_tail(&rings->side);
	return cells;
}
