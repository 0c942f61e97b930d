#include "stream/block.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/value.h"

/* Beyond its own size, a block may ask for this much memory for definitions. */
enum { MAX_DEFINITION_BYTES = 192 << 20 };

struct table {
	const void **items;
	size_t count, capacity;
};

struct shape {
	struct trace_event event;
	unsigned members;
};

struct decoder {
	struct trace_cursor in;
	bool is_own;
	struct trace_arena *arena;
	size_t max_arena_bytes;
	struct table texts, values, labels, tracks, stacks;
	TRACE_ARRAY(struct shape) shapes;
	uint32_t last_input;
};

static bool
require(struct decoder *decoder, bool is_sound)
{
	if (TRACE_UNLIKELY(!is_sound))
		trace_cursor_fail(&decoder->in);
	return !decoder->in.failed;
}

static uint32_t
take_at_most(struct decoder *decoder, uint32_t max)
{
	uint64_t value = trace_cursor_varint(&decoder->in);

	return require(decoder, value <= max) ? (uint32_t)value : 0;
}

static uint8_t
take_byte(struct decoder *decoder)
{
	struct trace_str byte = trace_cursor_bytes(&decoder->in, 1);

	return byte.len > 0 ? (uint8_t)byte.bytes[0] : 0;
}

static const void *
look_up(struct decoder *decoder, const struct table *table, uint64_t reference)
{
	if (reference == TRACE_BLOCK_ABSENT ||
	    !require(decoder, reference - TRACE_BLOCK_FIRST < table->count))
		return NULL;
	return table->items[reference - TRACE_BLOCK_FIRST];
}

static const void *
define(struct decoder *decoder, struct table *table, const void *object)
{
	require(decoder, decoder->arena->bytes <= decoder->max_arena_bytes);
	return *TRACE_PUSH(*table) = object;
}

static const struct trace_text *
take_bytes(struct decoder *decoder, struct table *table, bool (*is_valid)(struct trace_str))
{
	uint64_t reference = trace_cursor_varint(&decoder->in);

	if (reference != TRACE_BLOCK_DEFINE)
		return look_up(decoder, table, reference);

	struct trace_str bytes = trace_cursor_sized(&decoder->in);

	if (!require(decoder, decoder->is_own || is_valid(bytes)))
		return NULL;
	return define(decoder, table, trace_text_new(decoder->arena, bytes));
}

static const struct trace_text *
take_text(struct decoder *decoder)
{
	return take_bytes(decoder, &decoder->texts, trace_is_utf8);
}

static const struct trace_text *
take_value(struct decoder *decoder)
{
	return take_bytes(decoder, &decoder->values, trace_value_is_valid);
}

/* This and take_track() give NULL only after a failure. */
static const struct trace_label *
take_label(struct decoder *decoder)
{
	uint64_t reference = trace_cursor_varint(&decoder->in);
	struct trace_label label;

	if (!require(decoder, reference != TRACE_BLOCK_ABSENT))
		return NULL;
	if (reference != TRACE_BLOCK_DEFINE)
		return look_up(decoder, &decoder->labels, reference);
	label.name = take_text(decoder);
	label.cat = take_text(decoder);
	label.file = take_text(decoder);
	label.scope = take_text(decoder);
	label.line = take_at_most(decoder, UINT32_MAX);
	return define(decoder, &decoder->labels, trace_label_new(decoder->arena, &label));
}

static bool
is_id(const struct trace_text *id, unsigned is_quoted)
{
	return id != NULL && (is_quoted != 0 || trace_is_json_number(trace_text_str(id)));
}

static const struct trace_track *
take_track(struct decoder *decoder)
{
	uint64_t reference = trace_cursor_varint(&decoder->in);
	struct trace_track track;

	if (!require(decoder, reference != TRACE_BLOCK_ABSENT))
		return NULL;
	if (reference != TRACE_BLOCK_DEFINE)
		return look_up(decoder, &decoder->tracks, reference);
	track.pid = take_text(decoder);
	track.tid = take_text(decoder);
	track.thread_name = take_text(decoder);
	track.process_name = take_text(decoder);
	track.input_name = take_text(decoder);
	track.input = take_at_most(decoder, TRACE_MAX_INPUTS - 1);
	track.cpu = (int32_t)(take_at_most(decoder, INT32_MAX + 1U) - 1);
	track.traits = (uint8_t)take_at_most(decoder, UINT8_MAX);
	if (!require(decoder,
		is_id(track.pid, track.traits & TRACE_TRACK_PID_QUOTED) &&
		    is_id(track.tid, track.traits & TRACE_TRACK_TID_QUOTED)))
		return NULL;
	decoder->last_input = TRACE_MAX(decoder->last_input, track.input);
	return define(decoder, &decoder->tracks, trace_track_new(decoder->arena, &track));
}

static const struct trace_stack *
take_stack(struct decoder *decoder)
{
	uint64_t reference = trace_cursor_varint(&decoder->in);

	if (reference != TRACE_BLOCK_DEFINE)
		return look_up(decoder, &decoder->stacks, reference);

	uint32_t frames = take_at_most(decoder, TRACE_MAX_DEPTH + 1);
	const struct trace_stack *stack =
	    look_up(decoder, &decoder->stacks, trace_cursor_varint(&decoder->in));

	/* One more than the limit: an instant may lie inside the deepest slice. */
	require(decoder, stack == NULL || stack->depth + frames <= TRACE_MAX_DEPTH);
	for (const struct trace_label *label; frames > 0 && (label = take_label(decoder)) != NULL;
	     frames--)
		stack = define(
		    decoder, &decoder->stacks, trace_stack_new(decoder->arena, stack, label));
	return stack;
}

