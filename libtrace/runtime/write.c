/* The general way to write a record: payloads, full rings, dropping and signal handlers. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "runtime/runtime.h"

enum {
	WAIT_NS = 50000,
	LONG_WAIT_NS = 5000000,
	SHORT_WAITS = 8,
	END_CELLS = 2,                     /* an end, with its position if it is in the side ring */
	WAIT_CELLS = 2,                    /* the same for the begin or the end of a wait */
	MAX_STRIDE = RING_LARGE_CELLS / 8, /* cells between two looks at the tail */
	WAKING_STRIDES = 4,                /* so many unread ones wake the collector */
	SIGNAL_FRAME = 512, /* the kernel puts more than this between a thread and its handler */
};

static bool
opens_scope(enum ring_kind kind)
{
	return kind <= RING_HIDDEN_BEGIN;
}

static bool
closes_scope(enum ring_kind kind)
{
	return kind >= RING_END && kind <= RING_HIDDEN_END;
}

static uint64_t
free_cells(const struct trace_rt_ring *ring)
{
	uint64_t used = ring->head - atomic_load_explicit(&ring->ends->tail, memory_order_acquire);

	return used <= ring->mask ? ring->mask + 1 - used : 0;
}

static uint64_t
read_clock(const struct trace_rt_ring *ring, enum ring_kind kind)
{
	if (!ring_kind_is_timed(kind))
		return 0;
	return ring->use_counter ? ring_counter() : ring_monotonic_ns();
}

static void
copy_payload(struct trace_rt_ring *ring, uint64_t position, const char *payload, size_t size)
{
	size_t index = position & ring->mask;
	size_t before_wrap = (ring->mask + 1 - index) * sizeof(struct ring_cell);

	if (size <= before_wrap) {
		memcpy(&ring->cells[index], payload, size);
	} else {
		memcpy(&ring->cells[index], payload, before_wrap);
		memcpy(ring->cells, payload + before_wrap, size - before_wrap);
	}
}

/* Writes a record for which there is room. The clock is read last, after any wait for that room. */
static void
put_record(
    struct trace_rt_thread *thread, struct trace_rt_ring *ring, uint64_t what, const void *payload)
{
	uint64_t at = ring->head;

	if (ring == &thread->side)
		ring->cells[at++ & ring->mask] =
		    (struct ring_cell){ atomic_load(&thread->main.ends->head), RING_POSITION };
	if (payload != NULL)
		copy_payload(ring, at + 1, payload, ring_payload_size(what));
	ring->cells[at & ring->mask] =
	    (struct ring_cell){ read_clock(ring, ring_kind_of(what)), what };
	trace_rt_publish(ring, ring->ends, at + ring_record_cells(what));
}

/*
 * The wait becomes a slice, so that it is in no scope's self time. Its begin is published before
 * the wait, in cells that are kept free for it: written afterwards, it would be older than the
 * collector's watermark by then. If a signal handler leaves the wait by longjmp, is_waiting stays
 * set, and the limit sends the next record here to write the end.
 */
static void
await_room(struct trace_rt_thread *thread, struct trace_rt_ring *ring, uint64_t cells)
{
	struct ring_arena *arena = trace_rt_arena();

	ring->limit = ring->head;
	if (!ring->is_waiting && free_cells(ring) >= WAIT_CELLS) {
		ring->is_waiting = true;
		put_record(thread, ring, ring_what(RING_WAIT, 0, 1), NULL);
	}
	trace_rt_count(RING_WAITS);
	for (unsigned i = 0; free_cells(ring) < cells; i++) {
		if (!ring_recorder_lives(arena))
			return;
		/* If the head was overwritten, the collector would wait for us in turn. */
		trace_rt_publish(ring, ring->ends, ring->head);
		ring_wake(&arena->asleep);
		ring_sleep(&arena->recorder, atomic_load(&arena->recorder),
		    i < SHORT_WAITS ? WAIT_NS << i / 2 : LONG_WAIT_NS);
	}
	if (ring->is_waiting)
		put_record(thread, ring, ring_what(RING_WAIT, 0, 0), NULL);
	ring->is_waiting = false;
}

/* Free cells that a wait does not need for its begin. */
static uint64_t
usable_cells(const struct trace_rt_ring *ring)
{
	uint64_t room = free_cells(ring);

	return room > WAIT_CELLS ? room - WAIT_CELLS : 0;
}

