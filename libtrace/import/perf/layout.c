#include "import/perf/layout.h"

#include <inttypes.h>

enum {
	WORD = sizeof(uint64_t),
	FORMAT_LOST = 1 << 4,       /* PERF_FORMAT_LOST, which old headers lack */
	BRANCH_HAS_INDEX = 1 << 17, /* these two of the branch sample type are newer as well */
	BRANCH_HAS_COUNTERS = 1 << 19,
	/* What a sample has before its id, and what the end of any other record has. */
	FIELDS_BEFORE_ID = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
	FIELDS_AFTER_ID = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU,
	TRAILER_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | FIELDS_AFTER_ID |
	    PERF_SAMPLE_IDENTIFIER,
};

#define OFF_CPU_TIMESTAMP (UINT64_MAX << 32)

/* perf writes the real names last, so a recorder that was killed leaves only numbers. */
static char *
default_name(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = { "cycles", "instructions", "cache-references",
		"cache-misses", "branches", "branch-misses" };
	static const char *const software[] = { "cpu-clock", "task-clock", "page-faults",
		"context-switches", "cpu-migrations", "minor-faults", "major-faults" };

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < TRACE_COUNT_OF(hardware))
		return trace_strdup(hardware[attr->config]);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < TRACE_COUNT_OF(software))
		return trace_strdup(software[attr->config]);
	return trace_asprintf("event-%" PRIu32 "-%" PRIu64, attr->type, (uint64_t)attr->config);
}

void
trace_perf_event_rename(struct trace_perf_event *event, struct trace_str name)
{
	free(event->name);
	event->name = trace_asprintf("%.*s", (int)name.len, name.bytes);
	event->name_hash = trace_hash(name);
}

void
trace_perf_layout_add(struct trace_perf_layout *layout, struct trace_str attr, struct trace_str ids)
{
	struct trace_perf_event *event = TRACE_NEW(struct trace_perf_event);

	memcpy(&event->attr, attr.bytes, TRACE_MIN(attr.len, sizeof(event->attr)));
	event->name = default_name(&event->attr);
	event->name_hash = trace_hash(trace_str_of(event->name));
	*TRACE_PUSH(layout->events) = event;
	layout->has_stack_copies |= trace_perf_copies_stacks(&event->attr);
	layout->has_switch_stacks |= trace_perf_has_switch_stacks(event);
	layout->has_final_totals |= event->attr.type == PERF_TYPE_SOFTWARE &&
	    event->attr.config == PERF_COUNT_SW_BPF_OUTPUT;
	layout->coverage.has_switch_records |= event->attr.context_switch;
	for (struct trace_cursor rest = trace_cursor_of(ids); rest.at != rest.end;)
		trace_perf_layout_add_id(layout, event, trace_perf_u64(&rest));
}

void
trace_perf_layout_add_id(
    struct trace_perf_layout *layout, struct trace_perf_event *event, uint64_t id)
{
	trace_map_put(&layout->by_id, trace_hash_mix(0, id))->pointer = event;
}

void
trace_perf_layout_free(struct trace_perf_layout *layout)
{
	for (size_t i = 0; i < layout->events.count; i++) {
		free(layout->events.items[i]->name);
		free(layout->events.items[i]);
	}
	free((void *)layout->events.items);
	trace_map_free(&layout->by_id);
}

struct trace_perf_event *
trace_perf_event_of(const struct trace_perf_layout *layout, uint64_t id)
{
	return trace_map_get(&layout->by_id, trace_hash_mix(0, id));
}

static size_t
bytes_of(uint64_t fields)
{
	return WORD * (size_t)__builtin_popcountll(fields);
}

/* perf makes sure that all events keep their id in one place, so the first shows where. */
static uint64_t
id_of_record(const struct trace_perf_layout *layout, bool is_sample, struct trace_str body)
{
	const struct trace_perf_event *first = layout->events.items[0];
	uint64_t fields = first->attr.sample_type;
	bool has_identifier = (fields & PERF_SAMPLE_IDENTIFIER) != 0;
	struct trace_cursor cursor = trace_cursor_of(body);

	if (layout->events.count == 1 || (!has_identifier && (fields & PERF_SAMPLE_ID) == 0) ||
	    (!is_sample && !first->attr.sample_id_all))
		return 0;
	if (has_identifier)
		fields = 0;
	trace_cursor_bytes(&cursor,
	    is_sample ? bytes_of(fields & FIELDS_BEFORE_ID)
		      : body.len - WORD - bytes_of(fields & FIELDS_AFTER_ID));
	return trace_perf_u64(&cursor);
}

static uint64_t
take_if(struct trace_cursor *cursor, uint64_t is_present, uint64_t otherwise)
{
	return is_present != 0 ? trace_perf_u64(cursor) : otherwise;
}

/* The fields that samples and the ends of other records share. */
static void
take_place(struct trace_cursor *cursor, uint64_t fields, struct trace_perf_record *record)
{
	uint64_t task = take_if(cursor, fields & PERF_SAMPLE_TID, UINT64_MAX);

	record->pid = (int32_t)task;
	record->tid = (int32_t)(task >> 32);

	uint64_t time = take_if(cursor, fields & PERF_SAMPLE_TIME, 0);

	/* The records that perf makes up may have all ones for a time. */
	record->ts = time >= OFF_CPU_TIMESTAMP && record->header.type == PERF_RECORD_SAMPLE
	    ? TRACE_PERF_AT_THE_END
	    : TRACE_MAX((int64_t)time, 0);
	take_if(cursor, fields & PERF_SAMPLE_ADDR, 0);
	take_if(cursor, fields & PERF_SAMPLE_ID, 0);
	take_if(cursor, fields & PERF_SAMPLE_STREAM_ID, 0);
	record->cpu = (int32_t)take_if(cursor, fields & PERF_SAMPLE_CPU, UINT64_MAX);
	record->cpu = TRACE_MAX(record->cpu, -1);
}

