#include "export/timeline/pyramid.h"

enum {
	TILE_BOXES = 4096,
	TILE_BYTES = 4 << 20, /* of names, stacks and details */
	FAN_OUT = 8,          /* a tile passes up an eighth of its shapes, so eight fill the next */
	MIN_COLUMNS = 16,     /* of a summary, however many rows it has */
	TOP_BOXES = 64,       /* every track's top tile is in the page, so it must be small */
};

static unsigned
bit_length(uint64_t number)
{
	return number == 0 ? 0 : 64 - (unsigned)__builtin_clzll(number);
}

/* Moves up to an eighth of the boxes into above: those from some power of two long. */
static void
promote_longest(struct tile *tile, struct tile *above)
{
	size_t counts[64] = { 0 }, room = tile->boxes.count / FAN_OUT, kept = 0;
	unsigned kept_bits = 63;

	for (size_t i = 0; i < tile->boxes.count; i++)
		counts[bit_length((uint64_t)tile->boxes.items[i].dur)]++;
	for (; kept_bits > 0 && counts[kept_bits] <= room; kept_bits--)
		room -= counts[kept_bits];
	for (size_t i = 0; i < tile->boxes.count; i++) {
		const struct box *box = &tile->boxes.items[i];

		if (bit_length((uint64_t)box->dur) > kept_bits)
			trace_tile_copy_box(above, tile, box);
		else
			tile->boxes.items[kept++] = *box;
	}
	tile->boxes.count = kept;
}

/* The times that a tile covers, with the longest thing in it for its grain. */
static struct summary
measure(const struct tile *tile, size_t *row_count)
{
	struct summary summary = { .start = INT64_MAX, .end = INT64_MIN };

	*row_count = 1;
	for (size_t i = 0; i < tile->boxes.count; i++) {
		const struct box *box = &tile->boxes.items[i];

		summary.start = TRACE_MIN(summary.start, box->start);
		summary.end = TRACE_MAX(summary.end, box->start + box->dur);
		summary.grain_ns = TRACE_MAX(summary.grain_ns, box->dur);
		*row_count = TRACE_MAX(*row_count, box->row + (size_t)1);
	}
	for (size_t i = 0; i < tile->summaries.count; i++) {
		const struct summary *below = &tile->summaries.items[i];

		summary.start = TRACE_MIN(summary.start, below->start);
		summary.end = TRACE_MAX(summary.end, below->end);
		summary.grain_ns = TRACE_MAX(summary.grain_ns, below->grain_ns);
	}
	for (size_t i = 0; i < tile->clusters.count; i++)
		*row_count = TRACE_MAX(*row_count, tile->clusters.items[i].row + (size_t)1);
	return summary;
}

/* A cell for each row and each period of 2^shift ns. What starts in one cell is one cluster. */
struct grid {
	struct cluster *cells;
	size_t column_count;
	int64_t first_column;
	unsigned shift;
};

static void
add_to_grid(const struct grid *grid, const struct cluster *part)
{
	size_t column = (size_t)((part->start >> grid->shift) - grid->first_column);
	struct cluster *cell = &grid->cells[part->row * grid->column_count + column];

	if (cell->count == 0) {
		*cell = *part;
		return;
	}
	cell->start = TRACE_MIN(cell->start, part->start);
	cell->end = TRACE_MAX(cell->end, part->end);
	cell->count += part->count;
	cell->busy_ns += part->busy_ns;
	cell->low = TRACE_MIN(cell->low, part->low);
	cell->high = TRACE_MAX(cell->high, part->high);
	if (part->longest_ns > cell->longest_ns) {
		cell->longest_ns = part->longest_ns;
		cell->color = part->color;
	}
}

