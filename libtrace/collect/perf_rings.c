#include "collect/perf_rings.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	MIN_SAMPLE_BYTES = 256 << 10, /* with its other ring, what every user may lock for a CPU */
	MAX_TOTAL_BYTES = 96 << 20,
	MAX_UNREAD_BYTES =
	    32 << 20, /* past this the rings stay full, and the kernel counts losses */
	FULL_PAUSE_MS = 1,
};

struct ring {
	int cpu;
	struct perf_event_mmap_page *page;
	size_t data_bytes;
};

struct trace_perf_rings {
	TRACE_ARRAY(struct ring) rings;    /* both kinds of one CPU, then of the next */
	TRACE_ARRAY(struct pollfd) owners; /* of each ring; then, once started, stop_fd */
	TRACE_ARRAY(int) events;
	size_t sample_bytes;

	trace_perf_record_copier *copy;
	void *context;
	pthread_t thread;
	int stop_fd; /* -1 unless the thread runs */

	pthread_mutex_t lock; /* guards these two, and the tails of the rings */
	struct trace_buf unread, wrapped;
};

static int
open_event(const struct perf_event_attr *attr, int32_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

const char *
trace_perf_advice(int cause)
{
	switch (cause) {
	case EACCES:
	case EPERM:
		return "run `sysctl kernel.perf_event_paranoid=2`, or lower; "
		       "a container needs --cap-add PERFMON";
	case EINVAL:
		return "ask for a lower rate, or raise the sysctl kernel.perf_event_max_sample_rate";
	case EMFILE:
		return "raise `ulimit -n` above three times the CPUs times the threads";
	default:
		return "it needs a kernel with CONFIG_PERF_EVENTS, and no sandbox that hides "
		       "perf_event_open";
	}
}

static size_t
mapped_bytes(size_t data_bytes)
{
	return data_bytes + (size_t)sysconf(_SC_PAGESIZE);
}

static void
close_rings(struct trace_perf_rings *rings)
{
	for (size_t i = 0; i < rings->rings.count; i++) {
		munmap(rings->rings.items[i].page, mapped_bytes(rings->rings.items[i].data_bytes));
		close(rings->owners.items[i].fd);
	}
	rings->rings.count = rings->owners.count = 0;
}

enum opening { OPENED, REFUSED, NO_MEMORY };

/* A ring belongs to an idle event of our own, so that it outlives each thread that is sampled. */
static enum opening
open_ring(struct trace_perf_rings *rings, int cpu, size_t data_bytes)
{
	struct perf_event_attr owner = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.size = sizeof(owner),
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.watermark = 1,
		.wakeup_watermark = (uint32_t)(data_bytes / 8),
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC };
	int fd = open_event(&owner, 0, cpu);

	if (fd < 0)
		return REFUSED;

	void *page =
	    mmap(NULL, mapped_bytes(data_bytes), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED) {
		close(fd);
		return NO_MEMORY;
	}
	*TRACE_PUSH(rings->rings) = (struct ring){ cpu, page, data_bytes };
	*TRACE_PUSH(rings->owners) = (struct pollfd){ .fd = fd, .events = POLLIN };
	return OPENED;
}

static enum opening
open_rings(struct trace_perf_rings *rings, long cpu_count)
{
	enum opening result = OPENED;

	for (int cpu = 0; result == OPENED && cpu < cpu_count; cpu++) {
		result = open_ring(rings, cpu, rings->sample_bytes);
		if (result == OPENED)
			result = open_ring(rings, cpu, rings->sample_bytes / 4);
		else if (result == REFUSED && errno == ENODEV && rings->rings.count > 0)
			result = OPENED; /* it is offline */
	}
	return result;
}

struct trace_perf_rings *
trace_perf_rings_new(size_t wanted_bytes, struct trace_diagnostics *diag)
{
	struct trace_perf_rings *rings = TRACE_NEW(struct trace_perf_rings);
	long cpu_count = sysconf(_SC_NPROCESSORS_CONF);
	enum opening result;

	rings->stop_fd = -1;
	rings->sample_bytes = wanted_bytes;
	pthread_mutex_init(&rings->lock, NULL);
	while (rings->sample_bytes > MIN_SAMPLE_BYTES &&
	    rings->sample_bytes * (size_t)cpu_count > MAX_TOTAL_BYTES)
		rings->sample_bytes /= 2;
	while ((result = open_rings(rings, cpu_count)) == NO_MEMORY &&
	    rings->sample_bytes > MIN_SAMPLE_BYTES) {
		close_rings(rings);
		rings->sample_bytes /= 2;
	}
	if (result == OPENED)
		return rings;
	if (result == REFUSED)
		trace_fail(diag, "the kernel refuses to sample: %s; %s", strerror(errno),
		    trace_perf_advice(errno));
	else
		trace_fail(diag,
		    "no memory for samples: %s; raise the sysctl kernel.perf_event_mlock_kb",
		    strerror(errno));
	trace_perf_rings_free(rings);
	return NULL;
}

