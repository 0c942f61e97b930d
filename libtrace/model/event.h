/* Questions about events that many stages ask, and the making of the objects they point to. */
#ifndef TRACE_MODEL_EVENT_H
#define TRACE_MODEL_EVENT_H

#include <tracepipe/event.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/number.h"

/* "begin", "slice" and so on; and "async", "unfinished" and so on, by bit number, or NULL. */
extern const char *const trace_type_names[TRACE_TYPES];
extern const char *const trace_flag_names[16];

/* Every member absent, with a label that has no name and a track with pid and tid 0. */
static inline const struct trace_event *
trace_blank_event(void)
{
	extern struct trace_event trace_the_blank_event;

	return &trace_the_blank_event;
}

static inline struct trace_str
trace_text_str(const struct trace_text *text)
{
	return text != NULL ? (struct trace_str){ text->bytes, text->len } : TRACE_NO_STR;
}

static inline uint64_t
trace_text_hash(const struct trace_text *text)
{
	return text != NULL ? text->hash : 0;
}

static inline int64_t
trace_event_end(const struct trace_event *event)
{
	return event->dur > 0 ? trace_add_clamped(event->ts, event->dur) : event->ts;
}

/* Sets dur. Slices are ordered by their ends, so one too long for 64 bits gives up its start. */
static inline void
trace_event_end_at(struct trace_event *event, int64_t end)
{
	int64_t dur = trace_subtract_clamped(end, event->ts);

	if (TRACE_UNLIKELY(dur == INT64_MAX))
		event->ts = end - dur;
	event->dur = TRACE_MAX(dur, 0);
}

/* For a loop over a batch that another core made: starts loading what a later event points to. */
static inline void
trace_event_prefetch(const struct trace_event *events, size_t index, size_t count)
{
	enum { AHEAD = 8 };

	trace_prefetch_to_read(&events[index]);
	if (index + AHEAD >= count)
		return;
	__builtin_prefetch(events[index + AHEAD].label);
	__builtin_prefetch(events[index + AHEAD].stack);
	__builtin_prefetch(events[index + AHEAD].id);
	__builtin_prefetch(events[index + AHEAD].args);
}

static inline void
trace_shift_time(int64_t *time, int64_t shift_ns)
{
	if (*time != TRACE_NONE)
		*time = trace_add_clamped(*time, shift_ns);
}

static inline bool
trace_event_is_control(const struct trace_event *event, enum trace_control phase)
{
	return event->type == TRACE_TYPE_CONTROL && event->phase == (char)phase;
}

/* Whether it happened at a time, unlike meta events, call trees, statistics and control events. */
static inline bool
trace_type_has_time(enum trace_type type)
{
	return type < TRACE_TYPE_META;
}

/* Whether slices are made of it: a begin, an end, a complete event or an instant. */
static inline bool
trace_type_nests(enum trace_type type)
{
	return type <= TRACE_TYPE_INSTANT;
}

/* Whether it is one half of a slice: a begin or an end. */
static inline bool
trace_type_is_half(enum trace_type type)
{
	return type == TRACE_TYPE_BEGIN || type == TRACE_TYPE_END;
}

/* Whether it is a slice or an instant that the slicer has given its place among the others. */
static inline bool
trace_event_is_nested(const struct trace_event *event)
{
	return event->stack != NULL && event->ancestry != NULL && trace_type_nests(event->type);
}

/* Whether it is yet to be nested, and has a stated_parent_id, if any, in the place of its self. */
static inline bool
trace_event_states_parent_stack(const struct trace_event *event)
{
	return event->stack == NULL && event->depth >= 0 && trace_type_nests(event->type) &&
	    (event->flags & TRACE_FLAG_FILTERED) == 0;
}

/* The link of a flow point that the slicer has bound; NULL for any other event. */
static inline const struct trace_link *
trace_event_link(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_FLOW ? event->link : NULL;
}

/* A stage that may drop events calls this for each that it keeps. */
static inline void
trace_event_mark_filtered(struct trace_event *event)
{
	if (trace_event_is_nested(event) || trace_event_link(event) != NULL)
		event->flags |= TRACE_FLAG_FILTERED;
}

/* Whether its time is one of the trace's: the first and last times count only these. */
static inline bool
trace_event_is_timed(const struct trace_event *event)
{
	return trace_type_has_time(event->type) && (event->flags & TRACE_FLAG_SUMMARY) == 0;
}

/* Whether slicing has made it: a sliced stream has these in the order of their ends. */
static inline bool
trace_event_is_sliced(const struct trace_event *event)
{
	if (event->type == TRACE_TYPE_SLICE)
		return trace_event_is_nested(event);
	return (event->type == TRACE_TYPE_SCHED || event->type == TRACE_TYPE_STATE) &&
	    event->dur != TRACE_NONE;
}

/* Whether a call tree has a place for this nested slice. */
static inline bool
trace_slice_is_call(const struct trace_event *slice)
{
	return (slice->flags & (TRACE_FLAG_ASYNC | TRACE_FLAG_LINKED)) != TRACE_FLAG_ASYNC;
}

