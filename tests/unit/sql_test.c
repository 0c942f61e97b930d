#include "model.h"
#include "model/ancestry.h"
#include "sql/loader.h"
#include "unit.h"

static int
keep_answer(void *answer, int count, char **values, char **names)
{
	(void)count, (void)names;
	trace_buf_printf(answer, "%s", values[0]);
	return 0;
}

static void
state_parent(struct trace_batch *batch, size_t index, int64_t id, int64_t parent_id)
{
	struct trace_event *slice = &batch->events[index];

	slice->stack = trace_stack_new(batch->arena, NULL, slice->label);
	slice->ancestry = trace_ancestry_new(batch->arena,
	    parent_id != 0 ? trace_ancestry_new(batch->arena, NULL, parent_id) : NULL, id);
	slice->flags |= parent_id != 0 ? TRACE_FLAG_LINKED : 0;
}

/* The query scans one table, so the rows are still in memory when the parent is found. */
START_TEST(a_stated_parent_may_start_after_its_child)
{
	struct trace_batch *batch =
	    model_parse("X 1+2 early, X 2+9 parent, X 3+1 late, X 4+1 orphan");
	const char *query =
	    "SELECT group_concat(name || '>' || coalesce(parent_id, '-')) FROM slice;";
	struct trace_sql_needs needs = { 0 };
	struct trace_diagnostics diag = { 0 };
	struct trace_buf schema = { 0 }, answer = { 0 };
	sqlite3 *db;

	state_parent(batch, 0, TRACE_ID_GLOBAL + 7, TRACE_ID_GLOBAL + 3);
	state_parent(batch, 1, TRACE_ID_GLOBAL + 3, 0);
	state_parent(batch, 2, TRACE_ID_GLOBAL + 1, TRACE_ID_GLOBAL + 3);
	state_parent(batch, 3, TRACE_ID_GLOBAL + 2, TRACE_ID_GLOBAL + 9);
	trace_sql_put_schema(&schema, NULL);
	ck_assert_int_eq(sqlite3_open(":memory:", &db), SQLITE_OK);
	ck_assert_int_eq(sqlite3_exec(db, schema.bytes, NULL, NULL, NULL), SQLITE_OK);
	trace_sql_note_access(&needs, SQLITE_READ, "slice", "name", NULL, NULL);
	trace_sql_note_access(&needs, SQLITE_READ, "slice", "parent_id", NULL, NULL);
	trace_sql_note_script(&needs, query);
	ck_assert(needs.scans_once);

	struct trace_stage *stages[] = { trace_sql_loader_new(db, &needs), NULL };

	ck_assert_int_eq(model_run(batch, 1, 2, &diag, stages), 0);
	ck_assert_int_eq(sqlite3_exec(db, query, keep_answer, &answer, NULL), SQLITE_OK);
	ck_assert_str_eq(answer.bytes, "early>2,parent>-,late>2,orphan>-");
	sqlite3_close(db);
	trace_buf_free(&answer);
	trace_buf_free(&schema);
	trace_batch_free(batch);
}
END_TEST

void
add_tests(TCase *tests)
{
	tcase_add_test(tests, a_stated_parent_may_start_after_its_child);
}
