#include "sql/schema.h"

#define ID "id INTEGER PRIMARY KEY"

const struct trace_sql_table_definition trace_sql_tables[TRACE_SQL_TABLES] = {
	[TRACE_SQL_MACHINE] = { "machine", { ID, "raw_id INT" } },
	[TRACE_SQL_PROCESS] = { "process",
	    { "upid INTEGER PRIMARY KEY", "pid INT", "name TEXT", "input TEXT", "id INT AS (upid)",
		"start_ts INT", "end_ts INT", "parent_upid INT", "uid INT", "cmdline TEXT",
		"arg_set_id INT", "machine_id INT" } },
	[TRACE_SQL_THREAD] = { "thread",
	    { "utid INTEGER PRIMARY KEY", "tid INT", "name TEXT", "upid INT", "is_main_thread INT",
		"is_idle INT", "id INT AS (utid)", "start_ts INT", "end_ts INT", "arg_set_id INT",
		"machine_id INT" } },
	[TRACE_SQL_TRACK] = { "any_track",
	    { "name TEXT", "type TEXT", "utid INT", "upid INT", "cpu INT", "unit TEXT",
		"parent_id INT", "machine_id INT", ID, "source_arg_set_id INT" } },
	[TRACE_SQL_SLICE] = { "slice",
	    { "ts INT", "dur INT", "track_id INT", "category TEXT", "name TEXT", "depth INT",
		"stack_id INT", "parent_stack_id INT", "parent_id INT", "arg_set_id INT",
		"thread_ts INT", "thread_dur INT", "self INT", "flags TEXT", ID,
		"cat TEXT AS (category)", "slice_id INT AS (id)" } },
	[TRACE_SQL_SCHED] = { "sched",
	    { "ts INT", "dur INT", "cpu INT", "utid INT", "end_state TEXT", "priority INT",
		"ucpu INT", ID, "ts_end INT AS (iif(dur < 0, NULL, ts + dur))" } },
	[TRACE_SQL_THREAD_STATE] = { "thread_state",
	    { "ts INT", "dur INT", "cpu INT", "utid INT", "state TEXT", "waker_utid INT",
		"ucpu INT", ID, "io_wait INT", "blocked_function TEXT" } },
	[TRACE_SQL_FTRACE_EVENT] = { "ftrace_event",
	    { "ts INT", "name TEXT", "cpu INT", "utid INT", "arg_set_id INT", "ucpu INT", ID } },
	[TRACE_SQL_COUNTER] = { "counter",
	    { "ts INT", "track_id INT", "value REAL", ID, "arg_set_id INT" } },
	[TRACE_SQL_FLOW] = { "flow",
	    { "slice_out INT", "slice_in INT", "trace_id INT", "arg_set_id INT", ID } },
	[TRACE_SQL_ARGS] = { "args",
	    { "arg_set_id INT", "flat_key TEXT", "key TEXT", "int_value INT", "string_value TEXT",
		"real_value REAL", "value_type TEXT", ID,
		("display_value TEXT AS (CASE value_type WHEN 'bool' THEN iif(int_value, 'true', "
		 "'false') WHEN 'uint' THEN printf('%u', int_value) "
		 "ELSE coalesce(string_value, int_value, real_value) END)") } },
	[TRACE_SQL_SAMPLE] = { "sample",
	    { "ts INT", "utid INT", "cpu INT", "event TEXT", "name TEXT", "weight INT", "count INT",
		"stack_id INT", "parent_stack_id INT", ID, "callsite_id INT AS (stack_id)" } },
	[TRACE_SQL_CALLSITE] = { "callsite",
	    { "id INTEGER PRIMARY KEY ON CONFLICT IGNORE", "parent_id INT", "depth INT",
		"name TEXT", "mapping INT" } },
	[TRACE_SQL_MAPPING] = { "stack_profile_mapping", { "name TEXT", ID } },
	[TRACE_SQL_METADATA] = { "metadata",
	    { "name TEXT", "key_type TEXT", "int_value INT", "str_value TEXT", "machine_id INT",
		ID } },
	[TRACE_SQL_STATS] = { "stats",
	    { "name TEXT", "severity TEXT", "source TEXT", "value INT", "description TEXT",
		"idx INT", ID } },
	[TRACE_SQL_BOUNDS] = { "trace_bounds", { "start_ts INT", "end_ts INT" } },
};

#define TRACK_VIEW(view, columns, test) \
	"CREATE VIEW " view " AS SELECT id, name, type, parent_id, source_arg_set_id" columns \
	", machine_id FROM any_track WHERE " test ";"

#define SLICE_VIEW(view, thread_columns, joins) \
	"CREATE VIEW " view " AS SELECT s.id, s.ts, s.dur, s.category, s.name, s.track_id, " \
	"k.name AS track_name, " thread_columns "p.name AS process_name, p.upid, p.pid, s.depth, " \
	"s.parent_id, s.arg_set_id, s.thread_ts, s.thread_dur, s.stack_id, s.parent_stack_id, " \
	"s.self, s.flags FROM slice s JOIN any_track k ON k.id = s.track_id " joins ";"

