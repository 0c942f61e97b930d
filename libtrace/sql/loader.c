#include "sql/loader.h"

#include "base/spill_file.h"
#include "model/fields.h"
#include "model/value.h"
#include "sql/flows.h"
#include "stream/sideline.h"

enum { MAX_RECENT_CALLSITES = 1 << 18 };

struct loader {
	struct trace_stage stage;
	struct trace_sideline loading;
	const struct trace_sql_needs *needs;
	bool links_slices, loads_args, loads_flags;
	int64_t first_ts, last_ts;
	struct trace_sql_rows *rows;
	struct trace_sql_tracks *tracks;
	struct trace_sql_args args;
	struct trace_sql_nesting nesting;
	struct trace_sql_flows flows;
	struct trace_map recent_callsites;
	struct trace_buf scratch;
};

static struct trace_sql_value
dur_of(const struct trace_event *event)
{
	return trace_sql_int(
	    (event->flags & TRACE_FLAG_UNFINISHED) != 0 ? -1 : TRACE_MAX(event->dur, 0));
}

static struct trace_sql_value
cpu_of(const struct trace_event *event)
{
	return trace_sql_int(event->track->cpu >= 0 ? event->track->cpu : TRACE_NONE);
}

static struct trace_sql_value
utid_of(struct loader *loader, const struct trace_event *event)
{
	return trace_sql_id(trace_sql_utid(loader->tracks, event->track));
}

static struct trace_sql_value
flags_of(struct loader *loader, const struct trace_event *event)
{
	static const struct trace_field flags = { .kind = TRACE_FIELD_FLAGS };

	return loader->loads_flags
	    ? trace_sql_str(trace_field_get(&flags, event, &loader->scratch).text)
	    : TRACE_SQL_NULL;
}

static struct trace_str
arg_of(const struct trace_event *event, const char *key)
{
	return trace_value_member(trace_text_str(event->args), trace_str_of(key));
}

static int64_t
parent_stack_id(const struct trace_event *event)
{
	return event->stack != NULL ? trace_stack_id(event->stack->parent) : 0;
}

static void
load_slice(struct loader *loader, const struct trace_event *event)
{
	static const struct trace_sql_slice unlinked;
	const struct trace_sql_slice *slice = &unlinked;
	bool is_instant = event->type == TRACE_TYPE_INSTANT;

	if (loader->links_slices)
		slice = trace_sql_nesting_open(&loader->nesting, event);
	if (loader->needs->tables[TRACE_SQL_FLOW] || loader->loads_args)
		trace_sql_flows_visit(&loader->flows, event, slice);

	int64_t arg_set_id =
	    loader->loads_args ? trace_sql_args_add(&loader->args, event->args) : 0;

	TRACE_SQL_ADD(loader->rows, TRACE_SQL_SLICE, trace_sql_int(event->ts),
	    is_instant ? trace_sql_int(0) : dur_of(event), trace_sql_id(slice->track_id),
	    trace_sql_text(event->label->cat), trace_sql_text(event->label->name),
	    trace_sql_int(TRACE_MAX(event->depth, 0)), trace_sql_int(trace_stack_id(event->stack)),
	    trace_sql_int(parent_stack_id(event)), trace_sql_id(slice->parent_id),
	    trace_sql_id(arg_set_id), trace_sql_int(event->tts), trace_sql_int(event->tdur),
	    trace_sql_int(is_instant ? 0 : event->self), flags_of(loader, event));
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

static void
load_sched(struct loader *loader, const struct trace_event *event)
{
	TRACE_SQL_ADD(loader->rows, TRACE_SQL_SCHED, trace_sql_int(event->ts), dur_of(event),
	    cpu_of(event), utid_of(loader, event),
	    trace_sql_str(trace_value_text(arg_of(event, "end_state"))),
	    trace_sql_number(arg_of(event, "priority")));
}

/* Perfetto has the kernel's letters, and names the waker on the runnable row alone. */
static void
load_state(struct loader *loader, const struct trace_event *event)
{
	struct trace_str name = trace_text_str(event->label->name);
	struct trace_str state = trace_value_text(arg_of(event, "state"));
	struct trace_str waker = trace_value_text(arg_of(event, "waker"));
	bool is_runnable = trace_str_is(name, "runnable");
	int64_t waker_utid = 0;

	if (trace_str_is(name, "running"))
		state = TRACE_STR("Running");
	else if (state.bytes == NULL)
		state = trace_str_of(is_runnable ? "R" : trace_str_is(name, "blocked") ? "D" : "S");
	if (is_runnable && waker.bytes != NULL)
		waker_utid = trace_sql_utid_of_tid(loader->tracks, event->track, waker,
		    trace_value_text(arg_of(event, "waker_name")));
	TRACE_SQL_ADD(loader->rows, TRACE_SQL_THREAD_STATE, trace_sql_int(event->ts), dur_of(event),
	    cpu_of(event), utid_of(loader, event), trace_sql_str(state), trace_sql_id(waker_utid));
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
		    trace_sql_text(frame->label->name));
	}
}

