#include "model/builder.h"

#include "base/text.h"
#include "model/value.h"

/* One table holds every kind of object, so each kind starts its keys differently. */
enum { KEY_TEXT = 1, KEY_LABEL, KEY_TRACK, KEY_THREAD, KEY_STACK };

void
trace_builder_start(struct trace_builder *builder)
{
	builder->batch = trace_batch_new(builder->last_count + builder->last_count / 8 + 16);
}

struct trace_batch *
trace_builder_take(struct trace_builder *builder)
{
	struct trace_batch *batch = trace_builder_batch(builder);

	builder->batch = NULL;
	builder->last_count = batch->count;
	trace_map_clear(&builder->objects);
	memset(builder->values, 0, sizeof(builder->values));
	return batch;
}

void
trace_builder_free(struct trace_builder *builder)
{
	trace_batch_free(builder->batch);
	trace_map_free(&builder->objects);
	trace_buf_free(&builder->scratch);
	*builder = (struct trace_builder){ 0 };
}

static struct trace_arena *
arena_of(struct trace_builder *builder)
{
	return trace_builder_batch(builder)->arena;
}

const struct trace_text *
trace_builder_text(struct trace_builder *builder, struct trace_str text)
{
	if (text.bytes == NULL)
		return NULL;

	uint64_t hash = trace_hash(text);
	struct trace_map_slot *slot = trace_map_put(&builder->objects, hash + KEY_TEXT);

	if (slot->object != NULL)
		return slot->object;
	if (!trace_is_utf8(text)) {
		builder->scratch.len = 0;
		trace_buf_put_utf8(&builder->scratch, text);
		text = trace_buf_str(&builder->scratch);
		hash = trace_hash(text);
	}
	return slot->object = trace_text_hashed(arena_of(builder), text, hash);
}

const struct trace_text *
trace_builder_value(struct trace_builder *builder, struct trace_str value)
{
	if (value.len == 0)
		return NULL;

	uint64_t hash = trace_hash(value);
	const struct trace_text **recent = &builder->values[hash % TRACE_COUNT_OF(builder->values)];

	if (*recent == NULL || (*recent)->hash != hash)
		*recent = trace_text_hashed(arena_of(builder), value, hash);
	return *recent;
}

const struct trace_text *
trace_builder_rare_text(struct trace_builder *builder, struct trace_str text)
{
	return text.len > 0 && trace_is_ascii(text) ? trace_builder_value(builder, text)
						    : trace_builder_text(builder, text);
}

static inline uint64_t
add_to_key(uint64_t key, struct trace_str text)
{
	return trace_hash_mix(key, trace_hash_briefly(text));
}

const struct trace_label *
trace_builder_label(struct trace_builder *builder, const struct trace_label_spec *spec)
{
	uint64_t key = add_to_key(
	    trace_hash_briefly(spec->name) + ((uint64_t)spec->line << 8 | KEY_LABEL), spec->cat);

	if (spec->file.bytes != NULL || spec->scope.bytes != NULL)
		key = add_to_key(add_to_key(key, spec->file), spec->scope);

	const struct trace_label *label = trace_map_get(&builder->objects, key);

	if (label != NULL)
		return label;
	label = trace_label_new(arena_of(builder),
	    &(struct trace_label){ .name = trace_builder_text(builder, spec->name),
		.cat = trace_builder_text(builder, spec->cat),
		.file = trace_builder_text(builder, spec->file),
		.scope = trace_builder_text(builder, spec->scope),
		.line = spec->line });
	return trace_map_put(&builder->objects, key)->object = label;
}

const struct trace_track *
trace_builder_track(struct trace_builder *builder, const struct trace_track_spec *spec)
{
	uint64_t key = (uint64_t)spec->cpu << 16 | (uint64_t)spec->traits << 8 | KEY_TRACK;

	key = add_to_key(add_to_key(add_to_key(key, spec->pid), spec->tid), spec->thread_name);

	const struct trace_track *track = trace_map_get(&builder->objects, key);

	if (track != NULL)
		return track;
	track = trace_track_new(arena_of(builder),
	    &(struct trace_track){ .pid = trace_builder_text(builder, spec->pid),
		.tid = trace_builder_text(builder, spec->tid),
		.thread_name = trace_builder_text(builder, spec->thread_name),
		.cpu = spec->cpu,
		.traits = spec->traits });
	return trace_map_put(&builder->objects, key)->object = track;
}

