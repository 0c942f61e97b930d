#include "model/fields.h"

#include "base/text.h"
#include "model/ancestry.h"
#include "model/kineto.h"
#include "model/needs.h"
#include "model/notes.h"
#include "model/value.h"

static const struct {
	struct trace_str name;
	enum trace_field_basis basis;
	unsigned needs;
} table[] = {
#define ROW_OF(kind, name, basis, needs) { { name, sizeof(name) - 1 }, TRACE_BASIS_##basis, needs },
	TRACE_FIELD_TABLE(ROW_OF)
#undef ROW_OF
};

static bool
takes_key(size_t kind)
{
	return table[kind].name.bytes[table[kind].name.len - 1] == '.';
}

static struct trace_str
key_of(const struct trace_field *field)
{
	return trace_str_after(field->name, table[field->kind].name.len);
}

static bool
is_called(size_t kind, struct trace_str name)
{
	return trace_str_starts_with(name, table[kind].name) &&
	    (name.len > table[kind].name.len) == takes_key(kind);
}

static int
refuse_field(struct trace_str name, struct trace_diagnostics *diag)
{
	struct trace_buf advice = { 0 };
	const char *nearest = NULL;
	size_t least = 3;

	for (size_t i = 0; !takes_key(i); i++) {
		size_t distance = trace_edit_distance(name, table[i].name);

		if (distance < TRACE_MIN(least, name.len)) {
			least = distance;
			nearest = table[i].name.bytes;
		}
	}
	if (nearest != NULL)
		trace_buf_printf(&advice, "did you mean \"%s\"? ", nearest);
	trace_buf_puts(&advice, nearest != NULL ? "The fields are" : "the fields are");
	for (size_t i = 0; !takes_key(i); i++)
		trace_buf_printf(&advice, " %s,", table[i].name.bytes);
	trace_fail(diag, "unknown field \"%.*s\"; %s ancestor.GLOB and args.KEY",
	    TRACE_STR_PRINT(name), advice.bytes);
	trace_buf_free(&advice);
	return -1;
}

int
trace_field_parse(struct trace_field *field, struct trace_str name, struct trace_diagnostics *diag)
{
	enum trace_field_kind kind = 0;

	while (kind < TRACE_COUNT_OF(table) && !is_called(kind, name))
		kind++;
	*field = (struct trace_field){ kind, name };
	return kind < TRACE_COUNT_OF(table) ? 0 : refuse_field(name, diag);
}

int
trace_fields_parse(struct trace_fields *fields, const char *list, struct trace_diagnostics *diag)
{
	struct trace_str rest = trace_str_of(list), name;
	struct trace_field field;

	if (rest.len == 0)
		return refuse_field(rest, diag);
	while (trace_str_split(&rest, ',', &name)) {
		if (trace_field_parse(&field, trace_str_trim(name), diag) < 0)
			return -1;
		*TRACE_PUSH(*fields) = field;
	}
	return 0;
}

unsigned
trace_fields_needs(const struct trace_fields *fields)
{
	unsigned needs = 0;

	for (size_t i = 0; i < fields->count; i++)
		needs |= table[fields->items[i].kind].needs;
	return needs;
}

enum trace_field_basis
trace_field_basis(const struct trace_field *field)
{
	return table[field->kind].basis;
}

unsigned
trace_fields_bases(const struct trace_fields *fields)
{
	unsigned bases = 0;

	for (size_t i = 0; i < fields->count; i++)
		bases |= trace_field_basis(&fields->items[i]);
	return bases;
}

static const struct trace_cell absent = { 0 };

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

static struct trace_cell
ancestor_cell(const struct trace_stack *stack, struct trace_str glob, struct trace_buf *scratch)
{
	trace_buf_put_str(scratch, glob);
	trace_buf_putc(scratch, '\0');
	while (stack != NULL && (stack = stack->parent) != NULL) {
		const struct trace_label *label = stack->label;

		if ((label->cat != NULL &&
			trace_glob_match(scratch->bytes, trace_text_str(label->cat))) ||
		    trace_glob_match(scratch->bytes, trace_text_str(label->name)))
			return text_cell(label->name);
	}
	return absent;
}

static struct trace_cell
integer_if(bool is_present, int64_t number)
{
	return is_present ? trace_cell_integer(number) : absent;
}

