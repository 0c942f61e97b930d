#include "collect/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/file.h"
#include "collect/forwarder.h"

static const int caught[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH,
	SIGCHLD, SIGPIPE, SIGXFSZ };

static struct sigaction inherited_actions[TRACE_COUNT_OF(caught)];
static sigset_t inherited_mask;
static _Atomic pid_t running;
static _Atomic int64_t ended_ns;
static _Atomic int interruption;
static _Atomic uint32_t *_Atomic sleeper;

/* Passing signals on is done here, so that it works while the output blocks. */
static void
on_signal(int number, siginfo_t *info, __attribute__((unused)) void *context)
{
	_Atomic uint32_t *futex = sleeper;
	pid_t command = running;
	int saved_errno = errno;

	if (number == SIGCHLD && info->si_pid == command)
		ended_ns = (int64_t)ring_monotonic_ns();
	if (number == SIGCHLD || number == SIGPIPE || number == SIGXFSZ)
		; /* the write that raised SIGPIPE or SIGXFSZ also fails, and is reported then */
	else if (command == 0 && number != SIGWINCH)
		interruption = number;
	else if (command != 0)
		trace_forwarder_pass(info);
	if (futex != NULL)
		ring_wake(futex);
	errno = saved_errno;
}

void
trace_command_catch_signals(void)
{
	struct sigaction action = { .sa_sigaction = on_signal,
		.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };
	sigset_t wanted;

	sigemptyset(&wanted);
	for (size_t i = 0; i < TRACE_COUNT_OF(caught); i++) {
		sigaction(caught[i], &action, &inherited_actions[i]);
		sigaddset(&wanted, caught[i]);
	}
	sigprocmask(SIG_UNBLOCK, &wanted, &inherited_mask);
}

void
trace_command_wake_on_signal(_Atomic uint32_t *futex)
{
	sleeper = futex;
}

bool
trace_command_is_interrupted(void)
{
	return interruption != 0;
}

static _Noreturn void
become_command(char *const argv[], bool output_to_stderr, int failure_fd)
{
	for (size_t i = 0; i < TRACE_COUNT_OF(caught); i++)
		sigaction(caught[i], &inherited_actions[i], NULL);
	if (output_to_stderr && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		close(STDOUT_FILENO);
	if (interruption != 0)
		(void)raise(interruption);
	sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
	execvp(argv[0], argv);

	int cause = errno;

	trace_write_all(failure_fd, &cause, sizeof(cause));
	_exit(cause == ENOENT ? TRACE_EXIT_NOT_FOUND : TRACE_EXIT_CANNOT_RUN);
}

/* Gives the child's pid, or -1; *cause is the errno of a failed exec, or stays as it is. */
static pid_t
spawn(char *const argv[], bool output_to_stderr, int *cause)
{
	sigset_t all, before;
	int failure[2];

	if (pipe2(failure, O_CLOEXEC) < 0)
		return -1;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	pid_t pid = fork();

	if (pid == 0)
		become_command(argv, output_to_stderr, failure[1]);
	if (pid > 0 && trace_forwarder_start(pid, argv) < 0) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
		pid = -1;
	}
	running = TRACE_MAX(pid, 0);
	interruption = 0;
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(failure[1]);
	if (pid > 0)
		trace_read_some(failure[0], cause, sizeof(*cause));
	close(failure[0]);
	return pid;
}

void
trace_command_start(struct trace_command *command, char *const argv[], const char *session,
    bool output_to_stderr, struct trace_diagnostics *diag)
{
	char step[16];
	int cause = 0;

	(void)snprintf(step, sizeof(step), "%d", getpid());
	*command = (struct trace_command){ .pid = -1 };
	if (setenv(TRACE_STEP_VARIABLE, step, 1) == 0 &&
	    (session == NULL || setenv(RING_SESSION_VARIABLE, session, 1) == 0))
		command->pid = spawn(argv, output_to_stderr, &cause);
	if (command->pid < 0) {
		trace_fail_errno(diag, "cannot start %s", argv[0]);
		command->has_ended = true;
		command->outcome.status = TRACE_EXIT_OWN_FAILURE;
	} else if (cause != 0) {
		trace_note(diag, "%s: cannot run: %s", argv[0], strerror(cause));
	} else {
		command->has_started = true;
	}
}

static int64_t
timeval_ns(struct timeval time)
{
	return time.tv_sec * 1000000000 + time.tv_usec * 1000;
}

static struct ring_outcome
reap(pid_t pid)
{
	struct rusage usage = { 0 };
	int status = 0;

	wait4(pid, &status, 0, &usage);

	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

	return (struct ring_outcome){
		.status = signal != 0 ? TRACE_EXIT_SIGNALLED + signal : WEXITSTATUS(status),
		.signal = signal,
		.cpu_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime),
		.max_rss_bytes = usage.ru_maxrss * 1024,
	};
}

void
trace_command_adopt_orphans(void)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

bool
trace_command_poll(struct trace_command *command, bool wait)
{
	while (!command->has_ended) {
		siginfo_t info = { 0 };

		/* The command stays a zombie for now, so that no signal goes to a reused pid. */
		if (waitid(P_ALL, 0, &info, WEXITED | WNOWAIT | (wait ? 0 : WNOHANG)) < 0 ||
		    info.si_pid == 0)
			break;
		if (info.si_pid != command->pid) {
			waitpid(info.si_pid, NULL, 0);
			continue;
		}
		command->end_ns = ended_ns != 0 ? ended_ns : (int64_t)ring_monotonic_ns();
		running = 0;
		trace_forwarder_stop();
		command->outcome = reap(command->pid);
		command->has_ended = true;
	}
	return command->has_ended;
}

bool
trace_command_has_descendants(void)
{
	pid_t reaped;

	while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
		continue;
	return reaped == 0;
}
