#include "analysis/stat/keys.h"

enum { RECENT_KEYS = 1 << 13 };

/* Where the parts of an event that make its key are the same, so is its row. */
struct trace_recent_key {
	uint64_t parts_hash;
	struct trace_key *row;
};

enum part { PART_TRACK = 1 << 0, PART_STACK = 1 << 1, PART_ARGS = 1 << 2, PART_OTHER = 1 << 3 };

/* The label always counts. */
static unsigned
part_of(enum trace_field_kind kind)
{
	switch (kind) {
	case TRACE_FIELD_NAME:
	case TRACE_FIELD_CAT:
	case TRACE_FIELD_FILE:
	case TRACE_FIELD_LINE:
		return 0;
	case TRACE_FIELD_PID:
	case TRACE_FIELD_TID:
	case TRACE_FIELD_THREAD:
	case TRACE_FIELD_PROCESS:
	case TRACE_FIELD_CPU:
	case TRACE_FIELD_INPUT:
		return PART_TRACK;
	case TRACE_FIELD_STACK:
	case TRACE_FIELD_STACK_ID:
	case TRACE_FIELD_PARENT_STACK_ID:
		return PART_STACK;
	case TRACE_FIELD_ARGS:
	case TRACE_FIELD_ARG:
		return PART_ARGS;
	default:
		return PART_OTHER;
	}
}

int
trace_keys_init(struct trace_keys *keys, const struct trace_key_opts *opts, size_t row_bytes,
    struct trace_report *report)
{
	*keys = (struct trace_keys){ .row_bytes = row_bytes,
		.by = trace_strdup(opts->by != NULL ? opts->by : "name"),
		.naming = trace_naming_new(&opts->naming, report),
		.is_renamed = opts->naming.name_by != NULL || opts->naming.simplifies,
		.parts = opts->naming.name_by != NULL ? PART_OTHER : 0,
		.store = trace_store_new(0),
		.recent = trace_alloc_zeroed(RECENT_KEYS, sizeof(*keys->recent)) };
	if (keys->naming == NULL || trace_fields_parse(&keys->fields, keys->by, report) < 0)
		return -1;
	for (size_t i = 0; i < keys->fields.count; i++)
		keys->parts |= part_of(keys->fields.items[i].kind);
	return 0;
}

