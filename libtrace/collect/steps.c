#include "collect/steps.h"

#include "model/failures.h"
#include "model/value.h"

struct change {
	int64_t ts;
	uint64_t serial; /* orders those of one time */
	int32_t pid, parent;
	char *name; /* NULL for an end */
	bool is_finished;
	struct ring_outcome outcome;
};

struct step {
	struct trace_recorded_thread own_thread;
	struct trace_recorded_thread *thread;
	struct step *outer, *inner; /* its neighbours on that track */
	char *name;
};

struct trace_steps {
	struct trace_emitter *emitter;
	struct trace_diagnostics *diag;
	TRACE_ARRAY(struct change) changes;
	uint64_t serial;
	struct trace_map running;
	struct trace_failures failures;
};

struct trace_steps *
trace_steps_new(struct trace_emitter *emitter, struct trace_diagnostics *diag)
{
	struct trace_steps *steps = TRACE_NEW(struct trace_steps);

	steps->emitter = emitter;
	steps->diag = diag;
	return steps;
}

static void
free_step(struct step *step)
{
	free(step->own_thread.thread_name);
	free(step->name);
	free(step);
}

void
trace_steps_free(struct trace_steps *steps)
{
	if (steps == NULL)
		return;
	for (struct trace_map_slot *slot = NULL; (slot = trace_map_next(&steps->running, slot));)
		free_step(slot->pointer);
	for (size_t i = 0; i < steps->changes.count; i++)
		free(steps->changes.items[i].name);
	free(steps->changes.items);
	trace_map_free(&steps->running);
	free(steps);
}

void
trace_steps_begin(
    struct trace_steps *steps, int64_t ts, int32_t pid, int32_t parent, struct trace_str name)
{
	*TRACE_PUSH(steps->changes) = (struct change){ ts, steps->serial++, pid, parent,
		.name = trace_asprintf("%.*s", (int)name.len, name.bytes) };
}

void
trace_steps_end(
    struct trace_steps *steps, int64_t ts, int32_t pid, const struct ring_outcome *outcome)
{
	struct change change = { ts, steps->serial++, pid, .is_finished = outcome != NULL };

	if (outcome != NULL)
		change.outcome = *outcome;
	*TRACE_PUSH(steps->changes) = change;
}

static uint64_t
key_of(int32_t pid)
{
	return trace_hash_mix(0, (uint32_t)pid);
}

static struct trace_event *
emit(struct trace_steps *steps, const struct step *step, enum trace_type type, int64_t ts)
{
	struct trace_event *event = trace_emitter_add(steps->emitter, step->thread, type, ts);

	event->label = trace_builder_label(&steps->emitter->builder,
	    &(struct trace_label_spec){
		.name = trace_str_of(step->name), .cat = TRACE_STR("command") });
	return event;
}

/* A command's CPU clock starts at 0, so the reading at its end becomes the slice's tdur. */
static void
emit_begin(struct trace_steps *steps, const struct step *step, int64_t ts)
{
	emit(steps, step, TRACE_TYPE_BEGIN, ts)->tts = 0;
}

static void
put_arg(struct trace_buf *args, const char *key, int64_t number)
{
	trace_value_put_string(args, trace_str_of(key));
	trace_value_put_int(args, number);
}

static void
emit_end(struct trace_steps *steps, const struct step *step, int64_t ts,
    const struct ring_outcome *outcome)
{
	struct trace_event *event = emit(steps, step, TRACE_TYPE_END, ts);
	struct trace_buf args = { 0 };

	if (outcome == NULL) {
		event->flags = TRACE_FLAG_UNFINISHED;
		trace_diagnostics_count(steps->diag, TRACE_COUNT_UNFINISHED_SLICES, 1);
		trace_failures_count(&steps->failures, event);
		return;
	}
	event->tts = TRACE_MAX(outcome->cpu_ns, 0);
	trace_value_put_tag(&args, TRACE_VALUE_OBJECT);
	put_arg(&args, "exit", outcome->status);
	if (outcome->signal != 0)
		put_arg(&args, "signal", outcome->signal);
	put_arg(&args, "max_rss", outcome->max_rss_bytes);
	trace_value_put_tag(&args, TRACE_VALUE_CLOSE);
	event->args = trace_builder_value(&steps->emitter->builder, trace_buf_str(&args));
	trace_failures_count(&steps->failures, event);
	trace_buf_free(&args);
}

/*
 * A step that outlives its parent is cut there. It and the steps inside it move to its own track.
 */
static void
move_out(struct trace_steps *steps, struct step *orphan, int64_t ts)
{
	struct step *innermost = orphan;

	while (innermost->inner != NULL)
		innermost = innermost->inner;
	orphan->outer = NULL;
	for (struct step *step = innermost; step != NULL; step = step->outer)
		emit_end(steps, step, ts, NULL);
	for (struct step *step = orphan; step != NULL; step = step->inner) {
		step->thread = &orphan->own_thread;
		emit_begin(steps, step, ts);
	}
}

static void
apply_end(struct trace_steps *steps, int32_t pid, int64_t ts, const struct ring_outcome *outcome)
{
	struct step *step = trace_map_get(&steps->running, key_of(pid));

	if (step == NULL)
		return;
	if (step->inner != NULL)
		move_out(steps, step->inner, ts);
	if (step->outer != NULL)
		step->outer->inner = NULL;
	emit_end(steps, step, ts, outcome);
	trace_map_remove(&steps->running, key_of(pid));
	free_step(step);
}

static void
apply_begin(struct trace_steps *steps, const struct change *change)
{
	struct step *parent = trace_map_get(&steps->running, key_of(change->parent));
	struct step *step = TRACE_NEW(struct step);

	step->name = change->name;
	step->own_thread = (struct trace_recorded_thread){
		.pid = change->pid, .tid = change->pid, .process_name = "trace-record"
	};
	trace_recorded_thread_rename(&step->own_thread, TRACE_STR("commands"));
	step->thread = &step->own_thread;
	if (parent != NULL && parent->inner == NULL) {
		step->thread = parent->thread;
		step->outer = parent;
		parent->inner = step;
	}
	trace_map_put(&steps->running, key_of(change->pid))->pointer = step;
	emit_begin(steps, step, change->ts);
}

static int
compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->ts != b->ts)
		return a->ts < b->ts ? -1 : 1;
	return a->serial < b->serial ? -1 : 1;
}

void
trace_steps_advance(struct trace_steps *steps, int64_t ts)
{
	struct change *changes = steps->changes.items;
	size_t done = 0;

	if (steps->changes.count == 0)
		return;
	qsort(changes, steps->changes.count, sizeof(*changes), compare_changes);
	for (; done < steps->changes.count && changes[done].ts <= ts; done++) {
		const struct change *change = &changes[done];

		/* A begin ends any step that had the same pid and was never seen to end. */
		apply_end(
		    steps, change->pid, change->ts, change->is_finished ? &change->outcome : NULL);
		if (change->name != NULL)
			apply_begin(steps, change);
		trace_emitter_push_if_full(steps->emitter);
	}
	steps->changes.count -= done;
	memmove(changes, changes + done, steps->changes.count * sizeof(*changes));
}

void
trace_steps_state_failures(struct trace_steps *steps)
{
	trace_failures_state(&steps->emitter->builder, &steps->failures);
}