/* Free cells that no open scope needs for its end. */
static uint64_t
spare_cells(const struct trace_rt_ring *ring)
{
	uint64_t room = free_cells(ring);
	uint64_t kept = END_CELLS * ((uint64_t)ring->open_scopes + 1);

	return room > kept ? room - kept : 0;
}

/* Says whether `cells` more fit, and sets how far the thread may go without asking again. */
static bool
make_room(
    struct trace_rt_thread *thread, struct trace_rt_ring *ring, enum ring_kind kind, uint64_t cells)
{
	/* What names or ends a thread or a step is rare, and no scope makes sense without it. */
	bool may_drop = trace_rt_process->settings.drop && kind != RING_HELLO &&
	    kind != RING_STEP_BEGIN && kind != RING_STEP_END;
	uint64_t stride = ring->mask < RING_LARGE_CELLS ? (ring->mask + 1) / 8 : MAX_STRIDE;
	int saved_errno = errno;

	if (ring->open_scopes < 0) /* a fork or a stray end */
		ring->open_scopes = 0;
	if (ring->is_waiting || (!may_drop && usable_cells(ring) < cells))
		await_room(thread, ring, cells + stride);
	if (ring->mask + 1 - free_cells(ring) >= WAKING_STRIDES * stride)
		ring_wake(&trace_rt_arena()->asleep);
	errno = saved_errno;

	/* Each cell before the limit might open a scope, whose end must then fit. */
	uint64_t room = trace_rt_process->settings.drop ? spare_cells(ring) / (1 + END_CELLS)
							: usable_cells(ring);
	ring->limit = ring->head + (room < stride ? room : stride);
	if (!may_drop || (closes_scope(kind) && ring->open_scopes > 0))
		return free_cells(ring) >= cells;
	return spare_cells(ring) >= cells;
}

static void
count_dropped(enum ring_kind kind)
{
	if (kind != RING_HIDDEN_BEGIN && kind != RING_HIDDEN_END && kind != RING_ARG &&
	    kind != RING_THREAD_NAME)
		trace_rt_count(RING_DROPPED);
}

/* Everything up to the end of a dropped scope goes with it. */
static void
drop(struct trace_rt_ring *ring, enum ring_kind kind)
{
	count_dropped(kind);
	if (kind == RING_THREAD_NAME || (kind == RING_ARG && ring->dropped_open == 0))
		trace_rt_count(RING_CUT);
	ring->limit = ring->head;
	if (opens_scope(kind))
		ring->dropped_open++;
	else if (closes_scope(kind) && ring->dropped_open > 0)
		ring->dropped_open--;
}

static void
append(
    struct trace_rt_thread *thread, struct trace_rt_ring *ring, uint64_t what, const void *payload)
{
	enum ring_kind kind = ring_kind_of(what);
	uint64_t cells = (ring == &thread->side) + ring_record_cells(what);

	if (ring->head + cells > ring->limit &&
	    (ring->dropped_open > 0 || !make_room(thread, ring, kind, cells))) {
		drop(ring, kind);
		return;
	}
	ring->open_scopes += opens_scope(kind) - closes_scope(kind);
	put_record(thread, ring, what, payload);
}

/*
 * Whether a record of this ring is half written and will be resumed. One that a
 * handler left by longjmp will not be: then we are no deeper on the stack than it was.
 */
static bool
is_interrupted(const struct trace_rt_ring *ring, const void *frame)
{
	uintptr_t writer = atomic_load_explicit(&ring->ends->busy, memory_order_relaxed);
	stack_t stack;

	if (writer == 0)
		return false;
	return (uintptr_t)frame + SIGNAL_FRAME < writer ||
	    (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK));
}

static struct trace_rt_ring *
pick_ring(struct trace_rt_thread *thread, const void *frame)
{
	if (!is_interrupted(&thread->main, frame))
		return &thread->main;
	if (!is_interrupted(&thread->side, frame))
		return &thread->side;
	return NULL;
}

bool
trace_rt_write(uint64_t what, const void *payload)
{
	struct trace_rt_thread *thread = trace_rt_self;
	const void *frame = __builtin_frame_address(0);

	if (!ring_recorder_lives(trace_rt_arena()))
		return false;
	if (thread == NULL || thread->main.ends == NULL)
		thread = trace_rt_claim();

	struct trace_rt_ring *ring = thread == NULL ? NULL : pick_ring(thread, frame);
	if (ring == NULL) {
		count_dropped(ring_kind_of(what));
		return true;
	}
	trace_rt_enter(ring->ends, frame);
	append(thread, ring, what, payload);
	trace_rt_leave(ring->ends);
	return true;
}
