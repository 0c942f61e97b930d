#include "collect/scopes.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

#include "model/value.h"

enum {
	MAX_SCOPE_ARG_BYTES = 1 << 20,
	MAX_PLAIN_RUN = 128,
	MAX_UNWOUND_CALLS = 1024, /* how far down a return looks for its call */
};

void
trace_scopes_free(struct trace_scopes *scopes)
{
	free(scopes->thread.thread_name);
	free(scopes->open.items);
	free(scopes->pending.items);
	trace_buf_free(&scopes->args);
}

static struct trace_str
write_uint(char text[static TRACE_NUMBER_MAX_BYTES], uint64_t number)
{
	return trace_str_between(text, trace_write_uint(text, number));
}

static void
put_value(struct trace_buf *buf, enum tracepipe_type type, struct trace_str bytes)
{
	struct tracepipe_value value = { .as_uint = 0 };
	char text[TRACE_NUMBER_MAX_BYTES];

	if (type == TRACEPIPE_STRING) {
		trace_value_put_string(buf, bytes);
		return;
	}
	memcpy(&value.as_uint, bytes.bytes, sizeof(value.as_uint));
	if (type == TRACEPIPE_INT)
		trace_value_put_int(buf, value.as_int);
	else if (type == TRACEPIPE_UINT)
		trace_value_put_number(buf, write_uint(text, value.as_uint));
	else if (type == TRACEPIPE_DOUBLE)
		trace_value_put_double(buf, value.as_double);
	else
		trace_value_put_tag(buf, value.as_uint != 0 ? TRACE_VALUE_TRUE : TRACE_VALUE_FALSE);
}

static const struct trace_text *
counter_args(struct trace_builder *builder, const struct trace_pending_event *counter)
{
	struct trace_buf *args = &builder->scratch;

	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	trace_value_put_string(args, TRACE_STR("value"));
	put_value(args, counter->type,
	    (struct trace_str){ (const char *)&counter->value, sizeof(counter->value) });
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	return trace_builder_value(builder, trace_buf_str(args));
}

/* Chrome's "bp": "e" binds the end of a flow to the slice around it, and not to the next one. */
static const struct trace_text *
enclosing_binding(struct trace_builder *builder)
{
	struct trace_buf *extra = &builder->scratch;

	extra->len = 0;
	trace_value_put_tag(extra, TRACE_VALUE_OBJECT);
	trace_value_put_string(extra, TRACE_STR("bp"));
	trace_value_put_string(extra, TRACE_STR("e"));
	trace_value_put_tag(extra, TRACE_VALUE_CLOSE);
	return trace_builder_value(builder, trace_buf_str(extra));
}

/*
 * A flow's plain id holds across processes; Perfetto refuses id2.global on a flow. An id too large
 * for a JSON reader to keep exact becomes a hexadecimal string, as Chrome writes ids.
 */
static void
describe_flow(struct trace_builder *builder, struct trace_event *event,
    const struct trace_pending_event *flow)
{
	char text[TRACE_NUMBER_MAX_BYTES];

	if (flow->value < UINT64_C(1) << DBL_MANT_DIG) {
		event->id = trace_builder_rare_text(builder, write_uint(text, flow->value));
	} else {
		(void)snprintf(text, sizeof(text), "0x%" PRIx64, flow->value);
		event->id = trace_builder_rare_text(builder, trace_str_of(text));
		event->flags |= TRACE_FLAG_ID_QUOTED;
	}
	event->phase = flow->kind == RING_FLOW_OUT ? 's' : 'f';
	if (flow->kind == RING_FLOW_IN)
		event->extra = enclosing_binding(builder);
}

static void
emit_event(struct trace_scopes *scopes, const struct trace_pending_event *pending)
{
	static const enum trace_type types[RING_KINDS] = { [RING_BEGIN] = TRACE_TYPE_BEGIN,
		[RING_MARK] = TRACE_TYPE_INSTANT,
		[RING_COUNTER] = TRACE_TYPE_COUNTER,
		[RING_ASYNC_BEGIN] = TRACE_TYPE_BEGIN,
		[RING_ASYNC_END] = TRACE_TYPE_END,
		[RING_FLOW_OUT] = TRACE_TYPE_FLOW,
		[RING_FLOW_IN] = TRACE_TYPE_FLOW };
	struct trace_builder *builder = &scopes->emitter->builder;
	struct trace_event *event =
	    trace_emitter_add(scopes->emitter, &scopes->thread, types[pending->kind], pending->ts);
	char text[TRACE_NUMBER_MAX_BYTES];

	event->label = pending->label;
	event->flags = pending->flags;
	if (pending->kind == RING_COUNTER) {
		event->args = counter_args(builder, pending);
	} else if (pending->kind == RING_ASYNC_BEGIN || pending->kind == RING_ASYNC_END) {
		event->flags |= TRACE_FLAG_ASYNC;
		event->id = trace_builder_text(builder, write_uint(text, pending->value));
	} else if (event->type == TRACE_TYPE_FLOW) {
		describe_flow(builder, event, pending);
	}
}

