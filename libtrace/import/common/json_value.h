/* JSON text to a typed value, for formats that are one document. */
#ifndef TRACE_IMPORT_JSON_VALUE_H
#define TRACE_IMPORT_JSON_VALUE_H

#include "base/buf.h"
#include "import/common/json_parser.h"

struct trace_json_result {
	enum trace_json_status status;
	size_t len;     /* how far it read: past the value, or to the fault */
	char fault[80]; /* what is invalid */
	bool is_mended;
};

/* Adds the value at the start of text to out. A number at the very end counts as cut. */
struct trace_json_result trace_json_parse_value(struct trace_str text, struct trace_buf *out);

/* The same, but text that only json_mend.h can make valid is accepted too. */
struct trace_json_result trace_json_parse_mended(struct trace_str text, struct trace_buf *out);

/* Whether text starts with an object that has this member, as far as text goes. */
bool trace_json_has_member(struct trace_str text, const char *key);

/* The same for a list that ends in NULL: the key that comes first in the object, or NULL. */
const char *trace_json_first_member(struct trace_str text, const char *const *keys);

#endif