#define THREAD_COLUMNS "t.name AS thread_name, t.utid, t.tid, t.is_main_thread, "

/* They join with ON, since SQLite does not report the columns that USING reads. */
static const char *const views[] = {
	TRACK_VIEW("track", "", "1"),
	TRACK_VIEW("thread_track", ", utid", "type = 'thread_track'"),
	TRACK_VIEW("process_track", ", upid", "type = 'process_track'"),
	TRACK_VIEW("cpu_track", ", cpu", "type = 'cpu_track'"),
	TRACK_VIEW("counter_track", ", unit", "type GLOB '*counter_track'"),
	TRACK_VIEW("process_counter_track", ", unit, upid", "type = 'process_counter_track'"),
	TRACK_VIEW("thread_counter_track", ", unit, utid", "type = 'thread_counter_track'"),
	TRACK_VIEW("cpu_counter_track", ", unit, cpu", "type = 'cpu_counter_track'"),
	SLICE_VIEW("thread_slice", THREAD_COLUMNS,
	    "JOIN thread t ON t.utid = k.utid LEFT JOIN process p ON p.upid = t.upid"),
	SLICE_VIEW("process_slice", "", "JOIN process p ON p.upid = k.upid"),
	SLICE_VIEW("thread_or_process_slice", THREAD_COLUMNS,
	    "LEFT JOIN thread t ON t.utid = k.utid "
	    "LEFT JOIN process p ON p.upid = coalesce(t.upid, k.upid) "
	    "WHERE k.utid NOTNULL OR k.upid NOTNULL"),
	"CREATE VIEW slices AS SELECT * FROM slice;",
	"CREATE VIEW slice_self_dur AS SELECT id, self AS self_dur FROM slice;",
	"CREATE VIEW sched_slice AS SELECT * FROM sched;",
	("CREATE VIEW sched_with_thread_process AS SELECT s.id, s.ts, s.dur, s.utid, t.tid, "
	 "t.name AS thread_name, p.upid, p.pid, p.name AS process_name, s.cpu, s.end_state, "
	 "s.priority FROM sched s JOIN thread t ON t.utid = s.utid "
	 "LEFT JOIN process p ON p.upid = t.upid;"),
	"CREATE VIEW perf_sample AS SELECT id, ts, utid, cpu, callsite_id FROM sample;",
	("CREATE VIEW stack_profile_callsite AS "
	 "SELECT id, depth, parent_id, id AS frame_id FROM callsite;"),
	"CREATE VIEW stack_profile_frame AS SELECT id, name, mapping FROM callsite;",
};

/* `select *` shows the id first, as Perfetto does, wherever the rows have it. */
static void
put_columns(struct trace_buf *sql, const struct trace_sql_table_definition *table, bool are_keys)
{
	for (const char *const *column = table->columns; *column != NULL; column++) {
		if ((strstr(*column, "PRIMARY KEY") != NULL) == are_keys)
			trace_buf_printf(sql, "%s, ", *column);
	}
}

/* By its name, in a string too, or by asking what the schema holds. */
static bool
may_use(const char *script, const char *view)
{
	const char *start = view + strlen("CREATE VIEW ");
	char *name = trace_asprintf("%.*s", (int)strcspn(start, " "), start);
	bool is_named = strcasestr(script, name) != NULL;

	free(name);
	return is_named || strcasestr(script, "sqlite_") != NULL ||
	    strcasestr(script, "pragma") != NULL || strcasestr(script, "vacuum") != NULL;
}

void
trace_sql_put_schema(struct trace_buf *sql, const char *script)
{
	trace_buf_printf(sql, "PRAGMA application_id = %d; PRAGMA user_version = %d;",
	    TRACE_SQL_APPLICATION_ID, TRACE_SQL_VERSION);
	for (size_t i = 0; i < TRACE_SQL_TABLES; i++) {
		trace_buf_printf(sql, "CREATE TABLE %s (", trace_sql_tables[i].name);
		put_columns(sql, &trace_sql_tables[i], true);
		put_columns(sql, &trace_sql_tables[i], false);
		sql->len -= strlen(", ");
		trace_buf_puts(sql, ");");
	}
	for (size_t i = 0; i < TRACE_COUNT_OF(views); i++) {
		if (script == NULL || may_use(script, views[i]))
			trace_buf_printf(sql, "%s", views[i]);
	}
}

struct trace_str
trace_sql_column_name(enum trace_sql_table table, size_t column)
{
	const char *definition = trace_sql_tables[table].columns[column];

	return definition != NULL ? trace_str_between(definition, strchr(definition, ' '))
				  : TRACE_NO_STR;
}

const char *
trace_sql_column_formula(enum trace_sql_table table, size_t column)
{
	return strstr(trace_sql_tables[table].columns[column], " AS (");
}