void
trace_scopes_add_event(struct trace_scopes *scopes, const struct trace_pending_event *pending)
{
	if (scopes->min_dur_ns > 0 && scopes->kept_depth < scopes->open.count)
		*TRACE_PUSH(scopes->pending) = *pending;
	else
		emit_event(scopes, pending);
}

/* Takes the first `kept_depth` open scopes as long enough, and writes what waited for them. */
static void
keep_scopes(struct trace_scopes *scopes, size_t kept_depth)
{
	size_t count = kept_depth < scopes->open.count
	    ? scopes->open.items[kept_depth].pending_start - scopes->released
	    : scopes->pending.count;

	scopes->kept_depth = kept_depth;
	if (count == 0)
		return;
	for (size_t i = 0; i < count; i++) {
		emit_event(scopes, &scopes->pending.items[i]);
		trace_emitter_push_if_full(scopes->emitter);
	}
	scopes->pending.count -= count;
	scopes->released += count;
	memmove(scopes->pending.items, scopes->pending.items + count,
	    scopes->pending.count * sizeof(*scopes->pending.items));
}

int64_t
trace_scopes_advance(struct trace_scopes *scopes, int64_t ts)
{
	size_t kept_depth = scopes->kept_depth;

	if (scopes->min_dur_ns == 0)
		return ts;
	while (kept_depth < scopes->open.count &&
	    ts - scopes->open.items[kept_depth].ts >= scopes->min_dur_ns)
		kept_depth++;
	keep_scopes(scopes, kept_depth);
	return scopes->pending.count > 0 ? TRACE_MIN(ts, scopes->pending.items[0].ts) : ts;
}

void
trace_scopes_begin(struct trace_scopes *scopes, const struct trace_label *label, uint64_t function,
    int64_t ts, uint16_t flags)
{
	if (scopes->open.count == TRACE_MAX_DEPTH) {
		scopes->too_deep++;
		trace_diagnostics_count(scopes->diag, TRACE_COUNT_LOST_EVENTS, 2);
		return;
	}
	*TRACE_PUSH(scopes->open) = (struct trace_open_scope){ label, function, ts,
		scopes->args.len, scopes->released + scopes->pending.count };
	if (label != NULL)
		trace_scopes_add_event(
		    scopes, &(struct trace_pending_event){ ts, label, 0, RING_BEGIN, 0, flags });
}

struct trace_plain_run
trace_plain_run_start(struct trace_scopes *scopes)
{
	struct trace_emitter *emitter = scopes->emitter;
	struct trace_batch *batch = emitter->builder.batch;
	size_t deepest = scopes->open.count + MAX_PLAIN_RUN;

	if (scopes->min_dur_ns > 0 || deepest > TRACE_MAX_DEPTH ||
	    scopes->thread.track_batch != emitter->batch_number)
		return (struct trace_plain_run){ .room = 0 };
	while (scopes->open.capacity < deepest)
		scopes->open.items = trace_array_grow(
		    scopes->open.items, &scopes->open.capacity, sizeof(*scopes->open.items));
	/* A needless store would stall the wide loads that copy the pattern. */
	if (emitter->pattern.track != scopes->thread.track)
		emitter->pattern.track = scopes->thread.track;
	return (struct trace_plain_run){ batch->events + batch->count, scopes->open.items,
		scopes->open.items + scopes->open.count, &emitter->pattern, scopes->args.len,
		TRACE_MIN(batch->capacity - batch->count, MAX_PLAIN_RUN) };
}

/* A short scope takes its marks with it. Counters, async events and flows stay. */
static void
forget_short_scope(struct trace_scopes *scopes, const struct trace_open_scope *scope)
{
	size_t kept = scope->pending_start - scopes->released;

	for (size_t i = kept + 1; i < scopes->pending.count; i++) {
		if (scopes->pending.items[i].kind != RING_MARK)
			scopes->pending.items[kept++] = scopes->pending.items[i];
	}
	scopes->pending.count = kept;
}

