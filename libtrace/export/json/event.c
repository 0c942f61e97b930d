#include "export/json/event.h"

#include "base/text.h"
#include "model/fields.h"
#include "model/sched_plain.h"
#include "model/value.h"
#include "stream/parts.h"

/* Enough for all of an event's numbers and keys, which are then written without a check. */
enum { NUMBERS_BYTES = 512 };

#define WRITE(out, literal) ((char *)mempcpy(out, "" literal, sizeof(literal) - 1))

static bool
is_async(const struct trace_event *event)
{
	return (event->flags & TRACE_FLAG_ASYNC) != 0;
}

static bool
is_hidden(const struct trace_event *event)
{
	return (event->flags & TRACE_JSON_HIDDEN) != 0 && trace_event_link(event) != NULL;
}

static bool
is_paired(const struct trace_event *event)
{
	return (event->flags & TRACE_JSON_PAIRED) != 0 && event->type == TRACE_TYPE_SLICE;
}

static bool
is_complete(const struct trace_event *event)
{
	return event->dur != TRACE_NONE && event->type != TRACE_TYPE_BEGIN && !is_paired(event) &&
	    (!is_async(event) || (event->flags & TRACE_FLAG_IMPLIED) != 0 || event->phase == 'X');
}

/* A begin says how long its slice lasts too, so that our reader need not pair it with an end. */
static bool
has_dur(const struct trace_event *event)
{
	return is_complete(event) || (event->dur != TRACE_NONE && event->ancestry != NULL);
}

static char
phase_of(const struct trace_event *event)
{
	if (is_complete(event))
		return 'X';
	if (is_paired(event))
		return 'B';
	if (event->type == TRACE_TYPE_SLICE)
		return event->phase == 'S' ? 'S' : 'b';
	if (event->phase > ' ' && event->phase <= '~' && event->phase != '"' &&
	    event->phase != '\\')
		return event->phase;
	switch (event->type) {
	case TRACE_TYPE_BEGIN:
		return is_async(event) ? 'b' : 'B';
	case TRACE_TYPE_END:
		return is_async(event) ? 'e' : 'E';
	case TRACE_TYPE_COUNTER:
		return 'C';
	case TRACE_TYPE_FLOW:
		return 's';
	case TRACE_TYPE_SAMPLE:
		return 'P';
	case TRACE_TYPE_META:
		return 'M';
	default:
		return is_async(event) ? 'n' : 'i';
	}
}

static void
put_id(struct trace_buf *out, const struct trace_text *id, unsigned is_quoted)
{
	if (is_quoted != 0)
		trace_buf_put_json_string(out, trace_text_str(id));
	else
		trace_buf_put(out, id->bytes, id->len);
}

static inline void
put_text(struct trace_buf *out, const char *key, const struct trace_text *text)
{
	if (text == NULL)
		return;
	trace_buf_puts(out, key);
	trace_buf_put_json_string(out, trace_text_str(text));
}

static void
put_async_id(struct trace_buf *out, const struct trace_event *event)
{
	unsigned form = event->flags & (TRACE_FLAG_ID_LOCAL | TRACE_FLAG_ID_GLOBAL);

	trace_buf_puts(out,
	    form == 0                         ? ",\"id\":"
		: form == TRACE_FLAG_ID_LOCAL ? ",\"id2\":{\"local\":"
					      : ",\"id2\":{\"global\":");
	put_id(out, event->id, event->flags & TRACE_FLAG_ID_QUOTED);
	if (form != 0)
		trace_buf_putc(out, '}');
}

static void
put_name_and_thread(
    struct trace_buf *out, const struct trace_event *event, char phase, struct trace_str name)
{
	const struct trace_track *track = event->track;
	char *at = WRITE(trace_buf_room(out, NUMBERS_BYTES), TRACE_JSON_SEPARATOR "{\"ph\":\"");

