/* Lines up the cells of a table in columns, and fits them to a terminal. */
#ifndef TRACE_REPORT_ALIGNER_H
#define TRACE_REPORT_ALIGNER_H

#include "model/cell.h"

struct trace_aligned_column {
	size_t width;
	bool has_text;    /* below its heading; a column of numbers alone is set flush right */
	bool has_unicode; /* so that a length is not a width */
};

/* The rows that it holds decide the widths, which only grow. All zeros is ready for use. */
struct trace_aligner {
	TRACE_ARRAY(struct trace_aligned_column) columns;
	size_t max_width;      /* of a line; 0 cuts nothing */
	struct trace_buf held; /* cells, each after its length */
	struct trace_buf cell;
};

/* Holds the next cell, as people read it. Rows come whole. */
void trace_aligner_add(
    struct trace_aligner *, size_t column, const struct trace_cell *cell, bool is_text);

/* Writes the rows that it holds. */
void trace_aligner_flush(struct trace_aligner *aligner, struct trace_buf *out);

void trace_aligner_free(struct trace_aligner *aligner);

#endif
