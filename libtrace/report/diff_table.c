#include "report/diff_table.h"

#include <math.h>

#include "report/key_columns.h"

enum diff_column { OLD, NEW, DELTA, CHANGE, STATUS, FIXED_COLUMNS };

static const char *const verdict_names[] = { [TRACE_VERDICT_NONE] = NULL,
	[TRACE_VERDICT_OK] = "ok",
	[TRACE_VERDICT_UNSURE] = "unsure",
	[TRACE_VERDICT_FAIL] = "FAIL" };

static struct trace_cell
value_cell(const struct trace_diff *diff, double value)
{
	if (diff->is_normalized && !isnan(value))
		return trace_cell_share(value, 1);
	return trace_cell_measure(value, diff->unit);
}

static struct trace_cell
spread_cell(const struct trace_diff *diff, const struct trace_diff_row *row, enum trace_side side)
{
	struct trace_runs runs = trace_diff_runs(diff, row, side);

	if (runs.count == 1 || isnan(trace_diff_value(diff, row, side)))
		return (struct trace_cell){ 0 };
	return value_cell(diff, trace_runs_spread(runs));
}

static bool
has_spreads(const struct trace_diff *diff)
{
	return diff->runs[TRACE_SIDE_OLD] > 1 || diff->runs[TRACE_SIDE_NEW] > 1;
}

static const char *
status_of(const struct trace_diff *diff, const struct trace_diff_row *row, double delta)
{
	if (row->sides[TRACE_SIDE_OLD].runs == 0)
		return "new";
	if (row->sides[TRACE_SIDE_NEW].runs == 0)
		return "gone";
	if (trace_diff_is_stuck(diff, row))
		return "stuck";
	if (isnan(delta))
		return "unknown";
	if (delta != 0 && has_spreads(diff) && !trace_diff_is_beyond_noise(diff, row))
		return "noise";
	return delta > 0 ? "grew" : delta < 0 ? "shrank" : "same";
}

static void
put_cells(const struct trace_diff *diff, const struct trace_diff_row *row, struct trace_cell *cells)
{
	double before = trace_diff_value(diff, row, TRACE_SIDE_OLD),
	       delta = trace_diff_delta(diff, row);

	cells[OLD] = value_cell(diff, before);
	cells[NEW] = value_cell(diff, trace_diff_value(diff, row, TRACE_SIDE_NEW));
	cells[DELTA] = value_cell(diff, delta);
	cells[CHANGE] = trace_cell_share(delta, isnan(before) || isnan(delta) ? 0 : fabs(before));
	cells[DELTA].is_change = cells[CHANGE].is_change = true;
	cells[STATUS] = trace_cell_text(trace_str_of(status_of(diff, row, delta)));
}

int
trace_report_diff(
    struct trace_table *table, const struct trace_diff *diff, const struct trace_gate *gate)
{
	struct trace_key_columns columns = { .table = table, .keys = &diff->keys };
	int result = 0;

	trace_key_columns_start(&columns, FIXED_COLUMNS + 1 + TRACE_SIDES);
	trace_table_add_columns(table, "old new delta change status");
	if (gate->is_set)
		trace_table_add_columns(table, "gate");
	if (has_spreads(diff))
		trace_table_add_columns(table, "old_spread new_spread");
	for (size_t i = 0; i < diff->keys.rows.count && result == 0 && !trace_table_is_full(table);
	     i++) {
		const struct trace_diff_row *row = trace_keys_visit(&diff->keys, i);
		struct trace_cell *at = trace_key_columns_put(&columns, &row->key);

		put_cells(diff, row, at);
		at += FIXED_COLUMNS;
		if (gate->is_set)
			*at++ = trace_cell_text(
			    trace_str_of(verdict_names[trace_gate_judge(gate, diff, row)]));
		*at++ = spread_cell(diff, row, TRACE_SIDE_OLD);
		*at = spread_cell(diff, row, TRACE_SIDE_NEW);
		result = trace_table_add_row(table, columns.cells);
	}
	return trace_key_columns_finish(&columns, result);
}

void
trace_diff_put_reason(
    struct trace_buf *reason, const struct trace_diff *diff, const struct trace_diff_row *row)
{
	struct trace_cell cells[FIXED_COLUMNS];

	if (trace_diff_is_stuck(diff, row)) {
		trace_buf_puts(reason, "calls that used to finish are unfinished");
		return;
	}
	put_cells(diff, row, cells);
	trace_buf_printf(reason, "%s ", diff->metric.name);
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
