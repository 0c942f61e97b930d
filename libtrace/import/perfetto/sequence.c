/* The incremental state of a sequence: interned data and defaults. */
#include "import/perfetto/reader.h"

enum { TRACEPOINT_NAME = 1 };

struct sequence *
trace_perfetto_sequence(struct reader *reader, uint64_t id)
{
	id += (uint64_t)reader->machine->input << 32;

	struct trace_map_slot *slot = trace_map_put(&reader->sequences, trace_hash_mix(0, id));

	if (slot->pointer == NULL) {
		struct sequence *sequence = slot->pointer = TRACE_NEW(struct sequence);

		sequence->id = id;
		trace_perfetto_clear(reader, sequence);
	}
	return slot->pointer;
}

static void
free_state(struct sequence *sequence)
{
	trace_arena_release(sequence->arena);
	trace_map_free(&sequence->interned);
	trace_map_free(&sequence->totals);
	for (int kind = 0; kind < EXTRA_KINDS; kind++)
		free(sequence->extra_uuids[kind].items);
}

void
trace_perfetto_clear(struct reader *reader, struct sequence *sequence)
{
	free_state(sequence);
	*sequence = (struct sequence){ .id = sequence->id,
		.epoch = ++reader->epochs,
		.has_started = sequence->has_started,
		.has_lost_start = sequence->has_lost_start,
		.thread = sequence->thread };
}

static const struct trace_text *
keep(struct sequence *sequence, struct trace_str bytes)
{
	if (sequence->arena == NULL)
		sequence->arena = trace_arena_new(512);
	return trace_text_hashed(sequence->arena, bytes, 0);
}

static bool
is_text(uint32_t kind)
{
	return kind == INTERNED_CATEGORY || kind == INTERNED_NAME ||
	    kind == INTERNED_ANNOTATION_NAME || kind == INTERNED_FUNCTION ||
	    kind == INTERNED_PATH || kind == INTERNED_LOG_BODY || kind == INTERNED_HISTOGRAM_NAME ||
	    kind == INTERNED_STRING || kind == INTERNED_KERNEL_SYMBOL ||
	    kind == INTERNED_TYPE_NAME || kind == INTERNED_CORRELATION;
}

static bool
is_message(uint32_t kind)
{
	return kind == INTERNED_LOCATION || kind == INTERNED_FRAME || kind == INTERNED_CALLSTACK ||
	    kind == INTERNED_MAPPING || kind == INTERNED_ADDRESS;
}

void
trace_perfetto_intern(
    struct reader *reader, struct sequence *sequence, struct trace_str interned_data)
{
	struct trace_cursor message = trace_cursor_of(interned_data);
	struct trace_proto_field field, entry[INTERNED_TEXT + 1];

	while (next_field(reader, &message, &field)) {
		if (!is_text(field.number) && !is_message(field.number))
			continue;
		LOAD(reader, field.bytes, entry);

		struct trace_str bytes =
		    is_text(field.number) ? entry[INTERNED_TEXT].bytes : field.bytes;
		struct trace_map_slot *slot = trace_map_put(
		    &sequence->interned, trace_hash_mix(field.number, entry[INTERNED_IID].value));

		if (slot->object == NULL || !trace_str_equal(trace_text_str(slot->object), bytes))
			slot->object = keep(sequence, bytes.len > 0 ? bytes : TRACE_STR(""));
	}
}

struct trace_str
trace_perfetto_interned(
    struct reader *reader, const struct sequence *sequence, enum interned_kind kind, uint64_t iid)
{
	const struct trace_text *text =
	    trace_map_get(&sequence->interned, trace_hash_mix(kind, iid));

	if (TRACE_UNLIKELY(text == NULL && iid != 0))
		count_one(reader, TRACE_COUNT_MISSING_NAMES);
	return trace_text_str(text);
}

/* A recorder that has no symbols leaves the address, which goes into reader->scratch. */
struct trace_str
trace_perfetto_symbol(struct reader *reader, const struct sequence *sequence, uint64_t iid)
{
	const struct trace_text *text =
	    trace_map_get(&sequence->interned, trace_hash_mix(INTERNED_KERNEL_SYMBOL, iid));

	return text != NULL ? trace_text_str(text) : trace_perfetto_hex(reader, iid);
}

static void
read_event_defaults(struct reader *reader, struct sequence *sequence, struct trace_str defaults)
{
	struct trace_cursor message = trace_cursor_of(defaults);
	struct trace_proto_field field;

	while (next_field(reader, &message, &field)) {
		if (field.number == EVENT_TRACK_UUID)
			sequence->track_uuid = field.value;
		else if (field.number == EVENT_EXTRA_UUIDS)
			add_numbers(reader, &sequence->extra_uuids[EXTRA_INTEGERS], field,
			    TRACE_PROTO_VARINT);
		else if (field.number == EVENT_EXTRA_DOUBLE_UUIDS)
			add_numbers(reader, &sequence->extra_uuids[EXTRA_DOUBLES], field,
			    TRACE_PROTO_VARINT);
	}
}

/* The sampled event is named as perf names it. */
static void
read_sample_defaults(struct reader *reader, struct sequence *sequence, struct trace_str defaults)
{
	static const char *const counters[] = { NULL, "cpu-clock", "page-faults", "task-clock",
		"context-switches", "cpu-migrations", "minor-faults", "major-faults",
		"alignment-faults", "emulation-faults", "cycles", "instructions",
		"cache-references", "cache-misses", "branch-instructions", "branch-misses",
		"bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles" };
	struct trace_proto_field fields[SAMPLE_DEFAULTS_TIMEBASE + 1], timebase[TIMEBASE_NAME + 1],
	    tracepoint[TRACEPOINT_NAME + 1];

	LOAD(reader, defaults, fields);
	LOAD(reader, fields[SAMPLE_DEFAULTS_TIMEBASE].bytes, timebase);
	LOAD(reader, timebase[TIMEBASE_TRACEPOINT].bytes, tracepoint);

	struct trace_str name = timebase[TIMEBASE_NAME].bytes;

	if (name.len == 0)
		name = tracepoint[TRACEPOINT_NAME].bytes;
	if (name.len == 0 && timebase[TIMEBASE_COUNTER].value < TRACE_COUNT_OF(counters))
		name = trace_str_of(counters[timebase[TIMEBASE_COUNTER].value]);
	sequence->sample_event = keep(sequence, name);
	sequence->sample_period = (int64_t)timebase[TIMEBASE_PERIOD].value;
}

void
trace_perfetto_defaults(struct reader *reader, struct sequence *sequence, struct trace_str defaults)
{
	struct trace_proto_field fields[DEFAULTS_CLOCK_ID + 1];

	LOAD(reader, defaults, fields);
	sequence->clock_id = (uint32_t)fields[DEFAULTS_CLOCK_ID].value;
	sequence->track_uuid = 0;
	for (int kind = 0; kind < EXTRA_KINDS; kind++)
		sequence->extra_uuids[kind].count = 0;
	read_event_defaults(reader, sequence, fields[DEFAULTS_TRACK_EVENT].bytes);
	read_sample_defaults(reader, sequence, fields[DEFAULTS_PERF_SAMPLE].bytes);
}

void
trace_perfetto_free_sequences(struct reader *reader)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&reader->sequences, slot)) != NULL;) {
		free_state(slot->pointer);
		free(slot->pointer);
	}
	trace_map_free(&reader->sequences);
}
