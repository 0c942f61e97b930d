#include "report/table.h"

#include "base/text.h"
#include "report/aligner.h"

enum {
	WRITE_BYTES = 64 << 10,
	ALIGN_BYTES = 4 << 20, /* of rows that are lined up together */
};

struct column {
	struct trace_buf name, json_key;
	bool is_key;
};

struct table_format {
	const char *name;
	/* The first row, NULL if there is none, shows which columns hold numbers. */
	void (*put_head)(struct trace_table *table, const struct trace_cell *first_row);
	void (*put_row)(struct trace_table *table, const struct trace_cell *cells);
	void (*put_cell)(struct trace_buf *buf, const struct trace_cell *cell);
	const char *row_start, *separator, *row_end;
	bool is_readable;
};

struct trace_table {
	const struct table_format *format;
	struct trace_output *output;
	TRACE_ARRAY(struct column) columns;
	int64_t rows, max_rows;
	int version;
	struct trace_buf text, members;
	struct trace_aligner aligner;
};

static void
put_tsv_cell(struct trace_buf *buf, const struct trace_cell *cell)
{
	if (trace_cell_is_numeric(cell))
		trace_cell_put_number(buf, cell);
	else
		trace_cell_put_readable(buf, cell);
}

static void
put_csv_cell(struct trace_buf *buf, const struct trace_cell *cell)
{
	if (trace_cell_is_numeric(cell))
		trace_cell_put_number(buf, cell);
	else if (cell->kind != TRACE_CELL_ABSENT)
		trace_buf_put_csv_text(buf, cell->text);
}

static void
put_json_cell(struct trace_buf *buf, const struct trace_cell *cell)
{
	if (trace_cell_is_numeric(cell))
		trace_cell_put_number(buf, cell);
	else if (cell->kind == TRACE_CELL_TEXT)
		trace_buf_put_json_string(buf, cell->text);
	else
		trace_buf_put_str(
		    buf, cell->kind == TRACE_CELL_JSON ? cell->text : TRACE_STR("null"));
}

