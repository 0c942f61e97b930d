#include "report/diff_table.h"

#include "report/key_columns.h"

enum diff_column { OLD, NEW, DELTA, CHANGE, STATUS, GATE, DIFF_COLUMNS };

bool
trace_diff_fails(const struct trace_diff *diff, const struct trace_diff_row *row,
    const struct trace_diff_gate *gate)
{
	return trace_diff_is_stuck(row) ||
	    trace_diff_exceeds(diff, row, gate->millipercent, gate->min_delta);
}

static struct trace_cell
amount_cell(const struct trace_diff *diff, int64_t amount, enum trace_side side)
{
	if (diff->is_normalized && amount != TRACE_NONE)
		return trace_cell_share((double)amount, (double)diff->wholes[side]);
	return trace_cell_amount(amount, diff->unit);
}

static const char *
status_of(const struct trace_diff_row *row, long double delta)
{
	if (row->sides[TRACE_SIDE_OLD].runs == 0)
		return "new";
	if (row->sides[TRACE_SIDE_NEW].runs == 0)
		return "gone";
	if (trace_diff_is_stuck(row))
		return "stuck";
	return delta > 0 ? "grew" : delta < 0 ? "shrank" : "same";
}

static void
put_cells(const struct trace_diff *diff, const struct trace_diff_row *row, struct trace_cell *cells)
{
	int64_t before = trace_diff_value(diff, row, TRACE_SIDE_OLD);
	long double delta = trace_diff_delta(diff, row);

	cells[OLD] = amount_cell(diff, before, TRACE_SIDE_OLD);
	cells[NEW] = amount_cell(diff, trace_diff_value(diff, row, TRACE_SIDE_NEW), TRACE_SIDE_NEW);
	cells[DELTA] = diff->is_normalized
	    ? trace_cell_share((double)delta, (double)diff->wholes[TRACE_SIDE_OLD])
	    : trace_cell_amount((int64_t)delta, diff->unit);
	cells[CHANGE] = trace_cell_share((double)delta, (double)TRACE_MAX(before, 0));
	cells[DELTA].is_change = cells[CHANGE].is_change = true;
	cells[STATUS] = trace_cell_text(trace_str_of(status_of(row, delta)));
}

int
trace_report_diff(
    struct trace_table *table, const struct trace_diff *diff, const struct trace_diff_gate *gate)
{
	struct trace_cell *cells = trace_report_add_key_columns(table, &diff->keys, DIFF_COLUMNS);
	int result = 0;

	trace_table_add_columns(table, "old new delta change status");
	if (gate->is_set)
		trace_table_add_columns(table, "gate");
	for (size_t i = 0; i < diff->keys.rows.count && result == 0 && !trace_table_is_full(table);
	     i++) {
		const struct trace_diff_row *row = trace_keys_visit(&diff->keys, i);
		struct trace_cell *at = trace_report_put_key(cells, &diff->keys, &row->key);

		put_cells(diff, row, at);
		if (gate->is_set)
			at[GATE] = trace_cell_text(
			    trace_str_of(trace_diff_fails(diff, row, gate) ? "FAIL" : "ok"));
		result = trace_table_add_row(table, cells);
	}
	free(cells);
	return result < 0 ? -1 : trace_table_finish(table);
}

void
trace_diff_put_reason(
    struct trace_buf *reason, const struct trace_diff *diff, const struct trace_diff_row *row)
{
	struct trace_cell cells[DIFF_COLUMNS];

	if (trace_diff_is_stuck(row)) {
		trace_buf_puts(reason, "calls that used to finish are unfinished");
		return;
	}
	put_cells(diff, row, cells);
	trace_buf_printf(reason, "%s ", trace_metric_names[diff->metric]);
	if (cells[CHANGE].kind == TRACE_CELL_ABSENT) {
		trace_buf_puts(reason, "is new, at ");
	} else {
		trace_buf_puts(reason, "grew ");
		trace_cell_put_readable(reason, &cells[CHANGE]);
		trace_buf_puts(reason, ", from ");
		trace_cell_put_readable(reason, &cells[OLD]);
		trace_buf_puts(reason, " to ");
	}
	trace_cell_put_readable(reason, &cells[NEW]);
}
