#include "stream/block.h"

#include "base/varint.h"
#include "model/ancestry.h"

enum { GROUP_EVENTS = 64, LONGEST_RUN = 256, RECENT_TEXTS = 2048 };

/* A thread's async slices share a branch down to this depth. Deeper, each id has its own. */
enum { SHARED_ASYNC_DEPTH = 16 };

/* The table of shapes holds each one's branch above its reference. */
enum { BRANCH_SHIFT = 32 };

static void
forget(struct trace_recent_texts *recent)
{
	if (recent->slots == NULL)
		recent->slots = trace_alloc(RECENT_TEXTS * sizeof(*recent->slots));
	memset(recent->slots, 0, RECENT_TEXTS * sizeof(*recent->slots));
	recent->count = 0;
}

struct trace_encoder *
trace_encoder_of_thread(void)
{
	static _Thread_local struct trace_encoder encoder;

	return &encoder;
}

void
trace_encoder_begin(struct trace_encoder *encoder, struct trace_buf *out, enum trace_order order)
{
	encoder->out = out;
	encoder->start = out->len;
	encoder->event_count = encoder->id_count = 0;
	forget(&encoder->texts);
	forget(&encoder->values);
	encoder->last_ts = encoder->last_tts = encoder->last_id = 0;
	encoder->first = INT64_MAX;
	encoder->last = INT64_MIN;
	trace_buf_put(out, &(struct trace_block_header){ .order = (uint8_t)order },
	    sizeof(struct trace_block_header));
}

/* Writes a reference. True if it is the first, which the object's definition must follow. */
static bool
put_reference(struct trace_encoder *encoder, struct trace_map *table, uint64_t hash)
{
	struct trace_map_slot *slot = trace_map_put(table, hash);
	bool is_new = slot->number == 0;

	trace_buf_put_varint(encoder->out, is_new ? TRACE_BLOCK_DEFINE : slot->number);
	if (is_new)
		slot->number = TRACE_BLOCK_FIRST + table->count - 1;
	return is_new;
}

static inline void
put_bytes(
    struct trace_encoder *encoder, struct trace_recent_texts *recent, const struct trace_text *text)
{
	struct trace_map_slot *slot = &recent->slots[text->hash % RECENT_TEXTS];
	char *out = trace_buf_room(encoder->out, TRACE_VARINT_MAX_BYTES + text->len);

	if (slot->key == text->hash && slot->number != 0) {
		out = trace_varint_write(out, slot->number);
	} else {
		slot->key = text->hash;
		slot->number = TRACE_BLOCK_FIRST + recent->count++;
		*out++ = TRACE_BLOCK_DEFINE;
		out = mempcpy(trace_varint_write(out, text->len), text->bytes, text->len);
	}
	trace_buf_commit(encoder->out, out);
}

static void
put_text(struct trace_encoder *encoder, const struct trace_text *text)
{
	if (text != NULL)
		put_bytes(encoder, &encoder->texts, text);
	else
		trace_buf_putc(encoder->out, TRACE_BLOCK_ABSENT);
}

static void
put_label(struct trace_encoder *encoder, const struct trace_label *label)
{
	if (!put_reference(encoder, &encoder->labels, label->hash))
		return;
	put_text(encoder, label->name);
	put_text(encoder, label->cat);
	put_text(encoder, label->file);
	put_text(encoder, label->scope);
	trace_buf_put_varint(encoder->out, label->line);
}

static inline void put_track(struct trace_encoder *encoder, const struct trace_track *track);

