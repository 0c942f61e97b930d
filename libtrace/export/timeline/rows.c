#include "export/timeline/rows.h"

#include "model/ancestry.h"

void
trace_rows_place(struct rows *rows, const struct trace_event *event, struct box *box)
{
	int64_t id = trace_slice_id(event), parent_id = trace_parent_id(event);
	const struct trace_map_slot *parent =
	    parent_id != 0 ? trace_map_find(&rows->by_slice, trace_key_of_slice(parent_id)) : NULL;
	unsigned row = 0;

	/* A cause that has ended is not drawn above its effect, so a chain does not step down. */
	if (parent != NULL && rows->ends[parent->number] < box->start + (box->dur > 0))
		parent = NULL;
	if (parent != NULL)
		row = TRACE_MIN((unsigned)parent->number + 1, TRACK_MAX_ROWS - 1U);
	while (row < rows->count && row < TRACK_MAX_ROWS - 1 && rows->ends[row] > box->start)
		row++;
	box->row = (uint16_t)row;
	box->rows_below_parent = parent != NULL ? (uint16_t)(row - parent->number) : 0;

	if (row < rows->count)
		trace_map_remove(&rows->by_slice, trace_key_of_slice(rows->slice_ids[row]));
	else
		rows->count++;
	rows->ends[row] = box->start + box->dur;
	rows->slice_ids[row] = id;
	trace_map_put(&rows->by_slice, trace_key_of_slice(id))->number = row;
}

void
trace_rows_free(struct rows *rows)
{
	rows->count = 0;
	trace_map_free(&rows->by_slice);
}
