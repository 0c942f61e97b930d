/* The kernel's side of sampling: a perf event and its ring for each CPU. */
#ifndef TRACE_COLLECT_PERF_RINGS_H
#define TRACE_COLLECT_PERF_RINGS_H

#include <linux/perf_event.h>

#include "base/buf.h"
#include "base/diagnostics.h"

struct trace_perf_ring {
	int fd;
	struct perf_event_mmap_page *page; /* NULL until it is mapped */
};

/* All zeros is closed. */
struct trace_perf_rings {
	struct perf_event_attr attr; /* as the kernel took it */
	TRACE_ARRAY(struct trace_perf_ring) cpus;
	size_t mapped_bytes;
};

/* 0, or -1 with the diagnostics' error. Close it either way. */
int trace_perf_rings_open(struct trace_perf_rings *, int64_t hz, struct trace_diagnostics *diag);
void trace_perf_rings_close(struct trace_perf_rings *rings);

/* Moves all whole records to the end of buf, CPU by CPU. */
void trace_perf_rings_read(struct trace_perf_rings *rings, struct trace_buf *buf);

#endif