static __attribute__((noinline)) void
define_track(struct trace_encoder *encoder, const struct trace_track *track)
{
	trace_buf_putc(encoder->out, TRACE_BLOCK_DEFINE);
	put_text(encoder, track->pid);
	put_text(encoder, track->tid);
	put_text(encoder, track->thread_name);
	put_text(encoder, track->process_name);
	put_text(encoder, track->input_name);
	trace_buf_put_varint(encoder->out, track->input);
	trace_buf_put_varint(encoder->out, (uint32_t)track->cpu + 1);
	trace_buf_put_varint(encoder->out, track->traits);
	trace_buf_put_varint(encoder->out, (uint64_t)track->merged_input << 32 | track->rank);
	trace_buf_put_varint(encoder->out, track->owner);
	put_text(encoder, track->name);
	trace_buf_put_varint(encoder->out, track->uuid);
	put_track(encoder, track->parent);

	/* Its parent may have taken the next reference. */
	uint64_t reference = TRACE_BLOCK_FIRST + encoder->tracks.count;

	trace_map_put(&encoder->tracks, track->hash)->number = reference;
}

static inline void
put_track(struct trace_encoder *encoder, const struct trace_track *track)
{
	const struct trace_map_slot *known =
	    track != NULL ? trace_map_find(&encoder->tracks, track->hash) : NULL;

	if (track != NULL && known == NULL)
		define_track(encoder, track);
	else
		trace_buf_put_varint(
		    encoder->out, known != NULL ? known->number : TRACE_BLOCK_ABSENT);
}

/* A definition names the deepest ancestor that is known, then each frame below it. */
static void
put_stack(struct trace_encoder *encoder, const struct trace_stack *stack)
{
	const struct trace_map_slot *known = NULL;

	for (; stack != NULL && (known = trace_map_find(&encoder->stacks, stack->hash)) == NULL;
	     stack = stack->parent)
		*TRACE_PUSH(encoder->new_frames) = stack;
	if (encoder->new_frames.count > 0) {
		trace_buf_putc(encoder->out, TRACE_BLOCK_DEFINE);
		trace_buf_put_varint(encoder->out, encoder->new_frames.count);
	}
	trace_buf_put_varint(encoder->out, known != NULL ? known->number : TRACE_BLOCK_ABSENT);
	while (encoder->new_frames.count > 0) {
		const struct trace_stack *frame =
		    encoder->new_frames.items[--encoder->new_frames.count];
		uint64_t reference = TRACE_BLOCK_FIRST + encoder->stacks.count;

		trace_map_put(&encoder->stacks, frame->hash)->number = reference;
		put_label(encoder, frame->label);
	}
}

static unsigned
members_of(const struct trace_event *event)
{
	return (event->ts != TRACE_NONE ? TRACE_BLOCK_TS : 0U) |
	    (event->dur != TRACE_NONE ? TRACE_BLOCK_DUR : 0U) |
	    (event->self != TRACE_NONE ? TRACE_BLOCK_SELF : 0U) |
	    (event->tts != TRACE_NONE ? TRACE_BLOCK_TTS : 0U) |
	    (event->tdur != TRACE_NONE ? TRACE_BLOCK_TDUR : 0U) |
	    (event->id != NULL ? TRACE_BLOCK_ID : 0U) |
	    (event->args != NULL ? TRACE_BLOCK_ARGS : 0U) |
	    (event->extra != NULL ? TRACE_BLOCK_EXTRA : 0U);
}

/* Equal for events whose ancestries are likely to be alike; 0 for one that has none. */
static inline uint64_t
branch_key(const struct trace_event *event)
{
	if (event->ancestry == NULL)
		return 0;
	if ((event->flags & TRACE_FLAG_ASYNC) == 0 || event->depth < SHARED_ASYNC_DEPTH)
		return event->track->key + (event->flags & TRACE_FLAG_ASYNC);
	return trace_event_lane(event);
}

/* From 1, or 0 for an event with neither an ancestry nor a link. */
static uint64_t
branch_number(struct trace_encoder *encoder, const struct trace_event *event)
{
	if (event->ancestry == NULL)
		return 0;

	struct trace_map_slot *slot = trace_map_put(&encoder->branch_numbers, branch_key(event));

	if (slot->number == 0) {
		slot->number = encoder->branch_numbers.count;
		if (slot->number > encoder->branches.count)
			*TRACE_PUSH(encoder->branches) = (struct trace_branch){ 0 };
		encoder->branches.items[slot->number - 1].count = 0;
	}
	return slot->number;
}