static void
load_sample(struct loader *loader, const struct trace_event *event)
{
	if (loader->needs->tables[TRACE_SQL_CALLSITE])
		load_callsites(loader, event->stack);
	TRACE_SQL_ADD(loader->rows, TRACE_SQL_SAMPLE, trace_sql_int(event->ts),
	    utid_of(loader, event), cpu_of(event), trace_sql_text(event->label->cat),
	    trace_sql_text(event->label->name), trace_sql_int(trace_sample_cost(event)),
	    trace_sql_int(trace_sample_count(event)), trace_sql_int(trace_stack_id(event->stack)),
	    trace_sql_int(parent_stack_id(event)));
}

static void
load_flow(struct loader *loader, const struct trace_event *event)
{
	if (loader->needs->tables[TRACE_SQL_FLOW] || loader->loads_args)
		trace_sql_flows_add(&loader->flows, event);
}

static void
load_meta(struct loader *loader, const struct trace_event *event)
{
	trace_sql_tracks_name(loader->tracks, event);
}

static void (*const load_type[TRACE_TYPES])(struct loader *, const struct trace_event *) = {
	[TRACE_TYPE_SLICE] = load_slice,
	[TRACE_TYPE_INSTANT] = load_slice,
	[TRACE_TYPE_COUNTER] = load_counter,
	[TRACE_TYPE_FLOW] = load_flow,
	[TRACE_TYPE_SAMPLE] = load_sample,
	[TRACE_TYPE_SCHED] = load_sched,
	[TRACE_TYPE_STATE] = load_state,
	[TRACE_TYPE_META] = load_meta,
};

static int
check_rows(const struct loader *loader, struct trace_diagnostics *diag)
{
	int status = trace_sql_rows_status(loader->rows);

	if (status == SQLITE_OK)
		return 0;
	/* SQLite tells a failed read as a malformed database. */
	if (status == SQLITE_CORRUPT)
		status = SQLITE_IOERR;
	return trace_fail(diag, "%s: cannot build the database there: %s", trace_temp_directory(),
	    sqlite3_errstr(status));
}

static int
load_batch(void *context, const struct trace_batch *batch)
{
	struct loader *loader = context;
	bool has_aggregates = false;

	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		trace_event_prefetch(batch->events, i, batch->count);
		if (trace_event_is_timed(event)) {
			loader->first_ts = TRACE_MIN(loader->first_ts, event->ts);
			loader->last_ts = TRACE_MAX(loader->last_ts, trace_event_end(event));
		}
		if (load_type[event->type] != NULL)
			load_type[event->type](loader, event);
		has_aggregates |= event->type == TRACE_TYPE_NODE || event->type == TRACE_TYPE_ROW;
	}
	if (has_aggregates)
		return trace_fail(&loader->loading.diag,
		    "call trees and statistics hold no events to query; give the trace itself");
	return check_rows(loader, &loader->loading.diag);
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	return trace_sideline_push(&((struct loader *)stage)->loading, batch, stage->diag);
}

