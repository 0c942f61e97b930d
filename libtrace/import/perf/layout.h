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
	bool is_timed_by_switches; /* its samples cost the CPU time that the switch records show */
	bool serves_only_waits;    /* its samples give the stacks of waits, and are not shown */

	enum trace_perf_tracepoint tracepoint;
	struct trace_perf_field prev_tid, prev_state, tid, comm, priority; /* see tracepoints.h */
};

/* All zeros is empty. */
struct trace_perf_layout {
	TRACE_ARRAY(struct trace_perf_event *) events;
	struct trace_map by_id;
	struct trace_perf_coverage coverage;
	bool has_stack_copies, has_switch_stacks; /* in any event */
	bool has_final_totals;                    /* as `perf record --off-cpu` adds */
};

static inline bool
trace_perf_copies_stacks(const struct perf_event_attr *attr)
{
	return (attr->sample_type & PERF_SAMPLE_STACK_USER) != 0;
}

/* Whether it is sampled as a thread leaves its CPU, and has the stack of that moment. */
static inline bool
trace_perf_has_switch_stacks(const struct trace_perf_event *event)
{
	return (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0 &&
	    (event->tracepoint == TRACE_PERF_SWITCH ||
		(event->attr.type == PERF_TYPE_SOFTWARE &&
		    event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES));
}

/* Adds the event that a perf_event_attr of any version describes, with an array of its ids. */
void trace_perf_layout_add(struct trace_perf_layout *, struct trace_str attr, struct trace_str ids);
void trace_perf_layout_add_id(struct trace_perf_layout *, struct trace_perf_event *, uint64_t id);
void trace_perf_layout_free(struct trace_perf_layout *layout);

/* NULL if no event has that id. */
struct trace_perf_event *trace_perf_event_of(const struct trace_perf_layout *layout, uint64_t id);
void trace_perf_event_rename(struct trace_perf_event *event, struct trace_str name);

/* A record of the kernel's. Its strings lie in the bytes that it was parsed from. */
struct trace_perf_record {
	struct perf_event_header header;
	const struct trace_perf_event *event;
	uint64_t id;           /* of the event; 0 where the recording has just one */
	int32_t pid, tid, cpu; /* -1 if absent */
	int64_t ts;            /* 0 if absent; may be TRACE_PERF_AT_THE_END */
	struct trace_str body; /* of any record but a sample, without the fields above */

	/* Of a sample. */
	uint64_t ip;
	int64_t period;          /* TRACE_NONE if absent */
	struct trace_str counts; /* that were read with it: pairs of value and id, and maybe more */
	size_t count_bytes;      /* of one */
	struct trace_str chain, payload;
	struct trace_str registers; /* those in the event's mask; may be empty */
	struct trace_str stack;     /* as much as the kernel could copy */
};

static inline unsigned
trace_perf_mode(const struct trace_perf_record *record)
{
	return record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Parses a whole record. False if it is too short, or belongs to no known event. */
bool trace_perf_record_parse(
    const struct trace_perf_layout *layout, struct trace_str bytes, struct trace_perf_record *);

/* Adds the bytes that record was parsed from to buf, less the unused room of its stack copy. */
void trace_perf_record_copy(
    struct trace_buf *buf, struct trace_str bytes, const struct trace_perf_record *record);

#endif
