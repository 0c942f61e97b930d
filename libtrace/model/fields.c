#include "model/fields.h"

#include "base/text.h"
#include "model/needs.h"
#include "model/value.h"

#define ARG_PREFIX TRACE_STR("args.")

static const char *const field_names[TRACE_FIELD_ARG] = { "ts", "dur", "self", "pid", "tid",
	"depth", "type", "cat", "name", "args", "flags", "thread", "process", "cpu", "input", "id",
	"tdur", "stack", "stack_id", "parent_stack_id", "file", "line", "count", "self_count" };

static int
refuse_field(struct trace_str name, struct trace_diagnostics *diag)
{
	struct trace_buf advice = { 0 };
	const char *nearest = NULL;
	size_t least = 3;

	for (size_t i = 0; i < TRACE_COUNT_OF(field_names); i++) {
		size_t distance = trace_edit_distance(name, trace_str_of(field_names[i]));

		if (distance < TRACE_MIN(least, name.len)) {
			least = distance;
			nearest = field_names[i];
		}
	}
	if (nearest != NULL)
		trace_buf_printf(&advice, "did you mean \"%s\"? ", nearest);
	trace_buf_puts(&advice, nearest != NULL ? "The fields are" : "the fields are");
	for (size_t i = 0; i < TRACE_COUNT_OF(field_names); i++)
		trace_buf_printf(&advice, " %s,", field_names[i]);
	trace_fail(
	    diag, "unknown field \"%.*s\"; %s and args.KEY", TRACE_STR_PRINT(name), advice.bytes);
	trace_buf_free(&advice);
	return -1;
}

int
trace_fields_parse(struct trace_fields *fields, const char *list, struct trace_diagnostics *diag)
{
	struct trace_str rest = trace_str_of(list), name;

	if (rest.len == 0)
		return refuse_field(rest, diag);
	while (trace_str_split(&rest, ',', &name)) {
		enum trace_field_kind kind = 0;

		name = trace_str_trim(name);
		while (kind < TRACE_FIELD_ARG && !trace_str_is(name, field_names[kind]))
			kind++;
		if (kind == TRACE_FIELD_ARG &&
		    (name.len == ARG_PREFIX.len || !trace_str_starts_with(name, ARG_PREFIX)))
			return refuse_field(name, diag);
		*TRACE_PUSH(*fields) = (struct trace_field){ kind, name };
	}
	return 0;
}

unsigned
trace_fields_needs(const struct trace_fields *fields)
{
	for (size_t i = 0; i < fields->count; i++) {
		if (fields->items[i].kind == TRACE_FIELD_THREAD ||
		    fields->items[i].kind == TRACE_FIELD_PROCESS)
			return TRACE_NEED_NAMES;
	}
	return 0;
}

static const struct trace_cell absent = { 0 };

static struct trace_cell
number_cell(int64_t number, struct trace_buf *scratch)
{
	if (number == TRACE_NONE)
		return absent;
	trace_buf_put_int(scratch, number);
	return (struct trace_cell){ TRACE_CELL_NUMBER, .text = trace_buf_str(scratch) };
}

static struct trace_cell
id_cell(const struct trace_text *id, unsigned is_quoted)
{
	if (id == NULL)
		return absent;
	return (struct trace_cell){ is_quoted != 0 ? TRACE_CELL_TEXT : TRACE_CELL_NUMBER,
		.text = trace_text_str(id) };
}

static struct trace_cell
text_cell(const struct trace_text *text)
{
	return id_cell(text, true);
}

struct trace_cell
trace_cell_of_value(struct trace_str value, struct trace_buf *scratch)
{
	enum trace_value_tag tag = trace_value_tag(value);

	if (tag == TRACE_VALUE_ABSENT)
		return absent;
	if (tag == TRACE_VALUE_STRING || tag == TRACE_VALUE_NUMBER) {
		return (struct trace_cell){ tag == TRACE_VALUE_STRING ? TRACE_CELL_TEXT
								      : TRACE_CELL_NUMBER,
			.text = trace_value_text(value) };
	}
	trace_value_put_json(scratch, value);
	return (struct trace_cell){ TRACE_CELL_JSON, .text = trace_buf_str(scratch) };
}

static void
put_flags(struct trace_buf *buf, unsigned flags, const char *quote)
{
	for (flags &= TRACE_FLAGS_SHOWN; flags != 0; flags &= flags - 1) {
		trace_buf_puts(buf, quote);
		trace_buf_puts(buf, trace_flag_names[__builtin_ctz(flags)]);
		trace_buf_puts(buf, quote);
		if ((flags & (flags - 1)) != 0)
			trace_buf_putc(buf, ',');
	}
}

void
trace_flags_put_json(struct trace_buf *buf, unsigned flags)
{
	trace_buf_putc(buf, '[');
	put_flags(buf, flags, "\"");
	trace_buf_putc(buf, ']');
}

static struct trace_cell
flags_cell(unsigned flags, struct trace_buf *scratch)
{
	put_flags(scratch, flags, "");
	return scratch->len > 0
	    ? (struct trace_cell){ TRACE_CELL_TEXT, .text = trace_buf_str(scratch) }
	    : absent;
}

