/* What the output formats share. Each is a sink that borrows its options and output, and never
 * commits. */
#ifndef TRACE_EXPORT_SINK_H
#define TRACE_EXPORT_SINK_H

#include "base/limits.h"
#include "base/output.h"
#include "stream/stage.h"

/* All zeros is the default. */
struct trace_export_opts {
	const char *format; /* NULL: text */
	const char *fields; /* NULL: the format's own */
	const char *weight; /* of a call tree: "cost" (or NULL) or "count" */
	const char *title;  /* of a page or a picture; NULL: the format chooses */
	char *const *paths; /* of the inputs, for a page that names them */
	size_t path_count;
	int64_t max_page_bytes; /* of a timeline */
	int64_t max_bytes;      /* what --memory allows the whole tool */
	bool has_header;
	bool is_raw;      /* events as they come, not sliced first */
	bool is_relative; /* times count from the first event */
};

static inline size_t
trace_export_max_bytes(const struct trace_export_opts *opts)
{
	return opts->max_bytes > 0 ? (size_t)opts->max_bytes : TRACE_DEFAULT_MAX_BYTES;
}

/* Gives NULL, after trace_fail(), if the options do not suit the format. */
typedef struct trace_stage *trace_sink_maker(const struct trace_export_opts *opts,
    struct trace_output *output, struct trace_diagnostics *diag);

#endif
