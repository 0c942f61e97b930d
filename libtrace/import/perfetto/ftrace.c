/* The events of a bundle. They become what the same events do in ftrace's text. */
#include "import/perfetto/ftrace.h"
#include "import/common/marker.h"
#include "import/perfetto/args.h"

enum { PRINT_TEXT = 2 };
enum { MAX_CPU = 1 << 16 };
enum { GENERIC_NAME = 1, GENERIC_FIELDS = 2 };
enum { FIELD_NAME = 1, FIELD_STRING = 3, FIELD_INT, FIELD_UINT, FIELD_FIELDS };
enum { CALL_FUNCTION = 2, RETURN_FUNCTION = 3 };
enum { KPROBE_NAME = 1, KPROBE_TYPE = 2 };
enum { KPROBE_IS_BEGIN = 1, KPROBE_IS_END = 2 };

static struct trace_marker
marker_of(const struct trace_proto_field *fields)
{
	return trace_marker_parse(
	    fields[PRINT_TEXT].bytes.len > 0 ? fields[PRINT_TEXT].bytes : TRACE_STR(""));
}

void
trace_perfetto_survey_ftrace_event(struct reader *reader, const struct ftrace_event *event)
{
	struct trace_proto_field fields[NEW_TASK_CLONE_FLAGS + 1];
	struct task_table *tasks = &reader->machine->tasks;

	if (event->content.number == FTRACE_NEW_TASK) {
		LOAD(reader, event->content.bytes, fields);
		trace_perfetto_note_task(tasks,
		    (struct task_fact){ event->stated_ts, (int32_t)fields[TASK_TID].value,
			event->tid,
			(fields[NEW_TASK_CLONE_FLAGS].value & CLONES_A_THREAD) != 0
			    ? TASK_CLONED
			    : TASK_FORKED });
	} else if (event->content.number == FTRACE_PRINT) {
		LOAD(reader, event->content.bytes, fields);

		struct trace_marker marker = marker_of(fields);

		/* An end stays with its begin, whatever pid it names. */
		if (trace_marker_is_of_writer(&marker))
			trace_perfetto_note_task(tasks,
			    (struct task_fact){ event->stated_ts, event->tid, marker.pid,
				marker.kind == 'E' ? TASK_HINTED : TASK_CLAIMS });
	}
}

/* As Perfetto does, this takes a trace that names no kernel to be from an old one. */
trace_task_state
trace_perfetto_task_state(const struct reader *reader, uint64_t bits)
{
	return reader->machine->has_new_kernel ? trace_task_state_of_bits(bits)
					       : trace_task_state_of_old_bits(bits);
}

static void
add_switch(const struct bundle *bundle, const struct ftrace_event *event,
    const struct trace_proto_field *fields)
{
	struct reader *reader = bundle->reader;
	struct trace_switch change = { .prev_state = trace_perfetto_task_state(
					   reader, fields[SWITCH_PREV_STATE].value),
		.next_priority = (int32_t)fields[SWITCH_NEXT_PRIORITY].value };

	change.prev_tid = trace_perfetto_name_task(reader, fields[SWITCH_PREV_TID].value,
	    event->stated_ts, fields[SWITCH_PREV_NAME].bytes);
	change.next_tid = trace_perfetto_name_task(reader, fields[SWITCH_NEXT_TID].value,
	    event->stated_ts, fields[SWITCH_NEXT_NAME].bytes);
	trace_builder_switch(&reader->builder, event->ts, bundle->cpu, change);
}

static int32_t
pid_of(const struct bundle *bundle, const struct ftrace_event *event)
{
	return trace_perfetto_pid_of(
	    trace_perfetto_task_at(&bundle->reader->machine->tasks, event->tid, event->stated_ts));
}

/* Whether the other half of a begin or end may have been on a CPU whose data is gone. */
static bool
is_too_early_to_pair(const struct bundle *bundle, const struct ftrace_event *event)
{
	if (event->stated_ts >= bundle->reader->machine->complete_from)
		return false;
	count_one(bundle->reader, TRACE_COUNT_LOST_EVENTS);
	return true;
}

