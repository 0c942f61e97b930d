/*
 * Rewrites what Python and PyTorch pass off as JSON, so that yajl takes it. It knows strings and
 * brackets, and leaves the grammar to yajl.
 *
 *	NaN, Infinity, inf          become the strings "NaN" and "Infinity", as in Chrome's traces
 *	True, False, None           become true, false and null
 *	{"a": 1,}  [1,]  {"a": ,}   lose the comma, or gain a null
 *	"C:\Users\new"              one unknown escape makes each backslash of the string literal
 *	a raw tab or line break     is escaped
 *	half a surrogate pair       becomes U+FFFD; yajl would fuse it with the next escape
 */
#ifndef TRACE_IMPORT_JSON_MEND_H
#define TRACE_IMPORT_JSON_MEND_H

#include "base/buf.h"
#include "import/common/json_parser.h"

struct trace_json_mending {
	enum trace_json_status status; /* a whole value may still break the grammar */
	size_t len;                    /* of a whole value, in the text */
	bool is_changed;
};

/* Replaces out with the mended value that text starts with, or with as much as is sound. */
struct trace_json_mending trace_json_mend(struct trace_str text, struct trace_buf *out);

/* For text that yajl has accepted. */
bool trace_json_has_lone_surrogate(struct trace_str text);

#endif
