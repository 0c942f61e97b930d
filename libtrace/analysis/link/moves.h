/*
 * Where slices are to hang. A slice that may have a cause gets a move. The causes are entered into
 * the moves in rising rank: a header around it, then a link, then an offer. Placing a slice carries
 * out its move in the table, after those of all its new ancestors.
 */
#ifndef TRACE_ANALYSIS_LINK_MOVES_H
#define TRACE_ANALYSIS_LINK_MOVES_H

#include "analysis/link/table.h"

enum move_kind {
	MOVE_NONE,
	MOVE_BY_TIME,  /* a header under the slice around it, or a slice under its header */
	MOVE_BY_LINK,  /* under the slice that the link left */
	MOVE_BY_OFFER, /* under the slice that offers the key that it wants */
	MOVE_MISSING_CAUSE,
	MOVE_CYCLE, /* it would have become its own ancestor */
};

struct link_move {
	uint32_t slice, cause; /* numbers in the table */
	enum move_kind kind;
	uint32_t offer;      /* the latest with the key that it wants, when the slice came */
	uint64_t wants;      /* see model/causes.h */
	int64_t left;        /* when its link left, or TRACE_NONE */
	uint64_t task;       /* a hash that tells one effect of a link from another */
	uint64_t hop;        /* a hash of the place that its link left, and of its task; or 0 */
	int64_t self_change; /* TRACE_NONE if its self time is no longer known */
};

struct link_moves {
	struct link_table *table;
	struct trace_paged_array items; /* numbered from 1 */
	uint32_t count;
	TRACE_ARRAY(uint32_t) path; /* slices being placed; each waits for the next */
};

/* Borrows the table and diag. */
void trace_link_moves_init(
    struct link_moves *, struct link_table *, size_t max_bytes, struct trace_diagnostics *diag);
void trace_link_moves_free(struct link_moves *moves);

/* Move 0 is all zeros. */
static inline struct link_move
trace_link_move(struct link_moves *moves, uint32_t number)
{
	return *(struct link_move *)trace_paged_array_at(&moves->items, number, false);
}

/* Gives the slice's move, which it makes if need be. The pointer lasts until the next call. */
struct link_move *trace_link_move_of(struct link_moves *moves, uint32_t slice);

/* Takes time off a slice's self, which becomes unknown if the time is TRACE_NONE. */
void trace_link_take_self(struct link_moves *moves, uint32_t slice, int64_t ns);

/* Gives the slice's record its final parent and depth. All causes must have been entered. */
void trace_link_place(struct link_moves *moves, uint32_t slice);

#endif