static bool
is_alphanumeric(char c)
{
	return trace_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* Tags become entities, which every dialect knows. An underscore inside a word is no markup. */
static void
put_markdown_cell(struct trace_buf *buf, const struct trace_cell *cell)
{
	struct trace_buf plain = { 0 };

	trace_cell_put_readable(&plain, cell);
	for (size_t i = 0; i < plain.len; i++) {
		char c = plain.bytes[i];
		bool is_in_word = i > 0 && i + 1 < plain.len &&
		    is_alphanumeric(plain.bytes[i - 1]) && is_alphanumeric(plain.bytes[i + 1]);

		if (c == '<' || c == '>' || c == '&') {
			trace_buf_puts(buf, c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;");
			continue;
		}
		if (strchr("\\`*[]|~$", c) != NULL || (c == '_' && !is_in_word))
			trace_buf_putc(buf, '\\');
		trace_buf_putc(buf, c);
	}
	trace_buf_free(&plain);
}

static void
put_separated_row(struct trace_table *table, const struct trace_cell *cells)
{
	const struct table_format *format = table->format;

	trace_buf_puts(&table->text, format->row_start);
	for (size_t i = 0; i < table->columns.count; i++) {
		if (i > 0)
			trace_buf_puts(&table->text, format->separator);
		format->put_cell(&table->text, &cells[i]);
	}
	trace_buf_puts(&table->text, format->row_end);
}

static void
put_json_row(struct trace_table *table, const struct trace_cell *cells)
{
	trace_buf_puts(&table->text, table->rows > 0 ? ",\n{" : "\n{");
	for (size_t i = 0; i < table->columns.count; i++) {
		trace_buf_put_str(&table->text, trace_buf_str(&table->columns.items[i].json_key));
		put_json_cell(&table->text, &cells[i]);
	}
	trace_buf_putc(&table->text, '}');
}

static void
put_aligned_row(struct trace_table *table, const struct trace_cell *cells)
{
	bool is_heading = table->aligner.columns.count == 0;
	size_t place = 0;

	for (int keys = 0; keys <= 1; keys++) {
		for (size_t i = 0; i < table->columns.count; i++) {
			bool is_text =
			    cells[i].kind != TRACE_CELL_ABSENT && !trace_cell_is_numeric(&cells[i]);

			if (table->columns.items[i].is_key != keys)
				continue;
			trace_aligner_add(
			    &table->aligner, place++, &cells[i], keys || (is_text && !is_heading));
		}
	}
	if (table->aligner.held.len >= ALIGN_BYTES)
		trace_aligner_flush(&table->aligner, &table->text);
}

static void
put_names(struct trace_table *table, const struct trace_cell *first_row)
{
	struct trace_cell *names = trace_alloc_zeroed(table->columns.count + 1, sizeof(*names));

	(void)first_row;
	for (size_t i = 0; i < table->columns.count; i++)
		names[i] = trace_cell_text(trace_buf_str(&table->columns.items[i].name));
	if (table->columns.count > 0)
		table->format->put_row(table, names);
	free(names);
}

static void
put_markdown_head(struct trace_table *table, const struct trace_cell *first_row)
{
	put_names(table, first_row);
	for (size_t i = 0; i < table->columns.count; i++) {
		bool is_text = first_row == NULL || table->columns.items[i].is_key ||
		    first_row[i].kind == TRACE_CELL_TEXT;

		trace_buf_puts(&table->text, is_text ? "| --- " : "| ---: ");
	}
	if (table->columns.count > 0)
		trace_buf_puts(&table->text, "|\n");
}

static void
put_json_head(struct trace_table *table, const struct trace_cell *first_row)
{
	(void)first_row;
	trace_buf_printf(&table->text, "{\"version\": %d, ", table->version);
	trace_buf_put_str(&table->text, trace_buf_str(&table->members));
	trace_buf_puts(&table->text, "\"rows\": [");
}

static const struct table_format formats[] = {
	{ .name = "aligned",
	    .put_head = put_names,
	    .put_row = put_aligned_row,
	    .is_readable = true },
	{ .name = "json", .put_head = put_json_head, .put_row = put_json_row },
	{ "tsv", put_names, put_separated_row, put_tsv_cell, "", "\t", "\n", false },
	{ "csv", put_names, put_separated_row, put_csv_cell, "", ",", "\r\n", false },
	{ "markdown", put_markdown_head, put_separated_row, put_markdown_cell, "| ", " | ", " |\n",
	    true },
};

struct trace_table *
trace_table_new(const struct trace_table_opts *opts, struct trace_output *output)
{
	struct trace_table *table = TRACE_NEW(struct trace_table);

	table->format = &formats[0];
	for (size_t i = 0; i < TRACE_COUNT_OF(formats) && opts->format != NULL; i++) {
		if (strcmp(formats[i].name, opts->format) == 0)
			table->format = &formats[i];
	}
	table->output = output;
	table->version = 1;
	table->max_rows = opts->is_limited ? opts->max_rows : INT64_MAX;
	table->aligner.max_width = trace_output_terminal_columns(output);
	return table;
}

void
trace_table_free(struct trace_table *table)
{
	if (table == NULL)
		return;
	for (size_t i = 0; i < table->columns.count; i++) {
		trace_buf_free(&table->columns.items[i].name);
		trace_buf_free(&table->columns.items[i].json_key);
	}
	free(table->columns.items);
	trace_buf_free(&table->text);
	trace_buf_free(&table->members);
	trace_aligner_free(&table->aligner);
	free(table);
}

void
trace_table_add_column(struct trace_table *table, struct trace_str name)
{
	struct column column = { 0 };

	trace_buf_put_utf8(&column.name, name);
	if (table->columns.count > 0)
		trace_buf_puts(&column.json_key, ", ");
	trace_buf_put_json_string(&column.json_key, trace_buf_str(&column.name));
	trace_buf_puts(&column.json_key, ": ");
	*TRACE_PUSH(table->columns) = column;
}

void
trace_table_add_columns(struct trace_table *table, const char *names)
{
	for (struct trace_str rest = trace_str_of(names), name; trace_str_split(&rest, ' ', &name);)
		trace_table_add_column(table, name);
}

void
trace_table_add_key_column(struct trace_table *table, struct trace_str name)
{
	trace_table_add_column(table, name);
	table->columns.items[table->columns.count - 1].is_key = true;
}

void
trace_table_add_member(struct trace_table *table, const char *key, struct trace_str json)
{
	trace_buf_printf(&table->members, "\"%s\": ", key);
	trace_buf_put_str(&table->members, json);
	trace_buf_puts(&table->members, ", ");
}

void
trace_table_set_version(struct trace_table *table, int version)
{
	table->version = version;
}

bool
trace_table_is_json(const struct trace_table *table)
{
	return table->format->put_row == put_json_row;
}

bool
trace_table_is_readable(const struct trace_table *table)
{
	return table->format->is_readable;
}

bool
trace_table_is_on_terminal(const struct trace_table *table)
{
	return table->format->put_row == put_aligned_row && table->aligner.max_width > 0;
}

int64_t
trace_table_max_rows(const struct trace_table *table)
{
	return table->max_rows;
}

bool
trace_table_is_full(const struct trace_table *table)
{
	return table->rows >= table->max_rows;
}

int
trace_table_add_row(struct trace_table *table, const struct trace_cell *cells)
{
	if (trace_table_is_full(table))
		return 0;
	if (table->rows == 0)
		table->format->put_head(table, cells);
	table->format->put_row(table, cells);
	table->rows++;
	return table->text.len >= WRITE_BYTES ? trace_output_drain(table->output, &table->text) : 0;
}

int
trace_table_finish(struct trace_table *table)
{
	if (table->rows == 0)
		table->format->put_head(table, NULL);
	trace_aligner_flush(&table->aligner, &table->text);
	if (trace_table_is_json(table))
		trace_buf_puts(&table->text, "\n]}\n");
	return trace_output_drain(table->output, &table->text);
}
