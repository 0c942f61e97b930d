/* A call tree as indented text, the heaviest child first. */
#include "export/tree/tree_formats.h"

enum { PERCENT_COLUMNS = 7, INDENT = 2 };

struct outline {
	struct trace_tree_view *view;
	size_t weight_columns, calls_columns; /* no column of calls if 0 */
	struct trace_buf cell;
};

/* Moves the cell to the line, aligned to the right. */
static void
put_cell(struct outline *outline, size_t columns)
{
	struct trace_buf *line = &outline->view->text;

	trace_buf_put_spaces(line, columns - TRACE_MIN(outline->cell.len, columns));
	trace_buf_put_str(line, trace_buf_str(&outline->cell));
	trace_buf_put_spaces(line, 2);
	outline->cell.len = 0;
}

static void
put_weight(struct outline *outline, int64_t weight)
{
	trace_view_put_percent(outline->view, &outline->cell, weight);
	put_cell(outline, PERCENT_COLUMNS);
	trace_view_put_weight(outline->view, &outline->cell, weight);
	put_cell(outline, outline->weight_columns);
}

static void
put_node(struct outline *outline, uint32_t index)
{
	struct trace_tree_view *view = outline->view;
	const struct trace_node *node = &view->tree->nodes.items[index];

	put_weight(outline, node->total[view->weight]);
	put_weight(outline, node->self[view->weight]);
	if (outline->calls_columns > 0) {
		trace_buf_put_int(&outline->cell, node->self[TRACE_COUNT]);
		put_cell(outline, outline->calls_columns);
	}
	trace_buf_put_spaces(&view->text, INDENT * (node->depth - 1));
	trace_buf_put_frame_name(&view->text, trace_tree_name(view->tree, index));
	trace_buf_putc(&view->text, '\n');
}

/* Room for a heading, a duration and any number up to the largest. */
static size_t
columns_for(int64_t largest)
{
	char digits[TRACE_NUMBER_MAX_BYTES];
	size_t len = (size_t)(trace_write_int(digits, largest) - digits);

	return TRACE_MAX(len, strlen("1.23ms"));
}

static void
put_heading(struct outline *outline)
{
	const struct trace_tree_view *view = outline->view;
	const int64_t *whole = view->tree->nodes.items[TRACE_TREE_TOP].total;
	enum trace_unit unit = trace_view_unit(view);
	struct trace_buf *line = &outline->view->text;

	outline->weight_columns = unit == TRACE_UNIT_BYTES
	    ? strlen("1.23MiB")
	    : columns_for(unit == TRACE_UNIT_COUNT ? whole[view->weight] : 0);
	trace_buf_printf(line, "%*s  %*s  %*s  %*s  ", PERCENT_COLUMNS, "total%",
	    (int)outline->weight_columns, "total", PERCENT_COLUMNS, "self%",
	    (int)outline->weight_columns, "self");
	if (unit == TRACE_UNIT_NANOSECONDS && trace_tree_is_of_slices(view->tree)) {
		outline->calls_columns = columns_for(whole[TRACE_COUNT]);
		trace_buf_printf(line, "%*s  ", (int)outline->calls_columns, "calls");
	}
	trace_buf_puts(line, "name\n");
}

int
trace_write_outline(struct trace_tree_view *view)
{
	struct outline outline = { .view = view };
	uint32_t node = TRACE_TREE_TOP;
	int result = 0;

	put_heading(&outline);
	while (result == 0 && (node = trace_tree_next(view->tree, node)) != TRACE_TREE_TOP) {
		put_node(&outline, node);
		result = trace_view_spill(view);
	}
	trace_buf_free(&outline.cell);
	return result;
}