/* Frames link to their parents, so the text is written from its end. */
static struct trace_cell
stack_cell(const struct trace_stack *leaf, struct trace_buf *scratch)
{
	size_t len = 0;

	if (leaf == NULL)
		return absent;
	for (const struct trace_stack *frame = leaf; frame != NULL; frame = frame->parent)
		len += trace_text_str(frame->label->name).len + 1;

	char *at = trace_buf_room(scratch, len) + len;

	for (const struct trace_stack *frame = leaf; frame != NULL; frame = frame->parent) {
		struct trace_str name = trace_text_str(frame->label->name);

		*--at = ';';
		for (size_t i = name.len; i-- > 0;)
			*--at = (char)(name.bytes[i] == ';' ? ':' : name.bytes[i]);
	}
	return (struct trace_cell){ TRACE_CELL_TEXT, .text = { at, len - 1 } };
}

bool
trace_field_is_integer(const struct trace_field *field)
{
	static const bool is_integer[TRACE_FIELD_ARG + 1] = { [TRACE_FIELD_TS] = true,
		[TRACE_FIELD_DUR] = true,
		[TRACE_FIELD_SELF] = true,
		[TRACE_FIELD_DEPTH] = true,
		[TRACE_FIELD_CPU] = true,
		[TRACE_FIELD_TDUR] = true,
		[TRACE_FIELD_STACK_ID] = true,
		[TRACE_FIELD_PARENT_STACK_ID] = true,
		[TRACE_FIELD_LINE] = true,
		[TRACE_FIELD_COUNT] = true,
		[TRACE_FIELD_SELF_COUNT] = true };

	return is_integer[field->kind];
}

static int64_t
only_if(bool is_present, int64_t number)
{
	return is_present ? number : TRACE_NONE;
}

int64_t
trace_field_integer(const struct trace_field *field, const struct trace_event *event)
{
	const struct trace_stack *stack = event->stack;

	switch (field->kind) {
	case TRACE_FIELD_TS:
		return event->ts;
	case TRACE_FIELD_DUR:
		return event->dur;
	case TRACE_FIELD_SELF:
		return only_if(
		    stack != NULL || event->depth < 0 || event->type > TRACE_TYPE_INSTANT,
		    event->self);
	case TRACE_FIELD_DEPTH:
		return only_if(event->depth >= 0, event->depth);
	case TRACE_FIELD_CPU:
		return only_if(event->track->cpu >= 0, event->track->cpu);
	case TRACE_FIELD_TDUR:
		return only_if(event->type == TRACE_TYPE_SLICE, event->tdur);
	case TRACE_FIELD_STACK_ID:
		return only_if(stack != NULL, trace_stack_id(stack));
	case TRACE_FIELD_PARENT_STACK_ID:
		return stack != NULL ? trace_stack_id(stack->parent) : TRACE_NONE;
	case TRACE_FIELD_LINE:
		return only_if(event->label->line > 0, event->label->line);
	case TRACE_FIELD_COUNT:
		return only_if(event->type == TRACE_TYPE_NODE, event->count);
	case TRACE_FIELD_SELF_COUNT:
		return only_if(event->type == TRACE_TYPE_NODE, event->self_count);
	default:
		return TRACE_NONE;
	}
}

struct trace_cell
trace_field_get(
    const struct trace_field *field, const struct trace_event *event, struct trace_buf *scratch)
{
	const struct trace_track *track = event->track;

	scratch->len = 0;
	switch (field->kind) {
	case TRACE_FIELD_PID:
		return id_cell(track->pid, track->traits & TRACE_TRACK_PID_QUOTED);
	case TRACE_FIELD_TID:
		return id_cell(track->tid, track->traits & TRACE_TRACK_TID_QUOTED);
	case TRACE_FIELD_TYPE:
		return (struct trace_cell){ TRACE_CELL_TEXT,
			.text = trace_str_of(trace_type_names[event->type]) };
	case TRACE_FIELD_CAT:
		return text_cell(event->label->cat);
	case TRACE_FIELD_NAME:
		return text_cell(event->label->name);
	case TRACE_FIELD_ARGS:
		return trace_cell_of_value(trace_text_str(event->args), scratch);
	case TRACE_FIELD_FLAGS:
		return flags_cell(event->flags, scratch);
	case TRACE_FIELD_THREAD:
		return text_cell(track->thread_name);
	case TRACE_FIELD_PROCESS:
		return text_cell(track->process_name);
	case TRACE_FIELD_INPUT:
		return track->input_name != NULL ? text_cell(track->input_name)
						 : number_cell(track->input + 1LL, scratch);
	case TRACE_FIELD_ID:
		return id_cell(event->id, event->flags & TRACE_FLAG_ID_QUOTED);
	case TRACE_FIELD_STACK:
		return stack_cell(event->stack, scratch);
	case TRACE_FIELD_FILE:
		return text_cell(event->label->file);
	case TRACE_FIELD_ARG:
		return trace_cell_of_value(trace_value_find(trace_text_str(event->args),
					       trace_str_after(field->name, ARG_PREFIX.len)),
		    scratch);
	default:
		return number_cell(trace_field_integer(field, event), scratch);
	}
}
