/*
 * A profile's drop_frames and keep_frames: regular expressions for functions, such as the inside
 * of malloc(), that are to be left out of every stack together with all that they call.
 */
#ifndef TRACE_IMPORT_PPROF_DROP_H
#define TRACE_IMPORT_PPROF_DROP_H

#include "import/pprof/profile.h"

/* Sets dropped_frames in each location of a resolved profile. False for an unusable expression. */
bool trace_pprof_mark_dropped(struct pprof_profile *profile);

#endif
