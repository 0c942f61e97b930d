/* The public face of the chain. */
#include <tracepipe/pipeline.h>

#include "base/text.h"
#include "chain/chain.h"
#include "export/export.h"
#include "model/fields.h"
#include "model/value.h"
#include "stream/compact.h"

_Static_assert((int)TRACEPIPE_SORTED == TRACE_NEED_SORTED &&
	(int)TRACEPIPE_SLICED == TRACE_NEED_SLICED && (int)TRACEPIPE_NAMED == TRACE_NEED_NAMES,
    "the public needs are the chain's");

struct tracepipe_field {
	char *name;
	struct trace_fields parsed;
	struct trace_buf scratch, text;
};

struct user_stage {
	struct trace_stage stage;
	struct tracepipe_pipeline *pipeline;
	tracepipe_stage *visit;
	void *context;
	struct trace_compactor compactor;
};

struct tracepipe_pipeline {
	struct trace_chain_opts inputs;
	struct trace_diagnostics diag;
	TRACE_ARRAY(struct user_stage) stages;
	TRACE_ARRAY(struct tracepipe_field *) fields;
	unsigned field_needs;
	tracepipe_listener *listener;
	void *listener_context;

	bool writes, has_run;
	const char *output_path;
	struct trace_export_opts export;

	struct trace_arena *arena; /* of the batch that a stage is visiting */
	struct trace_buf member, args;
};

static bool
has_failed(const struct tracepipe_pipeline *pipeline)
{
	return pipeline->diag.error[0] != '\0';
}

static void
tell(void *context, bool is_damage, const char *message)
{
	const struct tracepipe_pipeline *pipeline = context;
	struct trace_buf line = { 0 };

	(void)is_damage;
	if (pipeline->listener == NULL)
		return;
	trace_buf_put_message(&line, message);
	trace_buf_putc(&line, '\0');
	pipeline->listener(pipeline->listener_context, line.bytes);
	trace_buf_free(&line);
}

struct tracepipe_pipeline *
tracepipe_new(char *const *paths, size_t count)
{
	struct tracepipe_pipeline *pipeline = TRACE_NEW(struct tracepipe_pipeline);

	pipeline->inputs = (struct trace_chain_opts){ .paths = paths, .path_count = count };
	pipeline->diag = (struct trace_diagnostics){ .tell = tell, .context = pipeline };
	return pipeline;
}

void
tracepipe_free(struct tracepipe_pipeline *pipeline)
{
	if (pipeline == NULL)
		return;
	for (size_t i = 0; i < pipeline->fields.count; i++) {
		struct tracepipe_field *field = pipeline->fields.items[i];

		free(field->name);
		free(field->parsed.items);
		trace_buf_free(&field->scratch);
		trace_buf_free(&field->text);
		free(field);
	}
	free((void *)pipeline->fields.items);
	free(pipeline->stages.items);
	trace_buf_free(&pipeline->member);
	trace_buf_free(&pipeline->args);
	free(pipeline);
}

void
tracepipe_listen(struct tracepipe_pipeline *pipeline, tracepipe_listener *listener, void *context)
{
	pipeline->listener = listener;
	pipeline->listener_context = context;
}

void
tracepipe_fail(struct tracepipe_pipeline *pipeline, const char *message)
{
	trace_fail(&pipeline->diag, "%s", message[0] != '\0' ? message : "a stage failed");
}

/* Shows the user each run of events between the control events, which always pass. */
static void
visit_runs(struct user_stage *user, struct trace_batch *batch)
{
	struct trace_event *events = batch->events;
	size_t kept = 0;

	for (size_t start = 0, end = 0; end < batch->count && !has_failed(user->pipeline);
	     start = ++end) {
		while (end < batch->count && events[end].type != TRACE_TYPE_CONTROL)
			end++;

		size_t count = end - start;
		size_t survivors =
		    count > 0 ? user->visit(user->context, &events[start], count) : 0;

		if (survivors > count) {
			tracepipe_fail(
			    user->pipeline, "a stage kept more events than it was given");
			break;
		}
		memmove(&events[kept], &events[start], survivors * sizeof(*events));
		kept += survivors;
		if (end < batch->count)
			events[kept++] = events[end];
	}
	for (size_t i = 0; i < kept; i++)
		trace_event_mark_filtered(&events[i]);
	batch->count = kept;
}

static int
push_to_user(struct trace_stage *stage, struct trace_batch *batch)
{
	struct user_stage *user = (struct user_stage *)stage;
	size_t former_count = batch->count;

	user->pipeline->arena = batch->arena;
	visit_runs(user, batch);
	user->pipeline->arena = NULL;
	if (!has_failed(user->pipeline))
		return trace_compact(&user->compactor, stage, batch, former_count);
	trace_batch_free(batch);
	return -1;
}

static int
finish_user(struct trace_stage *stage)
{
	return trace_compactor_flush(&((struct user_stage *)stage)->compactor, stage);
}

/* The stage itself lies in the pipeline's array. */
static void
release_user(struct trace_stage *stage)
{
	trace_compactor_free(&((struct user_stage *)stage)->compactor);
}

