/* The stage that takes the events in trace_timeline_order(), and makes each track's tiles. */
#ifndef TRACE_EXPORT_TIMELINE_LAYOUT_H
#define TRACE_EXPORT_TIMELINE_LAYOUT_H

#include "export/timeline/counter.h"
#include "export/timeline/flame_chart.h"
#include "export/timeline/links.h"
#include "export/timeline/rows.h"
#include "stream/stage.h"

struct layout {
	struct trace_stage stage;
	struct links *links;
	int64_t first, last;    /* the trace's times; set them before the first push */
	struct trace_buf index; /* a JSON object for each track, with commas between them */
	uint32_t track_count;
	int64_t samples_end; /* the last sample lasts a while, past the trace's last time */

	/* Of the track in hand. */
	uint64_t key, event_count;
	struct trace_event last_event;
	struct trace_arena *last_arena; /* keeps that event's objects alive */
	struct pyramid pyramid;
	struct rows rows;
	struct flame_chart chart;
	struct counter counter;
	struct trace_buf details, json;
};

/* Borrows both. The stage's finish ends the last track. */
struct layout *trace_layout_new(struct blobs *blobs, struct links *links);

/* A time as the page has it: from the trace's first, and small enough to add and subtract. */
int64_t trace_layout_time(const struct layout *layout, int64_t ts);

#endif
