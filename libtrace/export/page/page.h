/* What the flame graph and the timeline share: the top of a page, and safe ways to put text in. */
#ifndef TRACE_EXPORT_PAGE_PAGE_H
#define TRACE_EXPORT_PAGE_PAGE_H

#include "base/diagnostics.h"

/* The scripts of this folder. They go before a page's own, in the same element. */
extern const char *const trace_page_script;

/* Writes a page up to its data: the head with the shared style and the page's own, then body. */
void trace_page_put_top(
    struct trace_buf *html, struct trace_str title, const char *style, const char *body);

/* Writes a JSON string that is safe inside a script element. The text may be in any encoding. */
void trace_page_put_string(struct trace_buf *json, struct trace_str text);

/* Writes the member "losses": what diag has counted as damaged or repaired (see notices.js). */
void trace_page_put_losses(struct trace_buf *json, const struct trace_diagnostics *diag);

/* Writes text so that HTML and XML read it as text. */
void trace_buf_put_markup_text(struct trace_buf *buf, struct trace_str text);

#endif
