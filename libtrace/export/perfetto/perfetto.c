/*
 * The sink makes two passes. The first notes what a slice's begin must say but only later events
 * tell, and sorts the events by their starts. The second writes them.
 */
#include "export/perfetto/perfetto.h"

#include <inttypes.h>

#include "export/perfetto/ties.h"
#include "export/perfetto/writer.h"
#include "export/stand_ins.h"
#include "export/state_bounds.h"
#include "export/state_inputs.h"
#include "stream/spill/external_sort.h"

enum { SORT_SHARE = 6, TIES_SHARE = 16 };

struct second_pass {
	struct trace_stage stage;
	struct writer *writer;
	struct tie_order tie_order;
	struct trace_batch *held; /* events of one time, which the next batch may add to */
	size_t held_bytes;
};

struct sink {
	struct trace_stage stage;
	struct writer writer;
	struct trace_external_sort *sort;
	int64_t first_ts, origin;

	/* For each depth of a call tree, the open node and where its next child goes. */
	TRACE_ARRAY(struct node_level) levels;
	struct trace_arena *node_arena;
	int64_t node_count;
};

struct node_level {
	const struct trace_ancestry *parent;
	int64_t next_start;
};

static int
end_slices_until(struct writer *writer, int64_t ts)
{
	while (!writer->has_failed && trace_perfetto_end_next(writer, ts))
		trace_perfetto_drain_if_full(writer);
	return writer->has_failed ? -1 : 0;
}

static int
write_event(void *context, const struct trace_event *event)
{
	struct writer *writer = context;

	trace_perfetto_write(writer, event);
	trace_perfetto_drain_if_full(writer);
	return writer->has_failed ? -1 : 0;
}

/* A slice that ends at this very time stays open, since one of these may be its last child. */
static int
write_ties(struct second_pass *pass, const struct trace_event *events, size_t count)
{
	if (events->ts != TRACE_NONE && end_slices_until(pass->writer, events->ts - 1) < 0)
		return -1;
	return trace_perfetto_visit_ties(
	    &pass->tie_order, events, count, write_event, pass->writer);
}

static int
write_held(struct second_pass *pass)
{
	int status =
	    pass->held != NULL ? write_ties(pass, pass->held->events, pass->held->count) : 0;

	trace_batch_free(pass->held);
	pass->held = NULL;
	pass->held_bytes = 0;
	return status;
}

static size_t
count_ties(const struct trace_event *events, size_t count, int64_t ts)
{
	size_t size = 0;

	while (size < count && events[size].ts == ts)
		size++;
	return size;
}

/* Ties too many to hold are written in parts. Some may then get a track of their own. */
static int
second_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct second_pass *pass = (struct second_pass *)stage;
	int status = 0;

	if (pass->held != NULL) {
		size_t size = count_ties(batch->events, batch->count, pass->held->events->ts);

		for (size_t i = 0; i < size; i++)
			pass->held_bytes +=
			    2 * sizeof(struct trace_event) + trace_event_weight(&batch->events[i]);
		trace_batch_move_front(pass->held, batch, size);
		if (batch->count > 0 || pass->held_bytes > pass->writer->max_bytes / TIES_SHARE)
			status = write_held(pass);
	}
	for (size_t at = 0, size; status == 0 && at < batch->count; at += size) {
		size = count_ties(batch->events + at, batch->count - at, batch->events[at].ts);
		if (at + size == batch->count)
			pass->held = trace_batch_copy(batch, at, size);
		else
			status = write_ties(pass, batch->events + at, size);
	}
	trace_batch_free(batch);
	return status;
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
write_first_packet(struct sink *sink)
{
	struct writer *writer = &sink->writer;
	struct trace_buf *out = &writer->out;

	writer->shift_ns = -TRACE_MIN(sink->first_ts, 0);
	trace_perfetto_open_packet(writer, TRACE_NONE, true);
	if (sink->origin != TRACE_NONE) {
		size_t snapshot = trace_proto_open(out, PACKET_CLOCK_SNAPSHOT);

		put_reading(out, CLOCK_ID_BOOT, 0);
		put_reading(
		    out, CLOCK_ID_REALTIME, trace_subtract_clamped(sink->origin, writer->shift_ns));
		trace_proto_close(out, snapshot);
	}

	size_t exact = trace_proto_open(out, PACKET_EXACT);

	trace_proto_put_varint(out, EXACT_SHIFT, (uint64_t)writer->shift_ns);
	trace_proto_close(out, exact);
	trace_perfetto_close_packet(writer);
}

