#include "import/ftrace/events.h"

#include "import/common/marker.h"
#include "import/common/scan.h"
#include "import/common/sched_text.h"
#include "model/value.h"

/* The thread of a line, once it is known to be in the process pid (0 if that is not shown). */
static struct trace_mention *
note_writer(struct trace_mentions *mentions, const struct trace_ftrace_line *line, int32_t pid)
{
	struct trace_mention *mention = trace_mention_of(mentions, line->tid);

	if (pid > 0 && line->tid != TRACE_TID_IDLE && pid != mention->pid) {
		if (mention->pid != 0)
			mention = trace_mention_add(mentions, line->tid);
		mention->pid = pid;
	}
	trace_mention_name(mention, line->comm, TRACE_NAME_COLUMN);
	return mention;
}

static void
name_thread(struct trace_mentions *mentions, int32_t tid, struct trace_str name)
{
	trace_mention_name(trace_mention_of(mentions, tid), name, TRACE_NAME_PAYLOAD);
}

static bool
add_switch(struct trace_ftrace_events *events, const struct trace_ftrace_line *line,
    struct trace_builder *builder)
{
	struct trace_mentions *mentions = &events->mentions;
	struct trace_switch_text parsed;

	if (!trace_parse_switch(line->payload, &parsed))
		return false;
	if (line->pid != 0)
		note_writer(mentions, line, line->pid);
	name_thread(mentions, parsed.change.prev_tid, parsed.prev_name);
	name_thread(mentions, parsed.change.next_tid, parsed.next_name);
	trace_builder_switch(builder, line->ts, line->cpu, parsed.change);
	if (parsed.short_letters == 'X' || parsed.short_letters == 'Z')
		trace_doubt_last_event(&events->doubts, TRACE_DOUBT_DEAD_STATE, 0, builder);
	else if (parsed.short_letters == 'I' || parsed.short_letters == 'P')
		trace_doubt_last_event(&events->doubts, TRACE_DOUBT_SAW_LETTERS, 0, builder);
	else if (trace_task_is_dead(parsed.change.prev_state) && parsed.change.prev_tid > 0)
		trace_mention_death(
		    mentions, parsed.change.prev_tid, trace_add_clamped(line->ts, 1));
	return true;
}

static bool
add_waking(struct trace_mentions *mentions, const struct trace_ftrace_line *line,
    struct trace_builder *builder)
{
	struct trace_waking waking = { .waker_tid = line->tid };
	struct trace_str name;

	if (!trace_parse_waking(line->payload, &waking.tid, &name))
		return false;
	if (line->tid != TRACE_TID_UNKNOWN)
		note_writer(mentions, line, line->pid);
	name_thread(mentions, waking.tid, name);
	trace_builder_waking(builder, line->ts, line->cpu, waking);
	return true;
}

static void
add_marker(struct trace_ftrace_events *events, const struct trace_ftrace_line *line,
    struct trace_str text, struct trace_builder *builder)
{
	struct trace_marker marker = trace_marker_parse(text);
	/* Counters and async slices may be written on behalf of another process. */
	bool is_own = marker.kind == 'B' || marker.kind == 'E' || marker.kind == 'I';
	struct trace_mention *mention =
	    note_writer(&events->mentions, line, line->pid == 0 && is_own ? marker.pid : line->pid);

	if (marker.kind == 'B')
		mention->opened++;
	else if (marker.kind == 'E' && mention->opened > 0)
		mention->opened--;
	else if (marker.kind == 'E')
		mention->closed++;
	trace_marker_add(builder, &marker, line->ts,
	    is_own || marker.pid <= 0 ? trace_mention_track(&events->mentions, mention, builder, -1)
				      : trace_builder_thread(builder, marker.pid, line->tid, -1));
	if (marker.kind == 'B' || marker.kind == 'E')
		trace_doubt_last_event(&events->doubts, TRACE_DOUBT_MARKER, line->tid, builder);
	events->ends_in_text = marker.kind == 0;
}

/* Takes "KEY=" and gives the key, or else takes nothing and gives an absent one. */
static struct trace_str
take_key(struct trace_str *rest)
{
	struct trace_str ahead = *rest, key = trace_ftrace_scan_name(&ahead);

	if (key.len == 0 || !trace_scan_char(&ahead, '='))
		return TRACE_NO_STR;
	*rest = ahead;
	return key;
}