/* Gives its branch number. */
static __attribute__((noinline)) uint64_t
define_shape(
    struct trace_encoder *encoder, const struct trace_event *event, unsigned members, uint64_t hash)
{
	uint64_t branch = branch_number(encoder, event);
	uint64_t reference = TRACE_BLOCK_FIRST + encoder->shapes.count;

	trace_map_put(&encoder->shapes, hash)->number = reference | branch << BRANCH_SHIFT;
	trace_buf_putc(encoder->out, TRACE_BLOCK_DEFINE);
	trace_buf_putc(encoder->out, (char)event->type);
	trace_buf_putc(encoder->out, event->phase);
	trace_buf_putc(encoder->out, (char)members);
	trace_buf_put_varint(encoder->out, event->flags);
	trace_buf_put_varint(encoder->out, (uint32_t)event->depth + 1);
	put_track(encoder, event->track);
	put_label(encoder, event->label);
	put_stack(encoder, event->stack);
	trace_buf_put_varint(encoder->out, branch);
	if (!trace_type_has_time(event->type) || (event->flags & TRACE_FLAG_SUMMARY) != 0) {
		encoder->first = INT64_MIN;
		encoder->last = INT64_MAX;
	}
	/* Its value may hold to the end, so a later window needs this block. */
	if (event->type == TRACE_TYPE_COUNTER)
		encoder->last = INT64_MAX;
	return branch;
}

struct shape_key {
	uint64_t hash;
	unsigned members;
};

/* A shape is all that events of one kind have in common, so that one lookup serves each. */
static inline uint64_t
shape_hash(const struct trace_event *event, unsigned members)
{
	uint64_t small = (uint64_t)(uint32_t)event->depth | (uint64_t)event->flags << 32 |
	    (uint64_t)event->type << 48 | (uint64_t)(uint8_t)event->phase << 56;
	uint64_t stack_hash = event->stack != NULL ? event->stack->hash : 0;

	return trace_hash_mix((event->track->hash ^ small) + (stack_hash >> 1),
	    (event->label->hash ^ members) + branch_key(event));
}

/* Since the last one, which it replaces. */
static int64_t
step_to(int64_t value, int64_t *last)
{
	int64_t step = (int64_t)((uint64_t)value - (uint64_t)*last);

	*last = value;
	return step;
}

static void
put_link(struct trace_encoder *encoder, const struct trace_link *link)
{
	trace_buf_put_varint(encoder->out, (uint64_t)link->slice_id);
	trace_buf_put_varint(encoder->out, (uint64_t)link->cause_id);
	trace_buf_put_varint(encoder->out, trace_zigzag(link->transit_ns));
}

static inline void
put_ancestry(
    struct trace_encoder *encoder, struct trace_branch *branch, const struct trace_event *event)
{
	const struct trace_ancestry *ancestry = event->ancestry;
	size_t old_count = branch->count, count = ancestry->depth + 1, shared = count;

	while (TRACE_UNLIKELY(branch->capacity < count))
		branch->items = trace_array_grow(branch->items, &branch->capacity, sizeof(int64_t));

	int64_t *ids = branch->items;

	/*
	 * The search for what the branch shares stops at the first equal id, since equal ids have
	 * equal ancestors. But an id that is only stated may be repeated under another parent.
	 */
	if (event->stack == NULL) {
		ids[--shared] = ancestry->slice_id;
		ancestry = ancestry->parent;
	}
	for (; shared > 0 && (shared > old_count || ids[shared - 1] != ancestry->slice_id);
	     ancestry = ancestry->parent)
		ids[--shared] = ancestry->slice_id;
	branch->count = count;
	encoder->id_count += count - shared;

	size_t added = count - shared;
	char *out = trace_buf_room(encoder->out, (3 + added) * TRACE_VARINT_MAX_BYTES);

