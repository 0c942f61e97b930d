/* What the page and the picture share. */
#ifndef TRACE_EXPORT_FLAME_STYLE_H
#define TRACE_EXPORT_FLAME_STYLE_H

#include "model/event.h"

enum { TRACE_FLAME_COLORS = 14, TRACE_FLAME_WAIT_COLOR = TRACE_FLAME_COLORS - 1 };

/* As "#rrggbb". Dark text is legible on each. */
extern const char *const trace_flame_palette[TRACE_FLAME_COLORS];

/*
 * An index into the palette: blue for the leaf of a wait, grey for what has no symbol, a green for
 * JIT code, and else the colour of a flame.
 */
unsigned trace_flame_color(const struct trace_text *name);

#endif
