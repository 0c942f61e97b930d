#include "sort/reduce.h"

struct new_run {
	struct trace_shelf *shelf;
	uint64_t run;
};

static int
add_to_run(void *context, struct trace_batch *batch)
{
	const struct new_run *to = context;

	return trace_shelf_add(to->shelf, batch, 0, to->run);
}

static int
compare_ranks(const void *left, const void *right)
{
	const struct trace_piece *a = *(struct trace_piece *const *)left;
	const struct trace_piece *b = *(struct trace_piece *const *)right;

	return (a->rank > b->rank) - (a->rank < b->rank);
}

static int
compare_starts(const void *left, const void *right)
{
	const struct trace_piece *a = *(struct trace_piece *const *)left;
	const struct trace_piece *b = *(struct trace_piece *const *)right;

	return a->first != b->first ? (a->first > b->first) - (a->first < b->first)
				    : compare_ranks(left, right);
}

/* How many pieces make up the runs that fit: two runs at least. A run opens one piece at a time. */
static size_t
group_size(struct trace_piece *const *pieces, size_t count, size_t max_open_bytes)
{
	size_t size = 0, bytes = 0;

	for (size_t runs = 0; size < count; runs++) {
		size_t end = size, largest = 0;

		for (; end < count && pieces[end]->run == pieces[size]->run; end++)
			largest = TRACE_MAX(largest, pieces[end]->open_bytes);
		bytes += largest;
		if (runs >= 2 && bytes > max_open_bytes)
			break;
		size = end;
	}
	return size;
}

/* The new run gets new ranks, so the groups keep their order by being merged one after another. */
static int
merge_group(struct trace_shelf *shelf, struct trace_piece_list group)
{
	struct new_run run = { shelf, ++shelf->next_rank };
	struct trace_merge merge = { .shelf = shelf, .emit = add_to_run, .context = &run };

	qsort(group.items, group.count, sizeof(*group.items), compare_starts);

	int status = trace_merge_run(&merge, &group, INT64_MAX);

	trace_merge_free(&merge);
	return status;
}

int
trace_shelf_reduce(struct trace_shelf *shelf, struct trace_piece_list *taken, size_t max_open_bytes)
{
	int status = 0;

	while (shelf->pieces.count > 0)
		*TRACE_PUSH(*taken) = trace_heap_pop(&shelf->pieces);
	qsort(taken->items, taken->count, sizeof(*taken->items), compare_ranks);
	for (size_t at = 0, size = 1; at < taken->count; at += size) {
		if (status < 0) {
			trace_shelf_discard(shelf, taken->items[at]);
			size = 1;
			continue;
		}
		size = group_size(taken->items + at, taken->count - at, max_open_bytes);
		status =
		    merge_group(shelf, (struct trace_piece_list){ taken->items + at, size, size });
	}
	taken->count = 0;
	return status < 0 ? -1 : trace_shelf_settle(shelf);
}
