#include "import/speedscope/document.h"

#include "import/common/scan.h"
#include "import/common/stack_faults.h"
#include "model/samples.h"

enum { MAX_FRAMES_BYTES = 32 << 20 };

struct maker {
	struct trace_import *import;
	struct speedscope_document *document;
	struct trace_builder builder;
	struct trace_frames frames;
	uint64_t rounded_values;

	/* Of the profile at hand. */
	struct trace_scaled_unit unit;
	struct trace_str event, thread_name;
	int64_t pid, tid;
	TRACE_ARRAY(uint64_t)
	stack; /* frames, the root first: a sample's, or those that are open */
	TRACE_ARRAY(const struct trace_label *) chain;
	int64_t now; /* of the last event */
};

static void
skip(struct maker *maker, uint64_t offset, const char *what)
{
	trace_damage(maker->import->diag, TRACE_COUNT_INVALID_EVENTS, "%s:%" PRIu64 ": skipped %s",
	    maker->import->name, offset, what);
}

static bool
parse_value(struct maker *maker, struct trace_str text, int64_t *value)
{
	int64_t factor = maker->unit.scale, millionths;
	int power = 0;

	for (; factor % 10 == 0; factor /= 10)
		power++;
	if (maker->unit.unit == TRACE_UNIT_COUNT && trace_parse_decimal(text, 6, &millionths))
		maker->rounded_values += millionths % 1000000 != 0;
	return trace_parse_decimal(text, power, value) &&
	    !__builtin_mul_overflow(*value, factor, value);
}

static struct trace_label_spec
spec_of(const struct maker *maker, uint64_t index)
{
	if (index >= maker->document->frames.count)
		return (struct trace_label_spec){ .name = TRACE_STR("[unknown]") };

	const struct speedscope_frame *frame = &maker->document->frames.items[index];

	return (struct trace_label_spec){ .name = frame->name != NULL ? trace_text_str(frame->name)
								      : TRACE_STR("[unknown]"),
		.file = trace_text_str(frame->file),
		.line = frame->line };
}

static bool
is_frame(const struct maker *maker, uint64_t index)
{
	return index < maker->document->frames.count ||
	    (maker->document->is_cut && index != SPEEDSCOPE_NO_FRAME);
}

static const struct trace_track *
track_of(struct maker *maker)
{
	return trace_builder_thread(&maker->builder, maker->pid, maker->tid, -1);
}

/* Frames are told apart by name, so only the sample's own label has a file and a line. */
static void
add_sample(struct maker *maker, int64_t cost, int64_t count)
{
	size_t depth = maker->stack.count;
	uint64_t event_hash = trace_hash(maker->event);

	maker->chain.count = 0;
	for (size_t i = depth; i-- > 0;) {
		uint64_t index = maker->stack.items[i];
		struct trace_map_slot *known =
		    trace_map_put(&maker->frames.shortcuts, trace_hash_mix(event_hash, index));

		if (known->object == NULL)
			known->object = trace_builder_label(&maker->frames.builder,
			    &(struct trace_label_spec){
				.name = spec_of(maker, index).name, .cat = maker->event });
		*TRACE_PUSH(maker->chain) = known->object;
	}

	struct trace_label_spec leaf = spec_of(maker, maker->stack.items[depth - 1]);
	struct trace_event *sample = trace_builder_chain_sample(
	    &maker->builder, &maker->frames, maker->chain.items, depth, maker->event);

	leaf.cat = maker->event;
	sample->label = trace_builder_label(&maker->builder, &leaf);
	sample->track = track_of(maker);
	sample->self = cost;
	sample->count = count;
}

static int
push_batch(struct maker *maker, bool is_last)
{
	trace_frames_trim(&maker->frames, MAX_FRAMES_BYTES);

	struct trace_batch *batch = trace_builder_take(&maker->builder);

	batch->ends_source = is_last;
	return trace_import_push(maker->import, batch);
}

