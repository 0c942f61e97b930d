#include "sql/loader.h"

#include "model/extent.h"
#include "model/value.h"
#include "sql/kernel.h"
#include "sql/slices.h"
#include "stream/async_sink.h"

enum { MAX_RECENT_CALLSITES = 1 << 18 };

struct loader {
	struct trace_stage stage;
	struct trace_async_sink loading;
	struct trace_diagnostics spill_diag; /* holds the failure of a temporary file */
	const struct trace_sql_needs *needs;
	struct trace_sql_rows *rows;
	struct trace_sql_args *args;
	struct trace_sql_tasks *tasks;
	struct trace_sql_tracks *tracks;
	struct trace_sql_slices slices;
	struct trace_sql_kernel kernel;
	struct trace_extent extent;
	struct trace_map recent_callsites, mapping_ids;
};

/* In protobuf a thread's CPU clock is a counter, which each begin, end and instant sets. */
static void
load_thread_time(struct loader *loader, const struct trace_event *event)
{
	if (event->tts == TRACE_NONE || (event->track->traits & TRACE_TRACK_PERFETTO) == 0 ||
	    (event->flags & TRACE_FLAG_ASYNC) != 0)
		return;

	struct trace_sql_value track =
	    trace_sql_id(trace_sql_thread_time_track(loader->tracks, event->track));

	TRACE_SQL_ADD(loader->rows, TRACE_SQL_COUNTER, trace_sql_int(event->ts), track,
	    trace_sql_int(event->tts));
	if (event->tdur != TRACE_NONE)
		TRACE_SQL_ADD(loader->rows, TRACE_SQL_COUNTER,
		    trace_sql_int(trace_event_end(event)), track,
		    trace_sql_int(trace_add_clamped(event->tts, event->tdur)));
}

/* Perfetto lists the ftrace events of its own traces in ftrace_event alone. */
static void
load_instant(struct loader *loader, const struct trace_event *event)
{
	bool is_ftrace = trace_str_is(trace_text_str(event->label->cat), "ftrace");

	if (!is_ftrace || (event->track->traits & TRACE_TRACK_PERFETTO) == 0)
		trace_sql_add_slice(&loader->slices, event);
	if (is_ftrace)
		trace_sql_add_ftrace_event(&loader->kernel, event);
}

static void
load_counter(struct loader *loader, const struct trace_event *event)
{
	struct trace_cursor members = trace_value_enter(trace_text_str(event->args));
	struct trace_str series, value;

	if (trace_value_tag(trace_text_str(event->args)) != TRACE_VALUE_OBJECT)
		return;
	while (trace_value_next_member(&members, &series, &value)) {
		struct trace_sql_value number = trace_sql_number(value);

		if (number.type != 0)
			TRACE_SQL_ADD(loader->rows, TRACE_SQL_COUNTER, trace_sql_int(event->ts),
			    trace_sql_id(trace_sql_counter_track(loader->tracks, event, series)),
			    number);
	}
}

/* The frames whose module is not known share a mapping with an empty name, as in Perfetto. */
static struct trace_sql_value
mapping_of(struct loader *loader, const struct trace_stack *frame)
{
	struct trace_str module =
	    frame->label->scope != NULL ? trace_text_str(frame->label->scope) : TRACE_STR("");
	struct trace_map_slot *slot = trace_map_put(&loader->mapping_ids, trace_hash(module));

	if (slot->number == 0) {
		slot->number = loader->mapping_ids.count;
		TRACE_SQL_ADD(loader->rows, TRACE_SQL_MAPPING, trace_sql_str(module));
	}
	return trace_sql_id((int64_t)slot->number);
}

/* The table ignores those that come again after they were forgotten here. */
static void
load_callsites(struct loader *loader, const struct trace_stack *frame)
{
	if (loader->recent_callsites.count >= MAX_RECENT_CALLSITES)
		trace_map_clear(&loader->recent_callsites);
	for (; frame != NULL; frame = frame->parent) {
		if (trace_map_put(&loader->recent_callsites, frame->hash)->number++ > 0)
			break;
		TRACE_SQL_ADD(loader->rows, TRACE_SQL_CALLSITE,
		    trace_sql_int(trace_stack_id(frame)),
		    trace_sql_id(trace_stack_id(frame->parent)), trace_sql_int(frame->depth),
		    trace_sql_text(frame->label->name), mapping_of(loader, frame));
	}
}

static void
load_sample(struct loader *loader, const struct trace_event *event)
{
	if (loader->needs->tables[TRACE_SQL_CALLSITE] || loader->needs->tables[TRACE_SQL_MAPPING])
		load_callsites(loader, event->stack);
	TRACE_SQL_ADD(loader->rows, TRACE_SQL_SAMPLE, trace_sql_int(event->ts),
	    trace_sql_id(trace_sql_utid(loader->tasks, event->track)), trace_sql_cpu(event),
	    trace_sql_text(event->label->cat), trace_sql_text(event->label->name),
	    trace_sql_int(trace_sample_cost(event)), trace_sql_int(trace_sample_count(event)),
	    trace_sql_int(trace_stack_id(event->stack)), trace_sql_parent_stack_id(event));
}

static void
load_meta(struct loader *loader, const struct trace_event *event)
{
	trace_sql_tasks_describe(loader->tasks, event);
	if (event->phase == TRACE_META_MEMBER)
		trace_sql_add_metadata(
		    loader->args, event, trace_sql_machine_id(loader->tasks, event->track->input));
}

