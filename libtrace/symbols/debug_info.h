/* Source lines and inlined functions, from the DWARF of a file or of its debug file. */
#ifndef TRACE_SYMBOLS_DEBUG_INFO_H
#define TRACE_SYMBOLS_DEBUG_INFO_H

#include "symbols/image.h"

struct trace_debug_info;

/* NULL if the file has none. One thread at a time may use it. */
struct trace_debug_info *trace_debug_info_open(const struct trace_mapped_file *file);
void trace_debug_info_free(struct trace_debug_info *info); /* accepts NULL */

/* The strings last as long as the info, and may be mangled. */
struct trace_inlined_names {
	const char **items;
	size_t count, capacity;
};

/* Adds the functions that were inlined at an offset in the file, the outermost first. */
void trace_debug_info_inlined(
    struct trace_debug_info *info, uint64_t offset, struct trace_inlined_names *names);

/* Adds the path of the source file to buf, and returns the line. 0 if it is not known. */
uint32_t trace_debug_info_line(struct trace_debug_info *, uint64_t offset, struct trace_buf *buf);

#endif
