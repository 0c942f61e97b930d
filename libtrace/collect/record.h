/* The four ways to record. Each needs trace_command_catch_signals() first. */
#ifndef TRACE_COLLECT_RECORD_H
#define TRACE_COLLECT_RECORD_H

#include "collect/sampler_options.h"
#include "stream/stage.h"

struct trace_record_opts {
	char *const *argv;
	const char *name; /* of the command's slice; NULL: its base name */
	int64_t min_dur_ns;
	int64_t duration_ns; /* 0: no limit */
	struct trace_sampler_opts sampler;
	bool drop;
	bool avoid_counter; /* call clock_gettime for each event */
	bool output_to_stderr;
	bool replaces_file; /* then the sink gets nothing if the command cannot be run */

	struct trace_stage *sink; /* borrowed; it is finished here */
	const uint64_t *part;     /* see trace_collector_opts */
};

/*
 * Runs the command, and records until it and its traced descendants have ended. Gives its status.
 * A failure is left in the diagnostics; one of the sink stops the recording but not the command.
 * When the duration is up, the command gets SIGTERM, and to end by that counts as success.
 */
int trace_record_command(const struct trace_record_opts *opts, struct trace_diagnostics *diag);

/* Samples the process in opts->sampler until it ends, the time is up or a signal comes. */
void trace_record_process(const struct trace_record_opts *opts, struct trace_diagnostics *diag);

/* When a recording that starts now has to end, on CLOCK_MONOTONIC. */
int64_t trace_record_end_ns(const struct trace_record_opts *opts);

/* Runs the command as a step of the recording that the environment names. Uses argv and name. */
int trace_record_step(const struct trace_record_opts *opts, struct trace_diagnostics *diag);

/*
 * Joins that recording. Gives NULL, or the reason why it cannot, which is empty if not worth
 * saying.
 */
const char *trace_record_join(void);

/*
 * Writes the address of a new session to the pipe reply_fd, and closes it once its reader has.
 * Then records until no program is left in the session.
 */
void trace_record_serve(const struct trace_record_opts *, int reply_fd, struct trace_diagnostics *);

#endif
