/*
 * A tile is a piece of one track that the page can decode by itself. It holds boxes, which are
 * drawn one by one, and for each tile below it a summary, which is drawn while that tile's boxes
 * are too narrow to see. tile.js reads what trace_tile_encode() writes.
 */
#ifndef TRACE_EXPORT_TIMELINE_TILE_H
#define TRACE_EXPORT_TIMELINE_TILE_H

#include "base/buf.h"
#include "base/map.h"
#include "model/event.h"

/* Bits of a box's flags. Those below them are the event's TRACE_FLAGS_SHOWN and FILTERED. */
enum { BOX_INSTANT = 1 << 13, BOX_HAS_LINKS = 1 << 14 };

/* A slice, an instant, a frame of a flame chart, or the time for which a counter held a value. */
struct box {
	int64_t start, dur; /* the start counts from the trace's first time */
	union {
		int64_t self; /* or TRACE_NONE */
		double value; /* on a counter's track */
	};
	uint32_t frame;                   /* an index into the tile's frames */
	uint32_t details_at, details_len; /* within the tile's details */
	uint16_t row;
	uint16_t rows_below_parent; /* 0 if its parent is not on the track */
	uint16_t flags;
};

/* Boxes of one row that lie too close together to tell apart. */
struct cluster {
	int64_t start, end;
	uint64_t count;
	double busy_ns;     /* the sum of their durations */
	int64_t longest_ns; /* the longest box gives the colour */
	double low, high;   /* of a counter's values */
	uint16_t row;
	uint8_t color;
};

/* What a tile knows of a tile below it. */
struct summary {
	uint32_t id;
	int64_t start, end;
	int64_t grain_ns; /* the clusters hide nothing that is longer than this */
	size_t cluster_count;
};

struct tile_name {
	uint64_t hash;
	uint32_t at, name_len, category_len; /* within the tile's texts */
	uint8_t color;
};

/* A node of the tree of the tile's stacks. */
struct tile_frame {
	uint64_t hash;
	uint32_t parent; /* its index + 1, or 0 for a root */
	uint32_t name;
};

/* All zeros is empty. */
struct tile {
	TRACE_ARRAY(struct box) boxes;
	TRACE_ARRAY(struct summary) summaries;
	TRACE_ARRAY(struct cluster) clusters; /* those of each summary in turn */
	TRACE_ARRAY(struct tile_frame) frames;
	TRACE_ARRAY(struct tile_name) names;
	struct trace_buf texts, details;
	struct trace_map frame_numbers, name_numbers; /* from a hash to an index + 1 */
};

/* Adds a box for the last frame of stack. Its frame and details are set here. */
void trace_tile_add(
    struct tile *tile, struct box box, const struct trace_stack *stack, struct trace_str details);

/* Adds a copy of a box of another tile. */
void trace_tile_copy_box(struct tile *tile, const struct tile *from, const struct box *box);

static inline uint8_t
trace_tile_color(const struct tile *tile, const struct box *box)
{
	return tile->names.items[tile->frames.items[box->frame].name].color;
}

/* The details are kept apart, since only a click needs them. They stay empty if no box has any. */
void trace_tile_encode(
    const struct tile *tile, bool is_counter, struct trace_buf *shapes, struct trace_buf *details);

void trace_tile_clear(struct tile *tile); /* keeps its memory */
void trace_tile_free(struct tile *tile);

#endif