	if (TRACE_UNLIKELY(is_hidden(event)))
		*at++ = TRACE_HIDDEN_PHASE;
	*at++ = phase;
	trace_buf_commit(out, WRITE(at, "\""));
	if (name.bytes != NULL) {
		trace_buf_puts(out, ",\"name\":");
		trace_buf_put_json_string(out, name);
	}
	put_text(out, ",\"cat\":", event->label->cat);
	trace_buf_puts(out, ",\"pid\":");
	put_id(out, track->pid, track->traits & TRACE_TRACK_PID_QUOTED);
	trace_buf_puts(out, ",\"tid\":");
	put_id(out, track->tid, track->traits & TRACE_TRACK_TID_QUOTED);
}

/* What an async slice's begin and end both have. */
static void
put_identity(struct trace_buf *out, const struct trace_event *event, char phase,
    struct trace_text_cache *cache)
{
	uint64_t key = trace_hash_mix(
	    event->label->hash + (uint8_t)phase + 256U * is_hidden(event), event->track->hash);

	if (!trace_text_cache_repeat(cache, out, key)) {
		put_name_and_thread(out, event, phase, trace_text_str(event->label->name));
		trace_text_cache_learn(cache, out, key);
	}
	if (event->id != NULL)
		put_async_id(out, event);
	put_text(out, ",\"scope\":", event->label->scope);
}

/* Other types keep other things in these two. */
static bool
has_thread_clock(const struct trace_event *event)
{
	return event->tts != TRACE_NONE &&
	    (event->type < TRACE_TYPE_SAMPLE || event->type == TRACE_TYPE_META);
}

static bool
has_thread_dur(const struct trace_event *event)
{
	return event->tdur != TRACE_NONE && trace_type_nests(event->type) && has_dur(event);
}

static bool
has_depth(const struct trace_event *event)
{
	return event->depth >= 0 && trace_type_nests(event->type);
}

static bool
has_flags(const struct trace_event *event)
{
	return has_depth(event) || trace_event_link(event) != NULL ||
	    (event->type == TRACE_TYPE_END && (event->flags & TRACE_FLAG_STATED) != 0) ||
	    (event->flags & TRACE_FLAGS_SHOWN & ~TRACE_FLAG_ASYNC) != 0;
}

/* A reader refuses a slice that ends past 64 bits, so such a slice is cut there. */
static int64_t
readable_dur(const struct trace_event *event)
{
	return event->ts > 0 ? TRACE_MIN(event->dur, INT64_MAX - event->ts) : event->dur;
}

static void
put_numbers(struct trace_buf *out, const struct trace_event *event)
{
	char *at = trace_buf_room(out, NUMBERS_BYTES);

	if (event->ts != TRACE_NONE)
		at = trace_write_microseconds(WRITE(at, ",\"ts\":"), event->ts);
	if (has_dur(event))
		at = trace_write_microseconds(WRITE(at, ",\"dur\":"), readable_dur(event));
	if (has_thread_clock(event))
		at = trace_write_microseconds(WRITE(at, ",\"tts\":"), event->tts);
	if (has_thread_dur(event))
		at = trace_write_microseconds(WRITE(at, ",\"tdur\":"), event->tdur);
	if (event->label->line > 0)
		at = trace_write_uint(WRITE(at, ",\"line\":"), event->label->line);
	trace_buf_commit(out, at);
}

static void
put_depth_and_flags(struct trace_buf *out, const struct trace_event *event)
{
	char *at = trace_buf_room(out, NUMBERS_BYTES);

	if (has_depth(event)) {
		int64_t parent_id = event->stack != NULL     ? trace_stack_id(event->stack->parent)
		    : trace_event_states_parent_stack(event) ? event->stated_parent_id
							     : TRACE_NONE;

		at = trace_write_int(WRITE(at, ",\"depth\":"), event->depth);
		if (event->stack != NULL)
			at = trace_write_int(
			    WRITE(at, ",\"stack_id\":"), trace_stack_id(event->stack));
		if (parent_id != TRACE_NONE)
			at = trace_write_int(WRITE(at, ",\"parent_stack_id\":"), parent_id);
	}
	if (has_flags(event))
		at = WRITE(at, ",\"flags\":");
	trace_buf_commit(out, at);
	if (has_flags(event))
		trace_flags_put_json(out, event->flags);
}