void
tracepipe_add_stage(
    struct tracepipe_pipeline *pipeline, unsigned needs, tracepipe_stage *stage, void *context)
{
	if ((needs & ~(unsigned)TRACEPIPE_NAMED) > TRACEPIPE_SLICED)
		tracepipe_fail(pipeline, "a stage needs sorted or sliced events, and not both");
	*TRACE_PUSH(pipeline->stages) = (struct user_stage){
		.stage = { push_to_user, finish_user, release_user, .needs = needs },
		.pipeline = pipeline,
		.visit = stage,
		.context = context,
	};
}

void
tracepipe_set_output(struct tracepipe_pipeline *pipeline, const char *path, const char *format)
{
	pipeline->writes = true;
	pipeline->output_path = path;
	pipeline->export.format = format;
}

struct tracepipe_field *
tracepipe_field(struct tracepipe_pipeline *pipeline, const char *name)
{
	struct tracepipe_field *field = TRACE_NEW(struct tracepipe_field);

	*TRACE_PUSH(pipeline->fields) = field;
	field->name = trace_strdup(name);
	if (trace_fields_parse(&field->parsed, field->name, &pipeline->diag) == 0 &&
	    field->parsed.count != 1)
		trace_fail(&pipeline->diag, "\"%s\" is more than one field", name);
	pipeline->field_needs |= trace_fields_needs(&field->parsed);
	return field;
}

const char *
tracepipe_get(struct tracepipe_field *field, const struct trace_event *event)
{
	if (field->parsed.count == 0)
		return NULL;

	struct trace_cell cell = trace_field_get(field->parsed.items, event, &field->scratch);

	if (cell.kind == TRACE_CELL_ABSENT)
		return NULL;
	field->text.len = 0;
	trace_buf_put_str(&field->text, cell.text);
	trace_buf_putc(&field->text, '\0');
	return field->text.bytes;
}

/* Starts an object of one member, whose value the caller adds. */
static struct trace_buf *
begin_argument(struct tracepipe_pipeline *pipeline, const char *key)
{
	pipeline->member.len = 0;
	trace_value_put_tag(&pipeline->member, TRACE_VALUE_OBJECT);
	trace_value_put_string(&pipeline->member, trace_str_of(key));
	return &pipeline->member;
}

static void
merge_argument(struct tracepipe_pipeline *pipeline, struct trace_event *event)
{
	trace_value_put_tag(&pipeline->member, TRACE_VALUE_CLOSE);
	pipeline->args.len = 0;
	trace_value_merge(
	    &pipeline->args, trace_text_str(event->args), trace_buf_str(&pipeline->member));
	event->args = trace_text_new(pipeline->arena, trace_buf_str(&pipeline->args));
}

void
tracepipe_set_string(struct tracepipe_pipeline *pipeline, struct trace_event *event,
    const char *key, const char *value)
{
	trace_value_put_string(begin_argument(pipeline, key), trace_str_of(value));
	merge_argument(pipeline, event);
}

void
tracepipe_set_number(
    struct tracepipe_pipeline *pipeline, struct trace_event *event, const char *key, double value)
{
	trace_value_put_double(begin_argument(pipeline, key), value);
	merge_argument(pipeline, event);
}

static void
free_discarder(struct trace_stage *stage)
{
	free(stage);
}

static struct trace_stage *
make_sink(struct tracepipe_pipeline *pipeline, struct trace_output *output)
{
	if (output == NULL) {
		struct trace_stage *sink = TRACE_NEW(struct trace_stage);

		*sink = (struct trace_stage){ .push = trace_stage_discard, .free = free_discarder };
		return sink;
	}
	if (pipeline->export.format == NULL)
		return trace_stream_sink_new(output, &pipeline->diag);
	return trace_export_new(&pipeline->export, output, &pipeline->diag);
}

static int
run_chain(struct tracepipe_pipeline *pipeline, struct trace_output *output)
{
	struct trace_chain *chain = trace_chain_new(&pipeline->inputs, &pipeline->diag);

	for (size_t i = 0; i < pipeline->stages.count; i++) {
		struct trace_stage *stage = &pipeline->stages.items[i].stage;

		stage->needs |= pipeline->field_needs;
		trace_chain_add(chain, stage);
	}
	trace_chain_add(chain, make_sink(pipeline, output));

	int result = trace_chain_run(chain);

	trace_chain_free(chain);
	return result == 0 && output != NULL ? trace_output_commit(output) : result;
}

enum tracepipe_status
tracepipe_run(struct tracepipe_pipeline *pipeline)
{
	struct trace_diagnostics *diag = &pipeline->diag;
	struct trace_output *output = NULL;

	if (pipeline->has_run)
		tracepipe_fail(pipeline, "a pipeline runs only once");
	pipeline->has_run = true;
	if (pipeline->writes && !has_failed(pipeline))
		output = trace_output_open(pipeline->output_path, TRACE_OUTPUT_WHOLE, diag);

	bool passes_counts_on =
	    output != NULL && pipeline->export.format == NULL && trace_output_is_pipe(output);
	int result = has_failed(pipeline) ? -1 : run_chain(pipeline, output);

	trace_output_free(output);
	if (result < 0) {
		if (!diag->output_closed)
			tell(pipeline, true, diag->error);
		return TRACEPIPE_FAILED;
	}
	if (!passes_counts_on)
		trace_diagnostics_tell_counts(diag);
	return trace_diagnostics_is_damaged(diag) ? TRACEPIPE_DAMAGED : TRACEPIPE_OK;
}
