#include "analysis/stat/totals.h"

#include "analysis/stat/outermost.h"
#include "model/ancestry.h"
#include "model/value.h"

struct total {
	struct trace_outer_sum sum;
	const struct trace_text *name;
	const struct trace_track *track; /* of its first call */
};

struct totals {
	struct trace_stage stage;
	struct trace_outermost *outermost;
	struct trace_arena *arena;
	struct trace_map by_name, tracks;
	TRACE_ARRAY(struct total *) list;
	int64_t first_ts;
};

static struct total *
total_of(struct totals *totals, const struct trace_event *slice)
{
	struct trace_map_slot *slot = trace_map_put(&totals->by_name, slice->label->name->hash);

	if (slot->pointer == NULL) {
		struct trace_map_slot *track =
		    trace_map_put(&totals->tracks, slice->track->process_key);
		struct total *total = trace_arena_alloc(totals->arena, sizeof(*total));

		if (track->object == NULL)
			track->object = trace_track_copy(totals->arena, slice->track);
		*total = (struct total){ .name = trace_text_copy(totals->arena, slice->label->name),
			.track = track->object };
		slot->pointer = *TRACE_PUSH(totals->list) = total;
	}
	return slot->pointer;
}

static bool
is_own_total(const struct trace_event *event)
{
	return (event->flags & TRACE_FLAG_SUMMARY) != 0 &&
	    event->track->tid->hash == trace_text_hash(event->label->name) &&
	    trace_value_member(trace_text_str(event->args), TRACE_STR("mean_ns")).bytes != NULL;
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct totals *totals = (struct totals *)stage;
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		if (is_own_total(&batch->events[i]))
			continue;

		struct trace_event *slice = &batch->events[kept++];

		*slice = batch->events[i];
		if (slice->type != TRACE_TYPE_SLICE || !trace_event_is_timed(slice) ||
		    !trace_event_is_nested(slice))
			continue;
		totals->first_ts = TRACE_MIN(totals->first_ts, slice->ts);
		if (slice->label->name != NULL) {
			struct trace_outer_sum *sum = &total_of(totals, slice)->sum;

			trace_outermost_add(totals->outermost, slice, sum, sum);
		}
	}
	batch->count = kept;
	if (trace_outermost_end_batch(totals->outermost, stage->diag) == 0)
		return trace_stage_pass(stage, batch);
	trace_batch_free(batch);
	return -1;
}

static int
compare_largest_first(const void *left, const void *right)
{
	const struct total *a = *(struct total *const *)left, *b = *(struct total *const *)right;

	if (a->sum.total != b->sum.total)
		return a->sum.total > b->sum.total ? -1 : 1;
	return strcmp(a->name->bytes, b->name->bytes);
}

static void
write_total(const struct total *total, int64_t ts, struct trace_batch *out, struct trace_buf *text)
{
	struct trace_event *event = trace_batch_add(out, trace_blank_event());
	struct trace_track track = *total->track;

	text->len = 0;
	trace_buf_puts(text, "Total ");
	trace_buf_put_str(text, trace_text_str(total->name));
	track.tid = trace_text_new(out->arena, trace_buf_str(text));
	track.thread_name = NULL;
	track.cpu = -1;
	track.traits |= TRACE_TRACK_TID_QUOTED;
	text->len = 0;
	trace_value_put_tag(text, TRACE_VALUE_OBJECT);
	trace_value_put_string(text, TRACE_STR("count"));
	trace_value_put_int(text, total->sum.count);
	trace_value_put_string(text, TRACE_STR("mean_ns"));
	trace_value_put_int(text, total->sum.total / TRACE_MAX(total->sum.count, 1));
	trace_value_put_tag(text, TRACE_VALUE_CLOSE);
	event->type = TRACE_TYPE_SLICE;
	event->flags = TRACE_FLAG_SUMMARY;
	event->ts = ts;
	event->dur = event->self = total->sum.total;
	event->depth = 0;
	event->track = trace_track_new(out->arena, &track);
	event->label = trace_label_new(out->arena, &(struct trace_label){ .name = track.tid });
	event->stack = trace_stack_new(out->arena, NULL, event->label);
	event->ancestry = trace_ancestry_new(out->arena, NULL, trace_id_of_hash(track.tid->hash));
	event->args = trace_text_new(out->arena, trace_buf_str(text));
}

static int
finish(struct trace_stage *stage)
{
	struct totals *totals = (struct totals *)stage;
	struct trace_buf text = { 0 };
	int status = trace_outermost_finish(totals->outermost, stage->diag);

	if (totals->list.count > 1)
		qsort(totals->list.items, totals->list.count, sizeof(struct total *),
		    compare_largest_first);
	for (size_t at = 0; at < totals->list.count && status == 0;) {
		struct trace_batch *out = trace_batch_new(0);

		out->order = TRACE_SLICED;
		trace_arena_keep(out->arena, totals->arena);
		while (at < totals->list.count && out->count < TRACE_BATCH_EVENTS)
			write_total(totals->list.items[at++], totals->first_ts, out, &text);
		status = trace_stage_pass(stage, out);
	}
	trace_buf_free(&text);
	return status;
}

static void
free_totals(struct trace_stage *stage)
{
	struct totals *totals = (struct totals *)stage;

	trace_outermost_free(totals->outermost);
	trace_arena_release(totals->arena);
	trace_map_free(&totals->by_name);
	trace_map_free(&totals->tracks);
	free(totals->list.items);
	free(totals);
}

struct trace_stage *
trace_totals_new(void)
{
	struct totals *totals = TRACE_NEW(struct totals);

	totals->stage = (struct trace_stage){
		.push = push, .finish = finish, .free = free_totals, .needs = TRACE_NEED_SLICED
	};
	totals->outermost = trace_outermost_new(true);
	totals->arena = trace_arena_new(0);
	totals->first_ts = INT64_MAX;
	return &totals->stage;
}
