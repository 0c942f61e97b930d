#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/temp_name.h"

static int out_of_memory_status;
static atomic_bool outlasts_interrupt;
static const char *_Atomic interrupt_note;

/* Any thread may come here, and the first ends the process. Writing to stderr allocates nothing. */
static void
exit_out_of_memory(void)
{
	static atomic_flag is_ending = ATOMIC_FLAG_INIT;

	while (atomic_flag_test_and_set(&is_ending))
		pause();
	trace_temp_names_abandon();
	(void)fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	_exit(out_of_memory_status);
}

/* Else a file of ours would take a closed one's place, and get our output or our messages. */
static void
fill_standard_descriptors(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		continue;
	if (fd >= 0)
		close(fd);
}

void
cli_prepare_process(int failure_status)
{
	out_of_memory_status = failure_status;
	trace_on_out_of_memory(exit_out_of_memory);
	fill_standard_descriptors();
}

static void
die_of_signal(int number)
{
	trace_temp_names_abandon();
	(void)signal(number, SIG_DFL);
	(void)raise(number);
}

static void
on_fatal_signal(int number)
{
	const char *note = interrupt_note;
	int saved_errno = errno;

	if (number != SIGINT || !atomic_exchange(&outlasts_interrupt, false))
		die_of_signal(number);
	else if (note != NULL)
		trace_write_all(STDERR_FILENO, note, strlen(note));
	errno = saved_errno;
}

void
cli_outlast_first_interrupt(const char *note)
{
	interrupt_note = note;
	outlasts_interrupt = true;
}

void
cli_clean_up_on_signals(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU };
	struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESTART },
			 inherited;

	for (size_t i = 0; i < TRACE_COUNT_OF(fatal); i++) {
		if (sigaction(fatal[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
	}
	/* A file that outgrows its limit is then a failed write, with a message. */
	(void)signal(SIGXFSZ, SIG_IGN);
}
