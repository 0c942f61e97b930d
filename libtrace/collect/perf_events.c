#include "collect/perf_events.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>

enum {
	/* Nearly the 64 KiB that a record can hold. The kernel stops at the top of the stack. */
	MAX_STACK_COPY_BYTES = 62 << 10,
	MIN_COPIES_IN_RING = 16,
	CHAIN_RING_BYTES = 1 << 20,
	COPY_RING_BYTES = 8 << 20,
	WAIT_RING_BYTES = 32 << 20, /* a thread can switch far more often than it is sampled */
};

/* Masks of the kernel's asm/perf_regs.h. Frame pointers need no register but arm64's link. */
#ifdef __aarch64__
#define ALL_REGISTERS ((UINT64_C(1) << 33) - 1)
#define SP_AND_PC (UINT64_C(3) << 31)
#define CHAIN_REGISTERS (UINT64_C(1) << 30)
#else
#define ALL_REGISTERS UINT64_C(0xff01ff)
#define SP_AND_PC (UINT64_C(3) << 7)
#define CHAIN_REGISTERS UINT64_C(0)
#endif

/* For the caller, the event is off, and turns on in each child that runs a program. */
static struct perf_event_attr
software_event(const struct trace_sampler_opts *opts, uint64_t config)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
		.config = config,
		.size = sizeof(struct perf_event_attr),
		.sample_type =
		    PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
		.sample_id_all = 1,
		.inherit = 1,
		.disabled = opts->pid == 0,
		.enable_on_exec = opts->pid == 0,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC };
}

static struct perf_event_attr
task_event(const struct trace_sampler_opts *opts)
{
	struct perf_event_attr attr = software_event(opts, PERF_COUNT_SW_DUMMY);

	attr.exclude_kernel = 1;
	attr.mmap = attr.mmap2 = attr.build_id = attr.comm = attr.comm_exec = attr.task = 1;
	attr.context_switch = opts->records_waits;
	return attr;
}

static size_t
stack_copy_bytes(const struct trace_perf_events *events)
{
	size_t share = trace_perf_rings_sample_bytes(events->rings) / MIN_COPIES_IN_RING;

	return TRACE_MIN(share, MAX_STACK_COPY_BYTES);
}

/* The kernel's own chain is kept beside a copy of the stack, to go on where that ends. */
static struct perf_event_attr
sampling_event(const struct trace_perf_events *events, uint64_t config)
{
	struct perf_event_attr attr = software_event(&events->opts, config);
	bool copies_stacks = !events->opts.follows_frame_pointers;

	attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
	attr.sample_regs_user = copies_stacks ? ALL_REGISTERS : CHAIN_REGISTERS;
	if (attr.sample_regs_user != 0)
		attr.sample_type |= PERF_SAMPLE_REGS_USER;
	if (copies_stacks) {
		attr.sample_type |= PERF_SAMPLE_STACK_USER;
		attr.sample_stack_user = (uint32_t)stack_copy_bytes(events);
	}
	return attr;
}

static void
make_layout(struct trace_perf_events *events)
{
	/* cpu-clock is a timer, which virtual machines have too. */
	struct perf_event_attr attrs[TRACE_PERF_PURPOSES] = {
		[TRACE_PERF_FOR_TASKS] = task_event(&events->opts),
		[TRACE_PERF_FOR_CPU] = sampling_event(events, PERF_COUNT_SW_CPU_CLOCK),
		[TRACE_PERF_FOR_WAITS] = sampling_event(events, PERF_COUNT_SW_CONTEXT_SWITCHES),
		[TRACE_PERF_FOR_SLEEPERS] = sampling_event(events, PERF_COUNT_SW_CONTEXT_SWITCHES),
	};
	struct trace_perf_layout *layout = &events->layout;

	attrs[TRACE_PERF_FOR_CPU].freq = 1;
	attrs[TRACE_PERF_FOR_CPU].sample_freq = (uint64_t)events->opts.hz;
	attrs[TRACE_PERF_FOR_CPU].sample_type |= PERF_SAMPLE_PERIOD;
	attrs[TRACE_PERF_FOR_WAITS].sample_period = 1;
	attrs[TRACE_PERF_FOR_SLEEPERS].sample_type |= PERF_SAMPLE_STACK_USER;
	attrs[TRACE_PERF_FOR_SLEEPERS].sample_regs_user = SP_AND_PC;
	for (size_t i = 0; i < TRACE_PERF_PURPOSES; i++) {
		trace_perf_layout_add(layout,
		    (struct trace_str){ (const char *)&attrs[i], sizeof(attrs[i]) }, TRACE_STR(""));
		layout->events.items[i]->serves_only_waits = i >= TRACE_PERF_FOR_WAITS;
	}
	layout->events.items[TRACE_PERF_FOR_CPU]->is_timed_by_switches = events->opts.records_waits;
	events->has_largest_copies = stack_copy_bytes(events) == MAX_STACK_COPY_BYTES;
}