/* A call tree becomes a flame graph of slices, with cost for time. */
static void
node_to_slice(struct sink *sink, struct trace_event *node)
{
	size_t depth = node->stack->depth;

	while (sink->levels.count <= depth) {
		struct node_level level = sink->levels.count > 0
		    ? sink->levels.items[sink->levels.count - 1]
		    : (struct node_level){ 0 };

		*TRACE_PUSH(sink->levels) = level;
	}
	sink->levels.count = depth + 1;

	struct node_level *level = &sink->levels.items[depth];

	node->type = TRACE_TYPE_SLICE;
	node->ts = level->next_start;
	node->dur = TRACE_MAX(node->dur, 0);
	node->depth = (int32_t)depth;
	node->ancestry = trace_ancestry_new(sink->node_arena, level->parent, ++sink->node_count);
	level->next_start = trace_event_end(node);
	*TRACE_PUSH(sink->levels) = (struct node_level){ node->ancestry, node->ts };
}

/* A row of statistics becomes an instant. */
static void
give_time(struct sink *sink, struct trace_batch *batch, struct trace_event *event)
{
	event->tts = event->tdur = TRACE_NONE;
	if (event->type == TRACE_TYPE_NODE && event->stack != NULL) {
		trace_arena_keep(batch->arena, sink->node_arena);
		node_to_slice(sink, event);
	} else {
		event->type = TRACE_TYPE_INSTANT;
		event->stack = NULL;
		event->ts = 0;
		event->dur = TRACE_NONE;
	}
}

/* Scheduler events name a thread by its tid alone, so each needs a tid of its own. */
static void
note_scheduled(struct writer *writer, const struct trace_track *track)
{
	struct thread_facts *facts = trace_perfetto_facts_of(writer, track);

	if (!facts->is_scheduled)
		facts->shares_tid =
		    trace_map_put(&writer->scheduled_tids, track->tid->hash)->number++ > 0;
	facts->is_scheduled = true;
	if (track->cpu < INT16_MAX)
		writer->next_cpu_number = TRACE_MAX(writer->next_cpu_number, track->cpu + 1);
}

static void
survey(struct sink *sink, const struct trace_event *event)
{
	struct writer *writer = &sink->writer;

	sink->first_ts = TRACE_MIN(sink->first_ts, event->ts);
	if (event->type == TRACE_TYPE_FLOW) {
		trace_perfetto_note_link(writer, event);
	} else if (event->type == TRACE_TYPE_SAMPLE) {
		writer->sample_events++;
		writer->sample_count = trace_add_clamped(
		    writer->sample_count, TRACE_MAX(trace_sample_count(event), 1));
	} else if (event->type == TRACE_TYPE_SCHED || event->type == TRACE_TYPE_STATE) {
		note_scheduled(writer, event->track);
	} else if (trace_event_is_nested(event) &&
	    (event->flags & (TRACE_FLAG_ASYNC | TRACE_FLAG_SUMMARY)) == 0) {
		struct thread_facts *facts = trace_perfetto_facts_of(writer, event->track);

		facts->last_end = TRACE_MAX(facts->last_end, trace_event_end(event));
	}
}

static int
first_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct sink *sink = (struct sink *)stage;
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		if (event->type == TRACE_TYPE_CONTROL) {
			if (sink->origin == TRACE_NONE &&
			    (event->phase == TRACE_CONTROL_START ||
				event->phase == TRACE_CONTROL_INPUT_END))
				sink->origin = event->origin;
			continue;
		}
		if (event->type == TRACE_TYPE_NODE || event->type == TRACE_TYPE_ROW)
			give_time(sink, batch, event);
		if (trace_type_has_time(event->type))
			survey(sink, event);
		else if (event->type == TRACE_TYPE_META && trace_event_names_new_thread(event))
			trace_perfetto_facts_of(&sink->writer, event->track)->is_reused = true;
		batch->events[kept++] = *event;
	}
	batch->count = kept;
	if (!sink->writer.has_failed)
		return trace_external_sort_add(sink->sort, batch);
	trace_batch_free(batch);
	return -1;
}

