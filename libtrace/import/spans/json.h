/* Reads spans from JSON: one document of any size, or many, such as one on each line. */
#ifndef TRACE_IMPORT_SPANS_JSON_H
#define TRACE_IMPORT_SPANS_JSON_H

#include "import/spans/records.h"

struct span_format {
	const struct record_schema *document;
	/* How a line starts if it is sure to start a document. May be NULL. */
	const char *document_start;
	size_t reader_bytes; /* of its state, which starts with a span_reader, and as zeros */
	void (*free_reader)(struct span_reader *); /* its own members only; may be NULL */
};

/* For recognisers: which of the keys comes first in the first object, which may lie in arrays. */
const char *trace_spans_first_key(struct trace_str head, const char *const *keys);

static inline bool
trace_spans_mention(struct trace_str head, const char *text)
{
	return memmem(head.bytes, head.len, text, strlen(text)) != NULL;
}

int trace_spans_read_json(struct trace_import *import, const struct span_format *format);

/* The same for JSON within another input. It reads all of source, on this thread. */
void trace_spans_read_inner_json(
    struct trace_source *source, const struct record_schema *document, struct span_reader *reader);

#endif
