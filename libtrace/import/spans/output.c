#include "import/spans/output.h"

#include <inttypes.h>
#include <strings.h>

#include "model/notes.h"
#include "model/spans.h"

enum {
	/* Each span gets a copy of these, so their size multiplies. */
	MAX_RESOURCE_BYTES = 64 << 10,
	MAX_TRIAL_BYTES = 16 << 20,
};

static const struct trace_str kind_names[] = { [SPAN_INTERNAL] = { "internal", 8 },
	[SPAN_SERVER] = { "server", 6 },
	[SPAN_CLIENT] = { "client", 6 },
	[SPAN_PRODUCER] = { "producer", 8 },
	[SPAN_CONSUMER] = { "consumer", 8 } };

enum span_kind
trace_span_kind_named(struct trace_str name)
{
	if (trace_str_starts_with(name, TRACE_STR("SPAN_KIND_")))
		name = trace_str_after(name, strlen("SPAN_KIND_"));
	for (enum span_kind kind = SPAN_INTERNAL; kind <= SPAN_CONSUMER; kind++) {
		if (name.len == kind_names[kind].len &&
		    strncasecmp(name.bytes, kind_names[kind].bytes, name.len) == 0)
			return kind;
	}
	return 0;
}

bool
trace_span_time(const struct trace_proto_field *field, int scale, int64_t *ns)
{
	*ns = TRACE_NONE;
	if (field->number == 0)
		return true;
	if (field->wire == TRACE_PROTO_BYTES)
		return trace_parse_decimal(field->bytes, scale, ns) && *ns >= 0;
	*ns = (int64_t)field->value;
	return field->wire == TRACE_PROTO_FIXED64 && *ns >= 0;
}

void
trace_span_damage(struct span_output *out, enum trace_count kind, const char *what)
{
	out->args.len = 0;
	if (out->import == NULL)
		out->has_failed = true;
	else
		trace_damage(out->import->diag, kind, "%s:%" PRIu64 ": %s", out->import->name,
		    out->offset, what);
}

void
trace_span_refuse(struct span_output *out, const char *what, size_t max_bytes)
{
	bool is_large = max_bytes >= 1 << 20;

	out->has_failed = true;
	if (out->import != NULL) {
		trace_fail(out->import->diag, "%s:%" PRIu64 ": %s longer than the limit of %zu %s",
		    out->import->name, out->offset, what, max_bytes >> (is_large ? 20 : 10),
		    is_large ? "MiB" : "KiB");
	}
}

void
trace_span_put_error(struct span_output *out, struct trace_str message)
{
	SPAN_PUT_KEY(&out->args, "error");
	trace_value_put_tag(&out->args, TRACE_VALUE_TRUE);
	if (message.len > 0) {
		SPAN_PUT_KEY(&out->args, "error.message");
		trace_value_put_string(&out->args, message);
	}
}

void
trace_span_put_resource(struct span_output *out, struct trace_str members)
{
	if (members.len > MAX_RESOURCE_BYTES) {
		trace_span_refuse(out, "the attributes of a resource are", MAX_RESOURCE_BYTES);
	} else if (members.len > 0) {
		SPAN_PUT_KEY(&out->args, "resource");
		trace_value_put_tag(&out->args, TRACE_VALUE_OBJECT);
		trace_buf_put_str(&out->args, members);
		trace_value_put_tag(&out->args, TRACE_VALUE_CLOSE);
	}
}

/* Hex digits come in either case. The result lasts until the next call. */
static struct trace_str
in_lower_case(struct span_output *out, struct trace_str id)
{
	uint64_t capitals = 0;
	size_t at = 0;

	/* A capital has bit 6 and lacks bit 5. Ids of the usual lengths are tested a word at a
	 * time. */
	for (; at + 8 <= id.len; at += 8) {
		uint64_t word = trace_load(id.bytes + at, 8);

		capitals |= word & ~(word << 1) & 0x4040404040404040;
	}
	if (capitals == 0 && at == id.len)
		return id;
	out->scratch.len = 0;
	for (size_t i = 0; i < id.len; i++) {
		char digit = (char)(id.bytes[i] | ('a' - 'A'));

		if (!trace_is_digit(id.bytes[i]) && (digit < 'a' || digit > 'f'))
			return id;
		trace_buf_putc(&out->scratch, digit);
	}
	return trace_buf_str(&out->scratch);
}