/* Takes the next record of a list, and its offset. Passes on a full batch first. */
static int
next_record(struct maker *maker, struct trace_deferred *records, struct trace_cursor *record,
    uint64_t *offset)
{
	struct trace_str bytes = TRACE_NO_STR;

	if (trace_builder_is_full(&maker->builder) && push_batch(maker, false) < 0)
		return -1;

	int status = trace_deferred_next(records, &bytes, maker->import->diag);

	*record = trace_cursor_of(bytes);
	*offset = trace_cursor_varint(record);
	return status;
}

static bool
take_stack(struct maker *maker, struct trace_cursor indexes)
{
	maker->stack.count = 0;
	while (indexes.at != indexes.end) {
		if (!is_frame(maker, *TRACE_PUSH(maker->stack) = trace_cursor_varint(&indexes)))
			return false;
	}
	return true;
}

/* A sample with no frames is time in which the thread ran nothing, as speedscope shows it. */
static int
add_samples(struct maker *maker, const struct speedscope_profile *profile)
{
	struct speedscope_document *document = maker->document;

	if (profile->stack_count != profile->weight_count && !document->is_cut)
		skip(maker, profile->offset,
		    "the samples of this profile that have no weight, or the weights that have no sample");
	for (uint64_t i = 0; i < TRACE_MAX(profile->stack_count, profile->weight_count); i++) {
		struct trace_cursor stack, weight;
		uint64_t stack_offset, weight_offset;
		int64_t cost;

		if ((i < profile->stack_count &&
			next_record(maker, &document->stacks, &stack, &stack_offset) < 0) ||
		    (i < profile->weight_count &&
			next_record(maker, &document->weights, &weight, &weight_offset) < 0))
			return -1;
		if (i >= profile->stack_count || i >= profile->weight_count)
			continue;
		if (!take_stack(maker, stack))
			skip(maker, stack_offset,
			    "a sample: it has a frame that shared.frames lacks");
		else if (!parse_value(maker, trace_str_between(weight.at, weight.end), &cost) ||
		    cost < 0)
			skip(maker, weight_offset,
			    "a sample: its weight is negative, too large or not a number");
		else if (maker->stack.count > 0)
			add_sample(
			    maker, cost, maker->unit.unit == TRACE_UNIT_COUNT ? cost : TRACE_NONE);
	}
	return 0;
}

static const char *
fault_of_event(const struct maker *maker, uint64_t type, uint64_t frame, int64_t at)
{
	size_t depth = maker->stack.count;

	if (type != 'O' && type != 'C')
		return "an event: its type is neither \"O\" nor \"C\"";
	if (!is_frame(maker, frame))
		return "an event: it has a frame that shared.frames lacks";
	if (at < maker->now)
		return "an event: it is earlier than the one before it";
	if (type == 'C' && (depth == 0 || maker->stack.items[depth - 1] != frame))
		return "an event: it closes a frame that is not the innermost open one";
	return NULL;
}

/* Where events are placed in bytes and not in time, each stretch between two is a sample. */
static void
add_event(struct maker *maker, bool opens, uint64_t frame, int64_t at)
{
	if (maker->unit.unit != TRACE_UNIT_BYTES) {
		struct trace_label_spec spec = spec_of(maker, frame);
		struct trace_event *event = trace_builder_event(
		    &maker->builder, opens ? TRACE_TYPE_BEGIN : TRACE_TYPE_END, at);

		event->track = track_of(maker);
		if (opens)
			event->label = trace_builder_label(&maker->builder, &spec);
	} else if (maker->stack.count > 0 && at > maker->now) {
		add_sample(maker, trace_subtract_clamped(at, maker->now), TRACE_NONE);
	}
	maker->now = at;
	if (opens)
		*TRACE_PUSH(maker->stack) = frame;
	else
		maker->stack.count--;
}