static void
put_nesting(struct trace_buf *out, const struct trace_event *event, struct trace_text_cache *cache)
{
	if (event->stack == NULL || !has_depth(event)) {
		put_depth_and_flags(out, event);
		return;
	}

	uint64_t key =
	    trace_hash_mix(event->stack->hash, (uint64_t)event->depth << 16 | event->flags);

	if (!trace_text_cache_repeat(cache, out, key)) {
		put_depth_and_flags(out, event);
		trace_text_cache_learn(cache, out, key);
	}
}

bool
trace_json_states_self(const struct trace_event *event)
{
	return has_depth(event) && (event->flags & (TRACE_FLAG_FILTERED | TRACE_FLAG_LINKED)) != 0;
}

static void
put_relatives(struct trace_buf *out, const struct trace_event *event)
{
	const struct trace_link *link = trace_event_link(event);
	char *at = trace_buf_room(out, NUMBERS_BYTES);

	if (link != NULL) {
		at = trace_write_int(WRITE(at, ",\"parent_id\":"), link->slice_id);
		if (link->cause_id != 0) {
			at = trace_write_int(WRITE(at, ",\"cause_id\":"), link->cause_id);
			at = trace_write_microseconds(WRITE(at, ",\"transit\":"), link->transit_ns);
		}
	} else if (event->ancestry != NULL) {
		at = trace_write_int(WRITE(at, ",\"slice_id\":"), event->ancestry->slice_id);
		if (event->ancestry->parent != NULL)
			at = trace_write_int(
			    WRITE(at, ",\"parent_id\":"), event->ancestry->parent->slice_id);
	}
	if (trace_json_states_self(event)) {
		at = WRITE(at, ",\"self_dur\":");
		at = event->self != TRACE_NONE ? trace_write_microseconds(at, event->self)
					       : WRITE(at, "\"\"");
	}
	trace_buf_commit(out, at);
}

static void
put_args(struct trace_buf *out, const struct trace_text *args, struct trace_text_cache *cache)
{
	if (!trace_text_cache_repeat(cache, out, args->hash)) {
		trace_buf_puts(out, ",\"args\":");
		trace_value_put_json(out, trace_text_str(args));
		trace_text_cache_learn(cache, out, args->hash);
	}
}

/* Root first. A run of frames to each call keeps the recursion shallow. */
static void
put_frames(struct trace_buf *out, const struct trace_stack *stack)
{
	const struct trace_stack *run[64];
	size_t count = 0;

	for (; stack != NULL && count < TRACE_COUNT_OF(run); stack = stack->parent)
		run[count++] = stack;
	if (stack != NULL)
		put_frames(out, stack);
	while (count-- > 0) {
		if (run[count]->parent != NULL)
			trace_buf_putc(out, ',');
		trace_buf_put_json_string(out, trace_text_str(run[count]->label->name));
	}
}

/* A sample stands alone, so that it survives any filter or split. Threads change their names. */
static void
put_sample(struct trace_buf *out, const struct trace_event *sample)
{
	char *at = trace_buf_room(out, NUMBERS_BYTES);

	if (sample->self != TRACE_NONE)
		at = trace_write_int(WRITE(at, ",\"period\":"), sample->self);
	if (sample->count != TRACE_NONE)
		at = trace_write_int(WRITE(at, ",\"count\":"), sample->count);
	if (sample->track->cpu >= 0)
		at = trace_write_int(WRITE(at, ",\"cpu\":"), sample->track->cpu);
	trace_buf_commit(out, at);
	put_text(out, ",\"thread\":", sample->track->thread_name);
	trace_buf_puts(out, ",\"stack\":[");
	put_frames(out, sample->stack);
	trace_buf_putc(out, ']');
}

