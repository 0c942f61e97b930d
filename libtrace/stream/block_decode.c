#include "stream/block.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/ancestry.h"
#include "model/kineto.h"
#include "model/value.h"
#include "stream/frame.h"

/* Beyond its own size, a block may ask for this much memory for definitions. */
enum { MAX_DEFINITION_BYTES = 192 << 20 };

struct table {
	const void **items;
	size_t count, capacity;
};

struct shape {
	struct trace_event event;
	unsigned members;
	uint32_t branch; /* from 1; 0 if the event has neither an ancestry nor a link */
};

struct decoder {
	struct trace_cursor in;
	bool is_own;
	unsigned version;
	struct trace_arena *arena;
	size_t max_arena_bytes;
	struct table texts, values, labels, tracks, stacks;
	struct table branches; /* the last ancestry of each */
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

/* It gives NULL only after a failure. */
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

/* `below` counts the tracks whose definitions wait for this one. */
static const struct trace_track *
take_track(struct decoder *decoder, unsigned below)
{
	uint64_t reference = trace_cursor_varint(&decoder->in);
	struct trace_track track = { 0 };

	if (reference != TRACE_BLOCK_DEFINE)
		return look_up(decoder, &decoder->tracks, reference);
	if (!require(decoder, below < TRACE_MAX_TRACK_DEPTH))
		return NULL;
	track.pid = take_text(decoder);
	track.tid = take_text(decoder);
	track.thread_name = take_text(decoder);
	track.process_name = take_text(decoder);
	track.input_name = take_text(decoder);
	track.input = take_at_most(decoder, TRACE_MAX_INPUTS - 1);
	track.cpu = (int32_t)(take_at_most(decoder, INT32_MAX + 1U) - 1);
	track.traits = (uint8_t)take_at_most(decoder, UINT8_MAX);
	if (decoder->version > 1) {
		uint64_t both = trace_cursor_varint(&decoder->in);

		track.rank = (uint32_t)both;
		track.merged_input = (uint32_t)(both >> 32);
		track.owner = (uint8_t)take_at_most(decoder, TRACE_OWNER_NOBODY);
		track.name = take_text(decoder);
		track.uuid = trace_cursor_varint(&decoder->in);
		track.parent = take_track(decoder, below + 1);
	}

	unsigned depth = 0;

	for (const struct trace_track *above = track.parent; above != NULL; above = above->parent)
		depth++;
	if (!require(decoder,
		depth < TRACE_MAX_TRACK_DEPTH &&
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
	event->track = take_track(decoder, 0);
	event->label = take_label(decoder);
	event->stack = take_stack(decoder);
	shape->branch =
	    decoder->version > 1 ? take_at_most(decoder, (uint32_t)decoder->branches.count + 1) : 0;
	if (shape->branch > decoder->branches.count)
		*TRACE_PUSH(decoder->branches) = NULL;

	unsigned needed = (trace_type_has_time(event->type) ? TRACE_BLOCK_TS : 0U) |
	    (event->type == TRACE_TYPE_SLICE ? TRACE_BLOCK_DUR : 0U);
	bool may_branch = trace_type_nests(event->type) || event->type == TRACE_TYPE_FLOW ||
	    event->type >= TRACE_TYPES;

	/* The sort of a tool's own may hold spans that have yet to be given their times. */
	return require(decoder,
		   event->track != NULL &&
		       (decoder->is_own || (shape->members & needed) == needed) &&
		       (shape->branch == 0 || may_branch))
	    ? shape
	    : NULL;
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

static int64_t
take_id(struct trace_cursor *in)
{
	return (int64_t)(trace_cursor_varint(in) & INT64_MAX);
}

static const struct trace_link *
take_link(struct trace_cursor *in, struct trace_arena *arena)
{
	struct trace_link link;

	link.slice_id = take_id(in);
	link.cause_id = take_id(in);
	link.transit_ns = take_signed(in);
	return trace_link_new(arena, link);
}

/* Changes the last ancestry of a branch into the next. NULL if that is malformed. */
static inline const struct trace_ancestry *
take_ancestry(struct trace_cursor *in, struct trace_arena *arena,
    const struct trace_ancestry *ancestry, int64_t *last_id)
{
	uint64_t steps = trace_cursor_varint(in),
		 count = ancestry != NULL ? ancestry->depth + 1 : 0;
	uint64_t removed = steps >> TRACE_BLOCK_STEP_BITS, added = steps & TRACE_BLOCK_MANY_STEPS;

	if (added == TRACE_BLOCK_MANY_STEPS)
		added = trace_cursor_varint(in);
	/* Allow for an instant below the deepest slice, and a span's missing parent on top. */
	if (removed > count || added > TRACE_MAX_DEPTH + 2 - (count - removed))
		return NULL;
	ancestry =
	    removed < count ? trace_ancestor_at(ancestry, (uint32_t)(count - removed - 1)) : NULL;
	for (; added > 0; added--) {
		if (take_delta(in, last_id) <= 0 || in->failed)
			return NULL;
		ancestry = trace_ancestry_new(arena, ancestry, *last_id);
	}
	return ancestry;
}

/* Gives how many events it kept. The cursor is a local, so that it can live in registers. */
static size_t
take_events(struct decoder *decoder, struct trace_event *events, size_t count)
{
	struct trace_cursor in = decoder->in;
	struct trace_event *event = events;
	int64_t last_ts = 0, last_tts = 0, last_id = 0;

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
		if (shape->branch != 0 && shape->event.type == TRACE_TYPE_FLOW) {
			event->link = take_link(&in, decoder->arena);
		} else if (shape->branch != 0) {
			const void **last = &decoder->branches.items[shape->branch - 1];

			*last = event->ancestry =
			    take_ancestry(&in, decoder->arena, *last, &last_id);
			is_sound &=
			    *last != NULL && decoder->arena->bytes <= decoder->max_arena_bytes;
		}
		if (TRACE_UNLIKELY(!is_sound))
			break;
		event += shape->event.type < TRACE_TYPES;
	}
	decoder->in = in;
	require(decoder, count == 0 && in.at == in.end);
	return (size_t)(event - events);
}

/*
 * Version 1 gave slices a stack but no identity. They go on as events that state their stack and
 * self time, in no known order, and so the slicer gives them their ancestry. Nor did it flag
 * Kineto's summaries, which would count the time of the GPU twice.
 */
static void
convert_version_1(struct trace_batch *batch)
{
	if (batch->order != TRACE_SORTED)
		batch->order = TRACE_UNORDERED;
	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		if (event->stack != NULL && trace_type_nests(event->type))
			event->flags |= TRACE_FLAG_STATED | TRACE_FLAG_FILTERED;
		if (event->type == TRACE_TYPE_SLICE && trace_kineto_is_summary(event))
			event->flags |= TRACE_FLAG_SUMMARY;
	}
}

static struct trace_decoded
decode(struct trace_str block, unsigned version, bool is_own)
{
	struct trace_block_header header;
	size_t header_bytes =
	    version > 1 ? sizeof(header) : offsetof(struct trace_block_header, first);

	if (block.len < header_bytes)
		return (struct trace_decoded){ 0 };
	memcpy(&header, block.bytes, header_bytes);
	if (!is_own && header.event_count > TRACE_BLOCK_MAX_EVENTS)
		return (struct trace_decoded){ 0 };

	struct trace_batch *batch = trace_batch_new(header.event_count);
	struct decoder decoder = { .in = trace_cursor_of(trace_str_after(block, header_bytes)),
		.is_own = is_own,
		.version = version,
		.arena = batch->arena,
		.max_arena_bytes = is_own ? SIZE_MAX : block.len + MAX_DEFINITION_BYTES };

	batch->order = header.order < TRACE_ORDERS ? header.order : TRACE_UNORDERED;
	batch->count = take_events(&decoder, batch->events, header.event_count);
	if (version == 1)
		convert_version_1(batch);
	free(decoder.texts.items);
	free(decoder.values.items);
	free(decoder.labels.items);
	free(decoder.tracks.items);
	free(decoder.stacks.items);
	free(decoder.branches.items);
	free(decoder.shapes.items);
	if (!decoder.in.failed)
		return (struct trace_decoded){ batch, decoder.last_input,
			header.event_count - batch->count };
	trace_batch_free(batch);
	return (struct trace_decoded){ 0 };
}

struct trace_batch *
trace_block_decode(struct trace_str block)
{
	return decode(block, TRACE_STREAM_VERSION, true).batch;
}

struct trace_decoded
trace_block_decode_foreign(struct trace_str block, unsigned version)
{
	return decode(block, version, false);
}
