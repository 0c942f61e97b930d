/*
 * The shared memory between traced threads and the collector: one sparse,
 * sealed memfd that the recorder holds and programs open through /proc.
 *
 * A thread claims a slot and with it two rings, each with one producer and one
 * consumer. It writes to the main ring. A signal handler that interrupts it in
 * mid-record writes to the side ring.
 *
 * The file holds struct ring_arena, the sites, their text, the rings of each slot and the burst
 * rings, in that order. It is over 3 GiB long, so a process maps each part when it first uses it.
 */
#ifndef TRACE_RUNTIME_RING_H
#define TRACE_RUNTIME_RING_H

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define RING_SESSION_VARIABLE "TRACEPIPE_SESSION" /* "/proc/PID/fd/N:NAME OF THE MEMFD" */
#define RING_OUTPUT_VARIABLE "TRACEPIPE_OUTPUT"
#define RING_MAGIC UINT64_C(0x31676e6972706974) /* changes with the layout */

enum {
	RING_SLOTS = 16384,
	RING_BURST_SLOTS = 8, /* see RING_OWNER_BURST */
	RING_BURST_CELLS = 512 * 1024,
	RING_LARGE_SLOTS = 32, /* the first slots, which most programs never leave */
	RING_LARGE_CELLS = 128 * 1024,
	RING_SMALL_CELLS = 8 * 1024,
	RING_SIDE_CELLS = 4 * 1024,
	RING_MAX_TEXT = 4096, /* bytes of a payload, and of each string of a site */
	RING_SITE_BITS = 20,
	RING_SITES = 1 << RING_SITE_BITS,
	RING_SITE_BUCKETS = 1 << 16,
	RING_SITE_TEXT = 64 << 20,
	RING_PAGE = 64 * 1024, /* a multiple of every page size */
	RING_NAME_SIZE = 64,
};

/*
 * A record is a cell, then as many cells as its payload fills. `what` has the
 * kind in its low byte, a site above that, and a number in the rest.
 */
struct ring_cell {
	uint64_t ticks;
	uint64_t what;
};

enum ring_kind {
	/* These open a scope. */
	RING_BEGIN = 1,
	RING_CALL, /* site: the module; number: the function's address in that file */
	RING_HIDDEN_BEGIN,
	/* These close one. */
	RING_END,    /* number: whether it is important */
	RING_RETURN, /* as RING_CALL */
	RING_HIDDEN_END,
	RING_MARK,
	RING_WAIT,     /* for room in this ring; number: 1 at its begin, 0 at its end */
	RING_POSITION, /* side ring: the next record goes where the main ring's head was `ticks` */
	/* These have a payload; number: its length, and above RING_LENGTH_BITS its type. */
	RING_HELLO, /* struct ring_hello; scopes that are still open belong to a former program */
	RING_ARG,
	RING_COUNTER,
	RING_ASYNC_BEGIN,
	RING_ASYNC_END,
	RING_THREAD_NAME,
	RING_STEP_BEGIN, /* struct ring_step, to the end of the name */
	RING_STEP_END,   /* struct ring_outcome */
	RING_FLOW_OUT,
	RING_FLOW_IN,
	RING_KINDS,
};

enum { RING_NUMBER_SHIFT = 8 + RING_SITE_BITS, RING_LENGTH_BITS = 16 };

struct ring_hello {
	char process[RING_NAME_SIZE];
	char thread[16];
	uint8_t forked; /* it will close scopes that its parent opened */
};

/* The command of a nested trace-record. */
struct ring_step {
	int32_t parent; /* pid of the trace-record around that one */
	char name[RING_MAX_TEXT - sizeof(int32_t)];
};

/* How a command ended, and what it used, with the children that it waited for. */
struct ring_outcome {
	int32_t status; /* as a shell gives it */
	int32_t signal; /* that ended it, or 0 */
	int64_t cpu_ns;
	int64_t max_rss_bytes;
};

/* Positions count cells and never wrap. */
struct ring_ends {
	_Alignas(64) _Atomic uint64_t head; /* released by the producer after the cells */
	_Atomic uintptr_t busy; /* nonzero from before the clock is read until head has moved */
	_Alignas(64) _Atomic uint64_t tail; /* released by the consumer after the cells */
};

struct ring_slot {
	struct ring_ends main, side;
};

/* A constant shared by every process that has the same one. Site 0 stands for "table full". */
struct ring_site {
	uint32_t next; /* in its bucket; always lower, so a chain ends */
	uint32_t text; /* offset of name, category and file, each with its NUL */
	uint32_t text_size;
	uint32_t line;
	uint32_t important;
};

/* An owner is pid << 32 | tid with these flags, or 0 for a free slot. */
#define RING_OWNER_FOREIGN (UINT64_C(1) << 63) /* ids of another pid namespace */
#define RING_OWNER_GONE (UINT64_C(1) << 62)    /* the collector is about to free the slot */
/*
 * In the first RING_BURST_SLOTS slots, the thread writes to the slot's burst rings. Instrumented
 * calls fill a large ring in little over a millisecond, which is less than the collector may wait
 * for a CPU. A program whose address space is limited does without them.
 */
#define RING_OWNER_BURST (UINT64_C(1) << 31)

enum ring_count {
	RING_DROPPED, /* events for which there was no room */
	RING_WAITS,
	RING_CUT, /* strings longer than RING_MAX_TEXT, and arguments dropped from a kept scope */
	RING_COUNTS,
};

