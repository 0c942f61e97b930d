/* Gives one name to the instances of a template, overloads, and names that differ by a number. */
#ifndef TRACE_ANALYSIS_SIMPLIFY_H
#define TRACE_ANALYSIS_SIMPLIFY_H

#include "base/buf.h"

/*
 * Adds name to out: demangled, with <$> for template arguments, 0x$ for an address and #$ for a
 * serial number, and without parameter lists or py-spy's line number.
 */
void trace_simplify(struct trace_buf *out, struct trace_str name);

#endif