void
trace_perf_rings_free(struct trace_perf_rings *rings)
{
	if (rings == NULL)
		return;
	if (rings->stop_fd >= 0) {
		eventfd_write(rings->stop_fd, 1);
		pthread_join(rings->thread, NULL);
		close(rings->stop_fd);
	}
	for (size_t i = 0; i < rings->events.count; i++)
		close(rings->events.items[i]);
	close_rings(rings);
	pthread_mutex_destroy(&rings->lock);
	trace_buf_free(&rings->unread);
	trace_buf_free(&rings->wrapped);
	free(rings->rings.items);
	free(rings->owners.items);
	free(rings->events.items);
	free(rings);
}

size_t
trace_perf_rings_sample_bytes(const struct trace_perf_rings *rings)
{
	return rings->sample_bytes;
}

size_t
trace_perf_rings_cpu_count(const struct trace_perf_rings *rings)
{
	return rings->rings.count / TRACE_PERF_RING_KINDS;
}

int
trace_perf_rings_cpu(const struct trace_perf_rings *rings, size_t index)
{
	return rings->rings.items[index * TRACE_PERF_RING_KINDS].cpu;
}

int
trace_perf_rings_add_event(struct trace_perf_rings *rings, const struct perf_event_attr *attr,
    int32_t tid, size_t cpu_index, enum trace_perf_ring_kind kind, uint64_t *id)
{
	int fd = open_event(attr, tid, trace_perf_rings_cpu(rings, cpu_index));
	int owner = rings->owners.items[cpu_index * TRACE_PERF_RING_KINDS + kind].fd;

	if (fd < 0)
		return -1;
	*TRACE_PUSH(rings->events) = fd;
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner) != 0)
		return -1;
	return ioctl(fd, PERF_EVENT_IOC_ID, id);
}

/* With the lock held. */
static void
empty_ring(struct trace_perf_rings *rings, const struct ring *ring, struct trace_buf *buf)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	struct perf_event_header header;

	for (uint64_t tail = ring->page->data_tail; tail < head; tail += header.size) {
		size_t start = tail % ring->data_bytes;

		/* Records are whole words long, so a header never wraps. */
		memcpy(&header, data + start, sizeof(header));

		size_t before_wrap = ring->data_bytes - start;
		struct trace_str record = { data + start, header.size };

		if (record.len > before_wrap) {
			rings->wrapped.len = 0;
			trace_buf_put(&rings->wrapped, record.bytes, before_wrap);
			trace_buf_put(&rings->wrapped, data, record.len - before_wrap);
			record = trace_buf_str(&rings->wrapped);
		}
		rings->copy(rings->context, record, buf);
		__atomic_store_n(&ring->page->data_tail, tail + header.size, __ATOMIC_RELEASE);
	}
}

/* False if there is no room for all their records. */
static bool
empty_rings_ahead(struct trace_perf_rings *rings)
{
	pthread_mutex_lock(&rings->lock);
	for (size_t i = 0; i < rings->rings.count; i++) {
		if (rings->unread.len < MAX_UNREAD_BYTES)
			empty_ring(rings, &rings->rings.items[i], &rings->unread);
	}

	bool has_room = rings->unread.len < MAX_UNREAD_BYTES;

	pthread_mutex_unlock(&rings->lock);
	return has_room;
}

static void *
keep_rings_empty(void *context)
{
	struct trace_perf_rings *rings = context;
	const struct pollfd *stop = &rings->owners.items[rings->owners.count - 1];

	/* A ring that is full wakes nobody again. */
	for (bool has_room = true; stop->revents == 0; has_room = empty_rings_ahead(rings))
		poll(rings->owners.items, rings->owners.count, has_room ? -1 : FULL_PAUSE_MS);
	return NULL;
}

int
trace_perf_rings_start(struct trace_perf_rings *rings, trace_perf_record_copier *copy,
    void *context, struct trace_diagnostics *diag)
{
	sigset_t all, old;
	int fd = eventfd(0, EFD_CLOEXEC);

	if (fd < 0)
		return trace_fail_errno(diag, "cannot start to sample");
	rings->copy = copy;
	rings->context = context;
	*TRACE_PUSH(rings->owners) = (struct pollfd){ .fd = fd, .events = POLLIN };
	/* Signals are for the thread that runs the command. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);

	int cause = pthread_create(&rings->thread, NULL, keep_rings_empty, rings);

	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (cause != 0) {
		close(fd);
		return trace_fail(diag, "cannot start to sample: %s", strerror(cause));
	}
	rings->stop_fd = fd;
	return 0;
}

void
trace_perf_rings_read(struct trace_perf_rings *rings, struct trace_buf *buf)
{
	pthread_mutex_lock(&rings->lock);
	trace_buf_put_str(buf, trace_buf_str(&rings->unread));
	rings->unread.len = 0;
	for (size_t i = 0; i < rings->rings.count; i++)
		empty_ring(rings, &rings->rings.items[i], buf);
	pthread_mutex_unlock(&rings->lock);
}
