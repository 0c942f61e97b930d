/* Decides what event each sample type of a profile becomes. */
#ifndef TRACE_IMPORT_PPROF_TYPES_H
#define TRACE_IMPORT_PPROF_TYPES_H

#include "import/pprof/samples.h"

/* Passes on the samples of every type, the default's first. 0, or -1 after trace_fail(). */
int trace_pprof_push_types(struct trace_import *import, struct pprof_profile *profile);

#endif
