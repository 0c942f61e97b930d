#include "analysis/stat/keys.h"

#include "base/radix.h"

enum { RECENT_KEYS = 1 << 13 };

/* Where the parts of an event that make its key are the same, so is its row. */
struct trace_recent_key {
	uint64_t parts_hash;
	struct trace_key *row;
};

int
trace_keys_init(struct trace_keys *keys, const struct trace_key_opts *opts, size_t row_bytes,
    struct trace_diagnostics *diag)
{
	*keys = (struct trace_keys){ .row_bytes = row_bytes,
		.by = trace_strdup(opts->by != NULL ? opts->by : "name"),
		.naming = trace_naming_new(&opts->naming, diag),
		.is_renamed = opts->naming.name_by != NULL || trace_naming_rewrites(&opts->naming),
		.arena = trace_arena_new(0),
		.recent = trace_alloc_zeroed(RECENT_KEYS, sizeof(*keys->recent)) };
	if (keys->naming == NULL || trace_fields_parse(&keys->fields, keys->by, diag) < 0)
		return -1;
	keys->parts = trace_fields_bases(&keys->fields) |
	    trace_fields_bases(trace_naming_fields(keys->naming));
	return 0;
}

void
trace_keys_free(struct trace_keys *keys)
{
	free(keys->fields.items);
	free((void *)keys->rows.items);
	free(keys->by);
	trace_naming_free(keys->naming);
	trace_arena_release(keys->arena);
	trace_map_free(&keys->by_hash);
	free(keys->recent);
	trace_buf_free(&keys->cells);
	trace_buf_free(&keys->scratch);
	trace_buf_free(&keys->simple);
}

unsigned
trace_keys_needs(const struct trace_keys *keys)
{
	return trace_fields_needs(&keys->fields) | trace_naming_needs(keys->naming);
}

bool
trace_keys_have(const struct trace_keys *keys, enum trace_field_kind kind)
{
	for (size_t i = 0; i < keys->fields.count; i++) {
		if (keys->fields.items[i].kind == kind)
			return true;
	}
	return false;
}

bool
trace_keys_hold_names(const struct trace_keys *keys)
{
	return !keys->is_renamed &&
	    (trace_keys_have(keys, TRACE_FIELD_NAME) || trace_keys_have(keys, TRACE_FIELD_STACK));
}

static void
append_cell(struct trace_keys *keys, struct trace_cell cell)
{
	trace_buf_putc(&keys->cells, (char)cell.kind);
	trace_buf_put_sized(&keys->cells, cell.text);
	keys->hash = trace_hash_mix(keys->hash, trace_hash(cell.text));
}

static struct trace_str
simplify_frames(struct trace_keys *keys, struct trace_str stack)
{
	bool has_frame = false;

	keys->simple.len = 0;
	for (struct trace_str frame; trace_str_split(&stack, ';', &frame);) {
		struct trace_str name = trace_naming_text(keys->naming, frame);

		/* A frame that is renamed to nothing is left out. */
		if (name.len == 0 && frame.len > 0)
			continue;
		if (has_frame)
			trace_buf_putc(&keys->simple, ';');
		trace_buf_put_str(&keys->simple, name);
		has_frame = true;
	}
	return trace_buf_str(&keys->simple);
}

void
trace_keys_put_cell(
    struct trace_keys *keys, const struct trace_field *field, struct trace_cell cell)
{
	if (keys->is_renamed && cell.kind == TRACE_CELL_TEXT) {
		if (field->kind == TRACE_FIELD_STACK)
			cell.text = simplify_frames(keys, cell.text);
		else if (field->kind == TRACE_FIELD_NAME || field->kind == TRACE_FIELD_ARG ||
		    field->kind == TRACE_FIELD_PARENT || field->kind == TRACE_FIELD_ANCESTOR)
			cell.text = trace_naming_text(keys->naming, cell.text);
	}
	append_cell(keys, cell);
}

static void *
row_of(struct trace_keys *keys, uint64_t hash, struct trace_str cells)
{
	struct trace_map_slot *slot = trace_map_put(&keys->by_hash, hash);

	if (slot->pointer == NULL) {
		struct trace_key *row = trace_arena_alloc(keys->arena, keys->row_bytes + cells.len);

		memset(row, 0, keys->row_bytes);
		*row = (struct trace_key){ hash, (uint32_t)keys->row_bytes, (uint32_t)cells.len };
		trace_copy((char *)row + row->cells_at, cells);
		slot->pointer = *TRACE_PUSH(keys->rows) = row;
	}
	return slot->pointer;
}

