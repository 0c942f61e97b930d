/* yajl, set up the one way that every JSON reader here uses it. */
#ifndef TRACE_IMPORT_JSON_PARSER_H
#define TRACE_IMPORT_JSON_PARSER_H

#include <yajl/yajl_parse.h>

#include "base/str.h"

enum trace_json_status {
	TRACE_JSON_WHOLE,
	TRACE_JSON_CUT,
	TRACE_JSON_INVALID,
	TRACE_JSON_TOO_DEEP
};

/* Takes values one after another, and any bytes in strings. Release it with yajl_free(). */
yajl_handle trace_json_parser_new(const yajl_callbacks *callbacks, void *context);

static inline yajl_status
trace_json_feed(yajl_handle parser, struct trace_str text)
{
	return yajl_parse(parser, (const unsigned char *)text.bytes, text.len);
}

/* Copies yajl's words for the error that it met. */
void trace_json_describe_error(yajl_handle parser, char *out, size_t size);

#endif