const struct trace_track *
trace_builder_thread(struct trace_builder *builder, int64_t pid, int64_t tid, int32_t cpu)
{
	uint64_t key = trace_hash_mix(
	    trace_hash_mix((uint64_t)cpu << 8 | KEY_THREAD, (uint64_t)pid), (uint64_t)tid);
	const struct trace_track *track = trace_map_get(&builder->objects, key);
	char pid_text[TRACE_NUMBER_MAX_BYTES], tid_text[TRACE_NUMBER_MAX_BYTES];

	if (track != NULL)
		return track;
	track = trace_builder_track(builder,
	    &(struct trace_track_spec){
		.pid = trace_str_between(pid_text, trace_write_int(pid_text, pid)),
		.tid = trace_str_between(tid_text, trace_write_int(tid_text, tid)),
		.cpu = cpu });
	return trace_map_put(&builder->objects, key)->object = track;
}

const struct trace_text *
trace_builder_value_without(
    struct trace_builder *builder, struct trace_str object, struct trace_str unwanted)
{
	struct trace_cursor members = trace_value_enter(object);
	struct trace_buf *others = &builder->scratch;
	struct trace_str key, value;

	others->len = 0;
	trace_value_put_tag(others, TRACE_VALUE_OBJECT);
	while (trace_value_next_member(&members, &key, &value)) {
		if (trace_str_equal(key, unwanted))
			continue;
		trace_value_put_string(others, key);
		trace_buf_put_str(others, value);
	}
	if (others->len == 1)
		return NULL;
	trace_value_put_tag(others, TRACE_VALUE_CLOSE);
	return trace_builder_value(builder, trace_buf_str(others));
}

const struct trace_track *
trace_builder_named_track(struct trace_builder *builder, const struct trace_track *base,
    struct trace_str name, enum trace_owner owner, uint8_t traits)
{
	uint64_t key = add_to_key(trace_hash_mix(base->hash, (uint64_t)traits << 8 | owner), name);
	const struct trace_track *track = trace_map_get(&builder->objects, key);
	struct trace_track members = *base;

	if (track != NULL)
		return track;
	members.name = trace_builder_text(builder, name);
	members.owner = (uint8_t)owner;
	members.traits |= traits;
	track = trace_track_new(arena_of(builder), &members);
	return trace_map_put(&builder->objects, key)->object = track;
}

const struct trace_stack *
trace_builder_stack(struct trace_builder *builder, const struct trace_stack *parent,
    const struct trace_label *label)
{
	struct trace_map_slot *slot =
	    trace_map_put(&builder->objects, trace_stack_hash(parent, label) + KEY_STACK);

	if (slot->object == NULL)
		slot->object = trace_stack_new(arena_of(builder), parent, label);
	return slot->object;
}

struct trace_event *
trace_builder_event(struct trace_builder *builder, enum trace_type type, int64_t ts)
{
	struct trace_event *event =
	    trace_batch_add(trace_builder_batch(builder), trace_blank_event());

	event->type = (uint8_t)type;
	event->ts = ts;
	return event;
}

void
trace_builder_name(struct trace_builder *builder, const struct trace_track *track, const char *kind,
    struct trace_str name)
{
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_META, TRACE_NONE);
	struct trace_buf *args = &builder->scratch;

	event->phase = TRACE_META_CHROME;
	event->track = track;
	event->label =
	    trace_builder_label(builder, &(struct trace_label_spec){ .name = trace_str_of(kind) });
	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	trace_value_put_string(args, TRACE_STR("name"));
	trace_value_put_string(args, name);
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	event->args = trace_builder_value(builder, trace_buf_str(args));
}
