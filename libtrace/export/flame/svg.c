/* A flame graph as a picture with no script: roots at the bottom, the heaviest to the left. */
#include <math.h>

#include "export/flame/style.h"
#include "export/page/page.h"
#include "export/tree/tree_formats.h"

/* Lengths are in tenths of a pixel, so that they are whole numbers. */
enum {
	WIDTH = 12000,
	MARGIN = 120,
	GRAPH_WIDTH = WIDTH - 2 * MARGIN,
	HEADING = 400,
	ROW = 180,
	GAP = 10,
	LETTER = 72,
	PADDING = 40,
	NARROWEST = 3,
	FEWEST_LETTERS = 3,
};

struct box {
	uint32_t node;
	double x, width;
	double rest_x, rest_width; /* of the children that are too narrow to tell apart */
};

struct picture {
	struct trace_tree_view *view;
	TRACE_ARRAY(struct box) boxes;
	long height;
};

static void
lay_out_children(struct picture *picture, size_t parent)
{
	const struct trace_tree_view *view = picture->view;
	const struct trace_node *nodes = view->tree->nodes.items;
	struct box box = picture->boxes.items[parent];

	box.rest_x = box.x;
	for (uint32_t at = nodes[box.node].first_child; at != 0; at = nodes[at].next_sibling) {
		double share = trace_view_share(view, nodes[at].total[view->weight]);
		struct box child = { .node = at, .x = box.rest_x, .width = share * GRAPH_WIDTH };

		if (child.width >= NARROWEST) {
			*TRACE_PUSH(picture->boxes) = child;
			box.rest_x += child.width;
		} else {
			box.rest_width += child.width;
		}
	}
	picture->boxes.items[parent] = box;
}

/* Each box adds its children behind it, so the last is the deepest. */
static void
lay_out(struct picture *picture)
{
	*TRACE_PUSH(picture->boxes) = (struct box){ .x = MARGIN, .width = GRAPH_WIDTH };
	for (size_t i = 0; i < picture->boxes.count; i++)
		lay_out_children(picture, i);

	uint32_t deepest = picture->boxes.items[picture->boxes.count - 1].node;
	long rows = picture->view->tree->nodes.items[deepest].depth + 2L;

	picture->height = HEADING + rows * ROW + MARGIN;
}

static void
put_amount(struct trace_tree_view *view, int64_t weight)
{
	trace_view_put_weight(view, &view->text, weight);
	if (trace_view_unit(view) == TRACE_UNIT_COUNT) {
		trace_buf_putc(&view->text, ' ');
		trace_buf_put_markup_text(&view->text, trace_tree_unit(view->tree, view->weight));
	}
}

/* Cuts the name to so many letters, between UTF-8 characters. */
static void
put_label(struct trace_buf *svg, struct trace_str name, long letters)
{
	size_t kept = 0;

	for (size_t at = 0; at < name.len && letters >= 0; at++) {
		if ((name.bytes[at] & 0xc0) != 0x80 && --letters == 0)
			kept = at;
	}
	name.len = letters < 0 ? kept : name.len;
	trace_buf_put_markup_text(svg, name);
	trace_buf_puts(svg, letters < 0 ? "…" : "");
}

static void
put_box(const struct picture *picture, const struct box *box)
{
	struct trace_tree_view *view = picture->view;
	struct trace_buf *svg = &view->text;
	const struct trace_node *node = &view->tree->nodes.items[box->node];
	const struct trace_text *name = view->tree->names.items[node->name];
	long x = lround(box->x), y = picture->height - MARGIN - (node->depth + 1L) * ROW;
	long width = lround(box->width) - (box->width > 3 * GAP ? GAP : 0);
	long letters = (width - 2 * PADDING) / LETTER;

	trace_buf_puts(svg, "<g><title>");
	trace_buf_put_markup_text(svg, trace_text_str(name));
	trace_buf_puts(svg, " (");
	put_amount(view, node->total[view->weight]);
	trace_buf_puts(svg, ", ");
	trace_view_put_percent(view, svg, node->total[view->weight]);
	trace_buf_printf(svg,
	    ")</title><rect x=\"%ld\" y=\"%ld\" width=\"%ld\" height=\"%d\" rx=\"20\" fill=\"%s\"/>",
	    x, y, width, ROW - GAP, trace_flame_palette[trace_flame_color(name)]);
	if (letters >= FEWEST_LETTERS) {
		trace_buf_printf(svg, "<text x=\"%ld\" y=\"%ld\">", x + PADDING, y + ROW * 7 / 10);
		put_label(svg, trace_text_str(name), letters);
		trace_buf_puts(svg, "</text>");
	}
	trace_buf_puts(svg, "</g>\n");
	if (box->rest_width >= NARROWEST) {
		trace_buf_printf(svg,
		    "<rect x=\"%ld\" y=\"%ld\" width=\"%ld\" height=\"%d\" fill=\"#ebe7e1\"/>\n",
		    lround(box->rest_x), y - ROW, lround(box->rest_width), ROW - GAP);
	}
}

static void
put_heading(const struct picture *picture)
{
	struct trace_tree_view *view = picture->view;
	struct trace_buf *svg = &view->text;

	trace_buf_printf(svg,
	    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%ld\" "
	    "viewBox=\"0 0 %d %ld\" font-size=\"120\" fill=\"#2a1608\" "
	    "font-family=\"Menlo, Consolas, 'Liberation Mono', monospace\">\n"
	    "<rect width=\"100%%\" height=\"100%%\" fill=\"#fffdfa\"/>\n"
	    "<text x=\"%d\" y=\"%d\" font-family=\"sans-serif\">"
	    "<tspan font-size=\"170\" font-weight=\"bold\">",
	    WIDTH / 10, picture->height / 10, WIDTH, picture->height, MARGIN, HEADING * 7 / 10);
	trace_buf_put_markup_text(svg, view->title);
	trace_buf_puts(svg, "</tspan><tspan dx=\"120\" fill=\"#756c62\">");
	put_amount(view, view->tree->nodes.items[TRACE_TREE_TOP].total[view->weight]);
	trace_buf_puts(svg, "</tspan></text>\n");
}

int
trace_write_svg(struct trace_tree_view *view)
{
	struct picture picture = { .view = view };
	int result = 0;

	lay_out(&picture);
	put_heading(&picture);
	for (size_t i = 0; i < picture.boxes.count && result == 0; i++) {
		put_box(&picture, &picture.boxes.items[i]);
		result = trace_view_spill(view);
	}
	trace_buf_puts(&view->text, "</svg>\n");
	free(picture.boxes.items);
	return result;
}
