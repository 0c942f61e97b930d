/* The differential flame graph. The plain one is trace_write_html() in export/tree/tree_formats.h.
 */
#ifndef TRACE_EXPORT_FLAME_HTML_H
#define TRACE_EXPORT_FLAME_HTML_H

#include "base/output.h"
#include "model/tree.h"

struct trace_flame_diff {
	const struct trace_tree *before, *after; /* neither needs to be arranged */
	enum trace_weight weight;                /* the one to compare */
	bool is_normalized;                      /* scales before to the same whole as after */
	const char *title;
	const struct trace_diagnostics *diag; /* what the inputs lost */
};

/*
 * Writes the page: frames are as wide as they are after, or at the reader's choice before, and
 * are red if they grew and blue if they shrank. Gives 0, or -1 after a failed write.
 */
int trace_write_html_diff(const struct trace_flame_diff *diff, struct trace_output *output);

#endif