/* A walk over the "KEY=VALUE" fields of a payload. */
struct fields {
	struct trace_str rest;
	struct trace_str next_key; /* which rest follows; absent if no field is left */
};

static struct fields
fields_of(struct trace_str payload)
{
	struct fields fields = { .rest = payload };

	fields.next_key = take_key(&fields.rest);
	return fields;
}

/* Values are not quoted and may hold spaces, so one runs up to the next key. */
static bool
next_field(struct fields *fields, struct trace_str *key, struct trace_str *value)
{
	*key = fields->next_key;
	if (key->bytes == NULL)
		return false;

	const char *start = fields->rest.bytes;

	do {
		trace_scan_word(&fields->rest);
		*value = trace_str_between(start, fields->rest.bytes);
		trace_scan_spaces(&fields->rest);
		fields->next_key = take_key(&fields->rest);
	} while (fields->next_key.bytes == NULL && fields->rest.len > 0);
	return true;
}

/* A member for each field, or the whole payload as "text". */
static const struct trace_text *
args_of(struct trace_str payload, struct trace_builder *builder)
{
	struct trace_buf *args = &builder->scratch;
	struct fields fields = fields_of(payload);
	struct trace_str key, value;

	if (payload.len == 0)
		return NULL;
	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	while (next_field(&fields, &key, &value)) {
		trace_value_put_valid(args, TRACE_VALUE_STRING, key);
		if (trace_is_json_number(value))
			trace_value_put_number(args, value);
		else
			trace_value_put_string(args, value);
	}
	if (fields.rest.len > 0) {
		trace_value_put_string(args, TRACE_STR("text"));
		trace_value_put_string(args, payload);
	}
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	return trace_builder_value(builder, trace_buf_str(args));
}

static const struct trace_ftrace_instant *
instant_of(struct trace_ftrace_events *events, const struct trace_ftrace_line *line,
    struct trace_builder *builder)
{
	uint64_t hash = trace_hash(
	    trace_str_between(line->name.bytes, line->payload.bytes + line->payload.len));
	struct trace_ftrace_instant *instant =
	    &events->recent[hash % TRACE_COUNT_OF(events->recent)];

	if (instant->hash != hash || instant->label == NULL) {
		struct trace_label_spec spec = { .name = line->name, .cat = TRACE_STR("ftrace") };

		instant->hash = hash;
		instant->label = trace_builder_label(builder, &spec);
		instant->args = args_of(line->payload, builder);
	}
	return instant;
}

/* Notes the thread that two fields name. Linux 6.14 leaves out a renamed thread's own tid. */
static void
note_named_thread(struct trace_mentions *mentions, const struct trace_ftrace_line *line,
    const char *tid_key, const char *name_key, bool is_new)
{
	struct fields fields = fields_of(line->payload);
	struct trace_str key, value, name = TRACE_NO_STR;
	int32_t tid = is_new ? 0 : line->tid;

	while (next_field(&fields, &key, &value)) {
		if (trace_str_is(key, tid_key))
			trace_scan_int(&value, &tid);
		else if (trace_str_is(key, name_key))
			name = value;
	}
	if (tid <= 0 || name.bytes == NULL)
		return;
	if (is_new)
		*trace_mention_add(mentions, tid) =
		    (struct trace_mention){ .tid = tid, .is_new = true, .ts = line->ts };
	name_thread(mentions, tid, name);
}

static void
add_instant(struct trace_ftrace_events *events, const struct trace_ftrace_line *line,
    struct trace_builder *builder)
{
	struct trace_mentions *mentions = &events->mentions;
	const struct trace_ftrace_instant *instant = instant_of(events, line, builder);
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_INSTANT, line->ts);

	event->track = trace_mention_track(
	    mentions, note_writer(mentions, line, line->pid), builder, line->cpu);
	event->label = instant->label;
	event->args = instant->args;
	if (trace_str_is(line->name, "sched_process_fork"))
		note_named_thread(mentions, line, "child_pid", "child_comm", true);
	else if (trace_str_is(line->name, "task_rename"))
		note_named_thread(mentions, line, "pid", "newcomm", false);
}

