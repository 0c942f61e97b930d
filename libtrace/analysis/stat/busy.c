#include "analysis/stat/busy.h"

#include "analysis/stat/visitor.h"
#include "base/text.h"

struct trace_busy *
trace_busy_new(const struct trace_stats_opts *opts, const char *glob, bool same_host,
    struct trace_diagnostics *diag)
{
	struct trace_busy *busy = TRACE_NEW(struct trace_busy);
	struct trace_keys *keys = &busy->keys;

	*busy = (struct trace_busy){ .first = INT64_MAX, .last = TRACE_NONE, .glob = glob };
	if (trace_keys_init(keys, &opts->keys, sizeof(struct trace_busy_row), diag) < 0 ||
	    trace_stats_parse_type(opts->type != NULL ? opts->type : "slice", &busy->type, diag) <
		0) {
		trace_busy_free(busy);
		return NULL;
	}
	busy->is_by_thread =
	    trace_keys_have(keys, TRACE_FIELD_TID) || trace_keys_have(keys, TRACE_FIELD_THREAD);
	busy->is_by_input = !same_host &&
	    (trace_keys_have(keys, TRACE_FIELD_INPUT) || trace_keys_have(keys, TRACE_FIELD_PID));
	return busy;
}

void
trace_busy_free(struct trace_busy *busy)
{
	if (busy == NULL)
		return;
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&busy->covers, slot)) != NULL;)
		free(slot->pointer);
	trace_map_free(&busy->covers);
	trace_keys_free(&busy->keys);
	free(busy->running.items);
	free(busy);
}

static void
extend(struct trace_cover *cover, int64_t start, int64_t end)
{
	if (cover->has_begun && cover->end >= end)
		return;
	if (cover->has_begun)
		start = TRACE_MAX(start, cover->end);
	*cover = (struct trace_cover){
		trace_add_clamped(cover->length, trace_subtract_clamped(end, start)), end, true
	};
}

/* Holds while no slice of the cover starts after the moment, and all that start before are in. */
static int64_t
length_until(const struct trace_cover *cover, int64_t moment)
{
	if (!cover->has_begun || cover->end <= moment)
		return cover->length;
	return trace_subtract_clamped(cover->length, trace_subtract_clamped(cover->end, moment));
}

static struct trace_cover *
cover_of(struct trace_busy *busy, const struct trace_event *slice)
{
	uint64_t input = busy->is_by_input ? slice->track->input : 0;
	struct trace_map_slot *slot = trace_map_put(&busy->covers, input + 1);

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct trace_cover);
	return slot->pointer;
}

/* A stretch of busy time overlaps by as much as the others' cover grew from its start to its end.
 */
static void
close_stretches(struct trace_busy *busy, int64_t now)
{
	while (busy->running.count > 0 && busy->running.items[0].time <= now) {
		struct trace_busy_row *row = busy->running.items[0].pointer;

		if (row->busy.end > now) {
			trace_heap_replace(
			    &busy->running, (struct trace_heap_item){ row->busy.end, 0, row });
			continue;
		}
		row->overlap = trace_add_clamped(row->overlap,
		    trace_subtract_clamped(
			length_until(row->others, row->busy.end), row->others_at_start));
		row->is_running = false;
		trace_heap_pop(&busy->running);
	}
}

static void
follow_overlap(struct trace_busy *busy, struct trace_busy_row *row, const struct trace_event *slice)
{
	struct trace_cover *others = cover_of(busy, slice);
	int64_t end = trace_event_end(slice);

	close_stretches(busy, slice->ts);
	if (!row->is_running) {
		row->is_running = true;
		row->others = others;
		row->others_at_start = length_until(others, slice->ts);
		trace_heap_push(&busy->running, (struct trace_heap_item){ end, 0, row });
	}
	if (slice->label->name != NULL &&
	    trace_glob_match(busy->glob, trace_text_str(slice->label->name))) {
		extend(others, slice->ts, end);
		busy->has_match = true;
	}
}

static int
visit(void *context, const struct trace_event *event, struct trace_diagnostics *diag)
{
	struct trace_busy *busy = context;

	(void)diag;
	if (event == NULL)
		close_stretches(busy, INT64_MAX);
	if (event == NULL || !trace_event_is_timed(event))
		return 0;
	busy->first = TRACE_MIN(busy->first, event->ts);
	busy->last = TRACE_MAX(busy->last, trace_event_end(event));
	if (event->type != busy->type || !trace_event_is_sliced(event))
		return 0;
	/* An async slice keeps no thread busy, though one began it. */
	if (busy->is_by_thread && (event->flags & TRACE_FLAG_ASYNC) != 0)
		return 0;

	struct trace_busy_row *row = trace_keys_row(&busy->keys, event);

	if (!row->busy.has_begun)
		row->first = event->ts;
	if (busy->glob != NULL)
		follow_overlap(busy, row, event);
	extend(&row->busy, event->ts, trace_event_end(event));
	return 0;
}

struct trace_stage *
trace_busy_sink(struct trace_busy *busy)
{
	return trace_visitor_new(visit, busy, TRACE_NEED_SORTED | trace_keys_needs(&busy->keys));
}