void *
trace_keys_row_of_cells(struct trace_keys *keys)
{
	void *row = row_of(keys, keys->hash, trace_buf_str(&keys->cells));

	keys->cells.len = keys->hash = 0;
	return row;
}

struct trace_str
trace_key_cells(const struct trace_key *key)
{
	return (struct trace_str){ (const char *)key + key->cells_at, key->cells_len };
}

void *
trace_keys_row_like(struct trace_keys *keys, const struct trace_key *key)
{
	return row_of(keys, key->hash, trace_key_cells(key));
}

static __attribute__((noinline)) void *
look_up(struct trace_keys *keys, const struct trace_event *event)
{
	for (size_t i = 0; i < keys->fields.count; i++) {
		const struct trace_field *field = &keys->fields.items[i];
		struct trace_str name = TRACE_NO_STR;

		if (field->kind == TRACE_FIELD_NAME && event->type != TRACE_TYPE_SAMPLE)
			name = trace_naming_name(keys->naming, event);
		if (name.bytes != NULL)
			append_cell(keys, trace_cell_text(name));
		else
			trace_keys_put_cell(
			    keys, field, trace_field_get(field, event, &keys->scratch));
	}
	return trace_keys_row_of_cells(keys);
}

void
trace_keys_prefetch(const struct trace_keys *keys, const struct trace_batch *batch, size_t index)
{
	enum { SLOT_AHEAD = 8, NAME_AHEAD = 16, LABEL_AHEAD = 24 };
	const struct trace_event *event = &batch->events[index];

	if (index + LABEL_AHEAD >= batch->count)
		return;
	__builtin_prefetch(&event[LABEL_AHEAD].label->name);
	__builtin_prefetch(event[NAME_AHEAD].label->name);
	trace_map_prefetch(
	    &keys->by_hash, trace_hash_mix(0, trace_text_hash(event[SLOT_AHEAD].label->name)));
}

static inline uint64_t
hash_parts(const struct trace_keys *keys, const struct trace_event *event)
{
	uint64_t hash = event->label->hash;

	if ((keys->parts & TRACE_BASIS_TRACK) != 0)
		hash = trace_hash_mix(hash, event->track->hash);
	if ((keys->parts & TRACE_BASIS_STACK) != 0)
		hash = trace_hash_mix(hash, event->stack != NULL ? event->stack->hash : 0);
	if ((keys->parts & TRACE_BASIS_ARGS) != 0)
		hash = trace_hash_mix(hash, trace_text_hash(event->args));
	return hash;
}

/* A stack's hash leaves out the files and lines of its frames. */
uint64_t
trace_keys_hash_frames(const struct trace_keys *keys, const struct trace_event *sample)
{
	if (sample->stack == NULL ||
	    (keys->parts & (TRACE_BASIS_SOURCE | TRACE_BASIS_KIND | TRACE_BASIS_EVENT)) != 0)
		return 0;
	return trace_hash_mix(hash_parts(keys, sample), sample->stack->hash);
}

void *
trace_keys_row(struct trace_keys *keys, const struct trace_event *event)
{
	if ((keys->parts & (TRACE_BASIS_KIND | TRACE_BASIS_EVENT)) != 0)
		return look_up(keys, event);

	uint64_t hash = hash_parts(keys, event);
	struct trace_recent_key *recent = &keys->recent[hash % RECENT_KEYS];

	if (recent->parts_hash != hash || recent->row == NULL)
		*recent = (struct trace_recent_key){ hash, look_up(keys, event) };
	return recent->row;
}

struct trace_str
trace_key_heading(const struct trace_field *field)
{
	return field->kind == TRACE_FIELD_SELF ? TRACE_STR("own") : field->name;
}

static inline struct trace_cell
next_cell(struct trace_cursor *cells)
{
	enum trace_cell_kind kind = (enum trace_cell_kind)(*cells->at++);
	struct trace_str text = trace_cursor_sized(cells);

	return (struct trace_cell){ kind, .text = kind != TRACE_CELL_ABSENT ? text : TRACE_NO_STR };
}