static uint64_t
hash_of_id(struct span_output *out, struct trace_str id)
{
	return trace_span_hash(in_lower_case(out, id));
}

bool
trace_span_ids_equal(struct span_output *out, struct trace_str a, struct trace_str b)
{
	return trace_str_equal(a, b) || hash_of_id(out, a) == hash_of_id(out, b);
}

/* Some producers give a root a parent of all zeros. */
static bool
names_span(struct trace_str id)
{
	for (size_t i = 0; i < id.len; i++) {
		if (id.bytes[i] != '0')
			return true;
	}
	return false;
}

static const struct trace_text *
take_args(struct span_output *out)
{
	if (out->args.len == 0)
		return NULL;
	out->object.len = 0;
	trace_value_put_tag(&out->object, TRACE_VALUE_OBJECT);
	trace_buf_put_str(&out->object, trace_buf_str(&out->args));
	trace_value_put_tag(&out->object, TRACE_VALUE_CLOSE);
	out->args.len = 0;
	return trace_builder_value(out->builder, trace_buf_str(&out->object));
}

/* The name is the pid too, so that a service is the same process in every input. */
static const struct trace_track *
track_of_service(struct trace_builder *builder, struct trace_str service)
{
	if (service.bytes == NULL || service.len == 0)
		service = TRACE_STR("unknown_service");

	uint64_t key = trace_hash_mix(TRACE_TRACK_SERVICE, trace_hash_briefly(service));
	const struct trace_track *track = trace_map_get(&builder->objects, key);

	if (track != NULL)
		return track;

	const struct trace_text *name = trace_builder_text(builder, service);

	track = trace_track_new(builder->batch->arena,
	    &(struct trace_track){ .pid = name,
		.tid = name,
		.process_name = name,
		.cpu = -1,
		.traits = TRACE_TRACK_PID_QUOTED | TRACE_TRACK_TID_QUOTED | TRACE_TRACK_SAME_HOST |
		    TRACE_TRACK_SERVICE });
	return trace_map_put(&builder->objects, key)->object = track;
}

static const struct trace_ancestry *
stated_ancestry(struct trace_arena *arena, int64_t id, int64_t parent_id)
{
	return trace_ancestry_new(
	    arena, parent_id != 0 ? trace_ancestry_new(arena, NULL, parent_id) : NULL, id);
}

bool
trace_span_add(struct span_output *out, const struct span *span)
{
	if (span->trace_id.len == 0 || span->span_id.len == 0) {
		trace_span_damage(
		    out, TRACE_COUNT_INVALID_EVENTS, "a span lacks its trace id or its span id");
		return false;
	}
	if (TRACE_MAX(span->trace_id.len, TRACE_MAX(span->parent_id.len, span->service.len)) >
	    SPAN_MAX_NAME_BYTES) {
		trace_span_refuse(out, "an id or the name of a service is", SPAN_MAX_NAME_BYTES);
		return false;
	}

	struct trace_builder *builder = out->builder;
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_SLICE, span->ts);
	bool has_kind = span->kind >= SPAN_INTERNAL && span->kind <= SPAN_CONSUMER;

	event->dur = span->dur;
	event->depth = 0;
	event->flags = TRACE_SPAN_FLAGS;
	event->track = track_of_service(builder, span->service);
	event->label = trace_builder_label(builder,
	    &(struct trace_label_spec){
		.name = span->name, .cat = kind_names[has_kind ? span->kind : SPAN_INTERNAL] });
	event->id = trace_builder_rare_text(builder, in_lower_case(out, span->trace_id));

	struct trace_str span_id = in_lower_case(out, span->span_id);
	uint64_t request = trace_span_hash(trace_text_str(event->id));
	int64_t id = trace_span_slice_id(request, trace_span_hash(span_id)), parent_id = 0;

	SPAN_PUT_KEY(&out->args, TRACE_SPAN_ID_KEY);
	trace_value_put_string(&out->args, span_id);
	if (names_span(span->parent_id))
		parent_id = trace_span_slice_id(request, hash_of_id(out, span->parent_id));
	event->ancestry = stated_ancestry(builder->batch->arena, id, parent_id);
	event->args = take_args(out);
	if (parent_id != 0 && (span->is_detached || span->kind == SPAN_CONSUMER)) {
		trace_event_add_note(
		    event, TRACE_NOTE_DETACHED, 0, builder->batch->arena, &out->scratch);
	}
	out->span = *event;
	out->event_count = 0;
	return true;
}

