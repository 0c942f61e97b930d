/*
 * Since clang 19 a header is an async slice. It belongs to a thread, but need not nest with the
 * thread's own slices. So a thread has two stacks of open slices, and each moment belongs to the
 * top of one of them: to the header, unless the thread's own slice lies wholly inside that. Parents
 * follow the same rule, so no time counts twice and a header stays below the headers around it.
 */
#ifndef TRACE_ANALYSIS_LINK_HEADERS_H
#define TRACE_ANALYSIS_LINK_HEADERS_H

#include "analysis/link/moves.h"

/* Enters the moves and the changes of self time, for the threads that have headers. */
void trace_link_nest_headers(struct link_moves *moves);

#endif