struct trace_cell
trace_key_cell(const struct trace_key *key, size_t index)
{
	struct trace_cursor cells = trace_cursor_of(trace_key_cells(key));

	while (index-- > 0)
		next_cell(&cells);
	return next_cell(&cells);
}

void
trace_key_put(struct trace_buf *buf, const struct trace_key *key)
{
	for (struct trace_cursor cells = trace_cursor_of(trace_key_cells(key));
	     cells.at != cells.end;) {
		struct trace_cell cell = next_cell(&cells);

		trace_buf_put_str(buf, cell.kind != TRACE_CELL_ABSENT ? cell.text : TRACE_STR("-"));
		if (cells.at != cells.end)
			trace_buf_putc(buf, ' ');
	}
}

/* What tells apart the rows that tie so far: the field's kind, then its number, then its text. */
struct tie_breaker {
	size_t field, fields_left;
	enum { BY_KIND, BY_NUMBER, BY_TEXT } step;
};

static struct trace_str
text_of_field(const void *field, const struct trace_ranked *row)
{
	return trace_key_cell(row->pointer, *(const size_t *)field).text;
}

static uint64_t
rank_of_cell(struct trace_cell cell, bool by_number)
{
	int64_t number = 0;

	if (!by_number)
		return cell.kind;
	trace_parse_decimal(cell.text, 0, &number);
	return trace_rank_rising(number);
}

/* From the first field on, and around to those before it. */
static struct tie_breaker
next_breaker(const struct trace_keys *keys, struct tie_breaker by, uint64_t rank)
{
	size_t later = by.field + 1 < keys->fields.count ? by.field + 1 : 0;

	if (by.step == BY_TEXT)
		return (struct tie_breaker){ later, by.fields_left - 1, BY_KIND };
	by.step = by.step == BY_KIND && rank == TRACE_CELL_NUMBER ? BY_NUMBER : BY_TEXT;
	return by;
}

static void
break_ties(
    const struct trace_keys *keys, struct trace_ranked *rows, size_t count, struct tie_breaker by)
{
	if (count < 2 || by.fields_left == 0)
		return;
	if (by.step == BY_TEXT) {
		trace_radix_sort_texts(rows, count, text_of_field, &by.field);
	} else {
		for (size_t i = 0; i < count; i++) {
			if (i + TRACE_ROWS_AHEAD < count)
				trace_key_prefetch(keys, rows[i + TRACE_ROWS_AHEAD].pointer);
			rows[i].rank = rank_of_cell(
			    trace_key_cell(rows[i].pointer, by.field), by.step == BY_NUMBER);
		}
		trace_radix_sort(rows, count);
	}
	for (size_t at = 0, ties; at < count; at += ties) {
		ties = trace_count_ties(rows + at, count - at);
		break_ties(keys, rows + at, ties, next_breaker(keys, by, rows[at].rank));
	}
}

/* With no ranker, the column is the field to start from. */
void
trace_keys_sort(struct trace_keys *keys, trace_ranker *rank, void *context, int column)
{
	trace_map_free(&keys->by_hash);

	size_t count = keys->rows.count;
	struct trace_ranked *rows = trace_realloc(NULL, count, sizeof(*rows));
	struct tie_breaker by = { rank != NULL ? 0 : (size_t)column, keys->fields.count, BY_KIND };

	for (size_t i = 0; i < count; i++) {
		struct trace_key *row = trace_keys_visit(keys, i);

		rows[i] = (struct trace_ranked){
			rank != NULL ? trace_rank_falling(rank(context, column, row)) : 0, { row }
		};
	}
	trace_radix_sort(rows, count);
	for (size_t at = 0, ties; at < count; at += ties) {
		ties = trace_count_ties(rows + at, count - at);
		break_ties(keys, rows + at, ties, by);
	}
	for (size_t i = 0; i < count; i++)
		keys->rows.items[i] = rows[i].pointer;
	free(rows);
}

bool
trace_keys_sort_by_field(struct trace_keys *keys, const char *heading)
{
	for (size_t i = 0; i < keys->fields.count; i++) {
		if (trace_str_is(trace_key_heading(&keys->fields.items[i]), heading)) {
			trace_keys_sort(keys, NULL, NULL, (int)i);
			return true;
		}
	}
	return false;
}
