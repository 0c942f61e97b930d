/*
 * The arrows of the page: the links of flows, and those from a stated parent to its child. They
 * are noted by slice id as the events arrive, and stored by place once every slice has its row.
 */
#ifndef TRACE_EXPORT_TIMELINE_LINKS_H
#define TRACE_EXPORT_TIMELINE_LINKS_H

#include "export/timeline/blobs.h"
#include "export/timeline/tile.h"

struct links;

/* Borrows blobs, and reports to its diagnostics. The calls below give 0, or -1. */
struct links *trace_links_new(struct blobs *blobs, size_t max_bytes);
void trace_links_free(struct links *links);

/* Takes every event, before any is placed. */
int trace_links_note(struct links *links, const struct trace_event *event);

/* If the slice has links, remembers where it is drawn, and sets BOX_HAS_LINKS. */
int trace_links_place(struct links *links, int64_t slice_id, uint32_t track, struct box *box);

/* Adds the links whose slices are both drawn to the blobs, and writes their part of the index. */
int trace_links_store(struct links *links, struct trace_buf *json);

#endif
