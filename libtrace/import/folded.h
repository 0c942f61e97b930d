/* Folded stacks: a line of "root;caller;leaf COUNT" for each. */
#ifndef TRACE_IMPORT_FOLDED_H
#define TRACE_IMPORT_FOLDED_H

#include "stream/import.h"

bool trace_folded_recognise(struct trace_str head);
int trace_folded_read(struct trace_import *import);

#endif
