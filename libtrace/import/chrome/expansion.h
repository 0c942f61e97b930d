/* What expand.c and v8.c share while they turn a document's profiles into samples. */
#ifndef TRACE_IMPORT_CHROME_EXPANSION_H
#define TRACE_IMPORT_CHROME_EXPANSION_H

#include "import/chrome/frame_table.h"
#include "model/value.h"
#include "stream/import.h"

enum { CHROME_MICROSECONDS = 3, CHROME_SECONDS = 9 }; /* digits down to a nanosecond */

struct chrome_expansion {
	struct trace_import *import;
	uint64_t offset; /* of the document's end, for messages */
	struct trace_builder builder;
	int status; /* once it is -1, nothing more is added */
};

/* Adds a sample whose leaf is the frame with this id. The caller sets its track. NULL on failure.
 */
struct trace_event *trace_chrome_add_sample(struct chrome_expansion *expansion,
    struct chrome_frame_table *table, struct trace_str id, struct trace_str event, int64_t ts);

/* The same thread in the builder's batch. NULL stands for no thread. */
const struct trace_track *trace_chrome_same_thread(
    struct chrome_expansion *expansion, const struct trace_track *track);

void trace_chrome_push_samples(struct chrome_expansion *expansion);

static inline struct trace_str
chrome_member(struct trace_str object, const char *path)
{
	return trace_value_find(object, trace_str_of(path));
}

static inline int64_t
chrome_number_or(struct trace_str value, int scale, int64_t otherwise)
{
	int64_t number;

	return trace_parse_decimal(trace_value_text(value), scale, &number) ? number : otherwise;
}

#endif
