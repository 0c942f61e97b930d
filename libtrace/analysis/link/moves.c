#include "analysis/link/moves.h"

/* A chain of links that gets this deep starts a new root. */
enum { MAX_CHAIN_DEPTH = 256 };

void
trace_link_moves_init(struct link_moves *moves, struct link_table *table, size_t max_bytes,
    struct trace_diagnostics *diag)
{
	*moves = (struct link_moves){ .table = table };
	trace_paged_array_init(&moves->items, sizeof(struct link_move), max_bytes, diag);
}

void
trace_link_moves_free(struct link_moves *moves)
{
	trace_paged_array_free(&moves->items);
	free(moves->path.items);
}

struct link_move *
trace_link_move_of(struct link_moves *moves, uint32_t slice)
{
	uint32_t number = trace_link_slice(moves->table, slice)->move;

	if (number != 0)
		return trace_paged_array_at(&moves->items, number, true);
	trace_link_change_slice(moves->table, slice)->move = ++moves->count;

	struct link_move *move = trace_paged_array_at(&moves->items, moves->count, true);

	*move = (struct link_move){ .slice = slice, .left = TRACE_NONE };
	return move;
}

void
trace_link_take_self(struct link_moves *moves, uint32_t slice, int64_t ns)
{
	int64_t *change = &trace_link_move_of(moves, slice)->self_change;

	*change = *change == TRACE_NONE || ns == TRACE_NONE ? TRACE_NONE
							    : trace_subtract_clamped(*change, ns);
}

static bool
has_cause(const struct link_move *move)
{
	return move->kind == MOVE_BY_TIME || move->kind == MOVE_BY_LINK ||
	    move->kind == MOVE_BY_OFFER;
}

static struct link_slice
parent_of(struct link_table *table, const struct link_slice *slice)
{
	return *trace_link_slice(table, trace_link_table_find(table, slice->parent_id));
}

/* A hash of the frames from the slice up to the start of its task. */
static uint64_t
place_of(struct link_moves *moves, struct link_slice slice)
{
	uint64_t hash = 0;

	for (int steps = 0; slice.id != 0 && steps < MAX_CHAIN_DEPTH; steps++) {
		struct link_move move = trace_link_move(moves, slice.move);

		if (move.hop != 0)
			return trace_hash_mix(hash, move.task);
		hash = trace_hash_mix(hash, slice.label);
		slice = parent_of(moves->table, &slice);
	}
	return hash;
}

/*
 * Gives the parent of a link's effect, or zeros for a new root. That is its cause, unless the chain
 * above the cause has taken the same hop before. Then the effect goes beside the slice that took
 * it, or a loop would nest without end.
 */
static struct link_slice
parent_along_link(struct link_moves *moves, uint32_t effect, struct link_slice cause)
{
	uint64_t place = place_of(moves, cause);
	struct link_move *move = trace_link_move_of(moves, effect);
	uint64_t hop = move->hop = trace_hash_mix(place, move->task) | 1;
	struct link_slice above = cause;

	for (int steps = 0; above.parent_id != 0 && steps <= MAX_CHAIN_DEPTH; steps++) {
		bool took_hop = trace_link_move(moves, above.move).hop == hop;

		above = parent_of(moves->table, &above);
		if (took_hop)
			return above;
	}
	return cause.depth < MAX_CHAIN_DEPTH - 1 ? cause : (struct link_slice){ 0 };
}

static void
hang(struct link_slice *slice, const struct link_slice *parent)
{
	slice->parent_id = parent->id;
	slice->depth =
	    parent->id != 0 ? TRACE_MIN(TRACE_MAX(parent->depth, -1), INT32_MAX - 2) + 1 : 0;
	slice->has_moved = true;
}

/* The slice above it, which is its cause if it has one and else its parent, is placed. */
static void
place_under(struct link_moves *moves, uint32_t number, const struct link_move *move, uint32_t above)
{
	struct link_slice parent = *trace_link_slice(moves->table, above);

	if (move->kind == MOVE_BY_LINK)
		parent = parent_along_link(moves, number, parent);

	struct link_slice *slice = trace_link_change_slice(moves->table, number);

	slice->state = PLACED;
	if (has_cause(move) || parent.has_moved)
		hang(slice, &parent);
}

/*
 * The path has come back to a slice that is on it. This cancels one move of that cycle, and takes
 * the path back to the slice whose move it was. It picks the slice that ends first, so the result
 * does not depend on where the cycle was entered. False if the cycle has no move.
 */
static bool
break_cycle(struct link_moves *moves, uint32_t entry)
{
	uint32_t first = UINT32_MAX, number = 0;

	for (size_t at = moves->path.count; at > 0 && number != entry;) {
		number = moves->path.items[--at];

		struct link_move move =
		    trace_link_move(moves, trace_link_slice(moves->table, number)->move);

		if (has_cause(&move))
			first = TRACE_MIN(first, number);
	}
	if (first == UINT32_MAX)
		return false;
	trace_link_move_of(moves, first)->kind = MOVE_CYCLE;
	for (; (number = moves->path.items[moves->path.count - 1]) != first; moves->path.count--)
		trace_link_change_slice(moves->table, number)->state = UNPLACED;
	return true;
}

static void
enter(struct link_moves *moves, uint32_t slice)
{
	trace_link_change_slice(moves->table, slice)->state = BEING_PLACED;
	*TRACE_PUSH(moves->path) = slice;
}

/* A chain of causes may be as long as the trace, so this keeps its own stack. */
void
trace_link_place(struct link_moves *moves, uint32_t slice)
{
	struct link_table *table = moves->table;

	if (trace_link_slice(table, slice)->state == PLACED)
		return;
	enter(moves, slice);
	while (moves->path.count > 0 && !trace_link_table_has_failed(table)) {
		uint32_t number = moves->path.items[moves->path.count - 1];
		const struct link_slice *last = trace_link_slice(table, number);
		struct link_move move = trace_link_move(moves, last->move);
		uint32_t above =
		    has_cause(&move) ? move.cause : trace_link_table_find(table, last->parent_id);
		int state = above != 0 ? trace_link_slice(table, above)->state : PLACED;

		if (state == UNPLACED) {
			enter(moves, above);
		} else if (state == PLACED || !break_cycle(moves, above)) {
			place_under(moves, number, &move, above);
			moves->path.count--;
		}
	}
}