static void
report_differences(const struct writer *writer)
{
	if (writer->shift_ns > 0)
		trace_note(writer->diag,
		    "Perfetto drops negative times, so it will show all times %" PRId64 " ns later",
		    writer->shift_ns);
	if (!trace_perfetto_repeats_samples(writer))
		trace_note(writer->diag,
		    "%" PRId64 " samples stand for %" PRId64 ", too many to repeat, so Perfetto's "
		    "flame graphs will count each once; --pprof keeps their weights",
		    writer->sample_events, writer->sample_count);
	if (writer->displaced_count > 0)
		trace_note(writer->diag,
		    "Perfetto cannot nest a slice that overlaps a sibling, outlasts its parent or lies very "
		    "deep (%" PRIu64
		    " here), and shows it on another track; trace-sql --db keeps all parents",
		    writer->displaced_count);
	if (writer->shortened_count > 0)
		trace_note(writer->diag,
		    "Perfetto will show %" PRIu64 " unfinished %s ending, as more follows on the "
		    "track; look for the argument " UNFINISHED_ANNOTATION,
		    writer->shortened_count,
		    writer->shortened_count == 1 ? "slice as" : "slices as");
}

static int
finish(struct trace_stage *stage)
{
	struct sink *sink = (struct sink *)stage;
	struct writer *writer = &sink->writer;
	struct second_pass pass = { .stage = { .push = second_push, .diag = writer->diag },
		.writer = writer };

	write_first_packet(sink);

	bool is_done =
	    trace_external_sort_replay(sink->sort, &pass.stage, TRACE_SORTED_SLICES) == 0 &&
	    write_held(&pass) == 0 && end_slices_until(writer, INT64_MAX) == 0;

	trace_batch_free(pass.held);
	trace_perfetto_free_ties(&pass.tie_order);
	if (!is_done)
		return -1;
	trace_perfetto_finish_cpus(writer);
	report_differences(writer);
	return trace_output_drain(writer->output, &writer->out);
}

static void
free_writer(struct writer *writer)
{
	struct trace_map *maps[] = { &writer->thread_facts, &writer->scheduled_tids, &writer->iids,
		&writer->sequences_with_state, &writer->sample_sequences, &writer->sample_totals,
		&writer->tasks, &writer->named_tracks, &writer->counters, &writer->cpus,
		&writer->cpu_numbers, &writer->open_slices, &writer->pools, &writer->free_tracks };

	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&writer->cpus, slot)) != NULL;)
		trace_buf_free(&((struct cpu *)slot->pointer)->name);
	for (size_t i = 0; i < TRACE_COUNT_OF(maps); i++)
		trace_map_free(maps[i]);
	trace_buf_free(&writer->out);
	trace_buf_free(&writer->interned);
	trace_buf_free(&writer->scratch);
	trace_spill_map_free(writer->flows);
	trace_spill_map_free(writer->placements);
	trace_arena_release(writer->arena);
	free(writer->ends.items);
	free(writer->frames.items);
}

static void
free_sink(struct trace_stage *stage)
{
	struct sink *sink = (struct sink *)stage;

	trace_external_sort_free(sink->sort);
	free_writer(&sink->writer);
	trace_arena_release(sink->node_arena);
	free(sink->levels.items);
	free(sink);
}

struct trace_stage *
trace_perfetto_sink_new(const struct trace_export_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag)
{
	struct sink *sink = TRACE_NEW(struct sink);
	struct trace_stage *stand_ins = trace_stand_ins_new();
	size_t max_bytes = trace_export_max_bytes(opts);

	*sink = (struct sink){ .stage = { .push = first_push, .finish = finish, .free = free_sink },
		.writer = { .output = output,
		    .diag = diag,
		    .max_bytes = max_bytes,
		    .arena = trace_arena_new(4096) },
		.sort = trace_external_sort_new(trace_order_by_start, max_bytes / SORT_SHARE, diag),
		.first_ts = INT64_MAX,
		.origin = TRACE_NONE,
		.node_arena = trace_arena_new(512) };
	stand_ins->next = &sink->stage;
	return trace_state_bounds_new(trace_state_inputs_new(stand_ins));
}
