/* Samples a process that already runs. It has no session, so nothing else adds events. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/command.h"
#include "collect/record.h"
#include "collect/sampler.h"

enum {
	WATERMARK_PERIOD_MS = 40,
	WATERMARK_MARGIN_NS = 1000000, /* the kernel stamps a record before it publishes it */
	NS_PER_MS = 1000000,
};

/* Sleeps until the next watermark is due. False if the recording is over. */
static bool
rest(int process_fd, int64_t end_ns)
{
	int64_t left_ms = (end_ns - (int64_t)ring_monotonic_ns()) / NS_PER_MS;
	struct pollfd ended = { .fd = process_fd, .events = POLLIN };

	return left_ms > 0 && poll(&ended, 1, (int)TRACE_MIN(left_ms, WATERMARK_PERIOD_MS)) <= 0 &&
	    !trace_command_is_interrupted();
}

static void
follow(struct trace_sampler *sampler, int process_fd, const struct trace_record_opts *opts)
{
	int64_t end_ns = trace_record_end_ns(opts);
	struct trace_emitter emitter;

	trace_emitter_start(&emitter, opts->sink, opts->part);
	while (!emitter.has_failed && rest(process_fd, end_ns)) {
		int64_t complete_ns = (int64_t)ring_monotonic_ns() - WATERMARK_MARGIN_NS;

		trace_sampler_poll(sampler);
		trace_emitter_push(&emitter, trace_sampler_advance(sampler, &emitter, complete_ns));
	}
	trace_sampler_poll(sampler);
	trace_sampler_advance(sampler, &emitter, INT64_MAX);
	if (!emitter.has_failed)
		trace_stages_finish(opts->sink);
	trace_emitter_free(&emitter);
}

void
trace_record_process(const struct trace_record_opts *opts, struct trace_diagnostics *diag)
{
	int fd = (int)syscall(SYS_pidfd_open, (pid_t)opts->sampler.pid, 0);

	if (fd < 0) {
		trace_fail(diag, "process %" PRId64 ": %s", opts->sampler.pid,
		    errno == EINVAL || errno == ENOENT
			? "that is a thread; give the pid of its process"
			: strerror(errno));
		return;
	}

	struct trace_sampler *sampler = trace_sampler_new(&opts->sampler, diag);

	if (sampler != NULL)
		follow(sampler, fd, opts);
	trace_sampler_free(sampler);
	close(fd);
}