static struct trace_graph_record *
add_record(struct trace_ftrace_events *events, const struct trace_graph_line *call,
    struct trace_builder *builder)
{
	if (events->records.count == 0)
		trace_doubt_last_event(&events->doubts, TRACE_DOUBT_SAW_CALL, 0, builder);
	return trace_graph_add_record(&events->records, call, &events->mentions, builder);
}

static bool
add_call(struct trace_ftrace_events *events, const struct trace_ftrace_line *line,
    struct trace_builder *builder)
{
	struct trace_graph_line call;

	if (!trace_graph_parse_event(line, &call))
		return false;
	add_record(events, &call, builder);
	return true;
}

/*
 * Whether the kernel function is the one behind trace_marker. A compiler may add to its name, as in
 * "tracing_mark_write.llvm.12". Old kernels show "0", and without kallsyms there is only an
 * address.
 */
static bool
writes_markers(struct trace_str function)
{
	if (trace_scan_text(&function, TRACE_STR("tracing_mark_write")))
		return function.len == 0 || function.bytes[0] == '.';
	return trace_str_is(function, "0") || trace_str_starts_with(function, TRACE_STR("0x"));
}

/*
 * Finds the text of a marker. The kernel starts it with that function, and trace-cmd with "print:".
 */
static bool
is_marker(const struct trace_ftrace_line *line, struct trace_str *text)
{
	*text = line->payload;
	if (trace_str_is(line->name, "print"))
		return writes_markers(trace_ftrace_scan_event_name(text));
	/*
	 * The function tracer too shows an address for a name that it lacks, and then " <-caller".
	 */
	return writes_markers(line->name) && !trace_str_starts_with(*text, TRACE_STR("<-"));
}

static bool
is_waking(struct trace_str name)
{
	return trace_str_is(name, "sched_waking") || trace_str_is(name, "sched_wakeup") ||
	    trace_str_is(name, "sched_wakeup_new");
}

bool
trace_ftrace_add_event(struct trace_ftrace_events *events, const struct trace_ftrace_line *line,
    struct trace_builder *builder)
{
	struct trace_str name = line->name, text;

	events->ends_in_text = false;
	if (trace_str_is(name, "sched_switch"))
		return add_switch(events, line, builder);
	if (is_waking(name))
		return add_waking(&events->mentions, line, builder);
	if (trace_str_is(name, "funcgraph_entry") || trace_str_is(name, "funcgraph_exit"))
		return add_call(events, line, builder);
	if (is_marker(line, &text)) {
		add_marker(events, line, text, builder);
	} else {
		add_instant(events, line, builder);
		events->ends_in_text = true;
	}
	return true;
}

/* Reads a comment that has the form "EVENT: KEY=VALUE ...". Any other is a marker or a message. */
static bool
parse_commented_event(const struct trace_graph_line *comment, struct trace_ftrace_line *line)
{
	*line = (struct trace_ftrace_line){ .comm = comment->comm,
		.payload = comment->name,
		.tid = comment->tid,
		.cpu = comment->cpu,
		.ts = comment->ts };
	line->name = trace_ftrace_scan_name(&line->payload);
	return line->name.len > 0 && trace_scan_text(&line->payload, TRACE_STR(": ")) &&
	    fields_of(line->payload).next_key.bytes != NULL;
}

void
trace_ftrace_add_graph_line(struct trace_ftrace_events *events, const struct trace_graph_line *call,
    struct trace_builder *builder)
{
	struct trace_ftrace_line line;
	bool is_event = call->kind == TRACE_GRAPH_COMMENT && parse_commented_event(call, &line);

	events->ends_in_text = call->kind == TRACE_GRAPH_COMMENT;
	/* Without true times, the scheduler's events would give states of invented lengths. */
	if (is_event && call->ts != TRACE_NONE &&
	    (trace_str_is(line.name, "sched_switch")
		    ? add_switch(events, &line, builder)
		    : is_waking(line.name) && add_waking(&events->mentions, &line, builder)))
		return;

	struct trace_graph_record *record = add_record(events, call, builder);

	if (is_event) {
		const struct trace_ftrace_instant *instant = instant_of(events, &line, builder);

		record->label = instant->label;
		record->args = instant->args;
	}
}
