/* The sink. It gathers the events of one moment, and writes them parents first. */
#include "export/perfetto/perfetto.h"

#include <inttypes.h>

#include "export/perfetto/writer.h"

enum { MAX_TIES = 1 << 18, DRAIN_BYTES = 256 << 10 };

struct tie {
	const struct trace_event *event;
	uint32_t rank;  /* as it came */
	uint32_t place; /* from 1: of the first to come among itself and its descendants */
};

struct sink {
	struct trace_stage stage;
	struct trace_output *output;
	struct writer writer;
	bool has_started;

	TRACE_ARRAY(struct tie) ties;
	struct trace_batch *held; /* the batches of the ties */
	struct trace_map places;

	TRACE_ARRAY(int64_t) node_starts; /* where the next node of each depth goes */
};

/* Takes from places the place that is noted for the key, if that is earlier. */
static void
claim_place(struct sink *sink, uint64_t key, struct tie *tie)
{
	struct trace_map_slot *slot = trace_map_find(&sink->places, key);

	if (slot != NULL && slot->number != 0) {
		tie->place = (uint32_t)TRACE_MIN(tie->place, slot->number);
		slot->number = 0;
	}
}

static void
note_place(struct sink *sink, uint64_t key, const struct tie *tie)
{
	struct trace_map_slot *slot = trace_map_put(&sink->places, key);

	if (slot->number == 0)
		slot->number = tie->place;
}

/* Ties come in the order of their ends, so a parent takes the place of its first child. */
static void
place_tie(struct sink *sink, struct tie *tie)
{
	const struct trace_event *event = tie->event;

	/* A flow binds to the slice around it, except for an end that asks for the next to begin.
	 */
	if (event->type == TRACE_TYPE_FLOW)
		tie->place = event->phase == 'f' && member_text(event->extra, "bp").bytes == NULL
		    ? 0
		    : MAX_TIES + tie->place;
	if (event->type > TRACE_TYPE_INSTANT || event->stack == NULL)
		return;

	uint64_t lane = trace_event_lane(event);

	if (event->type == TRACE_TYPE_SLICE)
		claim_place(sink, trace_hash_mix(lane, event->stack->hash), tie);
	/* Slices that last nest by length, even if a filter took those between them. */
	if (event->dur > 0) {
		claim_place(sink, lane, tie);
		note_place(sink, lane, tie);
	}
	note_place(sink, trace_hash_mix(lane, parent_hash(event)), tie);
}

static int
compare_ties(const void *left, const void *right)
{
	const struct tie *a = left, *b = right;

	if (a->place != b->place)
		return a->place < b->place ? -1 : 1;
	return a->rank > b->rank ? -1 : a->rank < b->rank;
}

static int
drain_if_due(struct sink *sink)
{
	struct trace_buf *out = &sink->writer.out;

	return out->len >= DRAIN_BYTES ? trace_output_drain(sink->output, out) : 0;
}

static int
write_ties(struct sink *sink)
{
	size_t count = sink->ties.count;

	if (count > 1) {
		for (size_t i = 0; i < count; i++)
			place_tie(sink, &sink->ties.items[i]);
		qsort(sink->ties.items, count, sizeof(struct tie), compare_ties);
		(count > TRACE_BATCH_EVENTS ? trace_map_free : trace_map_clear)(&sink->places);
	}
	sink->ties.count = 0;
	for (size_t i = 0; i < count; i++) {
		trace_perfetto_write(&sink->writer, sink->ties.items[i].event);
		if (drain_if_due(sink) < 0)
			return -1;
	}
	return 0;
}

static void
put_reading(struct trace_buf *out, uint64_t clock, int64_t ns)
{
	size_t mark = trace_proto_open(out, SNAPSHOT_CLOCKS);

	trace_proto_put_varint(out, READING_CLOCK, clock);
	trace_proto_put_varint(out, READING_TIME, (uint64_t)ns);
	trace_proto_close(out, mark);
}

/* The first packet says how times were shifted, and how they lie to the wall clock. */
static void
start(struct sink *sink, int64_t first_ts, int64_t origin)
{
	struct writer *writer = &sink->writer;
	struct trace_buf *out = &writer->out;

	sink->has_started = true;
	if (first_ts != TRACE_NONE && first_ts < 0)
		writer->shift_ns = -first_ts;
	if (writer->shift_ns > 0)
		trace_note(sink->stage.diag,
		    "Perfetto drops negative times, so it will show all times %" PRId64 " ns later",
		    writer->shift_ns);
	trace_perfetto_open_packet(writer, TRACE_NONE, true);
	if (origin != TRACE_NONE) {
		size_t snapshot = trace_proto_open(out, PACKET_CLOCK_SNAPSHOT);

		put_reading(out, CLOCK_ID_BOOT, 0);
		put_reading(
		    out, CLOCK_ID_REALTIME, trace_subtract_clamped(origin, writer->shift_ns));
		trace_proto_close(out, snapshot);
	}

	size_t exact = trace_proto_open(out, PACKET_EXACT);

	trace_proto_put_varint(out, EXACT_SHIFT, (uint64_t)writer->shift_ns);
	trace_proto_close(out, exact);
	trace_perfetto_close_packet(writer);
}