	out = trace_varint_write(out,
	    (old_count - shared) << TRACE_BLOCK_STEP_BITS |
		TRACE_MIN(added, TRACE_BLOCK_MANY_STEPS));
	if (added >= TRACE_BLOCK_MANY_STEPS)
		out = trace_varint_write(out, added);
	for (; shared < count; shared++)
		out = trace_varint_write_flat(
		    out, trace_zigzag(step_to(ids[shared], &encoder->last_id)));
	trace_buf_commit(encoder->out, out);
}

static void
put_event(struct trace_encoder *encoder, const struct trace_event *event, struct shape_key key)
{
	unsigned members = key.members;
	uint64_t hash = key.hash;
	const struct trace_map_slot *shape = trace_map_find(&encoder->shapes, hash);
	uint64_t branch = TRACE_UNLIKELY(shape == NULL)
	    ? define_shape(encoder, event, members, hash)
	    : shape->number >> BRANCH_SHIFT;
	char *out = trace_buf_room(encoder->out, 6 * TRACE_VARINT_MAX_BYTES);

	if (shape != NULL)
		out = trace_varint_write(out, (uint32_t)shape->number);
	if ((members & TRACE_BLOCK_TS) != 0)
		out = trace_varint_write_flat(
		    out, trace_zigzag(step_to(event->ts, &encoder->last_ts)));
	if ((members & TRACE_BLOCK_DUR) != 0)
		out = trace_varint_write_flat(out, trace_zigzag(event->dur));
	if ((members & TRACE_BLOCK_SELF) != 0)
		out = trace_varint_write_flat(out, trace_zigzag(event->self));
	if ((members & TRACE_BLOCK_TTS) != 0)
		out = trace_varint_write_flat(
		    out, trace_zigzag(step_to(event->tts, &encoder->last_tts)));
	if ((members & TRACE_BLOCK_TDUR) != 0)
		out = trace_varint_write_flat(out, trace_zigzag(event->tdur));
	trace_buf_commit(encoder->out, out);
	if (event->id != NULL)
		put_text(encoder, event->id);
	if (event->args != NULL)
		put_bytes(encoder, &encoder->values, event->args);
	if (event->extra != NULL)
		put_bytes(encoder, &encoder->values, event->extra);
	if (branch != 0 && event->type == TRACE_TYPE_FLOW)
		put_link(encoder, event->link);
	else if (branch != 0)
		put_ancestry(encoder, &encoder->branches.items[branch - 1], event);
	encoder->first = TRACE_MIN(encoder->first, event->ts);
	encoder->last = TRACE_MAX(encoder->last, trace_event_end(event));
}

static inline bool
has_time_alone(const struct trace_event *event)
{
	int64_t numbers = (event->dur ^ TRACE_NONE) | (event->self ^ TRACE_NONE) |
	    (event->tts ^ TRACE_NONE) | (event->tdur ^ TRACE_NONE);
	uintptr_t texts = (uintptr_t)event->id | (uintptr_t)event->args | (uintptr_t)event->extra |
	    (uintptr_t)event->ancestry;

	return ((uintptr_t)numbers | texts) == 0 && event->ts != TRACE_NONE;
}

/*
 * What put_event() would do for a run of bare begins and ends of known shapes, with its state in
 * registers. The recorder has 9 ns for each. Gives how many it took.
 */
static size_t
put_bare_events(
    struct trace_encoder *encoder, const struct trace_event *events, size_t count, size_t max_len)
{
	struct trace_buf *buf = encoder->out;
	const struct trace_map shapes = encoder->shapes;
	int64_t last_ts = encoder->last_ts, first = encoder->first, last = encoder->last;
	size_t taken = 0;
	char *out = trace_buf_room(buf, count * 2 * TRACE_VARINT_MAX_BYTES);
	uintptr_t start = (uintptr_t)buf->bytes;

