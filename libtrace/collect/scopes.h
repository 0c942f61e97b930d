/* Turns what one thread recorded into events: pairs its scopes, and applies --min-dur. */
#ifndef TRACE_COLLECT_SCOPES_H
#define TRACE_COLLECT_SCOPES_H

#include <tracepipe/trace.h>

#include "base/limits.h"
#include "collect/emitter.h"

/*
 * An event that is not yet in a batch: any but the end of a scope. Its label outlives every batch.
 */
struct trace_pending_event {
	int64_t ts;
	const struct trace_label *label;
	uint64_t value; /* the bits of a counter, or the id of an async pair or a flow */
	uint8_t kind;   /* enum ring_kind */
	uint8_t type;   /* of the value: enum tracepipe_type */
	uint16_t flags;
};

/* The `function` of a wait for a full ring. No instrumented call has it. */
enum { TRACE_SCOPE_WAIT = RING_WAIT };

struct trace_open_scope {
	const struct trace_label *label; /* NULL if it is hidden */
	uint64_t function;               /* which, for an instrumented call; else 0 */
	int64_t ts;
	size_t args_start;    /* in the thread's args */
	size_t pending_start; /* where its begin is, counting all that was ever pending */
};

/* Set emitter, diag, min_dur_ns and the thread's ids; the rest starts as zeros. */
struct trace_scopes {
	struct trace_emitter *emitter;
	struct trace_diagnostics *diag;
	int64_t min_dur_ns;
	struct trace_recorded_thread thread;
	bool inherits_scopes; /* from before a fork, so an end without a begin is no fault */

	TRACE_ARRAY(struct trace_open_scope) open;
	uint64_t too_deep;     /* open scopes past TRACE_MAX_DEPTH, which are lost */
	struct trace_buf args; /* members for the ends of the open scopes, outermost first */

	/*
	 * Under --min-dur, a begin cannot be written until its scope is known to be long enough,
	 * and what follows it must wait too, to stay in order. A scope that is long enough makes
	 * all those around it so. The open scopes are therefore kept ones, and inside them
	 * undecided ones:
	 *
	 *     open:     main  serve | parse       token
	 *     pending:              | B parse, mark, B token
	 *                           ^ kept_depth = 2
	 */
	TRACE_ARRAY(struct trace_pending_event) pending;
	size_t released;   /* how many events have left `pending` from its front */
	size_t kept_depth; /* how many of the open scopes are long enough */
};

/* Releases memory alone. */
void trace_scopes_free(struct trace_scopes *scopes);

/* The label is NULL for a hidden scope; function is 0 for any but an instrumented call. */
void trace_scopes_begin(struct trace_scopes *, const struct trace_label *, uint64_t function,
    int64_t ts, uint16_t flags);
void trace_scopes_end(struct trace_scopes *, uint64_t function, int64_t ts, uint16_t flags);
void trace_scopes_add_event(struct trace_scopes *scopes, const struct trace_pending_event *pending);

/* Sets an argument of the innermost scope. The bytes are a number's bits, or a string. */
void trace_scopes_add_arg(struct trace_scopes *, const struct trace_text *key, enum tracepipe_type,
    struct trace_str bytes);

/* Ends every open scope as unfinished. */
void trace_scopes_abandon(struct trace_scopes *scopes, int64_t ts);

/* Given that no end before ts is to come, gives the time before which no event at all will. */
int64_t trace_scopes_advance(struct trace_scopes *scopes, int64_t ts);

/*
 * A run of plain begins and ends, which nearly all records are. It does what trace_scopes_begin()
 * and trace_scopes_end() would, in a local variable that can live in registers. Nothing else
 * may use the scopes or their emitter between its start and its stop.
 */
struct trace_plain_run {
	struct trace_event *next;
	struct trace_open_scope *bottom, *top; /* the top is past the innermost */
	const struct trace_event *pattern;
	size_t args_len;
	size_t room; /* for so many events; may be 0 */
};

struct trace_plain_run trace_plain_run_start(struct trace_scopes *scopes);

static inline void
trace_plain_run_stop(struct trace_plain_run run, struct trace_scopes *scopes)
{
	struct trace_batch *batch = scopes->emitter->builder.batch;

	batch->count = (size_t)(run.next - batch->events);
	scopes->open.count = (size_t)(run.top - run.bottom);
}

static inline struct trace_event *
trace_plain_run_add(struct trace_plain_run *run, enum trace_type type, int64_t ts, uint16_t flags)
{
	*run->next = *run->pattern;
	run->next->type = (uint8_t)type;
	run->next->ts = ts;
	run->next->flags = flags;
	return run->next++;
}

static inline void
trace_plain_run_begin(struct trace_plain_run *run, const struct trace_label *label,
    uint64_t function, int64_t ts, uint16_t flags)
{
	*run->top++ = (struct trace_open_scope){ label, function, ts, run->args_len, 0 };
	trace_plain_run_add(run, TRACE_TYPE_BEGIN, ts, flags)->label = label;
}

/* False, with nothing done, if the end is not a plain one. */
static inline bool
trace_plain_run_end(struct trace_plain_run *run, uint64_t function, int64_t ts)
{
	if (run->top == run->bottom || run->top[-1].function != function ||
	    run->top[-1].label == NULL || run->top[-1].args_start != run->args_len)
		return false;
	run->top--;
	trace_plain_run_add(run, TRACE_TYPE_END, ts, 0);
	return true;
}

#endif