/* A call tree becomes a flame graph of slices, with cost for time; a row becomes an instant. */
static void
write_aggregate(struct sink *sink, struct trace_event event)
{
	/* A stream may state any depth, but a stack is within the limit. */
	size_t depth = event.stack != NULL ? event.stack->depth : 0;

	event.tts = event.tdur = TRACE_NONE;
	event.stack = NULL;
	event.ts = 0;
	if (event.type == TRACE_TYPE_ROW) {
		event.type = TRACE_TYPE_INSTANT;
		event.dur = TRACE_NONE;
	} else {
		while (sink->node_starts.count <= depth)
			*TRACE_PUSH(sink->node_starts) = 0;
		sink->node_starts.count = depth + 1;
		event.type = TRACE_TYPE_SLICE;
		event.ts = sink->node_starts.items[depth];
		event.dur = TRACE_MAX(event.dur, 0);
		sink->node_starts.items[depth] = trace_event_end(&event);
		*TRACE_PUSH(sink->node_starts) = event.ts;
	}
	trace_perfetto_write(&sink->writer, &event);
}

static int
add_tie(struct sink *sink, const struct trace_event *event)
{
	if (!sink->has_started)
		start(sink, event->ts, TRACE_NONE);
	if ((sink->ties.count == MAX_TIES ||
		(sink->ties.count > 0 && sink->ties.items[0].event->ts != event->ts)) &&
	    write_ties(sink) < 0)
		return -1;

	uint32_t rank = (uint32_t)sink->ties.count;

	if (rank == 0)
		trace_perfetto_end_until(&sink->writer, event->ts - 1);
	*TRACE_PUSH(sink->ties) = (struct tie){ event, rank, rank + 1 };
	return 0;
}

static int
take(struct sink *sink, const struct trace_event *event)
{
	if (event->type < TRACE_TYPE_META)
		return add_tie(sink, event);
	if (event->type == TRACE_TYPE_META)
		trace_perfetto_write(&sink->writer, event);
	else if (event->type != TRACE_TYPE_CONTROL)
		write_aggregate(sink, *event);
	else if (!sink->has_started && event->phase == TRACE_CONTROL_START)
		start(sink, event->ts, event->origin);
	return drain_if_due(sink);
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct sink *sink = (struct sink *)stage;
	int status = 0;

	for (size_t i = 0; status == 0 && i < batch->count; i++) {
		trace_event_prefetch(batch->events, i, batch->count);
		status = take(sink, &batch->events[i]);
	}
	if (sink->ties.count <= batch->count &&
	    (sink->ties.count == 0 ||
		(uintptr_t)sink->ties.items[0].event - (uintptr_t)batch->events <
		    batch->count * sizeof(*batch->events))) {
		trace_batch_free(sink->held);
		sink->held = NULL;
	}
	batch->next = sink->held;
	sink->held = batch;
	if (status < 0 || !batch->flush)
		return status;
	return trace_output_drain(sink->output, &sink->writer.out) < 0
	    ? -1
	    : trace_output_flush(sink->output);
}

static int
finish(struct trace_stage *stage)
{
	struct sink *sink = (struct sink *)stage;

	if (!sink->has_started)
		start(sink, TRACE_NONE, TRACE_NONE);
	if (write_ties(sink) < 0)
		return -1;
	trace_perfetto_end_until(&sink->writer, INT64_MAX);
	trace_perfetto_finish_cpus(&sink->writer);
	return trace_output_drain(sink->output, &sink->writer.out);
}

static void
free_writer(struct writer *writer)
{
	for (size_t i = 0; i < writer->lanes.count; i++)
		free(writer->lanes.items[i]->open.items);
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&writer->cpus, slot)) != NULL;)
		trace_buf_free(&((struct cpu *)slot->pointer)->name);
	trace_buf_free(&writer->out);
	trace_buf_free(&writer->interned);
	trace_buf_free(&writer->scratch);
	trace_map_free(&writer->iids);
	trace_map_free(&writer->tasks);
	trace_map_free(&writer->counters);
	trace_map_free(&writer->cpus);
	trace_map_free(&writer->borrowers);
	trace_map_free(&writer->pools);
	trace_arena_release(writer->arena);
	free((void *)writer->lanes.items);
	free(writer->ends.items);
	free(writer->frames.items);
}

static void
free_sink(struct trace_stage *stage)
{
	struct sink *sink = (struct sink *)stage;

	free_writer(&sink->writer);
	trace_batch_free(sink->held);
	trace_map_free(&sink->places);
	free(sink->ties.items);
	free(sink->node_starts.items);
	free(sink);
}

struct trace_stage *
trace_perfetto_sink_new(const struct trace_export_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag)
{
	struct sink *sink = TRACE_NEW(struct sink);

	sink->stage = (struct trace_stage){ .push = push,
		.finish = finish,
		.free = free_sink,
		.needs = TRACE_NEED_SLICED | TRACE_NEED_SORTED,
		.diag = diag };
	sink->output = output;
	(void)opts;
	sink->writer.arena = trace_arena_new(4096);
	return &sink->stage;
}
