/* The table of functions that Go keeps for its own tracebacks, and that stripping leaves in. */
#ifndef TRACE_SYMBOLS_GO_FUNCTIONS_H
#define TRACE_SYMBOLS_GO_FUNCTIONS_H

#include "symbols/image.h"

typedef void trace_function_visitor(
    void *context, uint64_t address, uint64_t size, struct trace_str name);

/* Visits each function, if the file has such a table in the layout of Go 1.18 and later. */
void trace_go_visit_functions(
    const struct trace_image *, trace_function_visitor *visit, void *context);

#endif
