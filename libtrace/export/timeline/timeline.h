/*
 * A timeline of any size as one page.
 *
 *     events -> sort by track (tracks.h) -> boxes (layout.h) -> tiles (pyramid.h) -> blobs.h
 *
 * The page is the files of this folder and of export/page/, followed by the blobs. Its scripts
 * start at page.js.
 */
#ifndef TRACE_EXPORT_TIMELINE_TIMELINE_H
#define TRACE_EXPORT_TIMELINE_TIMELINE_H

#include "export/sink.h"

trace_sink_maker trace_timeline_sink_new;

#endif
