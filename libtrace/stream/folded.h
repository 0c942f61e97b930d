/* What the reader and the writer of folded stacks agree on. */
#ifndef TRACE_STREAM_FOLDED_H
#define TRACE_STREAM_FOLDED_H

#include "base/str.h"

/*
 * Whether a line that ends in a count is a comment all the same, as "# threads: 4" is. Roots such
 * as the thread "#12" and the Bazel target "//app:main" have no space after the mark. For any
 * other root, the writer indents the line.
 */
static inline bool
trace_folded_is_comment(struct trace_str line)
{
	size_t mark = 0;

	while (mark < line.len && (line.bytes[mark] == '#' || line.bytes[mark] == '/'))
		mark++;
	return mark > 0 && mark < line.len && trace_is_space(line.bytes[mark]) &&
	    (line.bytes[0] == '#' || mark > 1) && memchr(line.bytes, ';', line.len) == NULL;
}

#endif
