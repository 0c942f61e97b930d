/* Makes the instances of a template, and names that differ by an address, one name. */
#ifndef TRACE_ANALYSIS_SIMPLIFY_H
#define TRACE_ANALYSIS_SIMPLIFY_H

#include "base/buf.h"

/* Adds name to out: demangled, with <$> for template arguments and 0x$ for each address. */
void trace_simplify(struct trace_buf *out, struct trace_str name);

#endif
