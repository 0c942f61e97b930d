#include "collect/record.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>

#include "collect/clock.h"
#include "collect/collector.h"
#include "collect/command.h"
#include "runtime/runtime.h"

enum {
	/* How long a descendant that is not traced gets to start a program that is. */
	GRACE_NS = 1000000000,
	NOTE_AFTER_NS = 1000000000,
	/* How long a command that was asked to end is still recorded. */
	SHUTDOWN_NS = 2000000000,
};

struct recording {
	struct trace_session *session;
	struct trace_collector *collector;
	struct trace_sampler *sampler;
	struct trace_stage *sink;
	struct trace_diagnostics *diag;
	int64_t end_ns;
	bool has_ended_command;
};

int64_t
trace_record_end_ns(const struct trace_record_opts *opts)
{
	if (opts->duration_ns == 0)
		return INT64_MAX;
	return trace_add_clamped((int64_t)ring_monotonic_ns(), opts->duration_ns);
}

static int
open_recording(struct recording *recording, const struct trace_record_opts *opts,
    struct trace_diagnostics *diag)
{
	*recording = (struct recording){ .sink = opts->sink, .diag = diag };
	if (trace_sampler_is_wanted(&opts->sampler)) {
		recording->sampler = trace_sampler_new(&opts->sampler, diag);
		if (recording->sampler == NULL)
			return -1;
	}
	recording->session = trace_session_new(
	    !opts->avoid_counter && trace_clock_trusts_counter(), opts->drop, diag);
	if (recording->session == NULL)
		return -1;
	recording->collector = trace_collector_new(recording->session,
	    &(struct trace_collector_opts){
		opts->sink, opts->part, recording->sampler, opts->min_dur_ns },
	    diag);
	recording->end_ns = trace_record_end_ns(opts);
	trace_command_wake_on_signal(&recording->session->arena->asleep);
	return 0;
}

/*
 * The output is complete before the session stops, since an exiting program may wait for that.
 * The caller frees the session, so that it can stay to be found while a command runs on.
 */
static void
close_recording(struct recording *recording, int result)
{
	if (result == 0 && trace_collector_finish(recording->collector) == 0)
		trace_stages_finish(recording->sink);
	trace_command_wake_on_signal(NULL);
	trace_collector_free(recording->collector);
	if (recording->session != NULL)
		trace_session_stop(recording->session);
	trace_sampler_free(recording->sampler);
}

static int
follow_command(struct recording *recording, struct trace_command *command)
{
	for (;;) {
		trace_collector_rest(recording->collector);
		if (trace_command_poll(command, false))
			break;
		if (trace_collector_poll(recording->collector) < 0)
			return -1;

		int64_t overdue_ns = (int64_t)ring_monotonic_ns() - recording->end_ns;

		if (overdue_ns >= 0 && !recording->has_ended_command)
			recording->has_ended_command = kill(command->pid, SIGTERM) == 0;
		if (overdue_ns >= SHUTDOWN_NS)
			return 0;
	}
	trace_collector_end_command(recording->collector, command);
	return 0;
}

/*
 * Records until no traced program is left, and none is about to start. A shell that ran
 * `./program &` may end before its child has even become that program, so other descendants are
 * waited for too. That wait is bounded, since they may be daemons that never end.
 * Says why it goes on, if a program still runs at note_ns.
 */
static int
follow_programs(struct recording *recording, uint64_t note_ns)
{
	_Atomic uint32_t *leaving = &recording->session->arena->leaving;
	uint64_t grace_end_ns = ring_monotonic_ns() + GRACE_NS;

	while (
	    !trace_command_is_interrupted() && (int64_t)ring_monotonic_ns() < recording->end_ns) {
		bool is_one_leaving = atomic_load(leaving) != 0;
		bool has_descendants = trace_command_has_descendants();
		bool has_programs = trace_session_has_programs(recording->session);
		uint64_t now_ns = ring_monotonic_ns();

		if (has_programs)
			grace_end_ns = now_ns + GRACE_NS;
		else if ((!has_descendants || now_ns >= grace_end_ns) &&
		    trace_session_close_to_programs(recording->session))
			break;
		if (is_one_leaving)
			ring_wake(leaving);
		if (has_programs && now_ns >= note_ns) {
			trace_note(recording->diag,
			    "the command has ended, but traced programs that it started are still running; "
			    "recording until they end, or until an interrupt");
			note_ns = UINT64_MAX;
		}
		if (trace_collector_poll(recording->collector) < 0)
			return -1;
		trace_collector_rest(recording->collector);
	}
	return 0;
}

static const char *
slice_name(const struct trace_record_opts *opts)
{
	return opts->name != NULL ? opts->name : basename(opts->argv[0]);
}

int
trace_record_command(const struct trace_record_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_command command = { .has_ended = true,
		.outcome.status = TRACE_EXIT_OWN_FAILURE };
	struct recording recording;
	int result = open_recording(&recording, opts, diag);

	if (result == 0) {
		trace_command_adopt_orphans();
		trace_collector_begin_command(recording.collector, slice_name(opts));
		trace_command_start(
		    &command, opts->argv, recording.session->address, opts->output_to_stderr, diag);
		if (!command.has_started && opts->replaces_file)
			result = -1;
	}
	if (result == 0)
		result = follow_command(&recording, &command);
	if (result == 0)
		result = follow_programs(&recording, ring_monotonic_ns() + NOTE_AFTER_NS);
	close_recording(&recording, result);
	trace_command_poll(&command, true);
	trace_session_free(recording.session);
	if (recording.has_ended_command && command.outcome.status == TRACE_EXIT_SIGNALLED + SIGTERM)
		return 0;
	return command.outcome.status;
}

const char *
trace_record_join(void)
{
	return trace_rt_try_attach();
}

static void
write_step_begin(const char *name)
{
	struct ring_step step = { 0 };
	size_t len = strnlen(name, sizeof(step.name));
	int64_t parent;

	if (trace_parse_integer(trace_str_of(getenv(TRACE_STEP_VARIABLE)), &parent))
		step.parent = (int32_t)parent;
	memcpy(step.name, name, len);
	trace_rt_write(ring_what(RING_STEP_BEGIN, 0, sizeof(step.parent) + len), &step);
}

int
trace_record_step(const struct trace_record_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_command command;

	if (trace_rt_process != NULL)
		write_step_begin(slice_name(opts));
	trace_command_start(&command, opts->argv, NULL, false, diag);
	trace_command_poll(&command, true);
	if (trace_rt_process != NULL)
		trace_rt_write(
		    ring_what(RING_STEP_END, 0, sizeof(command.outcome)), &command.outcome);
	return command.outcome.status;
}

void
trace_record_serve(
    const struct trace_record_opts *opts, int reply_fd, struct trace_diagnostics *diag)
{
	struct recording recording;
	int result = open_recording(&recording, opts, diag);

	if (result == 0 && dprintf(reply_fd, "%s\n", recording.session->address) > 0) {
		while (poll(&(struct pollfd){ .fd = reply_fd }, 1, -1) < 0 &&
		    !trace_command_is_interrupted())
			;
	}
	close(reply_fd);
	if (result == 0)
		result = follow_programs(&recording, UINT64_MAX);
	close_recording(&recording, result);
	trace_session_free(recording.session);
}
