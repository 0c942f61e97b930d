#include "report/aligner.h"

#include "base/text.h"
#include "base/varint.h"

enum {
	GAP = 2,
	MIN_CUT_WIDTH = 12,
	MAX_PADDED_WIDTH = 80, /* one long cell must not pad every line of a file */
};

/* Terminals give combining marks no column, and East Asian characters and emoji two. */
static size_t
character_width(uint32_t code)
{
	static const struct {
		uint32_t first, last, width;
	} ranges[] = { { 0x300, 0x36f, 0 }, { 0x1100, 0x115f, 2 }, { 0x200b, 0x200f, 0 },
		{ 0x2e80, 0xa4cf, 2 }, { 0xac00, 0xd7a3, 2 }, { 0xf900, 0xfaff, 2 },
		{ 0xfe00, 0xfe0f, 0 }, { 0xfe30, 0xfe6f, 2 }, { 0xff00, 0xff60, 2 },
		{ 0x1f300, 0x1faff, 2 }, { 0x20000, 0x3fffd, 2 } };

	for (size_t i = 0; i < TRACE_COUNT_OF(ranges) && code >= ranges[i].first; i++) {
		if (code <= ranges[i].last)
			return ranges[i].width;
	}
	return 1;
}

/* Shortens text to the characters that fit in max_width, and gives their width. */
static size_t
clip(struct trace_str *text, size_t max_width)
{
	size_t width = 0;

	while (width < text->len && width < max_width && (text->bytes[width] & 0x80) == 0)
		width++;
	for (size_t at = width, next = at; at < text->len; at = next) {
		uint32_t code = (uint8_t)text->bytes[next++];

		if (code >= 0xc0)
			code &= code >= 0xf0 ? 0x07 : code >= 0xe0 ? 0x0f : 0x1f;
		while (next < text->len && (text->bytes[next] & 0xc0) == 0x80)
			code = code << 6 | (text->bytes[next++] & 0x3f);
		if (width + character_width(code) > max_width) {
			text->len = at;
			break;
		}
		width += character_width(code);
	}
	return width;
}

/* The same, without a look at the text if the column has only ASCII. */
static inline size_t
clip_in(const struct trace_aligned_column *column, struct trace_str *text, size_t max_width)
{
	if (column->has_unicode)
		return clip(text, max_width);
	return text->len = TRACE_MIN(text->len, max_width);
}

void
trace_aligner_add(
    struct trace_aligner *aligner, size_t column, const struct trace_cell *cell, bool is_text)
{
	if (column == aligner->columns.count)
		*TRACE_PUSH(aligner->columns) = (struct trace_aligned_column){ 0 };
	aligner->cell.len = 0;
	trace_cell_put_readable(&aligner->cell, cell);
	trace_buf_put_sized(&aligner->held, trace_buf_str(&aligner->cell));

	struct trace_aligned_column *layout = &aligner->columns.items[column];
	struct trace_str text = trace_buf_str(&aligner->cell);

	if (cell->kind == TRACE_CELL_TEXT || cell->kind == TRACE_CELL_JSON)
		layout->has_unicode |= !trace_is_ascii(cell->text);

	size_t width =
	    clip_in(layout, &text, aligner->max_width > 0 ? aligner->max_width : MAX_PADDED_WIDTH);

	layout->width = TRACE_MAX(layout->width, width);
	layout->has_text |= is_text;
}

/* Narrows the widest columns of text until a line fits. Numbers are never cut. */
static void
fit(struct trace_aligner *aligner)
{
	for (;;) {
		struct trace_aligned_column *widest = NULL;
		size_t line = 0;

		for (size_t i = 0; i < aligner->columns.count; i++) {
			struct trace_aligned_column *column = &aligner->columns.items[i];

			line += column->width + (i > 0 ? GAP : 0);
			if (column->has_text && (widest == NULL || column->width > widest->width))
				widest = column;
		}
		if (line <= aligner->max_width || widest == NULL || widest->width <= MIN_CUT_WIDTH)
			return;
		widest->width--;
	}
}

/* Spaces are owed until text follows them, so that no line ends in any. */
static void
put_row(const struct trace_aligner *aligner, struct trace_cursor *cells, struct trace_buf *out)
{
	size_t owed = 0;

	for (size_t i = 0; i < aligner->columns.count; i++) {
		const struct trace_aligned_column *column = &aligner->columns.items[i];
		struct trace_str whole = trace_cursor_sized(cells), shown = whole;
		size_t slack = column->width - clip_in(column, &shown, column->width);
		bool is_cut = shown.len < whole.len && aligner->max_width > 0;

		if (is_cut)
			slack = column->width - 1 - clip(&shown, column->width - 1);
		if (whole.len == 0) {
			owed += slack + GAP;
			continue;
		}
		trace_buf_put_spaces(out, owed + (column->has_text ? 0 : slack));
		trace_buf_put_str(out, is_cut ? shown : whole);
		if (is_cut)
			trace_buf_puts(out, "…");
		owed = GAP + (column->has_text ? slack : 0);
	}
	trace_buf_putc(out, '\n');
}

void
trace_aligner_flush(struct trace_aligner *aligner, struct trace_buf *out)
{
	struct trace_cursor cells = trace_cursor_of(trace_buf_str(&aligner->held));

	if (aligner->max_width > 0)
		fit(aligner);
	while (cells.at != cells.end)
		put_row(aligner, &cells, out);
	aligner->held.len = 0;
}

void
trace_aligner_free(struct trace_aligner *aligner)
{
	free(aligner->columns.items);
	trace_buf_free(&aligner->held);
	trace_buf_free(&aligner->cell);
}
