#include "model.h"

#include <check.h>

#include "model/ancestry.h"
#include "model/fields.h"

int64_t
model_random(uint64_t *state, int64_t bound)
{
	return (int64_t)(trace_hash_mix(++*state, 1) % (uint64_t)bound);
}

struct trace_event *
model_add(struct trace_builder *builder, char phase, int64_t tid, int64_t ts, int64_t dur,
    const char *name)
{
	static const char phases[] = "BEXibe";
	struct trace_event *event =
	    trace_builder_event(builder, (strchr(phases, phase) - phases) % 4, ts);

	event->phase = phase;
	event->dur = phase == 'X' ? dur : TRACE_NONE;
	event->track = trace_builder_thread(builder, 1, tid, -1);
	event->label =
	    trace_builder_label(builder, &(struct trace_label_spec){ .name = trace_str_of(name) });
	if (phase == 'b' || phase == 'e') {
		event->flags = TRACE_FLAG_ASYNC;
		event->id = event->track->tid;
	}
	return event;
}

struct trace_batch *
model_parse(const char *text)
{
	struct trace_builder builder = { 0 };

	while (*text != '\0') {
		char phase = *text, name[16] = "", *at;
		int64_t ts = strtoll(text + 1, &at, 10),
			dur = *at == '+' ? strtoll(at, &at, 10) : 0;

		at += *at == ' ';
		memcpy(name, at, strcspn(at, ","));
		model_add(&builder, phase, phase == 'b' || phase == 'e' ? 7 : 1, ts, dur,
		    name[0] != '\0' ? name : NULL);
		text = at + strlen(name);
		text += strspn(text, ", ");
	}

	struct trace_batch *batch = trace_builder_take(&builder);

	trace_builder_free(&builder);
	return batch;
}

struct sink {
	struct trace_stage stage;
	struct trace_batch *all;
};

static int
sink_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct trace_batch *all = ((struct sink *)stage)->all;

	trace_arena_keep(all->arena, batch->arena);
	for (size_t i = 0; i < batch->count; i++) {
		if (batch->events[i].type != TRACE_TYPE_CONTROL)
			trace_batch_add(all, &batch->events[i]);
	}
	trace_batch_free(batch);
	return 0;
}

static void
sink_free(struct trace_stage *stage)
{
	free(stage);
}

struct trace_stage *
model_sink(struct trace_batch **all)
{
	struct sink *sink = TRACE_NEW(struct sink);

	sink->stage = (struct trace_stage){ .push = sink_push, .free = sink_free };
	sink->all = *all = trace_batch_new(0);
	return &sink->stage;
}

/* Each batch owns its objects, so that a stage which keeps a pointer too long is caught. */
static struct trace_batch *
own_copy(const struct trace_batch *events, size_t start, size_t count)
{
	struct trace_batch *batch = trace_batch_new(count);

	batch->order = events->order;
	for (size_t i = start; i < start + count; i++) {
		struct trace_event *event = trace_batch_add(batch, &events->events[i]);

		trace_event_move(batch->arena, event);
		event->stack = trace_stack_copy(batch->arena, event->stack);
		if (trace_type_nests(event->type))
			event->ancestry =
			    trace_ancestry_copy(batch->arena, event->ancestry, 0, NULL);
	}
	return batch;
}

int
model_run(const struct trace_batch *events, uint64_t seed, int64_t max_batch,
    struct trace_diagnostics *diag, struct trace_stage *const *stages)
{
	int status = 0;
	struct trace_stage *const *stage = stages;

	do {
		/* An output may be several stages that are already joined. */
		struct trace_stage *last = *stage;

		for (; last->next != NULL; last = last->next)
			last->diag = diag;
		last->diag = diag;
		last->next = stage[1];
	} while (*++stage != NULL);
	for (size_t at = 0; status == 0 && at < events->count;) {
		size_t count = (size_t)model_random(&seed, max_batch + 1);

		count = TRACE_MIN(count, events->count - at);
		status = trace_stage_push(stages[0], own_copy(events, at, count));
		at += count;
	}
	if (status == 0)
		status = trace_stages_finish(stages[0]);
	trace_stages_free(stages[0]);
	return status;
}

char *
model_dump(const struct trace_batch *events, const char *list)
{
	struct trace_fields fields = { 0 };
	struct trace_buf text = { 0 }, scratch = { 0 };

	ck_assert_int_eq(trace_fields_parse(&fields, list, &(struct trace_diagnostics){ 0 }), 0);
	for (size_t i = 0; i < events->count; i++) {
		for (size_t f = 0; f < fields.count; f++) {
			struct trace_cell cell =
			    trace_field_get(&fields.items[f], &events->events[i], &scratch);

			if (cell.kind != TRACE_CELL_ABSENT)
				trace_buf_puts(&text, f > 0 ? " " : i > 0 ? ", " : "");
			trace_buf_put_str(&text, cell.text);
		}
	}
	trace_buf_putc(&text, '\0');
	trace_buf_free(&scratch);
	free(fields.items);
	return text.bytes;
}