int
trace_perf_events_open(struct trace_perf_events *events, const struct trace_sampler_opts *opts,
    struct trace_diagnostics *diag)
{
	size_t copy_ring_bytes = opts->records_waits ? WAIT_RING_BYTES : COPY_RING_BYTES;

	*events = (struct trace_perf_events){ .opts = *opts };
	events->rings = trace_perf_rings_new(
	    opts->follows_frame_pointers ? CHAIN_RING_BYTES : copy_ring_bytes, diag);
	if (events->rings == NULL)
		return -1;
	make_layout(events);
	return 0;
}

void
trace_perf_events_close(struct trace_perf_events *events)
{
	trace_perf_rings_free(events->rings);
	trace_perf_layout_free(&events->layout);
}

/* Does without build ids before Linux 5.12, and samples user space alone without privilege. */
static int
add_event(
    struct trace_perf_events *events, enum trace_perf_purpose purpose, int32_t tid, size_t cpu)
{
	struct trace_perf_event *event = events->layout.events.items[purpose];
	struct perf_event_attr *attr = &event->attr;
	uint64_t id;

	while (trace_perf_rings_add_event(events->rings, attr, tid, cpu,
		   purpose == TRACE_PERF_FOR_TASKS ? TRACE_PERF_TASK_RING : TRACE_PERF_SAMPLE_RING,
		   &id) < 0) {
		if (errno == EINVAL && attr->build_id)
			attr->build_id = 0;
		else if ((errno == EACCES || errno == EPERM) && purpose == TRACE_PERF_FOR_CPU &&
		    !attr->exclude_kernel)
			attr->exclude_kernel = attr->exclude_callchain_kernel = 1;
		else
			return -1;
	}
	trace_perf_layout_add_id(&events->layout, event, id);
	return 0;
}

static int
explain_refusal(const struct trace_perf_events *events, enum trace_perf_purpose purpose,
    struct trace_diagnostics *diag)
{
	bool is_denied = errno == EACCES || errno == EPERM;

	/* A switch happens in the kernel, so an event that leaves the kernel out never fires. */
	if (is_denied && purpose == TRACE_PERF_FOR_WAITS)
		return trace_fail(diag,
		    "the kernel refuses to record waits: %s; run `sysctl "
		    "kernel.perf_event_paranoid=1`, or lower, or run as root",
		    strerror(errno));
	if (is_denied && events->opts.pid != 0)
		return trace_fail(diag,
		    "the kernel refuses to sample process %" PRId64
		    ": %s; run as its user, or as root",
		    events->opts.pid, strerror(errno));
	return trace_fail(diag, "the kernel refuses to sample at %" PRId64 " Hz: %s; %s",
	    events->opts.hz, strerror(errno), trace_perf_advice(errno));
}

int
trace_perf_events_follow(
    struct trace_perf_events *events, int32_t tid, struct trace_diagnostics *diag)
{
	const bool is_wanted[TRACE_PERF_PURPOSES] = { [TRACE_PERF_FOR_TASKS] = true,
		[TRACE_PERF_FOR_CPU] = events->opts.hz > 0,
		[TRACE_PERF_FOR_WAITS] = events->opts.records_waits };

	for (enum trace_perf_purpose purpose = 0; purpose < TRACE_PERF_PURPOSES; purpose++) {
		for (size_t cpu = 0;
		     is_wanted[purpose] && cpu < trace_perf_rings_cpu_count(events->rings); cpu++) {
			if (add_event(events, purpose, tid, cpu) < 0)
				return errno == ESRCH ? 0 : explain_refusal(events, purpose, diag);
		}
	}
	return 1;
}
