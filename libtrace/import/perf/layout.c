#include "import/perf/layout.h"

#include <inttypes.h>

enum {
	WORD = sizeof(uint64_t),
	FORMAT_LOST = 1 << 4, /* PERF_FORMAT_LOST, which old headers lack */
	/* What a sample has before its id, and what the end of any other record has. */
	FIELDS_BEFORE_ID = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
	FIELDS_AFTER_ID = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU,
	TRAILER_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | FIELDS_AFTER_ID |
	    PERF_SAMPLE_IDENTIFIER,
};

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
	for (struct trace_cursor rest = trace_cursor_of(ids); rest.at != rest.end;)
		trace_map_put(&layout->by_id, trace_hash_mix(0, trace_perf_u64(&rest)))->pointer =
		    event;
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
static const struct trace_perf_event *
event_of_record(const struct trace_perf_layout *layout, bool is_sample, struct trace_str body)
{
	const struct trace_perf_event *first = layout->events.items[0];
	uint64_t fields = first->attr.sample_type;
	bool has_identifier = (fields & PERF_SAMPLE_IDENTIFIER) != 0;
	struct trace_cursor cursor = trace_cursor_of(body);

	if (layout->events.count == 1 || (!has_identifier && (fields & PERF_SAMPLE_ID) == 0) ||
	    (!is_sample && !first->attr.sample_id_all))
		return first;
	if (has_identifier)
		fields = 0;
	trace_cursor_bytes(&cursor,
	    is_sample ? bytes_of(fields & FIELDS_BEFORE_ID)
		      : body.len - WORD - bytes_of(fields & FIELDS_AFTER_ID));

	uint64_t id = trace_perf_u64(&cursor);

	/* The records that perf makes up have no id. */
	return id == 0 ? first : trace_perf_event_of(layout, id);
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
	record->ts = (int64_t)take_if(cursor, fields & PERF_SAMPLE_TIME, 0);
	record->ts = TRACE_MAX(record->ts, 0);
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

__attribute__((flatten)) bool
trace_perf_record_parse(const struct trace_perf_layout *layout, struct trace_str bytes,
    struct trace_perf_record *record)
{
	*record =
	    (struct trace_perf_record){ .body = trace_str_after(bytes, sizeof(record->header)) };
	memcpy(&record->header, bytes.bytes, sizeof(record->header));

	bool is_sample = record->header.type == PERF_RECORD_SAMPLE;

	if (layout->events.count > 0)
		record->event = event_of_record(layout, is_sample, record->body);
	return record->event != NULL && (is_sample ? parse_sample(record) : parse_trailer(record));
}
