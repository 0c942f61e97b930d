/* The rows of saved statistics as events (see analysis/stat/saved.h). */
#ifndef TRACE_IMPORT_STATISTICS_ROWS_H
#define TRACE_IMPORT_STATISTICS_ROWS_H

#include "model/builder.h"
#include "stream/import.h"

struct trace_saved_rows {
	struct trace_str file;
	struct trace_buf head; /* an object with the document's other members */
	uint32_t count;        /* so far */
};

/* Adds the event of the next row, which is a typed value. */
void trace_saved_rows_add(struct trace_saved_rows *, struct trace_str row, struct trace_builder *);

/*
 * Parses on the workers and passes on the rows that lie ahead, for as long as each is a newline, a
 * valid value and a comma, as trace-stat writes them. It takes nothing else. 0, or -1 on failure.
 */
int trace_saved_rows_read_lines(struct trace_saved_rows *rows, struct trace_import *import);

#endif
