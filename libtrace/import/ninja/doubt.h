/* Tells whether the evidence settles which lines belong to the last build. */
#ifndef TRACE_IMPORT_NINJA_DOUBT_H
#define TRACE_IMPORT_NINJA_DOUBT_H

#include "import/ninja/evidence.h"

/* For members that are marked, by the order of the lines or else by their mtimes. */
void trace_ninja_find_doubt(
    const struct search *search, bool is_by_order, struct ninja_build *build);

#endif