/* A member of the model replaces one of the same name that was passed through. */
static bool
is_replaced(const struct trace_event *event, struct trace_str key)
{
	const struct trace_label *label = event->label;

#define REPLACES(name, is_written) (trace_str_is(key, name) && (is_written))
	return REPLACES("dur", has_dur(event)) || REPLACES("tdur", has_thread_dur(event)) ||
	    REPLACES("ts", event->ts != TRACE_NONE) || REPLACES("tts", has_thread_clock(event)) ||
	    REPLACES("ph", true) || REPLACES("pid", true) || REPLACES("tid", true) ||
	    REPLACES("name", label->name != NULL) || REPLACES("cat", label->cat != NULL) ||
	    REPLACES("scope", label->scope != NULL) || REPLACES("file", label->file != NULL) ||
	    REPLACES("line", label->line > 0) || REPLACES("flags", has_flags(event)) ||
	    REPLACES("depth", has_depth(event)) || REPLACES("args", event->args != NULL) ||
	    REPLACES("stack_id", has_depth(event) && event->stack != NULL) ||
	    REPLACES("parent_stack_id", has_depth(event) && event->stack != NULL) ||
	    REPLACES("slice_id", event->ancestry != NULL) ||
	    REPLACES("parent_id", event->ancestry != NULL) ||
	    REPLACES("self_dur", has_depth(event)) ||
	    (event->id != NULL &&
		trace_str_is(key,
		    (event->flags & (TRACE_FLAG_ID_LOCAL | TRACE_FLAG_ID_GLOBAL)) != 0 ? "id2"
										       : "id"));
#undef REPLACES
}

static void
put_extra(struct trace_buf *out, const struct trace_event *event)
{
	struct trace_cursor members = trace_value_enter(trace_text_str(event->extra));
	struct trace_str key, value;

	while (trace_value_next_member(&members, &key, &value)) {
		if (is_replaced(event, key))
			continue;
		trace_buf_putc(out, ',');
		trace_buf_put_json_string(out, key);
		trace_buf_putc(out, ':');
		trace_value_put_json(out, value);
	}
}

static void
put_end(struct trace_buf *out, const struct trace_event *event, struct trace_text_cache *cache)
{
	put_identity(out, event,
	    (char)(is_paired(event)       ? 'E'
		    : event->phase == 'S' ? 'F'
					  : 'e'),
	    cache);

	char *at = WRITE(trace_buf_room(out, NUMBERS_BYTES), ",\"ts\":");

	at = trace_write_microseconds(at, trace_event_end(event));
	if (event->tts != TRACE_NONE && event->tdur != TRACE_NONE)
		at = trace_write_microseconds(
		    WRITE(at, ",\"tts\":"), trace_add_clamped(event->tts, event->tdur));
	if (has_dur(event))
		at = WRITE(at, ",\"flags\":[]");
	trace_buf_commit(out, WRITE(at, "}"));
}

/* As a meta event, which viewers pass over. */
static void
put_stand_in(struct trace_buf *out, const struct trace_event *event)
{
	put_name_and_thread(out, event, 'M', TRACE_STR(TRACE_STAND_IN_NAME));
	if (event->id != NULL)
		put_async_id(out, event);
	put_text(out, ",\"scope\":", event->label->scope);
	put_numbers(out, event);
	put_depth_and_flags(out, event);
	put_relatives(out, event);
	trace_buf_puts(out, ",\"args\":{");
	put_text(out, "\"name\":", event->label->name);
	trace_buf_puts(out, "}}");
}

void
trace_json_put_event(struct trace_buf *out, const struct trace_event *event,
    struct trace_builder *builder, struct trace_text_cache *cache)
{
	struct trace_event plain;

	if (TRACE_UNLIKELY((event->flags & TRACE_FLAG_IMPLIED) != 0)) {
		put_stand_in(out, event);
		return;
	}
	if (event->type == TRACE_TYPE_SCHED || event->type == TRACE_TYPE_STATE) {
		plain = *event;
		trace_sched_to_plain(&plain, builder);
		event = &plain;
	}
	put_identity(out, event, phase_of(event), cache);
	put_numbers(out, event);
	put_nesting(out, event, cache);
	put_relatives(out, event);
	put_text(out, ",\"file\":", event->label->file);
	if (event->type == TRACE_TYPE_SAMPLE)
		put_sample(out, event);
	if (event->extra != NULL)
		put_extra(out, event);
	if (event->args != NULL)
		put_args(out, event->args, cache);
	trace_buf_putc(out, '}');
	if (event->type == TRACE_TYPE_SLICE && !is_complete(event))
		put_end(out, event, cache);
}