static struct trace_str
take_array(struct trace_cursor *cursor, uint64_t count, size_t item_bytes)
{
	return trace_cursor_bytes(cursor, TRACE_MIN(count, UINT16_MAX) * item_bytes);
}

static void
take_counts(struct trace_cursor *cursor, uint64_t format, struct trace_perf_record *record)
{
	uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	uint64_t first = trace_perf_u64(cursor);
	size_t count_bytes = WORD + bytes_of(format & (PERF_FORMAT_ID | FORMAT_LOST));

	trace_cursor_bytes(cursor, bytes_of(times));
	if ((format & PERF_FORMAT_GROUP) == 0) {
		trace_cursor_bytes(cursor, count_bytes - WORD);
		return;
	}

	struct trace_str counts = take_array(cursor, first, count_bytes);

	if ((format & PERF_FORMAT_ID) != 0) {
		record->counts = counts;
		record->count_bytes = count_bytes;
	}
}

static void
skip_branches(struct trace_cursor *cursor, uint64_t kinds)
{
	uint64_t count = trace_perf_u64(cursor);

	take_if(cursor, kinds & BRANCH_HAS_INDEX, 0);
	take_array(cursor, count, (kinds & BRANCH_HAS_COUNTERS) != 0 ? 4 * WORD : 3 * WORD);
}

static void
take_user_state(struct trace_cursor *cursor, struct trace_perf_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;

	if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) != 0)
		skip_branches(cursor, attr->branch_sample_type);

	uint64_t abi = trace_perf_u64(cursor);

	/* A thread of the kernel's own has no user side. */
	if (abi != PERF_SAMPLE_REGS_ABI_NONE)
		record->registers = trace_cursor_bytes(cursor, bytes_of(attr->sample_regs_user));

	uint64_t room = take_if(cursor, trace_perf_copies_stacks(attr), 0);

	if (room > 0) {
		record->stack = trace_cursor_bytes(cursor, room);

		uint64_t copied = trace_perf_u64(cursor);

		record->stack.len = TRACE_MIN(record->stack.len, copied);
	}
}

static bool
parse_sample(struct trace_perf_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct trace_cursor cursor = trace_cursor_of(record->body);
	uint64_t fields = attr->sample_type;

	take_if(&cursor, fields & PERF_SAMPLE_IDENTIFIER, 0);
	record->ip = take_if(&cursor, fields & PERF_SAMPLE_IP, 0);
	take_place(&cursor, fields, record);
	record->period = (int64_t)take_if(
	    &cursor, fields & PERF_SAMPLE_PERIOD, attr->freq ? UINT64_MAX : attr->sample_period);
	if (record->period < 0)
		record->period = TRACE_NONE;
	if ((fields & PERF_SAMPLE_READ) != 0)
		take_counts(&cursor, attr->read_format, record);
	if ((fields & PERF_SAMPLE_CALLCHAIN) != 0)
		record->chain = take_array(&cursor, trace_perf_u64(&cursor), WORD);
	if ((fields & PERF_SAMPLE_RAW) != 0)
		record->payload = trace_cursor_bytes(&cursor, trace_perf_u32(&cursor));
	if ((fields & PERF_SAMPLE_REGS_USER) != 0)
		take_user_state(&cursor, record);
	return !cursor.failed;
}

static bool
parse_trailer(struct trace_perf_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	uint64_t fields = attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
	struct trace_cursor cursor = trace_cursor_of(record->body);

	record->body = trace_cursor_bytes(&cursor, record->body.len - bytes_of(fields));
	take_place(&cursor, fields, record);
	return !cursor.failed;
}

bool
trace_perf_record_parse(const struct trace_perf_layout *layout, struct trace_str bytes,
    struct trace_perf_record *record)
{
	*record =
	    (struct trace_perf_record){ .body = trace_str_after(bytes, sizeof(record->header)) };
	memcpy(&record->header, bytes.bytes, sizeof(record->header));

	bool is_sample = record->header.type == PERF_RECORD_SAMPLE;

	if (layout->events.count == 0)
		return false;
	record->id = id_of_record(layout, is_sample, record->body);
	/* The records that perf makes up have no id. */
	record->event =
	    record->id == 0 ? layout->events.items[0] : trace_perf_event_of(layout, record->id);
	return record->event != NULL && (is_sample ? parse_sample(record) : parse_trailer(record));
}

/*
 * A stack copy is its room, that many bytes, and how many of them are used. Nothing after it is
 * read.
 */
void
trace_perf_record_copy(
    struct trace_buf *buf, struct trace_str bytes, const struct trace_perf_record *record)
{
	if (record->stack.bytes == NULL) {
		trace_buf_put_str(buf, bytes);
		return;
	}

	uint64_t used = record->stack.len & ~(uint64_t)(WORD - 1);
	struct trace_str fields = trace_str_between(record->body.bytes, record->stack.bytes - WORD);
	struct perf_event_header header = record->header;

	header.size = (uint16_t)(sizeof(header) + fields.len + WORD + used + WORD);
	trace_buf_put(buf, &header, sizeof(header));
	trace_buf_put_str(buf, fields);
	trace_buf_put(buf, &used, WORD);
	trace_buf_put(buf, record->stack.bytes, used);
	trace_buf_put(buf, &used, WORD);
}
