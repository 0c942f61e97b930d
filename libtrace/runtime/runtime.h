/*
 * What the files of the runtime share. A process may hold several copies of the
 * runtime, one for each library that linked it; they meet in one trace_rt_process.
 * Unless it says otherwise, every function here keeps errno, takes no lock and
 * may be called from a signal handler.
 */
#ifndef TRACE_RUNTIME_RUNTIME_H
#define TRACE_RUNTIME_RUNTIME_H

#include "runtime/ring.h"

#pragma GCC visibility push(hidden)

/* The producer's side of one ring, in memory that only its thread uses. */
struct trace_rt_ring {
	struct ring_ends *ends; /* NULL until claimed, and again after a fork */
	struct ring_cell *cells;
	uint64_t mask;
	uint64_t head;
	uint64_t limit;        /* records that end by here need no look at the tail */
	int64_t open_scopes;   /* under --drop, room is kept for their ends */
	uint64_t dropped_open; /* scopes whose begin was dropped and whose end must be */
	bool use_counter;
	bool is_waiting; /* the begin of a RING_WAIT is written, and its end is not */
};

struct trace_rt_thread {
	_Alignas(64) struct trace_rt_ring main;
	struct trace_rt_ring side;
};

enum { SESSION_SIZE = 128 };

/* The sites and their text are mapped in windows, which overlap by more than any one entry. */
enum {
	WINDOW_STEP = 1 << 20,
	WINDOW_SIZE = WINDOW_STEP + RING_PAGE,
	WINDOWS =
	    (RING_SITES * sizeof(struct ring_site) + RING_SITE_TEXT + sizeof(struct ring_arena)) /
		WINDOW_STEP +
	    1,
};

/*
 * Private memory just below the arena. A fork clears the second part. The unions pad both
 * parts to whole pages; _Alignas would promise more than mmap() gives where pages are smaller.
 */
struct trace_rt_process {
	union {
		struct {
			struct ring_settings settings; /* a copy, safe from other processes */
			void *presence; /* a mapping that keeps the recorder waiting for us */
			void *anchor;   /* an inaccessible mapping of the file's start; see
					   trace_rt_map() */
			char
			    session[SESSION_SIZE]; /* the value of TRACEPIPE_SESSION at the start */
			uint64_t burst_flag;       /* RING_OWNER_BURST, or 0 */
			_Atomic bool has_failed_to_map;
			_Atomic(char *) windows[WINDOWS];
			_Atomic(struct ring_cell *)
			    rings[RING_SLOTS]; /* each slot's, once mapped */
		};
		char kept_pages[(sizeof(void *) * RING_SLOTS / RING_PAGE + 1) * RING_PAGE];
	};
	union {
		struct {
			bool unforked;
			_Atomic uint64_t owner; /* without a tid; 0 until it is needed */
			struct trace_rt_thread threads[RING_SLOTS];
		};
		char wiped_pages[(sizeof(struct trace_rt_thread) * RING_SLOTS / RING_PAGE + 2) *
		    RING_PAGE];
	};
};

/* NULL until trace_rt_attach succeeds. */
extern struct trace_rt_process *trace_rt_process;
extern _Thread_local struct trace_rt_thread *trace_rt_self
    __attribute__((tls_model("initial-exec")));

static inline struct ring_arena *
trace_rt_arena(void)
{
	return (struct ring_arena *)(trace_rt_process + 1);
}

static inline void
trace_rt_count(enum ring_count count)
{
	atomic_fetch_add_explicit(&trace_rt_arena()->counts[count], 1, memory_order_relaxed);
}

/*
 * attach.c: joins the recording that the environment names. If there is one and that fails, it
 * says why on standard error. For start-up only.
 */
bool trace_rt_attach(void);

/*
 * attach.c: the same, but it gives the reason for a failure, or NULL, and prints nothing. The
 * reason is empty if the recorder has stopped early: it has said why, or its output was closed.
 */
const char *trace_rt_try_attach(void);

/* attach.c: maps part of the file for good. NULL on failure, which it reports once. */
void *trace_rt_map(size_t offset, size_t size);

/* launch.c: starts a trace-record that writes to `path`, and joins it. For start-up only. */
bool trace_rt_launch(const char *path);

/* claim.c: finds or claims this thread's slot, and sets trace_rt_self. NULL if there is none. */
struct trace_rt_thread *trace_rt_claim(void);

/* write.c: writes or drops any record. False once the recorder is gone. */
bool trace_rt_write(uint64_t what, const void *payload);

/* sites.c: the site with this content, added if it is new; 0 if the table is full. */
uint32_t trace_rt_site(
    const char *name, const char *cat, const char *file, uint32_t line, bool important);

/* sites.c: how much of a string fits a record. Cuts between characters, and counts the cut. */
size_t trace_rt_text_size(const char *text);

/* modules.c: the site and number of a RING_CALL, as `what` with no kind. */
uint64_t trace_rt_locate(void *function);

/* The main program, which is never unloaded. `size` is 0 until it has been located. */
struct trace_rt_program {
	_Atomic uintptr_t start, size, bias;
	_Atomic uint32_t site;
};
extern struct trace_rt_program trace_rt_program;

#pragma GCC visibility pop

/* Marks the ring busy with a stack address, by which write.c tells a handler from a longjmp. */
static inline void
trace_rt_enter(struct ring_ends *ends, const void *frame)
{
	atomic_store_explicit(&ends->busy, (uintptr_t)frame, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
}

static inline void
trace_rt_leave(struct ring_ends *ends)
{
	atomic_signal_fence(memory_order_seq_cst);
	atomic_store_explicit(&ends->busy, 0, memory_order_release);
}

static inline void
trace_rt_publish(struct trace_rt_ring *ring, struct ring_ends *ends, uint64_t head)
{
	ring->head = head;
	atomic_store_explicit(&ends->head, head, memory_order_release);
}

#endif