/* Adds a summary of tile to above, and gives its grain. */
static int64_t
summarize(struct pyramid *pyramid, const struct tile *tile, uint32_t id, struct tile *above)
{
	size_t row_count;
	struct summary summary = measure(tile, &row_count);
	size_t cluster_budget = TRACE_MAX(tile->boxes.count, tile->clusters.count) / FAN_OUT;
	uint64_t columns = TRACE_MAX(cluster_budget * 3 / 2 / row_count, 2 * (size_t)MIN_COLUMNS);
	struct grid grid = { .shift =
				 bit_length((uint64_t)(summary.end - summary.start) / columns) };

	grid.first_column = summary.start >> grid.shift;
	grid.column_count = (size_t)((summary.end >> grid.shift) - grid.first_column) + 1;

	size_t cell_count = row_count * grid.column_count, bytes = cell_count * sizeof(*grid.cells);

	grid.cells = memset(trace_buf_room(&pyramid->grid, bytes), 0, bytes);
	for (size_t i = 0; i < tile->clusters.count; i++)
		add_to_grid(&grid, &tile->clusters.items[i]);
	for (size_t i = 0; i < tile->boxes.count; i++) {
		const struct box *box = &tile->boxes.items[i];
		double value = pyramid->is_counter ? box->value : 0;

		add_to_grid(&grid,
		    &(struct cluster){ box->start, box->start + box->dur, 1, (double)box->dur,
			box->dur, value, value, box->row, trace_tile_color(tile, box) });
	}
	for (size_t i = 0; i < cell_count; i++) {
		if (grid.cells[i].count > 0) {
			*TRACE_PUSH(above->clusters) = grid.cells[i];
			summary.cluster_count++;
		}
	}
	summary.id = id;
	summary.grain_ns = TRACE_MAX(summary.grain_ns, INT64_C(1) << grid.shift);
	*TRACE_PUSH(above->summaries) = summary;
	return summary.grain_ns;
}

/* Stores the tile under the next id, and empties it. */
static int
store(struct pyramid *pyramid, struct tile *tile, int64_t grain_ns)
{
	struct blob shapes = { BLOB_TILE, pyramid->tile_count, grain_ns,
		.box_count = tile->boxes.count };
	struct blob details = { BLOB_DETAILS, pyramid->tile_count,
		.grain_ns = TRACE_MIN(grain_ns, BLOB_ESSENTIAL - 1) };

	pyramid->tile_count++;
	trace_tile_encode(tile, pyramid->is_counter, &pyramid->shapes, &pyramid->details);
	trace_tile_clear(tile);
	if (pyramid->details.len > 0 &&
	    trace_blobs_add(pyramid->blobs, details, &pyramid->details) != 0)
		return -1;
	return trace_blobs_add(pyramid->blobs, shapes, &pyramid->shapes);
}

static int
pass_up(struct pyramid *pyramid, unsigned level)
{
	struct tile *tile = &pyramid->levels[level], *above = tile + 1;

	pyramid->top_level = TRACE_MAX(pyramid->top_level, level + 1);
	promote_longest(tile, above);
	return store(pyramid, tile, summarize(pyramid, tile, pyramid->tile_count, above));
}

static bool
is_full(const struct tile *tile)
{
	size_t bytes =
	    tile->texts.len + tile->details.len + tile->frames.count * sizeof(struct tile_frame);

	if (tile->summaries.count == 0)
		return tile->boxes.count == TILE_BOXES || bytes >= TILE_BYTES;
	return tile->summaries.count >= (bytes >= TILE_BYTES ? 2 : FAN_OUT);
}

int
trace_pyramid_add(struct pyramid *pyramid, struct box box, const struct trace_stack *stack,
    struct trace_str details)
{
	pyramid->box_count++;
	pyramid->row_count = TRACE_MAX(pyramid->row_count, box.row + 1U);
	trace_tile_add(&pyramid->levels[0], box, stack, details);
	for (unsigned level = 0; is_full(&pyramid->levels[level]); level++) {
		if (pass_up(pyramid, level) != 0)
			return -1;
	}
	return 0;
}

int
trace_pyramid_end_track(struct pyramid *pyramid, uint32_t *top_id)
{
	unsigned level = 0;

	for (;; level++) {
		const struct tile *tile = &pyramid->levels[level];

		if (level == pyramid->top_level && tile->boxes.count <= TOP_BOXES &&
		    tile->summaries.count <= 1)
			break;
		if (tile->boxes.count + tile->summaries.count > 0 && pass_up(pyramid, level) != 0)
			return -1;
	}
	*top_id = pyramid->tile_count;
	pyramid->box_count = pyramid->row_count = pyramid->top_level = 0;
	return store(pyramid, &pyramid->levels[level], BLOB_ESSENTIAL);
}

void
trace_pyramid_free(struct pyramid *pyramid)
{
	for (size_t i = 0; i < PYRAMID_LEVELS; i++)
		trace_tile_free(&pyramid->levels[i]);
	trace_buf_free(&pyramid->shapes);
	trace_buf_free(&pyramid->details);
	trace_buf_free(&pyramid->grid);
}
