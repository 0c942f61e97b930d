/* Gathers the events of every thread in a session, and says how far in time they are complete. */
#ifndef TRACE_COLLECT_COLLECTOR_H
#define TRACE_COLLECT_COLLECTOR_H

#include "collect/command.h"
#include "collect/sampler.h"
#include "collect/session.h"

struct trace_collector_opts {
	struct trace_stage *sink;
	const uint64_t *part;          /* the number, from 1, of the file that the sink writes */
	struct trace_sampler *sampler; /* may be NULL */
	int64_t min_dur_ns;
};

struct trace_collector;

/* Borrows session, diag and all that opts points to. */
struct trace_collector *trace_collector_new(struct trace_session *,
    const struct trace_collector_opts *opts, struct trace_diagnostics *diag);
void trace_collector_free(struct trace_collector *collector); /* accepts NULL */

/* The slice of the recorder's own command. */
void trace_collector_begin_command(struct trace_collector *, const char *name);
void trace_collector_end_command(struct trace_collector *, const struct trace_command *command);

/* Visits every ring once. 0, or -1 if the recording failed. */
int trace_collector_poll(struct trace_collector *collector);

/* Sleeps until the next visit is due, a ring fills or a signal comes. */
void trace_collector_rest(struct trace_collector *collector);

/* Takes the last events, and ends what is still open. It does not finish the sink. */
int trace_collector_finish(struct trace_collector *collector);

#endif
