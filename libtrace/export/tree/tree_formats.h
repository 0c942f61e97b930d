/* The outputs that show a call tree. */
#ifndef TRACE_EXPORT_TREE_FORMATS_H
#define TRACE_EXPORT_TREE_FORMATS_H

#include "export/sink.h"
#include "model/tree.h"

/* A whole tree, arranged by the weight to show, and where it goes. */
struct trace_tree_view {
	const struct trace_tree *tree;
	enum trace_weight weight;
	struct trace_str title;
	struct trace_output *output;
	const struct trace_diagnostics *diag; /* what the inputs lost */
	struct trace_buf text;                /* not yet written; the sink drains the last of it */
};

/* Each gives 0, or -1 after a failed write. */
typedef int trace_tree_writer(struct trace_tree_view *view);
trace_tree_writer trace_write_folded, trace_write_outline, trace_write_svg, trace_write_html,
    trace_write_pprof;

/* Collects the tree for a writer. NULL, after trace_fail(), for an unknown weight. */
struct trace_stage *trace_tree_sink_new(trace_tree_writer *write, const struct trace_export_opts *,
    struct trace_output *output, struct trace_diagnostics *diag);

/* Writes the text out once there is enough of it. */
int trace_view_spill(struct trace_tree_view *view);

/* A weight as a share of the whole, from 0 to 1. */
double trace_view_share(const struct trace_tree_view *view, int64_t weight);

enum trace_unit trace_view_unit(const struct trace_tree_view *view);

/* A weight for people: as "12.34%" of the whole; as a duration, a size or a plain number. */
void trace_view_put_percent(const struct trace_tree_view *view, struct trace_buf *, int64_t weight);
void trace_view_put_weight(const struct trace_tree_view *view, struct trace_buf *, int64_t weight);

/* What a weight is made of: "ns", "bytes", "calls", "samples" or the sampled event. */
struct trace_str trace_tree_unit(const struct trace_tree *tree, enum trace_weight weight);

/* Escapes control characters, but leaves backslashes, which PHP's and Windows's names are full of.
 */
void trace_buf_put_frame_name(struct trace_buf *buf, struct trace_str name);

#endif
