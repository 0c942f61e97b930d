#include "import/ftrace/graph.h"

#include <stdio.h>

#include "import/common/marker.h"
#include "import/ftrace/revise.h"

struct call {
	uint32_t indent;
	int64_t ts;
	struct trace_graph_record
	    *entry; /* valid only within its chunk, so only the trial uses it */
};

struct timeline {
	TRACE_ARRAY(struct call) open;
	int64_t now;
};

/* From the first to the last of some finished calls in a row that have one indent. */
struct siblings {
	uint32_t indent;
	int64_t start, end;
};

struct trace_graph_task {
	int32_t tid; /* 0 for the idle task of the CPU, -1 for an unnamed one */
	int32_t cpu;
	struct timeline trial, final;          /* of the first and the second pass over a chunk */
	TRACE_ARRAY(struct siblings) finished; /* whose caller has not finished; the deepest last */
	uint64_t trial_chunk, track_chunk;     /* the chunks for which those two are valid */
	const struct trace_track *track;
};

struct trace_graph_record *
trace_graph_add_record(struct trace_graph_records *records, const struct trace_graph_line *line,
    struct trace_mentions *mentions, struct trace_builder *builder)
{
	struct trace_label_spec label = { .name = line->name, .cat = TRACE_STR("funcgraph") };

	if (line->kind == TRACE_GRAPH_DECORATION)
		return NULL;
	if (line->tid > 0)
		trace_mention_name(
		    trace_mention_of(mentions, line->tid), line->comm, TRACE_NAME_COLUMN);
	if (line->prev_tid > 0)
		trace_mention_name(
		    trace_mention_of(mentions, line->prev_tid), line->prev_comm, TRACE_NAME_COLUMN);
	*TRACE_PUSH(*records) = (struct trace_graph_record){ .kind = line->kind,
		.cpu = line->cpu,
		.tid = line->tid,
		.prev_tid = line->prev_tid,
		.indent = line->indent,
		.ts = line->ts,
		.dur = line->dur,
		.label = line->name.bytes != NULL ? trace_builder_label(builder, &label) : NULL };
	return &records->items[records->count - 1];
}

static uint64_t
task_key(int32_t tid, int32_t cpu)
{
	return trace_hash_mix((uint64_t)tid, tid > 0 ? 0 : (uint64_t)cpu);
}

static struct trace_graph_task *
task_in(struct trace_graph *graph, struct trace_map_slot *slot, int32_t tid, int32_t cpu)
{
	if (slot->pointer == NULL) {
		struct trace_graph_task *task = TRACE_NEW(struct trace_graph_task);

		task->tid = tid;
		task->cpu = cpu;
		slot->pointer = *TRACE_PUSH(graph->tasks) = task;
	}
	return slot->pointer;
}

/* A CPU's first switch tells whose calls came before it. */
static void
name_first_task(struct trace_graph *graph, struct trace_graph_task *task, int32_t tid)
{
	struct trace_map_slot *slot = trace_map_put(&graph->by_tid, task_key(tid, task->cpu));

	if (slot->pointer != NULL)
		return;
	slot->pointer = task;
	/* Begins that have left already must get their ends on the same track. */
	if (task->final.open.count == 0)
		task->tid = tid;
}

static struct trace_graph_task *
task_of(struct trace_graph *graph, const struct trace_graph_record *record)
{
	graph->hides_cpus |= record->cpu < 0;

	int32_t cpu = graph->hides_cpus ? -1 : record->cpu;
	struct trace_map_slot *on_cpu = trace_map_put(&graph->by_cpu, trace_key_of_id(cpu));
	struct trace_graph_task *running = on_cpu->pointer;

	if (record->kind == TRACE_GRAPH_SWITCH && running != NULL && running->tid < 0)
		name_first_task(graph, running, record->prev_tid);
	if (record->tid >= 0) {
		on_cpu->pointer = task_in(graph,
		    trace_map_put(&graph->by_tid, task_key(record->tid, cpu)), record->tid, cpu);
	}
	return task_in(graph, on_cpu, -1, cpu);
}

/* Drops the top call if the record's indent shows that its exit was lost. */
static bool
drop_lost_call(struct timeline *timeline, const struct trace_graph_record *record)
{
	uint32_t least = record->indent + (record->kind == TRACE_GRAPH_EXIT);
	size_t depth = timeline->open.count;

	if (record->kind == TRACE_GRAPH_COMMENT || depth == 0 ||
	    timeline->open.items[depth - 1].indent < least)
		return false;
	timeline->open.count--;
	return true;
}

