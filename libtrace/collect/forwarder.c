#include "collect/forwarder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "runtime/ring.h"

/*
 * Some senders signal one process after another: timeout(1) its child and then the group, and a
 * service manager each process of the service. Signals this close together count as one.
 */
enum { SAME_SIGNAL_NS = 20000000 };

#define PROCESS_NAME "forwarder"

struct request {
	int signal;
	pid_t sender;
	uint64_t received_ns;
};

static pid_t forwarder;
static _Atomic int request_fd = -1;

/* Else `pkill trace-record` would hit this process too, and pass for a signal to the group. */
static void
change_name(char *const argv[])
{
	char *start = program_invocation_name;

	while (argv[1] != NULL)
		argv++;
	strncpy(start, PROCESS_NAME, (size_t)(argv[0] + strlen(argv[0]) - start));
	prctl(PR_SET_NAME, PROCESS_NAME);
}

/* Takes the signal if it is pending here, or comes soon. */
static bool
went_to_group(const struct request *request)
{
	static uint64_t same_until_ns[NSIG];
	int signal = request->signal;
	bool is_repeat = request->received_ns < same_until_ns[signal];
	uint64_t waited_ns = ring_monotonic_ns() - request->received_ns;
	struct timespec patience = { 0 };
	sigset_t wanted;

	if (!is_repeat && waited_ns < SAME_SIGNAL_NS)
		patience.tv_nsec = (long)(SAME_SIGNAL_NS - waited_ns);
	sigemptyset(&wanted);
	sigaddset(&wanted, signal);
	if (TEMP_FAILURE_RETRY(sigtimedwait(&wanted, NULL, &patience)) < 0)
		return is_repeat;
	same_until_ns[signal] = ring_monotonic_ns() + SAME_SIGNAL_NS;
	return true;
}

static _Noreturn void
serve(int fd, pid_t command)
{
	struct request request;

	/* A pipe that stayed open here would keep its reader waiting. */
	dup2(fd, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	while (trace_read_some(STDIN_FILENO, &request, sizeof(request)) == sizeof(request)) {
		bool has_arrived = went_to_group(&request) && getpgid(command) == getpgrp();

		if (!has_arrived && request.sender != command)
			kill(command, request.signal);
	}
	_exit(0);
}

int
trace_forwarder_start(pid_t command, char *const argv[])
{
	int requests[2];

	if (pipe2(requests, O_CLOEXEC | O_NONBLOCK) < 0)
		return -1;
	forwarder = fork();
	if (forwarder == 0) {
		change_name(argv);
		serve(requests[0], command);
	}
	close(requests[0]);
	request_fd = requests[1];
	return forwarder < 0 ? -1 : 0;
}

void
trace_forwarder_pass(const siginfo_t *info)
{
	struct request request = { info->si_signo, info->si_code == SI_KERNEL ? 0 : info->si_pid,
		ring_monotonic_ns() };
	__attribute__((unused)) ssize_t written = write(request_fd, &request, sizeof(request));
}

void
trace_forwarder_stop(void)
{
	if (request_fd >= 0)
		close(atomic_exchange(&request_fd, -1));
	if (forwarder > 0 && waitpid(forwarder, NULL, WNOHANG) == 0) {
		kill(forwarder, SIGKILL);
		waitpid(forwarder, NULL, 0);
	}
	forwarder = 0;
}
