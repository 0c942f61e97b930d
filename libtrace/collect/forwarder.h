/*
 * Passes the recorder's signals on to the command, but for those that reached it anyway.
 *
 * A signal to the process group, from kill(1) or the terminal, reaches the command by itself. Its
 * siginfo is the same as that of a signal to the recorder alone. So a small child process stays
 * in the group with all signals blocked: a signal that is pending there too went to the group.
 */
#ifndef TRACE_COLLECT_FORWARDER_H
#define TRACE_COLLECT_FORWARDER_H

#include <signal.h>

/*
 * Call it with all signals blocked. The command's argv must be the tail of the process's own.
 * 0, or -1 with errno set.
 */
int trace_forwarder_start(pid_t command, char *const argv[]);

/* For a signal handler. Never blocks, and changes errno. */
void trace_forwarder_pass(const siginfo_t *info);

/* Call it before the command is reaped, so that no signal goes to a reused pid. */
void trace_forwarder_stop(void);

#endif