static int
add_events(struct maker *maker, const struct speedscope_profile *profile)
{
	maker->stack.count = 0;
	maker->now = -INT64_MAX;
	for (uint64_t i = 0; i < profile->event_count; i++) {
		struct trace_cursor record;
		uint64_t offset;
		int64_t at;

		if (next_record(maker, &maker->document->events, &record, &offset) < 0)
			return -1;

		uint64_t type = trace_cursor_varint(&record), frame = trace_cursor_varint(&record);
		const char *fault =
		    parse_value(maker, trace_str_between(record.at, record.end), &at)
		    ? fault_of_event(maker, type, frame, at)
		    : "an event: its \"at\" is missing, too large or not a number";

		if (fault != NULL)
			skip(maker, offset, fault);
		else if (type == 'O' && maker->stack.count == TRACE_MAX_DEPTH)
			return trace_fail_too_deep(maker->import, offset);
		else
			add_event(maker, type == 'O', frame, at);
	}
	return 0;
}

static bool
scan_id(struct trace_str *rest, int64_t *id)
{
	struct trace_str word = trace_scan_word(rest);
	uint64_t number;

	trace_scan_spaces(rest);
	if (!trace_parse_unsigned(
		word, trace_str_starts_with(word, TRACE_STR("0x")) ? 16 : 10, &number) ||
	    number > INT64_MAX)
		return false;
	*id = (int64_t)number;
	return true;
}

/* py-spy calls a profile `Thread TID "NAME"`, after `Process PID ` if it follows children. */
static bool
parse_thread(struct maker *maker, struct trace_str name)
{
	int64_t pid = 0, tid;

	if ((trace_scan_text(&name, TRACE_STR("Process ")) && !scan_id(&name, &pid)) ||
	    !trace_scan_text(&name, TRACE_STR("Thread ")) || !scan_id(&name, &tid) ||
	    !trace_scan_char(&name, '"') || name.len == 0 || name.bytes[name.len - 1] != '"')
		return false;
	maker->pid = pid;
	maker->tid = tid;
	maker->thread_name = (struct trace_str){ name.bytes, name.len - 1 };
	return true;
}

static int
add_profile(struct maker *maker, size_t index)
{
	const struct speedscope_profile *profile = &maker->document->profiles.items[index];
	static const char *const events[TRACE_UNITS] = { NULL, "time", "bytes" };

	maker->unit = profile->unit;
	maker->event = trace_str_of(events[profile->unit.unit]);
	/* The calls of two evented profiles must not meet on one track, whatever their names. */
	if (profile->event_count > 0 || !parse_thread(maker, trace_text_str(profile->name))) {
		maker->pid = 0;
		maker->tid = (int64_t)index + 1;
		maker->thread_name = trace_text_str(profile->name);
	}
	if (maker->thread_name.len > 0)
		trace_builder_name(
		    &maker->builder, track_of(maker), "thread_name", maker->thread_name);
	return add_samples(maker, profile) < 0 ? -1 : add_events(maker, profile);
}

int
trace_speedscope_push(struct trace_import *import, struct speedscope_document *document)
{
	struct maker maker = { .import = import, .document = document };
	int status = 0;

	for (size_t i = 0; i < document->profiles.count && status == 0; i++)
		status = add_profile(&maker, i);
	if (status == 0)
		status = push_batch(&maker, true);
	if (maker.rounded_values > 0)
		trace_note(import->diag,
		    "%s: %" PRIu64
		    " fractional values without a unit were rounded; scale them up to keep more digits",
		    import->name, maker.rounded_values);
	trace_builder_free(&maker.builder);
	trace_frames_free(&maker.frames);
	free(maker.stack.items);
	free((void *)maker.chain.items);
	return status;
}

void
trace_speedscope_free(struct speedscope_document *document)
{
	trace_builder_free(&document->texts);
	free(document->frames.items);
	free(document->profiles.items);
	trace_deferred_free(&document->stacks);
	trace_deferred_free(&document->weights);
	trace_deferred_free(&document->events);
	*document = (struct speedscope_document){ 0 };
}