/* What the recorder fixes before any program starts. */
struct ring_settings {
	uint64_t magic;
	uint64_t pid_namespace;
	uint32_t use_counter; /* ticks are the processor's, not nanoseconds */
	uint32_t drop;
};

struct ring_arena {
	struct ring_settings settings;
	_Atomic uint32_t recorder; /* a robust futex: its tid, which the kernel clears at death */
	_Atomic uint32_t asleep;   /* a futex: the collector sleeps while it is 1 */
	_Atomic uint32_t leaving;  /* a futex: 1 while an exiting program awaits the collector */
	_Atomic uint32_t slots_used;
	_Atomic uint32_t sites_used, site_text_used;
	_Alignas(64) _Atomic uint64_t counts[RING_COUNTS];
	_Alignas(64) _Atomic uint64_t owners[RING_SLOTS];
	struct ring_slot slots[RING_SLOTS];
	_Atomic uint32_t buckets[RING_SITE_BUCKETS];
};

/* Where a thread's rings lie in the file: the main ring, and then the side ring. */
struct ring_place {
	size_t offset, size;
	uint64_t main_cells;
};

static inline uint64_t
ring_what(enum ring_kind kind, uint32_t site, uint64_t number)
{
	return kind | (uint64_t)site << 8 | number << RING_NUMBER_SHIFT;
}

static inline enum ring_kind
ring_kind_of(uint64_t what)
{
	return (enum ring_kind)(what & 0xff);
}

static inline bool
ring_kind_is_timed(enum ring_kind kind)
{
	return kind != RING_ARG && kind != RING_HIDDEN_BEGIN && kind != RING_HIDDEN_END;
}

static inline int32_t
ring_owner_pid(uint64_t owner)
{
	return (int32_t)((owner & (RING_OWNER_GONE - 1)) >> 32);
}

static inline int32_t
ring_owner_tid(uint64_t owner)
{
	return (int32_t)(owner & INT32_MAX);
}

static inline uint32_t
ring_site_of(uint64_t what)
{
	return (what >> 8) & (RING_SITES - 1);
}

static inline uint64_t
ring_number_of(uint64_t what)
{
	return what >> RING_NUMBER_SHIFT;
}

static inline size_t
ring_payload_size(uint64_t what)
{
	if (ring_kind_of(what) < RING_HELLO)
		return 0;
	return ring_number_of(what) & ((1 << RING_LENGTH_BITS) - 1);
}

static inline uint64_t
ring_record_cells(uint64_t what)
{
	size_t cell = sizeof(struct ring_cell);

	return 1 + (ring_payload_size(what) + cell - 1) / cell;
}

static inline size_t
ring_site_offset(uint32_t site)
{
	return offsetof(struct ring_arena, buckets) + sizeof(uint32_t) * RING_SITE_BUCKETS +
	    site * sizeof(struct ring_site);
}

static inline size_t
ring_text_offset(uint32_t text)
{
	return ring_site_offset(RING_SITES) + text;
}

static inline size_t
ring_size(uint64_t main_cells)
{
	return (main_cells + RING_SIDE_CELLS) * sizeof(struct ring_cell);
}

static inline size_t
ring_slot_offset(uint32_t slot)
{
	size_t start = (ring_text_offset(RING_SITE_TEXT) / RING_PAGE + 1) * RING_PAGE;
	size_t large = slot < RING_LARGE_SLOTS ? slot : RING_LARGE_SLOTS;

	return start + large * ring_size(RING_LARGE_CELLS) +
	    (slot - large) * ring_size(RING_SMALL_CELLS);
}

static inline size_t
ring_burst_offset(uint32_t slot)
{
	return ring_slot_offset(RING_SLOTS) + slot * ring_size(RING_BURST_CELLS);
}

static inline size_t
ring_file_size(void)
{
	return ring_burst_offset(RING_BURST_SLOTS);
}

static inline struct ring_place
ring_place_of(uint32_t slot, uint64_t owner)
{
	uint64_t cells = slot < RING_LARGE_SLOTS ? RING_LARGE_CELLS : RING_SMALL_CELLS;

	if (slot < RING_BURST_SLOTS && (owner & RING_OWNER_BURST) != 0)
		return (struct ring_place){ ring_burst_offset(slot), ring_size(RING_BURST_CELLS),
			RING_BURST_CELLS };
	return (struct ring_place){ ring_slot_offset(slot), ring_size(cells), cells };
}

static inline uint64_t
ring_monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t
ring_counter(void)
{
#if defined(__x86_64__)
	return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#else
	return ring_monotonic_ns();
#endif
}

static inline bool
ring_recorder_lives(struct ring_arena *arena)
{
	return (atomic_load(&arena->recorder) & FUTEX_TID_MASK) != 0;
}

/* Sleeps while *word is `value`, for less than a second. Changes errno. */
static inline void
ring_sleep(_Atomic uint32_t *word, uint32_t value, long timeout_ns)
{
	struct timespec timeout = { .tv_nsec = timeout_ns };

	syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout, NULL, 0);
}

/* Clears *word and wakes those who sleep on it. Changes errno. */
static inline void
ring_wake(_Atomic uint32_t *word)
{
	if (atomic_load(word) != 0 && atomic_exchange(word, 0) != 0)
		syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

#endif
