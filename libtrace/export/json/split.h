/* The sink that writes Chrome trace JSON in parts, each of which loads alone. */
#ifndef TRACE_EXPORT_JSON_SPLIT_H
#define TRACE_EXPORT_JSON_SPLIT_H

#include "stream/stage.h"

/* One of the two is more than 0. */
struct trace_split_opts {
	int64_t max_bytes; /* before compression */
	int64_t period_ns;
};

/*
 * For the path NAME.json it writes NAME.001.json and so on. Borrows path and diag; NULL after
 * trace_fail(). It has stages linked in front of it, and max_bytes is what --memory allows.
 */
struct trace_stage *trace_split_new(const struct trace_split_opts *opts, const char *path,
    size_t max_bytes, struct trace_diagnostics *diag);

#endif
