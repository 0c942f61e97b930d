#include "collect/perf_rings.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* What kernel.perf_event_mlock_kb allows each CPU by default. */
enum { RING_BYTES = 512 << 10 };

/* The event is off in this process, and turns on in each child that runs a program. */
static struct perf_event_attr
wanted_event(int64_t hz)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK, /* which virtual machines have too */
		.size = sizeof(struct perf_event_attr),
		.sample_freq = (uint64_t)hz,
		.freq = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		    PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
		.sample_id_all = 1,
		.disabled = 1,
		.inherit = 1,
		.enable_on_exec = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

/* Settles for no build ids before Linux 5.12, and for user space alone without privilege. */
static int
open_event(struct perf_event_attr *attr, int cpu)
{
	for (;;) {
		int fd = (int)syscall(SYS_perf_event_open, attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == EINVAL && attr->build_id)
			attr->build_id = 0;
		else if (fd < 0 && (errno == EACCES || errno == EPERM) && !attr->exclude_kernel)
			attr->exclude_kernel = attr->exclude_callchain_kernel = 1;
		else
			return fd;
	}
}

static const char *
advice(int cause)
{
	switch (cause) {
	case EACCES:
	case EPERM:
		return "run `sysctl kernel.perf_event_paranoid=2`, or lower; "
		       "a container needs --cap-add PERFMON";
	case EINVAL:
		return "ask for a lower rate, or raise the sysctl kernel.perf_event_max_sample_rate";
	case EMFILE:
		return "raise `ulimit -n` above the number of CPUs";
	default:
		return "it needs a kernel with CONFIG_PERF_EVENTS, and no sandbox that hides "
		       "perf_event_open";
	}
}

int
trace_perf_rings_open(struct trace_perf_rings *rings, int64_t hz, struct trace_diagnostics *diag)
{
	rings->attr = wanted_event(hz);
	rings->mapped_bytes = RING_BYTES + (size_t)sysconf(_SC_PAGESIZE);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		int fd = open_event(&rings->attr, cpu);

		if (fd < 0 && errno == ENODEV && rings->cpus.count > 0)
			continue; /* it is offline */
		if (fd < 0)
			return trace_fail(diag,
			    "the kernel refuses to sample at %" PRId64 " Hz: %s; %s", hz,
			    strerror(errno), advice(errno));

		void *page =
		    mmap(NULL, rings->mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		*TRACE_PUSH(rings->cpus) =
		    (struct trace_perf_ring){ fd, page != MAP_FAILED ? page : NULL };
		if (page == MAP_FAILED)
			return trace_fail(diag,
			    "no memory for samples: %s; raise the sysctl kernel.perf_event_mlock_kb",
			    strerror(errno));
	}
	return 0;
}

void
trace_perf_rings_close(struct trace_perf_rings *rings)
{
	for (size_t i = 0; i < rings->cpus.count; i++) {
		if (rings->cpus.items[i].page != NULL)
			munmap(rings->cpus.items[i].page, rings->mapped_bytes);
		close(rings->cpus.items[i].fd);
	}
	free(rings->cpus.items);
}

void
trace_perf_rings_read(struct trace_perf_rings *rings, struct trace_buf *buf)
{
	for (size_t i = 0; i < rings->cpus.count; i++) {
		struct perf_event_mmap_page *page = rings->cpus.items[i].page;
		const char *data = (const char *)page + page->data_offset;
		uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
		size_t start = page->data_tail % RING_BYTES, len = head - page->data_tail;
		size_t before_wrap = TRACE_MIN(len, RING_BYTES - start);

		trace_buf_put(buf, data + start, before_wrap);
		trace_buf_put(buf, data, len - before_wrap);
		__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
	}
}
