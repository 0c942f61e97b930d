/*
 * Builds the tiles of one track after another, as a tree with the finest at the bottom.
 *
 *     level 1   [ longest boxes of a and b | summary of a | summary of b ]
 *     level 0   [ a: its other boxes ]  [ b: its other boxes ]
 *
 * Boxes enter at level 0. When a tile is full, its longest boxes move up into the tile above, and
 * all the rest of it is summed up there as clusters. So each box is stored once, in the coarsest
 * tile that needs it. The page opens a tile only when the summary's grain is wide enough to see,
 * and the finest tiles can be left out of the file without leaving a gap in the picture.
 */
#ifndef TRACE_EXPORT_TIMELINE_PYRAMID_H
#define TRACE_EXPORT_TIMELINE_PYRAMID_H

#include "export/timeline/blobs.h"
#include "export/timeline/tile.h"

/* Each level has at most half the tiles of the one below. */
enum { PYRAMID_LEVELS = 48 };

/* What does not fit a track's rows shares the last. */
enum { TRACK_MAX_ROWS = 1000 };

/* Set blobs; the rest start as zeros. */
struct pyramid {
	struct blobs *blobs;
	bool is_counter;     /* set it before a track's first box */
	uint64_t box_count;  /* of the track so far */
	unsigned row_count;  /* of the track so far */
	unsigned top_level;  /* the highest that holds anything */
	uint32_t tile_count; /* of all tracks */
	struct tile levels[PYRAMID_LEVELS];
	struct trace_buf shapes, details, grid;
};

/* These give 0, or -1 after trace_fail(). Boxes should come roughly in the order of time. */
int trace_pyramid_add(struct pyramid *pyramid, struct box box, const struct trace_stack *stack,
    struct trace_str details);

/* Stores the rest of a track that has boxes, and gives the id of its top tile. */
int trace_pyramid_end_track(struct pyramid *pyramid, uint32_t *top_id);

void trace_pyramid_free(struct pyramid *pyramid);

#endif
