/* Gives each slice of a track a row: the first that is free below its parent's. */
#ifndef TRACE_EXPORT_TIMELINE_ROWS_H
#define TRACE_EXPORT_TIMELINE_ROWS_H

#include "export/timeline/pyramid.h"

/* All zeros is empty. */
struct rows {
	unsigned count;
	int64_t ends[TRACK_MAX_ROWS];      /* of the last slice in each row */
	int64_t slice_ids[TRACK_MAX_ROWS]; /* of that slice */
	struct trace_map by_slice;         /* from those ids to their rows */
};

/* Sets the row of the event's box, which has its times. Boxes must come by their start. */
void trace_rows_place(struct rows *rows, const struct trace_event *event, struct box *box);

/* Leaves it empty and usable. */
void trace_rows_free(struct rows *rows);

#endif
