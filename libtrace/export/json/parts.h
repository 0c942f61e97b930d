/*
 * The files of a split trace. Their events gather in a temporary file, so that none is written
 * before all are known to fit. Calls give 0, or -1 after trace_fail().
 */
#ifndef TRACE_EXPORT_JSON_PARTS_H
#define TRACE_EXPORT_JSON_PARTS_H

#include "base/diagnostics.h"
#include "model/extent.h"

/* What marking an event as shared adds to its text, at most. */
enum { TRACE_PART_MARK_BYTES = 64 };

struct trace_json_parts;

/* Borrows both. NULL on failure. */
struct trace_json_parts *trace_json_parts_new(const char *path, struct trace_diagnostics *diag);
void trace_json_parts_free(struct trace_json_parts *parts);

/* Every part gets the names and the small top-level members; the first gets the large ones too. */
void trace_json_parts_add_meta(struct trace_json_parts *parts, const struct trace_event *meta);

/*
 * Adds what trace_json_put_event() wrote to the open part. end is TRACE_NONE unless it lasts. A
 * slice that crosses an edge has children in other parts, so it then states self, unless that is
 * TRACE_NONE.
 */
int trace_json_parts_add(
    struct trace_json_parts *parts, struct trace_str event, int64_t end, int64_t self);

/* The most that the open part would take if it were closed now. */
uint64_t trace_json_parts_bytes(struct trace_json_parts *parts);

/* Closes the open part and opens the next, which repeats the slices that end after ts. */
int trace_json_parts_cut(struct trace_json_parts *parts, int64_t ts);

/* Closes the last part and writes all the files. Each states the bounds, and its own period. */
int trace_json_parts_write(struct trace_json_parts *parts, const struct trace_extent *extent);

#endif
