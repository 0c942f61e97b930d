#include "model/event.h"

#include "model/value.h"

const char *const trace_type_names[TRACE_TYPES] = { "begin", "end", "slice", "instant", "counter",
	"flow", "sample", "sched", "state", "meta", "node", "row", "control" };

const char *const trace_flag_names[16] = { "async", "unfinished", "overlap", "important", "summary",
	"late", [12] = "linked" };

struct trace_event trace_the_blank_event;

/* Its hashes cannot be worked out by the compiler. */
static __attribute__((constructor)) void
make_blank_event(void)
{
	static uint64_t space[32];
	struct trace_arena arena = { .at = (char *)space, .end = (char *)space + sizeof(space) };
	const struct trace_text *zero = trace_text_new(&arena, TRACE_STR("0"));

	trace_the_blank_event = (struct trace_event){ .ts = TRACE_NONE,
		.dur = TRACE_NONE,
		.self = TRACE_NONE,
		.tts = TRACE_NONE,
		.tdur = TRACE_NONE,
		.track = trace_track_new(
		    &arena, &(struct trace_track){ .pid = zero, .tid = zero, .cpu = -1 }),
		.label = trace_label_new(&arena, &(struct trace_label){ 0 }),
		.depth = -1 };
}

static size_t
text_bytes(size_t len)
{
	return trace_arena_rounded(offsetof(struct trace_text, bytes) + len + 1);
}

size_t
trace_text_bytes(const struct trace_text *text)
{
	return text != NULL ? text_bytes(text->len) : 0;
}

const struct trace_text *
trace_text_hashed(struct trace_arena *arena, struct trace_str bytes, uint64_t hash)
{
	if (bytes.bytes == NULL)
		return NULL;

	struct trace_text *text = trace_arena_alloc(arena, text_bytes(bytes.len));

	text->hash = hash;
	text->len = (uint32_t)bytes.len;
	memcpy(text->bytes, bytes.bytes, bytes.len);
	text->bytes[bytes.len] = '\0';
	return text;
}

const struct trace_text *
trace_text_new(struct trace_arena *arena, struct trace_str bytes)
{
	return trace_text_hashed(arena, bytes, trace_hash(bytes));
}

const struct trace_label *
trace_label_new(struct trace_arena *arena, const struct trace_label *members)
{
	struct trace_label *label = trace_arena_alloc(arena, sizeof(*label));

	*label = *members;
	label->frame_hash =
	    trace_hash_mix(trace_text_hash(label->cat), trace_text_hash(label->name));
	label->hash = trace_hash_mix(label->frame_hash, trace_text_hash(label->file));
	label->hash = trace_hash_mix(label->hash, trace_text_hash(label->scope));
	label->hash = trace_hash_mix(label->hash, label->line);
	return label;
}

const struct trace_track *
trace_track_new(struct trace_arena *arena, const struct trace_track *members)
{
	struct trace_track *track = trace_arena_alloc(arena, sizeof(*track));
	uint64_t host = (members->traits & TRACE_TRACK_SAME_HOST) != 0 ? 0 : members->input + 1ULL;
	uint64_t hash =
	    trace_hash_mix(members->input, (uint64_t)members->cpu << 8 | members->traits);

	*track = *members;
	track->process_key = trace_hash_mix(host, track->pid->hash);
	track->key = (track->traits & TRACE_TRACK_CPU) != 0
	    ? trace_hash_mix(host, (uint64_t)track->cpu)
	    : trace_hash_mix(track->process_key, track->tid->hash);
	hash = trace_hash_mix(trace_hash_mix(hash, track->pid->hash), track->tid->hash);
	hash = trace_hash_mix(hash, trace_text_hash(track->thread_name));
	hash = trace_hash_mix(hash, trace_text_hash(track->process_name));
	hash = trace_hash_mix(hash, trace_text_hash(track->input_name));
	hash = trace_hash_mix(hash + track->owner + ((uint64_t)track->rank << 8) +
		((uint64_t)track->merged_input << 40),
	    trace_text_hash(track->name));
	track->hash =
	    trace_hash_mix(hash + track->uuid, track->parent != NULL ? track->parent->hash : 0);
	return track;
}