	for (; taken < count && (uintptr_t)out - start < max_len; taken++) {
		const struct trace_event *event = &events[taken];
		const struct trace_map_slot *shape = has_time_alone(event)
		    ? trace_map_find(&shapes, shape_hash(event, TRACE_BLOCK_TS))
		    : NULL;

		if (shape == NULL)
			break;
		trace_prefetch_to_read(event);
		out = trace_varint_write(out, shape->number);
		out = trace_varint_write(out, trace_zigzag(step_to(event->ts, &last_ts)));
		first = TRACE_MIN(first, last_ts);
		last = TRACE_MAX(last, last_ts);
	}
	trace_buf_commit(buf, out);
	encoder->last_ts = last_ts;
	encoder->first = first;
	encoder->last = last;
	return taken;
}

/*
 * Another core often made the events, so nearly all that they point to misses the cache. This loop
 * has no hard branches, and so the misses of many events overlap.
 */
static inline void
find_shape_keys(const struct trace_encoder *encoder, const struct trace_event *events, size_t count,
    struct shape_key *keys)
{
	for (size_t i = 0; i < count; i++) {
		const struct trace_event *event = &events[i];

		trace_prefetch_to_read(event);
		keys[i].members = members_of(event);
		keys[i].hash = shape_hash(event, keys[i].members);
		trace_map_prefetch(&encoder->shapes, keys[i].hash);
		trace_map_prefetch(&encoder->tracks, event->track->hash);
		__builtin_prefetch(event->id);
		__builtin_prefetch(event->args);
		__builtin_prefetch(event->ancestry);
	}
}

/* Gives how many it took, which is one at least. */
static size_t
put_group(
    struct trace_encoder *encoder, const struct trace_event *events, size_t count, size_t max_len)
{
	struct shape_key keys[GROUP_EVENTS];
	size_t taken = 0;

	find_shape_keys(encoder, events, count, keys);
	do
		put_event(encoder, &events[taken], keys[taken]);
	while (++taken < count && encoder->out->len < max_len);
	return taken;
}

size_t
trace_encoder_add(
    struct trace_encoder *encoder, const struct trace_event *events, size_t count, size_t max_len)
{
	size_t added = 0;

	while (added < count && (added == 0 || encoder->out->len < max_len)) {
		const struct trace_event *next = events + added;
		size_t left = count - added;
		size_t taken =
		    put_bare_events(encoder, next, TRACE_MIN(left, LONGEST_RUN), max_len);

		added += taken > 0
		    ? taken
		    : put_group(encoder, next, TRACE_MIN(left, GROUP_EVENTS), max_len);
	}
	encoder->event_count += added;
	return added;
}

size_t
trace_encoder_end(struct trace_encoder *encoder)
{
	struct trace_map *tables[] = { &encoder->labels, &encoder->tracks, &encoder->stacks,
		&encoder->shapes, &encoder->branch_numbers };
	struct trace_block_header *header = (void *)(encoder->out->bytes + encoder->start);
	size_t decoded_bytes = encoder->event_count * sizeof(struct trace_event) +
	    (encoder->out->len - encoder->start) +
	    (encoder->texts.count + encoder->values.count) * 16 +
	    encoder->labels.count * sizeof(struct trace_label) +
	    encoder->tracks.count * sizeof(struct trace_track) +
	    encoder->stacks.count * sizeof(struct trace_stack) +
	    encoder->id_count * sizeof(struct trace_ancestry);

	header->event_count = (uint32_t)encoder->event_count;
	header->first = encoder->first;
	header->last = encoder->last;
	for (size_t i = 0; i < TRACE_COUNT_OF(tables); i++)
		trace_map_clear(tables[i]);
	return decoded_bytes;
}

void
trace_encoder_free(struct trace_encoder *encoder)
{
	free(encoder->texts.slots);
	free(encoder->values.slots);
	trace_map_free(&encoder->labels);
	trace_map_free(&encoder->tracks);
	trace_map_free(&encoder->stacks);
	trace_map_free(&encoder->shapes);
	free(encoder->new_frames.items);
	trace_map_free(&encoder->branch_numbers);
	for (size_t i = 0; i < encoder->branches.count; i++)
		free(encoder->branches.items[i].items);
	free(encoder->branches.items);
}
