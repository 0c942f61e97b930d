/* ftrace's text: the trace and trace_pipe files, and the output of trace-cmd report. */
#ifndef TRACE_IMPORT_FTRACE_FTRACE_H
#define TRACE_IMPORT_FTRACE_FTRACE_H

#include "import/common/chunks.h"

bool trace_ftrace_recognise(struct trace_str head);
int trace_ftrace_read(struct trace_import *import);

/*
 * The same for text that a converter writes to a pipe, whose pauses are not those of a live trace.
 */
int trace_ftrace_read_converted(struct trace_import *import);

/*
 * A reader for such text inside another format. It borrows named, which may be NULL: the keys of
 * the threads and processes that the host has names for, which are better than the kernel's.
 */
struct trace_ftrace *trace_ftrace_new(const struct trace_map *named);

/* Adds the events and faults of the next whole lines to host, a chunk that is being committed. */
void trace_ftrace_take(
    struct trace_ftrace *, struct trace_chunk *host, struct trace_str lines, bool is_last);

/* The parse of such a host, which does all its work in the commit. */
void trace_ftrace_parse_nothing(const void *context, struct trace_chunk *chunk);

void trace_ftrace_free(struct trace_ftrace *reader); /* accepts NULL */

#endif
