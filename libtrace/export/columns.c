#include "export/columns.h"

#include "base/text.h"
#include "base/text_cache.h"
#include "model/fields.h"
#include "model/sched_plain.h"
#include "stream/renderer.h"

#define DEFAULT_FIELDS "ts,dur,self,pid,tid,depth,type,cat,name,args"

/* JSON lines have these too, where they have a value. A whole stack is long, and must be asked for.
 */
#define NAME_FIELDS "thread,process,"
#define OPTIONAL_FIELDS \
	"cpu,input,id,tdur,stack_id,parent_stack_id,file,line,count,self_count,slice_id,parent_id,track"

enum { USUAL_LINE_BYTES = 256 };

/* A run of these fields is repeated if the label, the track and the kind all are. */
enum { BASIS_SITE = TRACE_BASIS_NAME | TRACE_BASIS_SOURCE | TRACE_BASIS_TRACK | TRACE_BASIS_KIND };

enum style { TEXT, CSV, JSONL };

/* Neighbours with the same basis are written as one run, which later lines can repeat. */
struct column {
	struct trace_buf lead; /* what comes before the value: a separator, and in JSON the key */
	unsigned basis;
	size_t run_end;
};

struct columns {
	struct trace_stage stage;
	struct trace_renderer renderer;
	enum style style;
	struct trace_fields fields;
	struct column *items;  /* one for each field */
	size_t required_count; /* of fields; the others are left out where absent */
	bool shows_meta, needs_header;
};

/* It goes by its address, since a copy of a cell that was just written stalls the processor. */
static inline void
put_cell(enum style style, struct trace_buf *out, const struct trace_cell *cell)
{
	if (cell->kind == TRACE_CELL_ABSENT && style == JSONL)
		trace_buf_puts(out, "null");
	else if (cell->kind == TRACE_CELL_ABSENT)
		trace_buf_put(out, "-", style == TEXT);
	else if (style == CSV && (cell->kind == TRACE_CELL_TEXT || cell->kind == TRACE_CELL_JSON))
		trace_buf_put_csv_text(out, cell->text);
	else if (cell->kind != TRACE_CELL_TEXT)
		trace_buf_put_str(out, cell->text);
	else if (style == JSONL)
		trace_buf_put_json_string(out, cell->text);
	else
		trace_buf_put_escaped(out, cell->text);
}

static inline void
put_lead(struct trace_buf *out, const struct column *column)
{
	if (column->lead.len == 1)
		trace_buf_putc(out, column->lead.bytes[0]);
	else
		trace_buf_put(out, column->lead.bytes, column->lead.len);
}

static void
end_line(enum style style, struct trace_buf *out)
{
	if (style != TEXT)
		trace_buf_putc(out, style == CSV ? '\r' : '}');
	trace_buf_putc(out, '\n');
}

static void
put_run(const struct columns *columns, size_t first, const struct trace_event *event,
    struct trace_buf *out, struct trace_buf *scratch)
{
	for (size_t i = first; i < columns->items[first].run_end; i++) {
		const struct trace_field *field = &columns->fields.items[i];
		const struct column *column = &columns->items[i];
		struct trace_cell cell = trace_field_read(field, event, scratch);

		if (i >= columns->required_count && cell.kind == TRACE_CELL_ABSENT)
			continue;
		put_lead(out, column);
		if (cell.kind == TRACE_CELL_INTEGER)
			trace_buf_put_int(out, cell.integer);
		else if (field->kind == TRACE_FIELD_FLAGS && columns->style == JSONL)
			trace_flags_put_json(out, event->flags);
		else
			put_cell(columns->style, out, &cell);
	}
}

static uint64_t
hash_of_basis(unsigned basis, const struct trace_event *event)
{
	if (basis == TRACE_BASIS_ARGS)
		return trace_text_hash(event->args);
	if (basis == TRACE_BASIS_STACK)
		return event->stack != NULL ? event->stack->hash : 0;
	return trace_hash_mix(event->label->hash, event->track->hash) +
	    ((uint64_t)event->depth << 24 | (uint64_t)event->flags << 8 | event->type);
}

static void
put_line(const struct columns *columns, const struct trace_event *event, struct trace_buf *out,
    struct trace_buf *scratch, struct trace_text_cache *cache)
{
	for (size_t i = 0; i < columns->fields.count; i = columns->items[i].run_end) {
		if (columns->items[i].basis == TRACE_BASIS_EVENT) {
			put_run(columns, i, event, out, scratch);
			continue;
		}

		uint64_t key = trace_hash_mix(hash_of_basis(columns->items[i].basis, event), i);

		if (!trace_text_cache_repeat(cache, out, key)) {
			put_run(columns, i, event, out, scratch);
			trace_text_cache_learn(cache, out, key);
		}
	}
	end_line(columns->style, out);
}

static bool
is_shown(const struct columns *columns, const struct trace_event *event)
{
	if (event->type == TRACE_TYPE_META)
		return columns->shows_meta && event->phase != TRACE_META_MEMBER;
	return event->type != TRACE_TYPE_CONTROL && (event->flags & TRACE_FLAG_IMPLIED) == 0;
}