static void
enter(struct timeline *timeline, struct trace_graph_record *record)
{
	timeline->now = TRACE_MAX(timeline->now, record->ts);
	if (record->kind != TRACE_GRAPH_COMMENT)
		*TRACE_PUSH(timeline->open) =
		    (struct call){ record->indent, timeline->now, record };
}

/* Ends the call that the record closes, and gives it; NULL if its entry was not seen. */
static struct call *
leave(struct timeline *timeline, const struct trace_graph_record *record)
{
	size_t depth = timeline->open.count;

	if (depth == 0 || timeline->open.items[depth - 1].indent != record->indent)
		return NULL;

	struct call *call = &timeline->open.items[--timeline->open.count];
	int64_t end =
	    record->dur != TRACE_NONE ? trace_add_clamped(call->ts, record->dur) : record->ts;

	timeline->now = TRACE_MAX(timeline->now, end);
	return call;
}

/*
 * The first pass. Printed times are rounded down, so a call's callees may end after its printed
 * start plus its duration. That shows only at its exit, which then moves its entry to a later time:
 *
 *	printed	[ outer, 0.9 us ]
 *	callees	          [ a ][ b ]
 *	moved	   [ outer, 0.9 us ]
 */
static void
try_record(struct trace_graph *graph, struct trace_graph_record *record)
{
	struct timeline *trial = &record->task->trial;

	if (record->task->trial_chunk != graph->chunk_number) {
		record->task->trial_chunk = graph->chunk_number;
		trial->open.count = 0;
		trial->now = record->task->final.now;
	}
	while (drop_lost_call(trial, record))
		continue;
	if (record->kind != TRACE_GRAPH_EXIT)
		enter(trial, record);
	if (record->kind == TRACE_GRAPH_EXIT || record->kind == TRACE_GRAPH_LEAF) {
		const struct call *call = leave(trial, record);

		if (call != NULL && record->dur != TRACE_NONE)
			call->entry->ts = trial->now - record->dur;
	}
}

static const struct trace_track *
track_of(const struct trace_graph_task *task, const struct trace_ftrace_threads *threads,
    struct trace_builder *builder)
{
	char tid[32];

	if (task->tid > 0)
		return trace_builder_thread(
		    builder, trace_ftrace_pid_of(threads, task->tid), task->tid, -1);
	(void)snprintf(tid, sizeof(tid), task->cpu >= 0 ? "%s/%d" : "%s",
	    task->tid == 0 ? "idle" : "cpu", task->cpu);
	return trace_builder_track(builder,
	    &(struct trace_track_spec){ .pid = TRACE_STR("0"),
		.tid = trace_str_of(tid),
		.cpu = task->cpu,
		.traits = TRACE_TRACK_TID_QUOTED });
}

static struct trace_event *
add_event(struct trace_builder *builder, enum trace_type type, const struct trace_graph_task *task)
{
	struct trace_event *event = trace_builder_event(builder, type, task->final.now);

	event->track = task->track;
	return event;
}

/*
 * Forgets the finished calls that lie deeper than indent, and gives when the first of them began.
 */
static int64_t
take_callees(struct trace_graph_task *task, uint32_t indent)
{
	int64_t start = INT64_MAX;

	while (task->finished.count > 0 &&
	    task->finished.items[task->finished.count - 1].indent > indent)
		start = task->finished.items[--task->finished.count].start;
	return start;
}

/* Notes a call that ends now. */
static void
note_finished(struct trace_graph_task *task, uint32_t indent, int64_t start)
{
	take_callees(task, indent);
	if (task->finished.count == 0 ||
	    task->finished.items[task->finished.count - 1].indent < indent)
		*TRACE_PUSH(task->finished) = (struct siblings){ .indent = indent, .start = start };
	task->finished.items[task->finished.count - 1].end = task->final.now;
}

