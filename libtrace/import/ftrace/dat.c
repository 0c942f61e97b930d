/*
 * libtracecmd trusts its input: on a damaged file it may crash, loop, or print. So it runs in a
 * child process, which writes the records as ftrace text to a pipe, and the reader of that text
 * does the rest.
 */
#include "import/ftrace/dat.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "import/common/seekable.h"
#include "import/ftrace/dat_child.h"
#include "import/ftrace/dat_library.h"
#include "import/ftrace/ftrace.h"

bool
trace_dat_recognise(struct trace_str head)
{
	return trace_str_starts_with(head, TRACE_STR("\x17\x08\x44tracing"));
}

static int
read_text(struct trace_import *import, int fd)
{
	struct trace_import text = *import;

	text.source = trace_source_new(fd, import->name, import->diag);

	int status = trace_ftrace_read_converted(&text);

	trace_source_free(text.source);
	return status;
}

/* The signal that ended the child, or 0. A program that ignores SIGCHLD never learns it. */
static int
wait_for(pid_t child)
{
	int status = 0;

	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void
report_outcome(struct trace_import *import, const struct trace_dat_outcome *outcome,
    int signal_number, int messages)
{
	if (outcome->fault_count > 0) {
		trace_damage(import->diag, TRACE_COUNT_DAMAGED_BLOCKS, "%s:%" PRIu64 ": %.*s",
		    import->name, outcome->fault_offset, (int)sizeof(outcome->fault),
		    outcome->fault);
		trace_diagnostics_count(
		    import->diag, TRACE_COUNT_DAMAGED_BLOCKS, outcome->fault_count - 1);
	}
	if (!outcome->has_finished) {
		char space[1024];
		struct trace_str message = trace_dat_take_message(messages, space, sizeof(space));
		trace_damage(import->diag, TRACE_COUNT_DAMAGED_BLOCKS,
		    "%s:%" PRIu64 ": skipped the rest: libtracecmd %s on what follows%s%.*s",
		    import->name, outcome->offset,
		    signal_number == SIGPROF ? "made no progress" : "crashed",
		    message.len > 0 ? ", after saying: " : "", TRACE_STR_PRINT(message));
	}
}

static int
read_through_child(
    struct trace_import *import, int fd, int messages, struct trace_dat_outcome *outcome)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return trace_fail_errno(import->diag, "%s: cannot make a pipe", import->name);

	pid_t child = fork();

	if (child == 0)
		trace_dat_convert((struct trace_dat_files){ fd, ends[1], messages }, outcome);

	int status = child < 0
	    ? trace_fail_errno(import->diag, "%s: cannot start a process to read it", import->name)
	    : 0;

	close(ends[1]);
	if (status == 0)
		status = read_text(import, ends[0]);
	/* A child that has more to write dies of the closed pipe. */
	close(ends[0]);

	int signal_number = child > 0 ? wait_for(child) : 0;

	if (status == 0)
		report_outcome(import, outcome, signal_number, messages);
	return status;
}

static int
read_file(void *context, int fd)
{
	struct trace_import *import = context;
	struct trace_dat_outcome *outcome =
	    mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (outcome == MAP_FAILED)
		trace_out_of_memory();

	int messages = memfd_create("libtracecmd", MFD_CLOEXEC);
	int status = messages >= 0
	    ? read_through_child(import, fd, messages, outcome)
	    : trace_fail_errno(import->diag, "%s: cannot make a file in memory", import->name);

	if (messages >= 0)
		close(messages);
	munmap(outcome, sizeof(*outcome));
	return status;
}

int
trace_dat_read(struct trace_import *import)
{
	const char *fault = trace_dat_load_library();

	if (fault != NULL)
		return trace_fail(import->diag,
		    "%s: cannot read trace.dat (%s); pipe in the output of trace-cmd report -t",
		    import->name, fault);
	return trace_import_as_file(import, read_file, import);
}