static void
render_lines(const void *context, const struct trace_batch *batch, struct trace_buf *out)
{
	const struct columns *columns = context;
	struct trace_buf scratch = { 0 };
	struct trace_builder builder = { 0 };
	struct trace_event spelled;
	struct trace_text_cache cache = { 0 };

	trace_buf_room(out, batch->count * USUAL_LINE_BYTES);
	for (size_t at = 0; at < batch->count; at++) {
		const struct trace_event *event = &batch->events[at];

		trace_event_prefetch(batch->events, at, batch->count);
		if (!is_shown(columns, event))
			continue;
		if (trace_event_is_raw_sched(event)) {
			spelled = *event;
			trace_sched_spell_out(&spelled, &builder);
			event = &spelled;
		}
		put_line(columns, event, out, &scratch, &cache);
	}
	trace_buf_free(&scratch);
	trace_builder_free(&builder);
}

static int
write_header(struct columns *columns)
{
	struct trace_buf line = { 0 };

	if (!columns->needs_header)
		return 0;
	for (size_t i = 0; i < columns->fields.count; i++) {
		put_lead(&line, &columns->items[i]);
		put_cell(columns->style, &line,
		    &(struct trace_cell){ TRACE_CELL_TEXT, .text = columns->fields.items[i].name });
	}
	end_line(columns->style, &line);
	columns->needs_header = false;

	int status = trace_output_drain(columns->renderer.output, &line);

	trace_buf_free(&line);
	return status;
}

static int
columns_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct columns *columns = (struct columns *)stage;
	bool flushes = batch->flush;

	if (write_header(columns) < 0) {
		trace_batch_free(batch);
		return -1;
	}
	if (trace_renderer_push(&columns->renderer, batch) < 0)
		return -1;
	return flushes ? trace_renderer_flush(&columns->renderer) : 0;
}

static int
columns_finish(struct trace_stage *stage)
{
	struct columns *columns = (struct columns *)stage;

	return write_header(columns) < 0 ? -1 : trace_renderer_drain(&columns->renderer);
}

static void
columns_free(struct trace_stage *stage)
{
	struct columns *columns = (struct columns *)stage;

	trace_renderer_free(&columns->renderer);
	for (size_t i = 0; columns->items != NULL && i < columns->fields.count; i++)
		trace_buf_free(&columns->items[i].lead);
	free(columns->items);
	free(columns->fields.items);
	free(columns);
}

static void
find_runs(struct column *items, size_t count)
{
	for (size_t i = count; i-- > 0;)
		items[i].run_end = i + 1 < count && items[i + 1].basis == items[i].basis
		    ? items[i + 1].run_end
		    : i + 1;
}

static struct column
column_of(enum style style, const struct trace_field *field, bool is_first)
{
	unsigned basis = trace_field_basis(field);
	struct column column = { .basis = (basis & BASIS_SITE) != 0 ? BASIS_SITE : basis };

	if (style == JSONL) {
		trace_buf_putc(&column.lead, is_first ? '{' : ',');
		trace_buf_put_json_string(&column.lead, field->name);
		trace_buf_putc(&column.lead, ':');
	} else if (!is_first) {
		trace_buf_putc(&column.lead, style == CSV ? ',' : '\t');
	}
	return column;
}

static struct trace_stage *
columns_new(enum style style, const struct trace_export_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag)
{
	struct columns *columns = TRACE_NEW(struct columns);
	const char *list = style == JSONL ? DEFAULT_FIELDS ",flags" : DEFAULT_FIELDS;

	if (trace_fields_parse(&columns->fields, opts->fields != NULL ? opts->fields : list, diag) <
	    0) {
		columns_free(&columns->stage);
		return NULL;
	}
	columns->required_count = columns->fields.count;
	/* Names would need a sort, which raw output is not to have. */
	if (style == JSONL && opts->fields == NULL)
		trace_fields_parse(&columns->fields,
		    opts->is_raw ? OPTIONAL_FIELDS : NAME_FIELDS OPTIONAL_FIELDS, diag);
	columns->items = trace_alloc_zeroed(columns->fields.count, sizeof(*columns->items));
	for (size_t i = 0; i < columns->fields.count; i++) {
		columns->items[i] = column_of(style, &columns->fields.items[i], i == 0);
		/* Without its type, a thread's name would pass for an event. */
		columns->shows_meta |= columns->fields.items[i].kind == TRACE_FIELD_TYPE;
	}
	find_runs(columns->items, columns->fields.count);
	columns->stage = (struct trace_stage){ .push = columns_push,
		.finish = columns_finish,
		.free = columns_free,
		.needs = trace_fields_needs(&columns->fields) |
		    (opts->is_raw ? 0U : TRACE_NEED_SLICED) };
	columns->renderer =
	    (struct trace_renderer){ .output = output, .render = render_lines, .context = columns };
	columns->style = style;
	columns->needs_header = opts->has_header;
	return &columns->stage;
}

struct trace_stage *
trace_text_sink_new(const struct trace_export_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag)
{
	return columns_new(TEXT, opts, output, diag);
}

struct trace_stage *
trace_csv_sink_new(const struct trace_export_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag)
{
	return columns_new(CSV, opts, output, diag);
}

struct trace_stage *
trace_jsonl_sink_new(const struct trace_export_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag)
{
	return columns_new(JSONL, opts, output, diag);
}
