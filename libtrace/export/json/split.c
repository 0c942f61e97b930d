#include "export/json/split.h"

#include <inttypes.h>

#include "base/heap.h"
#include "export/json/event.h"
#include "export/json/parts.h"

/* A slice is written when it ends or its part does, since only then is it known to be shared. */
struct open_slice {
	struct trace_buf text;
	uint32_t shared; /* 0 until it has crossed an edge */
};

struct split {
	struct trace_stage stage;
	struct trace_split_opts opts;
	struct trace_json_parts *parts;
	int64_t first_ts, period_start;

	struct trace_heap open; /* by end, and then parents first */
	uint64_t open_bytes, slice_count;
	TRACE_ARRAY(struct open_slice *) spare;
	struct trace_buf text;
	struct trace_builder builder; /* for one batch */
};

static int
write_slice(struct split *split, const struct open_slice *slice)
{
	return trace_json_parts_add(split->parts, trace_buf_str(&slice->text), slice->shared);
}

static int
close_until(struct split *split, int64_t ts)
{
	while (split->open.count > 0 && split->open.items[0].time <= ts) {
		struct open_slice *slice = trace_heap_pop(&split->open);

		*TRACE_PUSH(split->spare) = slice;
		split->open_bytes -= slice->text.len + TRACE_PART_MARK_BYTES;
		if (write_slice(split, slice) < 0)
			return -1;
	}
	return 0;
}

static int
compare_items(const void *a, const void *b)
{
	return trace_heap_before(b, a) - trace_heap_before(a, b);
}

/* What is still open goes into this part, and stays for the next. A sorted heap is a heap. */
static int
cut(struct split *split)
{
	if (split->open.count > 1)
		qsort(split->open.items, split->open.count, sizeof(*split->open.items),
		    compare_items);
	for (size_t i = 0; i < split->open.count; i++) {
		struct open_slice *slice = split->open.items[i].pointer;

		if (slice->shared == 0)
			slice->shared = trace_json_parts_share(split->parts);
		if (write_slice(split, slice) < 0)
			return -1;
	}
	return trace_json_parts_cut(split->parts);
}

/* A period in which nothing starts gets no part. */
static int
cut_by_time(struct split *split, int64_t ts)
{
	if (split->first_ts == TRACE_NONE)
		split->first_ts = split->period_start = ts;
	if (trace_subtract_clamped(ts, split->period_start) < split->opts.period_ns)
		return 0;
	split->period_start =
	    ts - trace_subtract_clamped(ts, split->first_ts) % split->opts.period_ns;
	return close_until(split, split->period_start) < 0 ? -1 : cut(split);
}

static uint64_t
bytes_with(struct split *split, size_t more)
{
	return trace_json_parts_bytes(split->parts) + split->open_bytes + more;
}

static int
make_room(struct split *split, size_t bytes)
{
	uint64_t max_bytes = (uint64_t)split->opts.max_bytes;

	if (max_bytes == 0 || bytes_with(split, bytes) <= max_bytes)
		return 0;
	if (bytes_with(split, 0) <= max_bytes && cut(split) < 0)
		return -1;

	/* Parts with hardly any room for new events would repeat the rest without end. */
	uint64_t needed = bytes_with(split, TRACE_MAX(bytes, max_bytes / 16));

	if (needed <= max_bytes)
		return 0;
	return trace_fail(split->stage.diag,
	    "--split: a part needs at least %" PRIu64 " bytes for the trace's names and metadata, "
	    "%zu slices that are open at once and new events; give a larger size",
	    needed, split->open.count);
}

/* The slice takes the text, and leaves an old buffer in its place. */
static void
hold_open(struct split *split, int64_t end)
{
	struct open_slice *slice = split->spare.count > 0 ? split->spare.items[--split->spare.count]
							  : TRACE_NEW(struct open_slice);
	struct trace_buf old = slice->text;

	*slice = (struct open_slice){ .text = split->text };
	split->text = old;
	split->open_bytes += slice->text.len + TRACE_PART_MARK_BYTES;
	trace_heap_push(&split->open, (struct trace_heap_item){ end, split->slice_count++, slice });
}

static int
add_event(struct split *split, const struct trace_event *event)
{
	bool is_timed = trace_event_is_timed(event), lasts = is_timed && event->dur > 0;

	if (is_timed && split->opts.period_ns > 0 && cut_by_time(split, event->ts) < 0)
		return -1;
	split->text.len = 0;
	trace_json_put_event(&split->text, event, &split->builder, NULL);
	if (close_until(split, event->ts) < 0 ||
	    make_room(split, split->text.len + (lasts ? TRACE_PART_MARK_BYTES : 0)) < 0)
		return -1;
	if (!lasts)
		return trace_json_parts_add(split->parts, trace_buf_str(&split->text), 0);
	hold_open(split, trace_event_end(event));
	return 0;
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct split *split = (struct split *)stage;
	int result = 0;

	for (size_t i = 0; result == 0 && i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		if (event->type < TRACE_TYPE_META)
			result = add_event(split, event);
		else if (event->type == TRACE_TYPE_META)
			trace_json_parts_add_meta(split->parts, event);
		else if (event->type != TRACE_TYPE_CONTROL)
			result = trace_fail(
			    stage->diag, "a call tree or statistics have no times to split by");
	}
	trace_builder_free(&split->builder);
	trace_batch_free(batch);
	return result;
}

static int
finish(struct trace_stage *stage)
{
	struct split *split = (struct split *)stage;

	if (close_until(split, INT64_MAX) < 0 || make_room(split, 0) < 0)
		return -1;
	return trace_json_parts_write(split->parts);
}

static void
free_split(struct trace_stage *stage)
{
	struct split *split = (struct split *)stage;

	for (size_t i = 0; i < split->open.count; i++)
		*TRACE_PUSH(split->spare) = split->open.items[i].pointer;
	for (size_t i = 0; i < split->spare.count; i++) {
		trace_buf_free(&split->spare.items[i]->text);
		free(split->spare.items[i]);
	}
	free((void *)split->spare.items);
	free(split->open.items);
	trace_buf_free(&split->text);
	trace_json_parts_free(split->parts);
	free(split);
}

struct trace_stage *
trace_split_new(
    const struct trace_split_opts *opts, const char *path, struct trace_diagnostics *diag)
{
	struct trace_json_parts *parts = trace_json_parts_new(path, diag);

	if (parts == NULL)
		return NULL;

	struct split *split = TRACE_NEW(struct split);

	split->stage = (struct trace_stage){ .push = push, .finish = finish, .free = free_split };
	split->opts = *opts;
	split->parts = parts;
	split->first_ts = TRACE_NONE;
	return &split->stage;
}