static int
finish(struct trace_stage *stage)
{
	struct loader *loader = (struct loader *)stage;

	if (trace_sideline_wait(&loader->loading, stage->diag) < 0)
		return -1;

	bool has_times = loader->first_ts <= loader->last_ts;

	for (size_t i = 0; i < TRACE_COUNT_KINDS; i++) {
		const struct trace_count_kind *kind = &trace_count_kinds[i];

		TRACE_SQL_ADD(loader->rows, TRACE_SQL_STATS, trace_sql_str(trace_str_of(kind->key)),
		    trace_sql_str(trace_str_of(kind->is_damage ? "error" : "data_loss")),
		    trace_sql_str(TRACE_STR("analysis")),
		    trace_sql_int((int64_t)TRACE_MIN(stage->diag->counts[i], INT64_MAX)),
		    trace_sql_str(trace_str_of(kind->many)));
	}
	TRACE_SQL_ADD(loader->rows, TRACE_SQL_BOUNDS,
	    trace_sql_int(has_times ? loader->first_ts : 0),
	    trace_sql_int(has_times ? loader->last_ts : 0));
	trace_sql_tracks_finish(loader->tracks);
	trace_sql_rows_finish(loader->rows);
	return check_rows(loader, stage->diag);
}

static void
free_loader(struct trace_stage *stage)
{
	struct loader *loader = (struct loader *)stage;

	trace_sideline_free(&loader->loading);
	trace_sql_flows_free(&loader->flows);
	trace_sql_nesting_free(&loader->nesting);
	trace_sql_args_free(&loader->args);
	trace_sql_tracks_free(loader->tracks);
	trace_sql_rows_free(loader->rows);
	trace_map_free(&loader->recent_callsites);
	trace_buf_free(&loader->scratch);
	free(loader);
}

static bool
links_slices(const struct trace_sql_needs *needs)
{
	return needs->tables[TRACE_SQL_TRACK] || needs->tables[TRACE_SQL_FLOW] ||
	    needs->tables[TRACE_SQL_THREAD] || needs->tables[TRACE_SQL_PROCESS] ||
	    trace_sql_needs_column(needs, TRACE_SQL_SLICE, "track_id") ||
	    trace_sql_needs_column(needs, TRACE_SQL_SLICE, "parent_id");
}

struct trace_stage *
trace_sql_loader_new(sqlite3 *db, const struct trace_sql_needs *needs)
{
	struct loader *loader = TRACE_NEW(struct loader);

	loader->stage = (struct trace_stage){ .push = push, .finish = finish, .free = free_loader };
	loader->loading = (struct trace_sideline){ .take = load_batch, .context = loader };
	loader->needs = loader->args.needs = needs;
	loader->links_slices = links_slices(needs) || needs->tables[TRACE_SQL_ARGS];
	loader->loads_args = needs->tables[TRACE_SQL_ARGS] ||
	    trace_sql_needs_column(needs, TRACE_SQL_FLOW, "arg_set_id") ||
	    trace_sql_needs_column(needs, TRACE_SQL_SLICE, "arg_set_id");
	loader->loads_flags = trace_sql_needs_column(needs, TRACE_SQL_SLICE, "flags");
	loader->first_ts = INT64_MAX;
	loader->last_ts = -INT64_MAX;
	loader->rows = loader->args.rows = trace_sql_rows_new(db, needs);
	loader->tracks = loader->nesting.tracks = trace_sql_tracks_new(loader->rows);
	loader->flows =
	    (struct trace_sql_flows){ .nesting = &loader->nesting, .args = &loader->args };
	return &loader->stage;
}