static __attribute__((noinline)) const struct shape *
define_shape(struct decoder *decoder)
{
	struct shape *shape = TRACE_PUSH(decoder->shapes);
	struct trace_event *event = &shape->event;

	*event = *trace_blank_event();
	event->type = take_byte(decoder);
	event->phase = (char)take_byte(decoder);
	shape->members = take_byte(decoder);
	event->flags = (uint16_t)take_at_most(decoder, UINT16_MAX);
	event->depth = (int32_t)take_at_most(decoder, INT32_MAX) - 1;
	event->track = take_track(decoder);
	event->label = take_label(decoder);
	event->stack = take_stack(decoder);

	unsigned needed = (event->type < TRACE_TYPE_META ? TRACE_BLOCK_TS : 0U) |
	    (event->type == TRACE_TYPE_SLICE ? TRACE_BLOCK_DUR : 0U);

	return require(decoder, (shape->members & needed) == needed) ? shape : NULL;
}

static int64_t
take_signed(struct trace_cursor *in)
{
	return trace_unzigzag(trace_cursor_varint(in));
}

static int64_t
take_delta(struct trace_cursor *in, int64_t *last)
{
	return *last = (int64_t)((uint64_t)*last + (uint64_t)take_signed(in));
}

static __attribute__((noinline)) void
take_rare_members(
    struct decoder *decoder, unsigned members, struct trace_event *event, int64_t *tts)
{
	if ((members & TRACE_BLOCK_TTS) != 0)
		event->tts = take_delta(&decoder->in, tts);
	if ((members & TRACE_BLOCK_TDUR) != 0)
		event->tdur = take_signed(&decoder->in);
	if ((members & TRACE_BLOCK_ID) != 0) {
		event->id = take_text(decoder);
		require(decoder, is_id(event->id, event->flags & TRACE_FLAG_ID_QUOTED));
	}
	if ((members & TRACE_BLOCK_ARGS) != 0)
		event->args = take_value(decoder);
	if ((members & TRACE_BLOCK_EXTRA) != 0) {
		event->extra = take_value(decoder);
		require(
		    decoder, trace_value_tag(trace_text_str(event->extra)) == TRACE_VALUE_OBJECT);
	}
}

/* Gives how many events it kept. The cursor is a local, so that it can live in registers. */
static size_t
take_events(struct decoder *decoder, struct trace_event *events, size_t count)
{
	struct trace_cursor in = decoder->in;
	struct trace_event *event = events;
	int64_t last_ts = 0, last_tts = 0;

	for (; count > 0 && !in.failed; count--) {
		uint64_t reference = trace_cursor_varint(&in);
		const struct shape *shape = NULL;

		if (reference - TRACE_BLOCK_FIRST < decoder->shapes.count) {
			shape = &decoder->shapes.items[reference - TRACE_BLOCK_FIRST];
		} else if (reference == TRACE_BLOCK_DEFINE) {
			decoder->in = in;
			shape = define_shape(decoder);
			in = decoder->in;
		}
		if (TRACE_UNLIKELY(shape == NULL))
			break;

		unsigned members = shape->members;
		bool is_sound = true;

		trace_prefetch_to_write(event);
		*event = shape->event;
		if ((members & TRACE_BLOCK_TS) != 0)
			is_sound = (event->ts = take_delta(&in, &last_ts)) != TRACE_NONE;
		if ((members & TRACE_BLOCK_DUR) != 0)
			is_sound &= (event->dur = take_signed(&in)) >= 0;
		if ((members & TRACE_BLOCK_SELF) != 0)
			event->self = take_signed(&in);
		if (members >= TRACE_BLOCK_TTS) {
			decoder->in = in;
			take_rare_members(decoder, members, event, &last_tts);
			in = decoder->in;
		}
		if (TRACE_UNLIKELY(!is_sound))
			break;
		event += shape->event.type < TRACE_TYPES;
	}
	decoder->in = in;
	require(decoder, count == 0 && in.at == in.end);
	return (size_t)(event - events);
}

struct trace_decoded
trace_block_decode(struct trace_str block, bool is_own)
{
	uint32_t count;

	if (block.len <= sizeof(count))
		return (struct trace_decoded){ 0 };
	memcpy(&count, block.bytes, sizeof(count));
	if (!is_own && count > TRACE_BLOCK_MAX_EVENTS)
		return (struct trace_decoded){ 0 };

	struct trace_batch *batch = trace_batch_new(count);
	struct decoder decoder = { .in = trace_cursor_of(trace_str_after(block, sizeof(count))),
		.is_own = is_own,
		.arena = batch->arena,
		.max_arena_bytes = is_own ? SIZE_MAX : block.len + MAX_DEFINITION_BYTES };
	uint8_t order = take_byte(&decoder);

	batch->order = order < TRACE_ORDERS ? order : TRACE_UNORDERED;
	batch->count = take_events(&decoder, batch->events, count);
	free(decoder.texts.items);
	free(decoder.values.items);
	free(decoder.labels.items);
	free(decoder.tracks.items);
	free(decoder.stacks.items);
	free(decoder.shapes.items);
	if (!decoder.in.failed)
		return (struct trace_decoded){ batch, decoder.last_input, count - batch->count };
	trace_batch_free(batch);
	return (struct trace_decoded){ 0 };
}
