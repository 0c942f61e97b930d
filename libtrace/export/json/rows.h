/*
 * Perfetto drops a slice that does not nest with the others of its thread or async id. Such a slice
 * moves to a row: a made-up thread beside its own. An extra member keeps its true tid.
 */
#ifndef TRACE_EXPORT_JSON_ROWS_H
#define TRACE_EXPORT_JSON_ROWS_H

#include "base/map.h"
#include "model/event.h"

/* All zeros is ready for use. */
struct trace_json_rows {
	struct trace_map by_thread; /* to a heap of its rows, by the end of each one's last slice */
	size_t count;
	struct trace_buf text, merged;
};

/* Slices must come in the order of their ends. The new track and members go into arena. */
void trace_json_move_to_row(
    struct trace_json_rows *, struct trace_event *slice, struct trace_arena *arena);

void trace_json_rows_free(struct trace_json_rows *rows);

#endif