void
trace_span_add_event(struct span_output *out, int64_t ts, struct trace_str name)
{
	struct trace_batch *batch = out->builder->batch;
	struct trace_event *event = trace_batch_add(batch, &out->span);
	int64_t span_id = out->span.ancestry->slice_id;

	event->type = TRACE_TYPE_INSTANT;
	event->ts = ts != TRACE_NONE ? ts : out->span.ts;
	event->dur = TRACE_NONE;
	event->label = trace_builder_label(
	    out->builder, &(struct trace_label_spec){ .name = name, .cat = TRACE_STR("event") });
	event->ancestry = stated_ancestry(
	    batch->arena, trace_span_slice_id((uint64_t)span_id, ++out->event_count), span_id);
	event->args = take_args(out);
	event->extra = NULL;
}

void
trace_span_add_link(struct span_output *out, struct trace_str trace_id, struct trace_str span_id)
{
	struct trace_builder *builder = out->builder;

	/* OpenTelemetry allows a link to no span, and a span without a time has no moment for one.
	 */
	if (!names_span(trace_id) || !names_span(span_id) || out->span.ts == TRACE_NONE) {
		out->args.len = 0;
		return;
	}

	struct trace_event *point = trace_builder_event(builder, TRACE_TYPE_FLOW, out->span.ts);

	point->phase = 'f';
	point->dur = TRACE_MAX(out->span.dur, 0);
	point->flags = TRACE_FLAG_LINKED | TRACE_FLAG_ID_QUOTED;
	point->track = out->span.track;
	point->label = trace_builder_label(builder,
	    &(struct trace_label_spec){ .name = TRACE_STR("link"), .cat = TRACE_STR("link") });
	point->id = trace_builder_rare_text(builder, in_lower_case(out, trace_id));
	point->link = trace_link_new(builder->batch->arena,
	    (struct trace_link){ .slice_id = out->span.ancestry->slice_id,
		.cause_id = trace_span_slice_id(
		    trace_span_hash(trace_text_str(point->id)), hash_of_id(out, span_id)) });
	SPAN_PUT_KEY(&out->args, "trace_id");
	trace_value_put_string(&out->args, trace_text_str(point->id));
	SPAN_PUT_KEY(&out->args, TRACE_SPAN_ID_KEY);
	trace_value_put_string(&out->args, in_lower_case(out, span_id));
	point->args = take_args(out);
}

static void
pass_batch(struct span_output *out)
{
	struct trace_batch *batch = trace_builder_take(out->builder);

	if (out->has_failed)
		trace_batch_free(batch);
	else
		out->has_failed = trace_import_push(out->import, batch) < 0;
}

void
trace_span_output_pace(struct span_output *out)
{
	if (!trace_builder_is_full(out->builder))
		return;
	if (out->import == NULL)
		out->has_failed |= out->builder->batch->arena->bytes > MAX_TRIAL_BYTES;
	if (out->import != NULL || out->has_failed)
		pass_batch(out);
}

int
trace_span_output_finish(struct span_output *out)
{
	/* Every format counts its times from the epoch. */
	trace_batch_add_control(
	    trace_builder_batch(out->builder), TRACE_CONTROL_INPUT_END, TRACE_NONE)
	    ->origin = 0;
	pass_batch(out);
	return out->has_failed ? -1 : 0;
}

void
trace_span_output_free(struct span_output *out)
{
	trace_buf_free(&out->args);
	trace_buf_free(&out->object);
	trace_buf_free(&out->scratch);
}
