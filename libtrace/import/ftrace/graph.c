#include "import/ftrace/graph.h"

#include <stdio.h>

#include "import/common/marker.h"
#include "import/ftrace/revise.h"

struct call {
	uint32_t indent;
	int64_t ts;
	struct trace_graph_step *entry; /* only in the trial, which lasts for one chunk */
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
	struct timeline trial, final;
	TRACE_ARRAY(struct siblings) finished; /* whose caller has not finished; the deepest last */
	uint64_t trial_round, track_round;
	const struct trace_track *track;
};

struct trace_graph_step *
trace_graph_add_step(struct trace_graph_steps *steps, const struct trace_graph_line *line,
    struct trace_sightings *sightings, struct trace_builder *builder)
{
	struct trace_label_spec label = { .name = line->name, .cat = TRACE_STR("funcgraph") };

	if (line->kind == TRACE_GRAPH_DECORATION)
		return NULL;
	if (line->tid > 0)
		trace_sighting_name(
		    trace_sighting_of(sightings, line->tid), line->comm, TRACE_NAME_COLUMN);
	if (line->prev_tid > 0)
		trace_sighting_name(trace_sighting_of(sightings, line->prev_tid), line->prev_comm,
		    TRACE_NAME_COLUMN);
	*TRACE_PUSH(*steps) = (struct trace_graph_step){ .kind = line->kind,
		.cpu = line->cpu,
		.tid = line->tid,
		.prev_tid = line->prev_tid,
		.indent = line->indent,
		.ts = line->ts,
		.dur = line->dur,
		.label = line->name.bytes != NULL ? trace_builder_label(builder, &label) : NULL };
	return &steps->items[steps->count - 1];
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
task_of(struct trace_graph *graph, const struct trace_graph_step *step)
{
	graph->hides_cpus |= step->cpu < 0;

	int32_t cpu = graph->hides_cpus ? -1 : step->cpu;
	struct trace_map_slot *on_cpu = trace_map_put(&graph->by_cpu, trace_key_of_id(cpu));
	struct trace_graph_task *running = on_cpu->pointer;

	if (step->kind == TRACE_GRAPH_SWITCH && running != NULL && running->tid < 0)
		name_first_task(graph, running, step->prev_tid);
	if (step->tid >= 0) {
		on_cpu->pointer = task_in(
		    graph, trace_map_put(&graph->by_tid, task_key(step->tid, cpu)), step->tid, cpu);
	}
	return task_in(graph, on_cpu, -1, cpu);
}

/* Drops the top call if the step's indent shows that its exit was lost. */
static bool
drop_lost_call(struct timeline *timeline, const struct trace_graph_step *step)
{
	uint32_t least = step->indent + (step->kind == TRACE_GRAPH_EXIT);
	size_t depth = timeline->open.count;

	if (step->kind == TRACE_GRAPH_COMMENT || depth == 0 ||
	    timeline->open.items[depth - 1].indent < least)
		return false;
	timeline->open.count--;
	return true;
}

static void
enter(struct timeline *timeline, struct trace_graph_step *step)
{
	timeline->now = TRACE_MAX(timeline->now, step->ts);
	if (step->kind != TRACE_GRAPH_COMMENT)
		*TRACE_PUSH(timeline->open) = (struct call){ step->indent, timeline->now, step };
}

/* Ends the call that the step closes, and gives it; NULL if its entry was not seen. */
static struct call *
leave(struct timeline *timeline, const struct trace_graph_step *step)
{
	size_t depth = timeline->open.count;

	if (depth == 0 || timeline->open.items[depth - 1].indent != step->indent)
		return NULL;

	struct call *call = &timeline->open.items[--timeline->open.count];
	int64_t end = step->dur != TRACE_NONE ? trace_add_clamped(call->ts, step->dur) : step->ts;

	timeline->now = TRACE_MAX(timeline->now, end);
	return call;
}

/* The first pass: where the calls within one end too late for its duration, it starts later. */
static void
try_step(struct trace_graph *graph, struct trace_graph_step *step)
{
	struct timeline *trial = &step->task->trial;

	if (step->task->trial_round != graph->round) {
		step->task->trial_round = graph->round;
		trial->open.count = 0;
		trial->now = step->task->final.now;
	}
	while (drop_lost_call(trial, step))
		continue;
	if (step->kind != TRACE_GRAPH_EXIT)
		enter(trial, step);
	if (step->kind == TRACE_GRAPH_EXIT || step->kind == TRACE_GRAPH_LEAF) {
		const struct call *call = leave(trial, step);

		if (call != NULL && step->dur != TRACE_NONE)
			call->entry->ts = trial->now - step->dur;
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

/* Forgets the finished calls that lie deeper than indent, and gives when the first of them began.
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
add_whole_call(const struct trace_graph_step *step, struct trace_builder *builder)
{
	struct trace_graph_task *task = step->task;
	struct timeline *timeline = &task->final;
	int64_t callees_start = take_callees(task, step->indent);
	int64_t start =
	    step->ts != TRACE_NONE ? TRACE_MAX(step->ts, timeline->now) - step->dur : timeline->now;

	/* Rounded times must not move it into the call before it, or out of its caller. */
	if (task->finished.count > 0)
		start = TRACE_MAX(start, task->finished.items[task->finished.count - 1].end);
	if (timeline->open.count > 0)
		start = TRACE_MAX(start, timeline->open.items[timeline->open.count - 1].ts);
	start = TRACE_MIN(start, callees_start);
	timeline->now = TRACE_MAX(timeline->now, trace_add_clamped(start, step->dur));

	struct trace_event *slice = add_event(builder, TRACE_TYPE_SLICE, task);

	slice->label = step->label;
	slice->ts = start;
	trace_event_end_at(slice, timeline->now);
	note_finished(task, step->indent, start);
}

static void
add_comment(const struct trace_graph_step *step, struct trace_builder *builder)
{
	const struct trace_graph_task *task = step->task;
	struct trace_marker marker = trace_marker_parse(trace_text_str(step->label->name));

	if (marker.kind == 0) {
		struct trace_event *instant = add_event(builder, TRACE_TYPE_INSTANT, task);

		instant->label = step->label;
		instant->args = step->args;
		return;
	}
	trace_marker_add(builder, &marker, task->final.now, task->track);
	if (marker.kind == 'B' || marker.kind == 'E')
		trace_ftrace_set_marker_aside(
		    &builder->batch->events[builder->batch->count - 1], task->tid, builder);
}

/* The second pass. */
static void
add_step(struct trace_graph_step *step, struct trace_chunk *chunk)
{
	struct trace_graph_task *task = step->task;
	struct trace_builder *builder = &chunk->builder;

	while (drop_lost_call(&task->final, step)) {
		add_event(builder, TRACE_TYPE_END, task)->flags = TRACE_FLAG_UNFINISHED;
		chunk->counts[TRACE_COUNT_UNFINISHED_SLICES]++;
	}
	if (step->kind != TRACE_GRAPH_EXIT)
		enter(&task->final, step);
	if (step->kind == TRACE_GRAPH_COMMENT) {
		add_comment(step, builder);
	} else if (step->kind != TRACE_GRAPH_EXIT) {
		take_callees(task, step->indent);
		add_event(builder, TRACE_TYPE_BEGIN, task)->label = step->label;
	}
	if (step->kind != TRACE_GRAPH_EXIT && step->kind != TRACE_GRAPH_LEAF)
		return;

	const struct call *call = leave(&task->final, step);

	if (call != NULL) {
		add_event(builder, TRACE_TYPE_END, task);
		note_finished(task, step->indent, call->ts);
	} else if (step->label != NULL && step->dur != TRACE_NONE) {
		add_whole_call(step, builder);
	} else {
		chunk->counts[TRACE_COUNT_UNMATCHED_ENDS]++;
	}
}

void
trace_graph_lay_out(struct trace_graph *graph, struct trace_graph_steps *steps,
    const struct trace_ftrace_threads *threads, struct trace_chunk *chunk)
{
	graph->round++;
	for (size_t i = 0; i < steps->count; i++) {
		struct trace_graph_step *step = &steps->items[i];

		step->task = task_of(graph, step);
		if (step->kind != TRACE_GRAPH_SWITCH)
			try_step(graph, step);
	}
	for (size_t i = 0; i < steps->count; i++) {
		struct trace_graph_step *step = &steps->items[i];

		if (step->kind == TRACE_GRAPH_SWITCH)
			continue;
		if (step->task->track_round != graph->round) {
			step->task->track_round = graph->round;
			step->task->track = track_of(step->task, threads, &chunk->builder);
		}
		add_step(step, chunk);
	}
	steps->count = 0;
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
