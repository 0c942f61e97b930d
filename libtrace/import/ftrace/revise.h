/*
 * What an event means may depend on lines in earlier chunks. So a chunk notes its doubtful events,
 * and the lines that decide them, and they are revised in the order of the input.
 */
#ifndef TRACE_IMPORT_FTRACE_REVISE_H
#define TRACE_IMPORT_FTRACE_REVISE_H

#include "model/builder.h"

enum trace_doubt_kind {
	TRACE_DOUBT_MARKER,      /* a marker that begins or ends a slice of its thread */
	TRACE_DOUBT_SAW_CALL,    /* a line of function_graph */
	TRACE_DOUBT_DEAD_STATE,  /* a switch in trace-cmd's short form, with the state X or Z */
	TRACE_DOUBT_SAW_LETTERS, /* such a switch with a state that only a newer trace-cmd prints */
};

struct trace_doubt {
	enum trace_doubt_kind kind;
	int32_t tid;
	size_t event; /* in the chunk's batch */
};

struct trace_doubts {
	struct trace_doubt *items;
	size_t count, capacity;
};

/* What earlier lines have shown. All zeros at first. */
struct trace_ftrace_history {
	bool has_calls, has_kernel_letters;
};

/* Notes a doubt about the event that the builder added last. */
static inline void
trace_doubt_last_event(struct trace_doubts *doubts, enum trace_doubt_kind kind, int32_t tid,
    struct trace_builder *builder)
{
	*TRACE_PUSH(*doubts) =
	    (struct trace_doubt){ kind, tid, trace_builder_batch(builder)->count - 1 };
}

/* Changes the doubtful events in the builder's batch, and empties doubts. */
void trace_ftrace_revise(
    struct trace_ftrace_history *, struct trace_doubts *, struct trace_builder *);

/*
 * A marker is written inside a call of write(), and its end inside another, so the slice between
 * them cannot nest with the calls of function_graph. This makes it async, with the tid for its id.
 */
void trace_ftrace_set_marker_aside(struct trace_event *marker, int32_t tid, struct trace_builder *);

#endif
