/* TRACEPIPE_OUTPUT: starts a trace-record that is no child of the program. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "runtime/runtime.h"

enum { EXIT_POLL_NS = 1000000, EXIT_POLLS = 5000 };

static bool launched;

/* A fork that runs no handlers, and sends `exit_signal` when it ends. */
static pid_t
quiet_fork(int exit_signal)
{
	return (pid_t)syscall(SYS_clone, exit_signal, NULL, NULL, NULL, NULL);
}

static void
exec_recorder(const char *path, int reply)
{
	const char *const argv[] = { "trace-record", "--serve", "-o", path, NULL };

	setsid();
	if (dup2(reply, STDOUT_FILENO) >= 0 && fcntl(STDOUT_FILENO, F_SETFD, 0) == 0) {
		close(STDIN_FILENO);
		close_range(STDERR_FILENO + 1, ~0U, 0);
#ifdef TRACEPIPE_BINDIR /* in the installed library, whose own recorder need not be in PATH */
		execv(TRACEPIPE_BINDIR "/trace-record", (char *const *)argv);
#endif
		execvp(argv[0], (char *const *)argv);
	}
	_exit(127);
}

/* The child in between exits unseen by wait() and SIGCHLD, and leaves the recorder to init. */
static void
spawn_recorder(const char *path, int reply)
{
	pid_t between = quiet_fork(0);

	if (between == 0) {
		if (quiet_fork(SIGCHLD) == 0)
			exec_recorder(path, reply);
		_exit(0);
	}
	while (between > 0 && waitpid(between, NULL, (int)__WCLONE) < 0 && errno == EINTR)
		;
}

/* The recorder prints one line, the value of TRACEPIPE_SESSION, when it is ready. */
static bool
launch(const char *path)
{
	char session[128] = "";
	int reply[2];

	if (pipe2(reply, O_CLOEXEC) != 0)
		return false;
	spawn_recorder(path, reply[1]);
	close(reply[1]);
	bool joined = TEMP_FAILURE_RETRY(read(reply[0], session, sizeof(session) - 1)) > 0;
	session[strcspn(session, "\n")] = '\0';
	joined = joined && setenv(RING_SESSION_VARIABLE, session, 1) == 0 && trace_rt_attach();
	close(reply[0]); /* the recorder waits for this before it looks for programs */
	return joined;
}

/* Only the exit of the process may run our destructor, not a dlclose. */
static void
stay_loaded(void)
{
	/* To name dlopen itself would draw a warning whenever a program is linked statically. */
	void *(*open_library)(const char *, int) = dlsym(RTLD_DEFAULT, "dlopen");
	Dl_info self;

	if (open_library != NULL && dladdr(&launched, &self) != 0)
		open_library(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
	dlerror(); /* either may fail in the program itself, which must not see it */
}

bool
trace_rt_launch(const char *path)
{
	int saved_errno = errno;

	launched = launch(path);
	if (launched)
		stay_loaded();
	else /* nobody else can tell the user */
		dprintf(STDERR_FILENO,
		    "tracepipe: %s: not recording; is trace-record in PATH, and the file writable?\n",
		    path);
	errno = saved_errno;
	return launched;
}

/* Lets the recorder complete the file before whoever started the program reads it. */
__attribute__((destructor(101))) static void
await_recorder(void)
{
	if (!launched)
		return;

	struct ring_arena *arena = trace_rt_arena();
	if (trace_rt_process->presence != NULL)
		munmap(trace_rt_process->presence, RING_PAGE);
	atomic_store(&arena->leaving, 1);
	for (int i = 0;
	     i < EXIT_POLLS && atomic_load(&arena->leaving) && ring_recorder_lives(arena); i++) {
		ring_wake(&arena->asleep);
		ring_sleep(&arena->leaving, 1, EXIT_POLL_NS);
	}
}