struct trace_cell
trace_field_read(
    const struct trace_field *field, const struct trace_event *event, struct trace_buf *scratch)
{
	const struct trace_track *track = event->track;
	const struct trace_stack *stack = event->stack;
	const struct trace_stack *above = stack != NULL ? stack->parent : NULL;
	const struct trace_link *link = trace_event_link(event);
	int64_t id;

	scratch->len = 0;
	switch (field->kind) {
	case TRACE_FIELD_TS:
		return trace_cell_integer(event->ts);
	case TRACE_FIELD_DUR:
		return trace_cell_integer(event->dur);
	case TRACE_FIELD_SELF:
		return integer_if(!trace_event_states_parent_stack(event), event->self);
	case TRACE_FIELD_PID:
		return id_cell(track->pid, track->traits & TRACE_TRACK_PID_QUOTED);
	case TRACE_FIELD_TID:
		return id_cell(track->tid, track->traits & TRACE_TRACK_TID_QUOTED);
	case TRACE_FIELD_DEPTH:
		return integer_if(event->depth >= 0, event->depth);
	case TRACE_FIELD_TYPE:
		return trace_cell_text(trace_str_of(trace_type_names[event->type]));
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
	case TRACE_FIELD_TRACK:
		return text_cell(track->name);
	case TRACE_FIELD_CPU:
		return integer_if(track->cpu >= 0, track->cpu);
	case TRACE_FIELD_INPUT:
		return track->input_name != NULL ? text_cell(track->input_name)
						 : trace_cell_integer(track->input + 1LL);
	case TRACE_FIELD_ID:
		return id_cell(event->id, event->flags & TRACE_FLAG_ID_QUOTED);
	case TRACE_FIELD_TDUR:
		return integer_if(event->type == TRACE_TYPE_SLICE, event->tdur);
	case TRACE_FIELD_SLICE_ID:
		return integer_if(trace_event_is_nested(event), trace_slice_id(event));
	case TRACE_FIELD_PARENT_ID:
		id = link != NULL ? link->slice_id : trace_parent_id(event);
		return integer_if(id != 0, id);
	case TRACE_FIELD_PARENT:
		return text_cell(above != NULL ? above->label->name : NULL);
	case TRACE_FIELD_STACK:
		return stack_cell(stack, scratch);
	case TRACE_FIELD_STACK_ID:
		return integer_if(stack != NULL, trace_stack_id(stack));
	case TRACE_FIELD_PARENT_STACK_ID:
		return integer_if(stack != NULL, trace_stack_id(above));
	case TRACE_FIELD_FILE:
		return text_cell(event->label->file);
	case TRACE_FIELD_LINE:
		return integer_if(event->label->line > 0, event->label->line);
	case TRACE_FIELD_COUNT:
		return integer_if(event->type == TRACE_TYPE_NODE, event->count);
	case TRACE_FIELD_SELF_COUNT:
		return integer_if(event->type == TRACE_TYPE_NODE, event->self_count);
	case TRACE_FIELD_RANK:
		return integer_if(track->rank > 0, track->rank - 1LL);
	case TRACE_FIELD_GPU:
		return trace_cell_text(trace_gpu_work(event->label));
	case TRACE_FIELD_STEP:
		return trace_cell_integer(trace_event_note(event, TRACE_NOTE_STEP));
	case TRACE_FIELD_DELAY:
		return trace_cell_integer(trace_event_note(event, TRACE_NOTE_DELAY));
	case TRACE_FIELD_ANCESTOR:
		return ancestor_cell(stack, key_of(field), scratch);
	case TRACE_FIELD_ARG:
		return trace_cell_of_value(
		    trace_value_find(trace_text_str(event->args), key_of(field)), scratch);
	}
	return absent;
}

struct trace_cell
trace_field_get(
    const struct trace_field *field, const struct trace_event *event, struct trace_buf *scratch)
{
	struct trace_cell cell = trace_field_read(field, event, scratch);

	if (cell.kind != TRACE_CELL_INTEGER)
		return cell;
	trace_buf_put_int(scratch, cell.integer);
	return (struct trace_cell){ TRACE_CELL_NUMBER, .text = trace_buf_str(scratch) };
}
