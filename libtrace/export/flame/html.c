/* A flame graph as one page: the files of this folder, around the tree as JSON (see profile.js). */
#include "export/flame/html.h"

#include "base/embed.h"
#include "export/flame/style.h"
#include "export/page/page.h"
#include "export/tree/tree_formats.h"
#include "model/wall.h"

#define FILE_TEXT(name) TRACE_FILE_TEXT("libtrace/export/flame/" name)

TRACE_EMBED(trace_flame_style, FILE_TEXT("page.css"));
TRACE_EMBED(trace_flame_body, FILE_TEXT("body.html"));
TRACE_EMBED(trace_flame_script,
    FILE_TEXT("profile.js") FILE_TEXT("frames.js") FILE_TEXT("weights.js") FILE_TEXT("graph.js")
	FILE_TEXT("panels.js") FILE_TEXT("page.js"));

/* What the page calls the two weights of a node. */
struct series {
	const char *label;
	struct trace_str unit;
};

struct page {
	struct trace_tree_view *view;
	bool is_differential, is_normalized;
	struct series series[TRACE_WEIGHTS];
};

static bool
measures_waits(const struct trace_tree *tree)
{
	return trace_wall_part_of(trace_text_str(tree->measure)) == TRACE_WALL_WAITS;
}

static void
put_legend(const struct page *page)
{
	const struct trace_tree *tree = page->view->tree;
	struct trace_buf *json = &page->view->text;

	trace_page_put_losses(json, page->view->diag);
	trace_buf_printf(json, ",\"inverted\":%s,\"onlyWaits\":%s,\"waitColor\":%d,",
	    tree->is_inverted ? "true" : "false", measures_waits(tree) ? "true" : "false",
	    TRACE_FLAME_WAIT_COLOR);
	trace_buf_printf(json, "\"differential\":%s,\"normalized\":%s,\"shown\":%d,\n\"series\":[",
	    page->is_differential ? "true" : "false", page->is_normalized ? "true" : "false",
	    page->view->weight);
	for (int i = 0; i < TRACE_WEIGHTS; i++) {
		trace_buf_printf(
		    json, "%s{\"label\":\"%s\",\"unit\":", i > 0 ? "," : "", page->series[i].label);
		trace_page_put_string(json, page->series[i].unit);
		trace_buf_putc(json, '}');
	}
	trace_buf_puts(json, "],\n\"palette\":[");
	for (int i = 0; i < TRACE_FLAME_COLORS; i++)
		trace_buf_printf(json, "%s\"%s\"", i > 0 ? "," : "", trace_flame_palette[i]);
	trace_buf_puts(json, "],\n\"names\":[");
	for (size_t i = 0; i < tree->names.count; i++) {
		trace_buf_puts(json, i > 0 ? ",\n" : "");
		trace_page_put_string(json, trace_text_str(tree->names.items[i]));
	}
	trace_buf_puts(json, "],\n\"colors\":[");
	for (size_t i = 0; i < tree->names.count; i++) {
		trace_buf_puts(json, i > 0 ? "," : "");
		trace_buf_put_int(json, trace_flame_color(tree->names.items[i]));
	}
	trace_buf_puts(json, "],\n");
}

static int
put_nodes(struct trace_tree_view *view)
{
	uint32_t index = TRACE_TREE_TOP;

	trace_buf_puts(&view->text, "\"nodes\":[");
	do {
		const struct trace_node *node = &view->tree->nodes.items[index];
		int64_t fields[] = { node->depth, node->name, node->self[0], node->self[1] };

		if (trace_view_spill(view) != 0)
			return -1;
		for (size_t i = 0; i < TRACE_COUNT_OF(fields); i++) {
			trace_buf_put_int(&view->text, fields[i]);
			trace_buf_putc(&view->text, ',');
		}
		index = trace_tree_next(view->tree, index);
	} while (index != TRACE_TREE_TOP);
	view->text.bytes[view->text.len - 1] = ']';
	return 0;
}

static int
put_page(const struct page *page)
{
	struct trace_buf *html = &page->view->text;

	trace_page_put_top(html, page->view->title, trace_flame_style, trace_flame_body);
	trace_buf_puts(html, "<script type=\"application/json\" id=\"profile\">{");
	put_legend(page);
	if (put_nodes(page->view) != 0)
		return -1;
	trace_buf_printf(html, "}</script>\n<script>\n%s%s</script>\n</html>\n", trace_page_script,
	    trace_flame_script);
	return 0;
}

int
trace_write_html(struct trace_tree_view *view)
{
	static const char *const cost_labels[TRACE_UNITS] = { "Cost", "Time", "Size" };
	const struct trace_tree *tree = view->tree;
	const int64_t *whole = tree->nodes.items[TRACE_TREE_TOP].total;
	struct series count = { trace_tree_is_of_slices(tree) ? "Calls" : "Samples",
		trace_tree_unit(tree, TRACE_COUNT) };
	struct series cost = { cost_labels[trace_tree_cost_unit(tree)],
		trace_tree_unit(tree, TRACE_COST) };

	/* Samples with no period cost 1 each; the page shows series of one label once. */
	if (!trace_tree_is_of_slices(tree) && whole[TRACE_COST] == whole[TRACE_COUNT])
		cost = count;
	return put_page(
	    &(struct page){ view, false, false, { [TRACE_COST] = cost, [TRACE_COUNT] = count } });
}

/* Gives each node of both the self weight of one side as its weight number `series`. */
static void
add_side(
    struct trace_tree *both, const struct trace_tree *side, enum trace_weight weight, int series)
{
	uint32_t *nodes = trace_tree_graft(both, side, NULL, NULL);

	for (size_t i = 0; i < side->nodes.count; i++)
		both->nodes.items[nodes[i]].self[series] = side->nodes.items[i].self[weight];
	free(nodes);
}

int
trace_write_html_diff(const struct trace_flame_diff *diff, struct trace_output *output)
{
	struct trace_tree *both = trace_tree_new();

	add_side(both, diff->after, diff->weight, 0);
	add_side(both, diff->before, diff->weight, 1);
	both->is_inverted = diff->after->is_inverted;
	trace_tree_arrange(both, 0);

	struct trace_str unit = trace_tree_unit(diff->after, diff->weight);
	struct trace_tree_view view = { both, 0, trace_str_of(diff->title), output, diff->diag,
		{ 0 } };
	struct page page = { &view, true, diff->is_normalized,
		{ { "After", unit }, { "Before", unit } } };
	int result = put_page(&page) == 0 ? trace_output_drain(output, &view.text) : -1;

	trace_buf_free(&view.text);
	trace_tree_free(both);
	return result;
}