static void
add_marker(
    const struct bundle *bundle, const struct ftrace_event *event, struct trace_marker marker)
{
	struct reader *reader = bundle->reader;
	int64_t pid = pid_of(bundle, event);

	if (trace_marker_is_paired(&marker) && is_too_early_to_pair(bundle, event))
		return;
	if (marker.pid > 0 && !trace_marker_is_of_writer(&marker))
		pid = trace_perfetto_outer_tid(&reader->machine->tasks, (int32_t)pid, marker.pid);
	trace_marker_add(&reader->builder, &marker, event->ts,
	    trace_builder_thread(&reader->builder, pid, event->tid, bundle->cpu));
}

static void
add_power_counter(struct reader *reader, int64_t ts, const char *name, const char *track_name,
    const struct trace_proto_field *fields)
{
	struct trace_builder *builder = &reader->builder;
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_COUNTER, ts);
	int32_t cpu = (int32_t)(fields[POWER_CPU].value % MAX_CPU);
	char id[TRACE_NUMBER_MAX_BYTES];

	event->track = trace_builder_named_track(builder, trace_builder_thread(builder, 0, 0, cpu),
	    trace_str_of(track_name), TRACE_OWNER_CPU, 0);
	event->label =
	    trace_builder_label(builder, &(struct trace_label_spec){ .name = trace_str_of(name) });
	event->id = trace_builder_text(builder, trace_str_between(id, trace_write_int(id, cpu)));
	event->flags = TRACE_FLAG_ID_QUOTED;
	/* Leaving an idle state is -1 in 32 bits. */
	event->args = trace_perfetto_counter_args(reader, (int32_t)fields[POWER_STATE].value);
}

static struct trace_event *
add_on_thread(const struct bundle *bundle, const struct ftrace_event *event, enum trace_type type,
    const char *cat, struct trace_str name)
{
	struct trace_builder *builder = &bundle->reader->builder;
	struct trace_event *added = trace_builder_event(builder, type, event->ts);

	added->track =
	    trace_builder_thread(builder, pid_of(bundle, event), event->tid, bundle->cpu);
	added->label = trace_builder_label(
	    builder, &(struct trace_label_spec){ .name = name, .cat = trace_str_of(cat) });
	return added;
}

/* The trait keeps it out of trace-sql's table of slices, where Perfetto has no row for it. */
static void
add_other_event(const struct bundle *bundle, const struct ftrace_event *event,
    struct trace_str name, const struct trace_text *args)
{
	struct trace_event *added =
	    add_on_thread(bundle, event, TRACE_TYPE_INSTANT, "ftrace", name);

	added->args = args;
	added->track = trace_builder_track(&bundle->reader->builder,
	    &(struct trace_track_spec){ .pid = trace_text_str(added->track->pid),
		.tid = trace_text_str(added->track->tid),
		.cpu = bundle->cpu,
		.traits = TRACE_TRACK_PERFETTO });
}

static void
add_call(const struct bundle *bundle, const struct ftrace_event *event, enum trace_type type,
    const char *cat, struct trace_str function)
{
	if (type == TRACE_TYPE_INSTANT || !is_too_early_to_pair(bundle, event))
		add_on_thread(bundle, event, type, cat, function);
}

static enum trace_type
kprobe_type(uint64_t type)
{
	return type == KPROBE_IS_BEGIN ? TRACE_TYPE_BEGIN
	    : type == KPROBE_IS_END    ? TRACE_TYPE_END
				       : TRACE_TYPE_INSTANT;
}

