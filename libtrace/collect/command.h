/*
 * Runs the recorded command as if the recorder were not there: it inherits the signal
 * dispositions and mask that the recorder was given, and gets the signals sent to it.
 * Handlers are global, so a process has one command.
 */
#ifndef TRACE_COLLECT_COMMAND_H
#define TRACE_COLLECT_COMMAND_H

#include <stdatomic.h>
#include <sys/types.h>

#include "base/diagnostics.h"
#include "runtime/ring.h"

#define TRACE_STEP_VARIABLE "TRACEPIPE_STEP" /* the pid of the innermost trace-record */

enum {
	TRACE_EXIT_OWN_FAILURE = 125,
	TRACE_EXIT_CANNOT_RUN = 126,
	TRACE_EXIT_NOT_FOUND = 127,
	TRACE_EXIT_SIGNALLED = 128,
};

struct trace_command {
	pid_t pid;
	bool has_started, has_ended;
	struct ring_outcome outcome;
	int64_t end_ns;
};

/* Takes over the signals. Call it first of all, before any thread starts. */
void trace_command_catch_signals(void);

/* Each signal that is caught will clear and wake this futex. NULL stops that. */
void trace_command_wake_on_signal(_Atomic uint32_t *futex);

/* Whether a signal has asked for an end while no command ran. */
bool trace_command_is_interrupted(void);

/* Makes the descendants whose parents end children of this process. Call it before the start. */
void trace_command_adopt_orphans(void);

/*
 * If it cannot be run, that is reported, and it ends without having started. argv must be the
 * tail of the process's own. `session` may be NULL.
 */
void trace_command_start(struct trace_command *, char *const argv[], const char *session,
    bool output_to_stderr, struct trace_diagnostics *diag);

/* Gives has_ended, at once or else when it is true. */
bool trace_command_poll(struct trace_command *command, bool wait);

/* After the command has ended: whether any adopted descendant still runs. */
bool trace_command_has_descendants(void);

#endif