void
trace_keys_free(struct trace_keys *keys)
{
	free(keys->fields.items);
	free((void *)keys->rows.items);
	free(keys->by);
	trace_naming_free(keys->naming);
	trace_store_release(keys->store);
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

static struct trace_span
simplify_frames(struct trace_keys *keys, struct trace_span stack)
{
	keys->simple.len = 0;
	for (struct trace_span frame; trace_span_split(&stack, ';', &frame);) {
		trace_buf_put_span(&keys->simple, trace_naming_text(keys->naming, frame));
		if (stack.len > 0)
			trace_buf_putc(&keys->simple, ';');
	}
	return trace_buf_span(&keys->simple);
}

void
trace_keys_put_cell(
    struct trace_keys *keys, const struct trace_field *field, struct trace_cell cell)
{
	if (keys->is_renamed && cell.kind == TRACE_CELL_TEXT) {
		if (field->kind == TRACE_FIELD_STACK)
			cell.text = simplify_frames(keys, cell.text);
		else if (field->kind == TRACE_FIELD_NAME || field->kind == TRACE_FIELD_ARG)
			cell.text = trace_naming_text(keys->naming, cell.text);
	}
	append_cell(keys, cell);
}

void *
trace_keys_row_of_cells(struct trace_keys *keys)
{
	struct trace_map_slot *slot = trace_map_put(&keys->by_hash, keys->hash);

	if (slot->pointer == NULL) {
		char length[TRACE_VARINT_MAX_BYTES];
		size_t length_bytes =
		    (size_t)(trace_varint_write(length, keys->cells.len) - length);
		struct trace_key *row = trace_store_alloc(
		    keys->store, keys->row_bytes + length_bytes + keys->cells.len);
		char *cells = (char *)row + keys->row_bytes;

		memset(row, 0, keys->row_bytes);
		memcpy(mempcpy(cells, length, length_bytes), keys->cells.bytes, keys->cells.len);
		row->cells = cells;
		slot->pointer = *TRACE_PUSH(keys->rows) = row;
	}
	keys->cells.len = keys->hash = 0;
	return slot->pointer;
}

static __attribute__((noinline)) void *
look_up(struct trace_keys *keys, const struct trace_event *event)
{
	for (size_t i = 0; i < keys->fields.count; i++) {
		const struct trace_field *field = &keys->fields.items[i];
		const struct trace_text *name = NULL;

		if (field->kind == TRACE_FIELD_NAME && event->type != TRACE_TYPE_SAMPLE)
			name = trace_naming_label(keys->naming, event)->name;
		if (name != NULL)
			append_cell(
			    keys, (struct trace_cell){ TRACE_CELL_TEXT, trace_text_span(name) });
		else
			trace_keys_put_cell(
			    keys, field, trace_field_get(field, event, &keys->scratch));
	}
	return trace_keys_row_of_cells(keys);
}

void *
trace_keys_row(struct trace_keys *keys, const struct trace_event *event)
{
	uint64_t hash = event->label->hash;

	if ((keys->parts & PART_OTHER) != 0)
		return look_up(keys, event);
	if ((keys->parts & PART_TRACK) != 0)
		hash = trace_hash_mix(hash, event->track->hash);
	if ((keys->parts & PART_STACK) != 0)
		hash = trace_hash_mix(hash, event->stack != NULL ? event->stack->hash : 0);
	if ((keys->parts & PART_ARGS) != 0)
		hash = trace_hash_mix(hash, trace_text_hash(event->args));

	struct trace_recent_key *recent = &keys->recent[hash % RECENT_KEYS];

	if (recent->parts_hash != hash || recent->row == NULL)
		*recent = (struct trace_recent_key){ hash, look_up(keys, event) };
	return recent->row;
}

struct trace_span
trace_key_heading(const struct trace_field *field)
{
	return field->kind == TRACE_FIELD_SELF ? TRACE_SPAN("own") : field->name;
}

static struct trace_cell
next_cell(struct trace_cursor *cells)
{
	enum trace_cell_kind kind = (enum trace_cell_kind)trace_cursor_varint(cells);
	struct trace_span text = trace_cursor_sized(cells);

	return (struct trace_cell){ kind, kind != TRACE_CELL_ABSENT ? text : TRACE_NO_SPAN };
}

static struct trace_cursor
cells_from(const struct trace_key *key, size_t first)
{
	struct trace_cursor cells = { .at = key->cells };
	uint64_t len = trace_cursor_varint(&cells);

	cells.end = cells.at + len;
	while (first-- > 0)
		next_cell(&cells);
	return cells;
}

struct trace_cell
trace_key_cell(const struct trace_key *key, size_t index)
{
	struct trace_cursor cells = cells_from(key, index);

	return next_cell(&cells);
}

void
trace_key_put(struct trace_buf *buf, const struct trace_key *key)
{
	for (struct trace_cursor cells = cells_from(key, 0); cells.at != cells.end;) {
		struct trace_cell cell = next_cell(&cells);

		trace_buf_put_span(
		    buf, cell.kind != TRACE_CELL_ABSENT ? cell.text : TRACE_SPAN("-"));
		if (cells.at != cells.end)
			trace_buf_putc(buf, ' ');
	}
}

static int
compare_cells(struct trace_cell a, struct trace_cell b)
{
	int64_t first = 0, second = 0;

	if (a.kind != b.kind)
		return (int)a.kind - (int)b.kind;
	if (a.kind == TRACE_CELL_ABSENT)
		return 0;
	if (a.kind == TRACE_CELL_NUMBER) {
		trace_parse_decimal(a.text, 0, &first);
		trace_parse_decimal(b.text, 0, &second);
	}
	if (first != second)
		return first < second ? -1 : 1;

	int order = memcmp(a.text.bytes, b.text.bytes, TRACE_MIN(a.text.len, b.text.len));

	return order != 0 ? order : (a.text.len > b.text.len) - (a.text.len < b.text.len);
}

static int
compare_keys(const struct trace_key *a, const struct trace_key *b, size_t first)
{
	struct trace_cursor ours = cells_from(a, first), theirs = cells_from(b, first);
	int order = 0;

	while (order == 0 && ours.at != ours.end)
		order = compare_cells(next_cell(&ours), next_cell(&theirs));
	return order != 0 || first == 0 ? order : compare_keys(a, b, 0);
}

struct ranked_row {
	int64_t rank;
	struct trace_key *key;
};

static int
compare_ranks(const void *a, const void *b)
{
	const struct ranked_row *ours = a, *theirs = b;

	return (ours->rank < theirs->rank) - (ours->rank > theirs->rank);
}

static int
compare_ties(const void *a, const void *b, void *first_field)
{
	const struct ranked_row *ours = a, *theirs = b;

	return compare_keys(ours->key, theirs->key, *(size_t *)first_field);
}

/* Ties are settled afterwards, a run at a time, so that their keys stay in the cache. */
static void
sort_rows(struct ranked_row *rows, size_t count, size_t first_field)
{
	qsort(rows, count, sizeof(*rows), compare_ranks);
	for (size_t start = 0, end = 0; start < count; start = end) {
		for (; end < count && rows[end].rank == rows[start].rank; end++)
			__builtin_prefetch(rows[end].key);
		qsort_r(rows + start, end - start, sizeof(*rows), compare_ties, &first_field);
	}
}

/* With no ranker, the column is the field to start from. */
void
trace_keys_sort(struct trace_keys *keys, trace_ranker *rank, void *context, int column)
{
	trace_map_free(&keys->by_hash);

	struct ranked_row *rows = trace_alloc_zeroed(keys->rows.count + 1, sizeof(*rows));
	size_t first_field = rank != NULL ? 0 : (size_t)column;

	for (size_t i = 0; i < keys->rows.count; i++) {
		rows[i].key = keys->rows.items[i];
		rows[i].rank = rank != NULL ? rank(context, column, rows[i].key) : 0;
	}
	sort_rows(rows, keys->rows.count, first_field);
	for (size_t i = 0; i < keys->rows.count; i++)
		keys->rows.items[i] = rows[i].key;
	free(rows);
}

bool
trace_keys_sort_by_field(struct trace_keys *keys, const char *heading)
{
	for (size_t i = 0; i < keys->fields.count; i++) {
		if (trace_span_is(trace_key_heading(&keys->fields.items[i]), heading)) {
			trace_keys_sort(keys, NULL, NULL, (int)i);
			return true;
		}
	}
	return false;
}