/* The older form of an event that Perfetto has no number for, which spells out all its names. */
static void
add_generic(const struct bundle *bundle, const struct ftrace_event *event, struct trace_str name)
{
	struct reader *reader = bundle->reader;
	struct trace_buf *args = &reader->args;
	struct trace_cursor message = trace_cursor_of(event->content.bytes);
	struct trace_proto_field field, parts[FIELD_FIELDS];

	open_object(args);
	while (next_field(reader, &message, &field)) {
		if (field.number != GENERIC_FIELDS)
			continue;
		LOAD(reader, field.bytes, parts);
		trace_value_put_string(args, parts[FIELD_NAME].bytes);
		if (parts[FIELD_INT].number != 0)
			trace_value_put_int(args, (int64_t)parts[FIELD_INT].value);
		else if (parts[FIELD_UINT].number != 0)
			put_unsigned(args, parts[FIELD_UINT].value);
		else
			trace_value_put_string(args, parts[FIELD_STRING].bytes);
	}
	if (reader->fault == NULL)
		add_other_event(bundle, event, name, take_object(reader, args));
}

static void
add_instant(const struct bundle *bundle, const struct ftrace_event *event)
{
	struct reader *reader = bundle->reader;

	trace_proto_add_ftrace_types(&reader->schema);

	const struct proto_member *type =
	    trace_proto_member(&reader->schema, reader->ftrace_type, event->content.number);

	if (type == NULL) {
		count_one(reader, TRACE_COUNT_UNKNOWN_RECORDS);
		return;
	}
	reader->args.len = reader->fields.count = 0;
	trace_perfetto_put_message(
	    reader, bundle->sequence, type->type_key, event->content.bytes, 0);
	if (reader->fault == NULL)
		add_other_event(bundle, event, type->name,
		    trace_builder_value(&reader->builder, trace_buf_str(&reader->args)));
}

void
trace_perfetto_ftrace_event(const struct bundle *bundle, const struct ftrace_event *event)
{
	struct reader *reader = bundle->reader;
	struct trace_proto_field fields[SWITCH_FIELDS];
	int32_t tid;

	LOAD(reader, event->content.bytes, fields);
	if (reader->fault != NULL)
		return;
	switch (event->content.number) {
	case FTRACE_SWITCH:
		add_switch(bundle, event, fields);
		break;
	case FTRACE_WAKING:
	case FTRACE_WAKEUP:
	case FTRACE_WAKEUP_NEW:
		tid = trace_perfetto_name_task(
		    reader, fields[WAKING_TID].value, event->stated_ts, fields[WAKING_NAME].bytes);
		trace_builder_waking(&reader->builder, event->ts, bundle->cpu,
		    (struct trace_waking){ tid, event->tid });
		break;
	case FTRACE_PRINT:
		add_marker(bundle, event, marker_of(fields));
		break;
	case FTRACE_CPU_FREQUENCY:
		add_power_counter(reader, event->ts, "cpu_frequency", "cpufreq", fields);
		break;
	case FTRACE_CPU_IDLE:
		add_power_counter(reader, event->ts, "cpu_idle", "cpuidle", fields);
		break;
	case FTRACE_CALL:
		add_call(bundle, event, TRACE_TYPE_BEGIN, "funcgraph",
		    trace_perfetto_symbol(reader, bundle->sequence, fields[CALL_FUNCTION].value));
		break;
	case FTRACE_RETURN:
		add_call(bundle, event, TRACE_TYPE_END, "funcgraph",
		    trace_perfetto_symbol(reader, bundle->sequence, fields[RETURN_FUNCTION].value));
		break;
	case FTRACE_KPROBE:
		add_call(bundle, event, kprobe_type(fields[KPROBE_TYPE].value), "kprobe",
		    fields[KPROBE_NAME].bytes);
		break;
	case FTRACE_GENERIC:
		add_generic(bundle, event, fields[GENERIC_NAME].bytes);
		break;
	case FTRACE_NEW_TASK:
		trace_perfetto_name_task(
		    reader, fields[TASK_TID].value, event->stated_ts, fields[NEW_TASK_NAME].bytes);
		add_instant(bundle, event);
		break;
	case FTRACE_RENAME:
		/* Linux 6.14 leaves out the tid, which is the event's own. */
		trace_perfetto_name_task(reader,
		    fields[TASK_TID].number != 0 ? fields[TASK_TID].value : (uint64_t)event->tid,
		    event->stated_ts, fields[RENAME_NEW_NAME].bytes);
		add_instant(bundle, event);
		break;
	default:
		add_instant(bundle, event);
	}
}
