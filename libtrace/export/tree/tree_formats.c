#include "export/tree/tree_formats.h"
#include "stream/tree_events.h"

#include <math.h>

#include "base/text.h"

enum { SPILL_BYTES = 256 << 10 };

struct tree_sink {
	struct trace_tree_collector collector;
	struct trace_tree_view view;
	trace_tree_writer *write;
};

static int
sink_finish(struct trace_stage *stage)
{
	struct tree_sink *sink = (struct tree_sink *)stage;
	struct trace_tree_view *view = &sink->view;
	struct trace_tree *tree = sink->collector.tree;

	if (view->weight != TRACE_COST)
		trace_tree_arrange(tree, view->weight);
	if (view->title.bytes == NULL)
		view->title = trace_tree_name(tree, trace_tree_next(tree, TRACE_TREE_TOP));
	return sink->write(view) == 0 ? trace_output_drain(view->output, &view->text) : -1;
}

static void
sink_free(struct trace_stage *stage)
{
	struct tree_sink *sink = (struct tree_sink *)stage;

	trace_tree_free(sink->collector.tree);
	trace_buf_free(&sink->view.text);
	free(sink);
}

struct trace_stage *
trace_tree_sink_new(trace_tree_writer *write, const struct trace_export_opts *opts,
    struct trace_output *output, struct trace_diagnostics *diag)
{
	const char *weight = opts->weight != NULL ? opts->weight : "cost";
	bool shows_count = strcmp(weight, "count") == 0;

	if (!shows_count && strcmp(weight, "cost") != 0) {
		trace_fail(
		    diag, "unknown weight \"%s\"; give --weight cost or --weight count", weight);
		return NULL;
	}

	struct tree_sink *sink = TRACE_NEW(struct tree_sink);

	sink->collector.stage = (struct trace_stage){
		.finish = sink_finish, .free = sink_free, .needs = TRACE_NEED_TREE
	};
	sink->collector.tree = trace_tree_new();
	sink->view = (struct trace_tree_view){ .tree = sink->collector.tree,
		.weight = shows_count ? TRACE_COUNT : TRACE_COST,
		.title = trace_str_of(opts->title),
		.output = output,
		.diag = diag };
	sink->write = write;
	return &sink->collector.stage;
}

int
trace_view_spill(struct trace_tree_view *view)
{
	return view->text.len < SPILL_BYTES ? 0 : trace_output_drain(view->output, &view->text);
}

double
trace_view_share(const struct trace_tree_view *view, int64_t weight)
{
	int64_t whole = view->tree->nodes.items[TRACE_TREE_TOP].total[view->weight];

	return whole > 0 ? (double)weight / (double)whole : 0;
}

enum trace_unit
trace_view_unit(const struct trace_tree_view *view)
{
	return view->weight == TRACE_COST ? trace_tree_cost_unit(view->tree) : TRACE_UNIT_COUNT;
}

void
trace_view_put_percent(const struct trace_tree_view *view, struct trace_buf *buf, int64_t weight)
{
	int64_t hundredths = llround(10000 * trace_view_share(view, weight));
	char ending[] = { '.', (char)('0' + hundredths / 10 % 10), (char)('0' + hundredths % 10),
		'%' };

	trace_buf_put_int(buf, hundredths / 100);
	trace_buf_put(buf, ending, sizeof(ending));
}

void
trace_view_put_weight(const struct trace_tree_view *view, struct trace_buf *buf, int64_t weight)
{
	trace_buf_put_amount(buf, weight, trace_view_unit(view));
}

struct trace_str
trace_tree_unit(const struct trace_tree *tree, enum trace_weight weight)
{
	if (weight == TRACE_COUNT || tree->measure == NULL)
		return trace_tree_is_of_slices(tree) ? TRACE_STR("calls") : TRACE_STR("samples");
	switch (trace_tree_cost_unit(tree)) {
	case TRACE_UNIT_NANOSECONDS:
		return TRACE_STR("ns");
	case TRACE_UNIT_BYTES:
		return TRACE_STR("bytes");
	default:
		return trace_event_quantity(trace_text_str(tree->measure));
	}
}

void
trace_buf_put_frame_name(struct trace_buf *buf, struct trace_str name)
{
	const char *end = name.bytes + name.len;

	for (struct trace_str piece; trace_str_split(&name, '\\', &piece);) {
		trace_buf_put_escaped(buf, piece);
		if (piece.bytes + piece.len < end)
			trace_buf_putc(buf, '\\');
	}
}
