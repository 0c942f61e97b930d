/* Formats that are known but not read. Naming them is kinder than a guess, and is no damage. */
#ifndef TRACE_IMPORT_FOREIGN_H
#define TRACE_IMPORT_FOREIGN_H

#include "base/str.h"

/* Says what an input with this head is, and how to convert it. NULL if it is none of them. */
const char *trace_foreign_describe(struct trace_str head);

#endif