const struct trace_text *
trace_text_copy(struct trace_arena *arena, const struct trace_text *text)
{
	return trace_text_hashed(arena, trace_text_str(text), trace_text_hash(text));
}

const struct trace_label *
trace_label_copy(struct trace_arena *arena, const struct trace_label *label)
{
	if (label == NULL)
		return NULL;

	struct trace_label *copy = trace_arena_alloc(arena, sizeof(*copy));

	*copy = *label;
	copy->name = trace_text_copy(arena, label->name);
	copy->cat = trace_text_copy(arena, label->cat);
	copy->file = trace_text_copy(arena, label->file);
	copy->scope = trace_text_copy(arena, label->scope);
	return copy;
}

const struct trace_track *
trace_track_copy(struct trace_arena *arena, const struct trace_track *track)
{
	if (track == NULL)
		return NULL;

	struct trace_track *copy = trace_arena_alloc(arena, sizeof(*copy));

	*copy = *track;
	copy->pid = trace_text_copy(arena, track->pid);
	copy->tid = trace_text_copy(arena, track->tid);
	copy->thread_name = trace_text_copy(arena, track->thread_name);
	copy->process_name = trace_text_copy(arena, track->process_name);
	copy->input_name = trace_text_copy(arena, track->input_name);
	copy->name = trace_text_copy(arena, track->name);
	copy->parent = trace_track_copy(arena, track->parent);
	return copy;
}

const struct trace_stack *
trace_stack_copy(struct trace_arena *arena, const struct trace_stack *stack)
{
	const struct trace_stack *leaf = NULL, **link = &leaf;

	for (; stack != NULL; stack = stack->parent) {
		struct trace_stack *copy = trace_arena_alloc(arena, sizeof(*copy));

		*copy = *stack;
		copy->label = trace_label_copy(arena, stack->label);
		*link = copy;
		link = &copy->parent;
	}
	return leaf;
}

void
trace_event_move(struct trace_arena *arena, struct trace_event *event)
{
	event->track = trace_track_copy(arena, event->track);
	event->label = trace_label_copy(arena, event->label);
	event->id = trace_text_copy(arena, event->id);
	event->args = trace_text_copy(arena, event->args);
	event->extra = trace_text_copy(arena, event->extra);
	if (trace_event_link(event) != NULL)
		event->link = trace_link_new(arena, *event->link);
}

const struct trace_text *
trace_text_merge(struct trace_arena *arena, struct trace_buf *scratch,
    const struct trace_text *earlier, const struct trace_text *later)
{
	if (earlier == NULL || earlier->hash == later->hash)
		return later;
	if (earlier->bytes[0] != TRACE_VALUE_OBJECT)
		return later->bytes[1] == TRACE_VALUE_CLOSE ? earlier : later;
	if (later->bytes[0] != TRACE_VALUE_OBJECT || later->bytes[1] == TRACE_VALUE_CLOSE)
		return earlier;
	scratch->len = 0;
	trace_value_merge(scratch, trace_text_str(earlier), trace_text_str(later));
	return trace_text_new(arena, trace_buf_str(scratch));
}

size_t
trace_event_bytes(const struct trace_event *event)
{
	const struct trace_track *track = event->track;
	const struct trace_label *label = event->label;
	const struct trace_text *texts[] = { track->pid, track->tid, track->thread_name,
		track->process_name, track->input_name, track->name, label->name, label->cat,
		label->file, label->scope, event->id, event->args, event->extra };
	size_t bytes = sizeof(*track) + sizeof(*label);

	for (size_t i = 0; i < TRACE_COUNT_OF(texts); i++)
		bytes += trace_text_bytes(texts[i]);
	return bytes;
}

int64_t
trace_origin_of_member(struct trace_str key, struct trace_str value)
{
	bool is_microseconds = trace_str_is(key, "beginningOfTime");
	int64_t origin;

	if ((is_microseconds || trace_str_is(key, "baseTimeNanoseconds")) &&
	    trace_parse_decimal(trace_value_text(value), is_microseconds ? 3 : 0, &origin))
		return origin;
	return TRACE_NONE;
}