/* For an exit whose entry was never written. */
static void
add_whole_call(const struct trace_graph_record *record, struct trace_builder *builder)
{
	struct trace_graph_task *task = record->task;
	struct timeline *timeline = &task->final;
	int64_t callees_start = take_callees(task, record->indent);
	int64_t start = record->ts != TRACE_NONE
	    ? TRACE_MAX(record->ts, timeline->now) - record->dur
	    : timeline->now;

	/* Rounded times must not move it into the call before it, or out of its caller. */
	if (task->finished.count > 0)
		start = TRACE_MAX(start, task->finished.items[task->finished.count - 1].end);
	if (timeline->open.count > 0)
		start = TRACE_MAX(start, timeline->open.items[timeline->open.count - 1].ts);
	start = TRACE_MIN(start, callees_start);
	timeline->now = TRACE_MAX(timeline->now, trace_add_clamped(start, record->dur));

	struct trace_event *slice = add_event(builder, TRACE_TYPE_SLICE, task);

	slice->label = record->label;
	slice->ts = start;
	trace_event_end_at(slice, timeline->now);
	note_finished(task, record->indent, start);
}

static void
add_comment(const struct trace_graph_record *record, struct trace_builder *builder)
{
	const struct trace_graph_task *task = record->task;
	struct trace_marker marker = trace_marker_parse(trace_text_str(record->label->name));

	if (marker.kind == 0) {
		struct trace_event *instant = add_event(builder, TRACE_TYPE_INSTANT, task);

		instant->label = record->label;
		instant->args = record->args;
		return;
	}
	trace_marker_add(builder, &marker, task->final.now, task->track);
	if (marker.kind == 'B' || marker.kind == 'E')
		trace_ftrace_set_marker_aside(
		    &builder->batch->events[builder->batch->count - 1], task->tid, builder);
}

/* The second pass, which makes the events. */
static void
add_record(struct trace_graph_record *record, struct trace_chunk *chunk)
{
	struct trace_graph_task *task = record->task;
	struct trace_builder *builder = &chunk->builder;

	while (drop_lost_call(&task->final, record)) {
		add_event(builder, TRACE_TYPE_END, task)->flags = TRACE_FLAG_UNFINISHED;
		chunk->counts[TRACE_COUNT_UNFINISHED_SLICES]++;
	}
	if (record->kind != TRACE_GRAPH_EXIT)
		enter(&task->final, record);
	if (record->kind == TRACE_GRAPH_COMMENT) {
		add_comment(record, builder);
	} else if (record->kind != TRACE_GRAPH_EXIT) {
		take_callees(task, record->indent);
		add_event(builder, TRACE_TYPE_BEGIN, task)->label = record->label;
	}
	if (record->kind != TRACE_GRAPH_EXIT && record->kind != TRACE_GRAPH_LEAF)
		return;

	const struct call *call = leave(&task->final, record);

	if (call != NULL) {
		add_event(builder, TRACE_TYPE_END, task);
		note_finished(task, record->indent, call->ts);
	} else if (record->label != NULL && record->dur != TRACE_NONE) {
		add_whole_call(record, builder);
	} else {
		chunk->counts[TRACE_COUNT_UNMATCHED_ENDS]++;
	}
}

void
trace_graph_lay_out(struct trace_graph *graph, struct trace_graph_records *records,
    const struct trace_ftrace_threads *threads, struct trace_chunk *chunk)
{
	graph->chunk_number++;
	for (size_t i = 0; i < records->count; i++) {
		struct trace_graph_record *record = &records->items[i];

		record->task = task_of(graph, record);
		if (record->kind != TRACE_GRAPH_SWITCH)
			try_record(graph, record);
	}
	for (size_t i = 0; i < records->count; i++) {
		struct trace_graph_record *record = &records->items[i];

		if (record->kind == TRACE_GRAPH_SWITCH)
			continue;
		if (record->task->track_chunk != graph->chunk_number) {
			record->task->track_chunk = graph->chunk_number;
			record->task->track = track_of(record->task, threads, &chunk->builder);
		}
		add_record(record, chunk);
	}
	records->count = 0;
}

void
trace_graph_free(struct trace_graph *graph)
{
	for (size_t i = 0; i < graph->tasks.count; i++) {
		free(graph->tasks.items[i]->trial.open.items);
		free(graph->tasks.items[i]->final.open.items);
		free(graph->tasks.items[i]->finished.items);
		free(graph->tasks.items[i]);
	}
	free((void *)graph->tasks.items);
	trace_map_free(&graph->by_tid);
	trace_map_free(&graph->by_cpu);
}