static void
emit_end(struct trace_scopes *scopes, size_t args_start, int64_t ts, uint16_t flags)
{
	struct trace_builder *builder = &scopes->emitter->builder;
	struct trace_event *event =
	    trace_emitter_add(scopes->emitter, &scopes->thread, TRACE_TYPE_END, ts);

	event->flags = flags;
	if (scopes->args.len > args_start) {
		trace_value_put_tag(&scopes->args, TRACE_VALUE_CLOSE);
		event->args = trace_builder_value(
		    builder, trace_str_after(trace_buf_str(&scopes->args), args_start));
	}
}

static void
close_top(struct trace_scopes *scopes, int64_t ts, uint16_t flags)
{
	size_t top = scopes->open.count - 1;
	const struct trace_open_scope *scope = &scopes->open.items[top];
	bool is_short = scopes->min_dur_ns > 0 && top >= scopes->kept_depth &&
	    ts - scope->ts < scopes->min_dur_ns && (flags & TRACE_FLAG_UNFINISHED) == 0;

	if (scope->label != NULL && is_short) {
		forget_short_scope(scopes, scope);
	} else if (scope->label != NULL) {
		keep_scopes(scopes, top + 1);
		emit_end(scopes, scope->args_start, ts, flags);
		if (flags & TRACE_FLAG_UNFINISHED)
			trace_diagnostics_count(scopes->diag, TRACE_COUNT_UNFINISHED_SLICES, 1);
	}
	scopes->args.len = scope->args_start;
	scopes->open.count = top;
	if (scopes->kept_depth >= top)
		keep_scopes(scopes, top);
}

static void
cut_to_depth(struct trace_scopes *scopes, size_t depth, int64_t ts)
{
	while (scopes->open.count > depth) {
		close_top(scopes, ts, TRACE_FLAG_UNFINISHED);
		trace_emitter_push_if_full(scopes->emitter);
	}
}

/* The depth of the scope that an end closes, or 0. Calls left by longjmp may lie above it. */
static size_t
depth_closed_by(const struct trace_scopes *scopes, uint64_t function)
{
	size_t reach = function != 0 ? MAX_UNWOUND_CALLS : 1;

	for (size_t depth = scopes->open.count; depth > 0 && reach > 0; depth--, reach--) {
		if (scopes->open.items[depth - 1].function == function)
			return depth;
	}
	return 0;
}

void
trace_scopes_end(struct trace_scopes *scopes, uint64_t function, int64_t ts, uint16_t flags)
{
	if (scopes->too_deep > 0) {
		scopes->too_deep--;
		return;
	}

	size_t depth = depth_closed_by(scopes, function);

	if (depth > 0) {
		cut_to_depth(scopes, depth, ts);
		close_top(scopes, ts, flags);
	} else if (!scopes->inherits_scopes) {
		trace_diagnostics_count(scopes->diag, TRACE_COUNT_UNMATCHED_ENDS, 1);
	}
}

void
trace_scopes_abandon(struct trace_scopes *scopes, int64_t ts)
{
	scopes->too_deep = 0;
	cut_to_depth(scopes, 0, ts);
}

/* Takes the member of that name out of the object that starts there and is not yet closed. */
static void
remove_member(struct trace_buf *args, size_t start, struct trace_str name)
{
	struct trace_str key, value;

	trace_value_put_tag(args, TRACE_VALUE_CLOSE);

	struct trace_cursor members =
	    trace_value_enter(trace_str_after(trace_buf_str(args), start));

	args->len--;
	for (size_t at = start + 1; trace_value_next_member(&members, &key, &value);) {
		size_t end = (size_t)(value.bytes + value.len - args->bytes);

		if (trace_str_equal(key, name)) {
			memmove(args->bytes + at, args->bytes + end, args->len - end);
			args->len -= end - at;
			return;
		}
		at = end;
	}
}

void
trace_scopes_add_arg(struct trace_scopes *scopes, const struct trace_text *key,
    enum tracepipe_type type, struct trace_str bytes)
{
	if (scopes->open.count == 0 || scopes->too_deep > 0)
		return;

	struct trace_buf *args = &scopes->args;
	size_t start = scopes->open.items[scopes->open.count - 1].args_start;

	if (args->len - start > MAX_SCOPE_ARG_BYTES) {
		trace_diagnostics_count(scopes->diag, TRACE_COUNT_LOST_EVENTS, 1);
		return;
	}
	if (args->len == start)
		trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	else
		remove_member(args, start, trace_text_str(key));
	trace_value_put_string(args, trace_text_str(key));
	put_value(args, type, bytes);
}
