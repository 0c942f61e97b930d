/* The events of a perf.data, and how their attributes lay out its records. */
#ifndef TRACE_IMPORT_PERF_LAYOUT_H
#define TRACE_IMPORT_PERF_LAYOUT_H

#include <linux/perf_event.h>

#include "base/map.h"
#include "base/varint.h"
#include "import/perf/switches.h"

/* Records may lie at any alignment. A read past the end gives 0 and fails the cursor. */
static inline uint64_t
trace_perf_take(struct trace_cursor *cursor, size_t bytes)
{
	struct trace_str taken = trace_cursor_bytes(cursor, bytes);
	uint64_t value = 0;

	if (taken.len == bytes)
		memcpy(&value, taken.bytes, bytes);
	return value;
}

static inline uint64_t
trace_perf_u64(struct trace_cursor *cursor)
{
	return trace_perf_take(cursor, sizeof(uint64_t));
}

static inline uint32_t
trace_perf_u32(struct trace_cursor *cursor)
{
	return (uint32_t)trace_perf_take(cursor, sizeof(uint32_t));
}

static inline struct trace_str
trace_perf_rest(struct trace_cursor *cursor)
{
	return trace_cursor_bytes(cursor, (size_t)(cursor->end - cursor->at));
}

/* A name without the NULs that pad it. */
static inline struct trace_str
trace_perf_name(struct trace_str padded)
{
	return (struct trace_str){ padded.bytes, strnlen(padded.bytes, padded.len) };
}

/* Where a tracepoint's payload holds a field. A size of 0 is a field that it lacks. */
struct trace_perf_field {
	uint32_t offset, size;
	bool is_indirect; /* it holds the offset and size of the value */
};

/* One thing that was sampled. */
struct trace_perf_event {
	struct perf_event_attr attr;
	char *name;
	uint64_t name_hash;

	enum trace_perf_tracepoint tracepoint;
	struct trace_perf_field prev_tid, prev_state, tid, comm, priority; /* see tracepoints.h */
};

/* All zeros is empty. */
struct trace_perf_layout {
	TRACE_ARRAY(struct trace_perf_event *) events;
	struct trace_map by_id;
};

/* Adds the event that a perf_event_attr of any version describes, with an array of its ids. */
void trace_perf_layout_add(struct trace_perf_layout *, struct trace_str attr, struct trace_str ids);
void trace_perf_layout_free(struct trace_perf_layout *layout);

/* NULL if no event has that id. */
struct trace_perf_event *trace_perf_event_of(const struct trace_perf_layout *layout, uint64_t id);
void trace_perf_event_rename(struct trace_perf_event *event, struct trace_str name);

/* A record of the kernel's. Its spans lie in the bytes that it was parsed from. */
struct trace_perf_record {
	struct perf_event_header header;
	const struct trace_perf_event *event;
	int32_t pid, tid, cpu; /* -1 if absent */
	int64_t ts;            /* 0 if absent */
	struct trace_str body; /* of any record but a sample, without the fields above */

	/* Of a sample. */
	uint64_t ip;
	int64_t period;          /* TRACE_NONE if absent */
	struct trace_str counts; /* that were read with it: pairs of value and id, and maybe more */
	size_t count_bytes;      /* of one */
	struct trace_str chain, payload;
};

/* Parses a whole record. False if it is too short, or belongs to no known event. */
bool trace_perf_record_parse(
    const struct trace_perf_layout *layout, struct trace_str bytes, struct trace_perf_record *);

#endif