static int
load_event(struct loader *loader, const struct trace_event *event)
{
	trace_extent_observe(&loader->extent, event);
	trace_sql_tasks_set_time(
	    loader->tasks, event->type == TRACE_TYPE_META ? INT64_MAX : event->ts);
	switch (event->type) {
	case TRACE_TYPE_SLICE:
		trace_sql_add_slice(&loader->slices, event);
		load_thread_time(loader, event);
		break;
	case TRACE_TYPE_INSTANT:
		load_instant(loader, event);
		load_thread_time(loader, event);
		break;
	case TRACE_TYPE_FLOW:
		trace_sql_add_flow_point(&loader->slices, event);
		break;
	case TRACE_TYPE_SCHED:
		trace_sql_add_sched(&loader->kernel, event);
		break;
	case TRACE_TYPE_STATE:
		trace_sql_add_state(&loader->kernel, event);
		break;
	case TRACE_TYPE_COUNTER:
		load_counter(loader, event);
		break;
	case TRACE_TYPE_SAMPLE:
		load_sample(loader, event);
		break;
	case TRACE_TYPE_META:
		load_meta(loader, event);
		break;
	case TRACE_TYPE_NODE:
	case TRACE_TYPE_ROW:
		return trace_fail(&loader->loading.diag,
		    "call trees and statistics hold no events to query; give the trace itself");
	default: /* Control events have no rows, and the slicer has joined begins and ends. */
		break;
	}
	return 0;
}

static int
check_load(const struct loader *loader, struct trace_diagnostics *diag)
{
	int status = trace_sql_rows_status(loader->rows);

	if (trace_sql_has_failed(&loader->spill_diag))
		return trace_fail(diag, "%s", loader->spill_diag.error);
	if (status == SQLITE_OK)
		return 0;
	/* SQLite reports a failed read as a malformed database. */
	if (status == SQLITE_CORRUPT)
		status = SQLITE_IOERR;
	return trace_fail(diag, "%s: cannot build the database there: %s", trace_temp_directory(),
	    sqlite3_errstr(status));
}

static int
load_batch(void *context, const struct trace_batch *batch)
{
	struct loader *loader = context;

	for (size_t i = 0; i < batch->count; i++) {
		if (load_event(loader, &batch->events[i]) < 0)
			return -1;
	}
	return check_load(loader, &loader->loading.diag);
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	return trace_async_sink_push(&((struct loader *)stage)->loading, batch, stage->diag);
}

static void
load_stats(struct loader *loader, const struct trace_diagnostics *diag)
{
	for (size_t i = 0; i < TRACE_COUNT_KINDS; i++) {
		const struct trace_count_kind *kind = &trace_count_kinds[i];

		TRACE_SQL_ADD(loader->rows, TRACE_SQL_STATS, trace_sql_str(trace_str_of(kind->key)),
		    trace_sql_str(trace_str_of(kind->is_damage ? "error" : "data_loss")),
		    trace_sql_str(TRACE_STR("analysis")),
		    trace_sql_int((int64_t)TRACE_MIN(diag->counts[i], INT64_MAX)),
		    trace_sql_str(trace_str_of(kind->many)));
	}
}

static int
finish(struct trace_stage *stage)
{
	struct loader *loader = (struct loader *)stage;

	if (trace_async_sink_wait(&loader->loading, stage->diag) < 0)
		return -1;
	load_stats(loader, stage->diag);
	TRACE_SQL_ADD(loader->rows, TRACE_SQL_BOUNDS,
	    trace_sql_int(trace_extent_first(&loader->extent)),
	    trace_sql_int(trace_extent_last(&loader->extent)));
	trace_sql_slices_finish(&loader->slices);
	trace_sql_tasks_finish(loader->tasks);
	trace_sql_rows_finish(loader->rows);
	return check_load(loader, stage->diag);
}

static void
free_loader(struct trace_stage *stage)
{
	struct loader *loader = (struct loader *)stage;

	trace_async_sink_free(&loader->loading);
	trace_sql_kernel_free(&loader->kernel);
	trace_sql_slices_free(&loader->slices);
	trace_sql_tracks_free(loader->tracks);
	trace_sql_tasks_free(loader->tasks);
	trace_sql_args_free(loader->args);
	trace_sql_rows_free(loader->rows);
	trace_map_free(&loader->recent_callsites);
	trace_map_free(&loader->mapping_ids);
	free(loader);
}

struct trace_stage *
trace_sql_loader_new(sqlite3 *db, const struct trace_sql_needs *needs)
{
	struct loader *loader = TRACE_NEW(struct loader);
	struct trace_sql_rows *rows = trace_sql_rows_new(db, needs);
	struct trace_sql_args *args = trace_sql_args_new(rows, needs);
	struct trace_sql_tasks *tasks = trace_sql_tasks_new(rows, args);
	struct trace_sql_tracks *tracks = trace_sql_tracks_new(rows, tasks, &loader->spill_diag);

	*loader = (struct loader){
		.stage = { .push = push,
		    .finish = finish,
		    .free = free_loader,
		    .needs = TRACE_NEED_PARENTS_FIRST },
		.loading = { .take = load_batch, .context = loader },
		.needs = needs,
		.rows = rows,
		.args = args,
		.tasks = tasks,
		.tracks = tracks,
		.slices = { .needs = needs,
		    .rows = rows,
		    .args = args,
		    .tracks = tracks,
		    .diag = &loader->spill_diag },
		.kernel = { .needs = needs,
		    .rows = rows,
		    .args = args,
		    .tasks = tasks,
		    .tracks = tracks },
	};
	trace_sql_slices_start(&loader->slices);
	return &loader->stage;
}