/* The same as trace_event_lane(), but equal too for the plain async ids of different processes. */
static inline uint64_t
trace_event_lane_family(const struct trace_event *event)
{
	if ((event->flags & TRACE_FLAG_ASYNC) == 0)
		return event->track->key + event->track->uuid;

	const struct trace_label *label = event->label;
	uint64_t key = trace_hash_mix(trace_text_hash(label->scope), event->track->input);

	if ((event->flags & TRACE_FLAG_ID_LOCAL) != 0)
		key = trace_hash_mix(key, event->track->process_key);
	if ((event->flags & TRACE_FLAG_ID_TRACK) == 0)
		key = trace_hash_mix(key, trace_text_hash(label->cat));
	/* Chrome's old async phases match by name as well. */
	if (event->phase == 'S' || event->phase == 'T' || event->phase == 'p' ||
	    event->phase == 'F')
		key = trace_hash_mix(key, trace_text_hash(label->name));
	return trace_hash_mix(key, trace_text_hash(event->id));
}

static inline uint64_t
trace_lane_in_family(const struct trace_event *event, uint64_t family)
{
	unsigned flags =
	    event->flags & (TRACE_FLAG_ASYNC | TRACE_FLAG_ID_LOCAL | TRACE_FLAG_ID_GLOBAL);

	return flags == TRACE_FLAG_ASYNC ? trace_hash_mix(family, event->track->process_key)
					 : family;
}

/* Equal for events that nest among each other: those of one thread, or of one async id. */
static inline uint64_t
trace_event_lane(const struct trace_event *event)
{
	return trace_lane_in_family(event, trace_event_lane_family(event));
}

/* Copies bytes as they are, into arena. NULL for an absent string. */
const struct trace_text *trace_text_new(struct trace_arena *arena, struct trace_str bytes);

/* The same, for a caller that has trace_hash(bytes) at hand. */
const struct trace_text *trace_text_hashed(struct trace_arena *, struct trace_str, uint64_t hash);

/* Copy the struct into arena, but not its texts, and work out its hashes. */
const struct trace_label *trace_label_new(struct trace_arena *, const struct trace_label *members);
const struct trace_track *trace_track_new(struct trace_arena *, const struct trace_track *members);

static inline uint64_t
trace_stack_hash(const struct trace_stack *parent, const struct trace_label *label)
{
	return trace_hash_mix(parent != NULL ? parent->hash : 0, label->frame_hash);
}

/* The caller keeps the depth under TRACE_MAX_DEPTH. */
static inline struct trace_stack *
trace_stack_new(
    struct trace_arena *arena, const struct trace_stack *parent, const struct trace_label *label)
{
	struct trace_stack *stack = trace_arena_alloc(arena, sizeof(*stack));

	*stack = (struct trace_stack){ trace_stack_hash(parent, label), parent, label,
		parent != NULL ? parent->depth + 1 : 0 };
	return stack;
}

static inline struct trace_link *
trace_link_new(struct trace_arena *arena, struct trace_link members)
{
	struct trace_link *link = trace_arena_alloc(arena, sizeof(*link));

	*link = members;
	return link;
}

/* Deep copies, for what must outlive its batch. Each accepts NULL. */
const struct trace_text *trace_text_copy(struct trace_arena *, const struct trace_text *);
const struct trace_label *trace_label_copy(struct trace_arena *, const struct trace_label *);
const struct trace_track *trace_track_copy(struct trace_arena *, const struct trace_track *);
const struct trace_stack *trace_stack_copy(struct trace_arena *, const struct trace_stack *);

/* Repoints event at copies of all that it points to, but for its stack and ancestry. */
void trace_event_move(struct trace_arena *arena, struct trace_event *event);

/* The members of two typed objects, of which the later wins. Only the earlier may be NULL. */
const struct trace_text *trace_text_merge(struct trace_arena *arena, struct trace_buf *scratch,
    const struct trace_text *earlier, const struct trace_text *later);

/* Makes begin a slice that runs to end, with what both say. New objects go into arena. */
static inline void
trace_event_join(struct trace_arena *arena, struct trace_buf *scratch, struct trace_event *begin,
    const struct trace_event *end)
{
	begin->type = TRACE_TYPE_SLICE;
	trace_event_end_at(begin, end->ts);
	if (begin->tts != TRACE_NONE && end->tts != TRACE_NONE)
		begin->tdur = trace_subtract_clamped(end->tts, begin->tts);
	begin->flags |=
	    end->flags & (TRACE_FLAG_IMPORTANT | TRACE_FLAG_LATE | TRACE_FLAG_UNFINISHED);
	if (end->args != NULL)
		begin->args = trace_text_merge(arena, scratch, begin->args, end->args);
	if (end->extra != NULL)
		begin->extra = trace_text_merge(arena, scratch, begin->extra, end->extra);
}

/* A sample that does not say otherwise stands for one, and costs as much as it counts. */
static inline int64_t
trace_sample_count(const struct trace_event *sample)
{
	return sample->count != TRACE_NONE ? sample->count : 1;
}

static inline int64_t
trace_sample_cost(const struct trace_event *sample)
{
	return sample->self != TRACE_NONE ? sample->self : trace_sample_count(sample);
}

/* About how much memory an event may be keeping alive. */
static inline size_t
trace_event_weight(const struct trace_event *event)
{
	size_t weight = trace_text_str(event->label->name).len / 4;

	if (event->args != NULL)
		weight += event->args->len;
	if (event->extra != NULL)
		weight += event->extra->len;
	if (event->type == TRACE_TYPE_SAMPLE && event->stack != NULL)
		weight += event->stack->depth * 4;
	return weight;
}

/* How much of an arena trace_text_copy() and trace_event_move() take. */
size_t trace_text_bytes(const struct trace_text *text);
size_t trace_event_bytes(const struct trace_event *event);

/* The wall clock at time 0, if that is what a top-level JSON member states; else TRACE_NONE. */
int64_t trace_origin_of_member(struct trace_str key, struct trace_str value);

#endif
