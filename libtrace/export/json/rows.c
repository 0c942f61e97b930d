#include "export/json/rows.h"

#include <inttypes.h>

#include "base/heap.h"
#include "model/value.h"
#include "stream/parts.h"

/* Rows past this many are used only once, so that none need be remembered. */
enum { MAX_REUSED_ROWS = 1 << 16 };

/* The row that has been free the longest, or a new one. They count from 1. */
static uint64_t
take_row(struct trace_json_rows *rows, uint64_t key, const struct trace_event *slice)
{
	struct trace_heap *heap = trace_map_get(&rows->by_thread, key);
	/* Perfetto would nest two instants of one time, so an instant takes up a nanosecond. */
	struct trace_heap_item row = { .time = trace_add_clamped(trace_event_end(slice),
					   slice->type == TRACE_TYPE_INSTANT) };

	if (heap != NULL && heap->items[0].time <= slice->ts) {
		row.rank = heap->items[0].rank;
		trace_heap_replace(heap, row);
		return row.rank;
	}
	if (++rows->count > MAX_REUSED_ROWS)
		return rows->count;
	if (heap == NULL)
		heap = trace_map_put(&rows->by_thread, key)->pointer = TRACE_NEW(struct trace_heap);
	row.rank = heap->count + 1;
	trace_heap_push(heap, row);
	return row.rank;
}

static const struct trace_text *
true_tid_member(struct trace_buf *text, const struct trace_track *track, struct trace_arena *arena)
{
	text->len = 0;
	trace_value_put_tag(text, TRACE_VALUE_OBJECT);
	trace_value_put_string(text, TRACE_STR(TRACE_TRUE_TID_KEY));
	trace_value_put_valid(text,
	    (track->traits & TRACE_TRACK_TID_QUOTED) != 0 ? TRACE_VALUE_STRING : TRACE_VALUE_NUMBER,
	    trace_text_str(track->tid));
	trace_value_put_tag(text, TRACE_VALUE_CLOSE);
	return trace_text_new(arena, trace_buf_str(text));
}

void
trace_json_move_to_row(
    struct trace_json_rows *rows, struct trace_event *slice, struct trace_arena *arena)
{
	const char *kind = slice->type == TRACE_TYPE_INSTANT ? "marks"
	    : (slice->flags & TRACE_FLAG_SUMMARY) != 0       ? "summary"
							     : "overlapping";
	uint64_t row = take_row(rows, trace_hash_mix(slice->track->key, (uint8_t)kind[0]), slice);
	struct trace_track track = *slice->track;

	slice->extra = trace_text_merge(
	    arena, &rows->merged, slice->extra, true_tid_member(&rows->text, &track, arena));
	rows->text.len = 0;
	trace_buf_printf(&rows->text, "%s %s %" PRIu64, track.tid->bytes, kind, row);
	track.tid = trace_text_new(arena, trace_buf_str(&rows->text));
	track.traits |= TRACE_TRACK_TID_QUOTED;
	slice->track = trace_track_new(arena, &track);
	if (slice->type == TRACE_TYPE_SLICE)
		slice->phase = 'X';
}

void
trace_json_rows_free(struct trace_json_rows *rows)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&rows->by_thread, slot)) != NULL;) {
		free(((struct trace_heap *)slot->pointer)->items);
		free(slot->pointer);
	}
	trace_map_free(&rows->by_thread);
	trace_buf_free(&rows->text);
	trace_buf_free(&rows->merged);
}
