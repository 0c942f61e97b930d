/*
 * The rings into which the kernel writes perf's records: two for each CPU, so that a flood of
 * large samples cannot crowd out the small records of mappings and switches. A thread of its own
 * empties a ring that fills, since the caller may be busy for long with a file's symbols.
 */
#ifndef TRACE_COLLECT_PERF_RINGS_H
#define TRACE_COLLECT_PERF_RINGS_H

#include <linux/perf_event.h>

#include "base/buf.h"
#include "base/diagnostics.h"

enum trace_perf_ring_kind { TRACE_PERF_SAMPLE_RING, TRACE_PERF_TASK_RING, TRACE_PERF_RING_KINDS };

struct trace_perf_rings;

/* Adds a record to buf, or what is wanted of it. It is called on either thread. */
typedef void trace_perf_record_copier(
    void *context, struct trace_str record, struct trace_buf *buf);

/*
 * Gives each ring of samples wanted_bytes, a power of two, or less if the kernel's limits say so.
 * NULL on failure, with an error that says what to change.
 */
struct trace_perf_rings *trace_perf_rings_new(size_t wanted_bytes, struct trace_diagnostics *diag);
void trace_perf_rings_free(struct trace_perf_rings *rings); /* accepts NULL */

size_t trace_perf_rings_sample_bytes(const struct trace_perf_rings *rings);

/* How many CPUs are online, and the number of each. */
size_t trace_perf_rings_cpu_count(const struct trace_perf_rings *rings);
int trace_perf_rings_cpu(const struct trace_perf_rings *rings, size_t index);

/*
 * Opens an event for a thread (0 is the caller) on one CPU, and leads it into a ring. The event is
 * closed with the rings. Returns 0 and its id, or -1 with errno set.
 */
int trace_perf_rings_add_event(struct trace_perf_rings *, const struct perf_event_attr *attr,
    int32_t tid, size_t cpu_index, enum trace_perf_ring_kind kind, uint64_t *id);

/* Starts the thread. 0, or -1 after trace_fail(). */
int trace_perf_rings_start(struct trace_perf_rings *, trace_perf_record_copier *copy, void *context,
    struct trace_diagnostics *diag);

/* Adds all the records so far to buf. Those of one ring are in order. */
void trace_perf_rings_read(struct trace_perf_rings *rings, struct trace_buf *buf);

/* What to change after perf_event_open() has failed with that errno. */
const char *trace_perf_advice(int cause);

#endif
