/* C++ and Rust symbols as people read them. */
#ifndef TRACE_SYMBOLS_DEMANGLE_H
#define TRACE_SYMBOLS_DEMANGLE_H

#include "base/buf.h"

/*
 * Adds name to buf as `perf script` prints it: demangled and without parameters, or unchanged if
 * it is not mangled. The name must not lie in buf.
 */
void trace_buf_put_demangled(struct trace_buf *buf, struct trace_str name);

#endif
