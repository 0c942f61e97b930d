/* A list of records of one size that is read back in order. A long one moves to a temporary file.
 */
#ifndef TRACE_BASE_SPILL_ARRAY_H
#define TRACE_BASE_SPILL_ARRAY_H

#include "base/buf.h"
#include "base/spill_file.h"

/* All zeros is empty. */
struct trace_spill_array {
	struct trace_spill_file file; /* the first records */
	struct trace_buf tail;        /* the rest */
};

/* These two return 0, or -1 after trace_fail(). */
int trace_spill_array_add(struct trace_spill_array *array, const void *record, size_t record_bytes,
    struct trace_diagnostics *diag);

/* Calls visit for each record, which is aligned as malloc() aligns it. */
int trace_spill_array_visit(const struct trace_spill_array *array, size_t record_bytes,
    void (*visit)(void *context, const void *record), void *context,
    struct trace_diagnostics *diag);

void trace_spill_array_free(struct trace_spill_array *array);

#endif
