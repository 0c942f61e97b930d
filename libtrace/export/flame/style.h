/* What the page and the picture share. */
#ifndef TRACE_EXPORT_FLAME_STYLE_H
#define TRACE_EXPORT_FLAME_STYLE_H

#include "model/event.h"

enum { TRACE_FLAME_COLORS = 13 };

/* As "#rrggbb". Dark text is legible on each. */
extern const char *const trace_flame_palette[TRACE_FLAME_COLORS];

/* An index into the palette: grey for what has no symbol, a green for JIT code, else a flame's. */
unsigned trace_flame_color(const struct trace_text *name);

/* Writes text so that HTML and XML read it as text. */
void trace_buf_put_markup_text(struct trace_buf *buf, struct trace_str text);

#endif
