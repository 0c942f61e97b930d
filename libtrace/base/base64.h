/* Base64, which is how JSON holds the bytes of a protobuf. */
#ifndef TRACE_BASE_BASE64_H
#define TRACE_BASE_BASE64_H

#include "base/buf.h"

void trace_buf_put_base64(struct trace_buf *buf, struct trace_str bytes);

/* Adds the bytes that text stands for, in the standard or the URL alphabet. False if it is neither.
 */
bool trace_base64_decode(struct trace_str text, struct trace_buf *bytes);

#endif
