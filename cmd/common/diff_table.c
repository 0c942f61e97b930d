#include "common/diff_table.h"

#include "common/gate.h"
#include "common/stat_options.h"

enum diff_column { OLD, NEW, DELTA, CHANGE, STATUS, GATE, DIFF_COLUMNS };

static bool
fails(const struct trace_diff *diff, const struct trace_diff_row *row,
    const struct cli_diff_gate *gate)
{
	return trace_diff_is_stuck(row) ||
	    trace_diff_exceeds(diff, row, gate->millipercent, gate->min_delta);
}

static struct trace_figure
amount_figure(const struct trace_diff *diff, int64_t amount, enum trace_side side)
{
	if (diff->is_normalized && amount != TRACE_NONE)
		return trace_figure_share((double)amount, (double)diff->wholes[side]);
	return trace_figure_amount(amount, diff->is_time);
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
put_figures(
    const struct trace_diff *diff, const struct trace_diff_row *row, struct trace_figure *figures)
{
	int64_t before = trace_diff_value(diff, row, TRACE_SIDE_OLD);
	long double delta = trace_diff_delta(diff, row);

	figures[OLD] = amount_figure(diff, before, TRACE_SIDE_OLD);
	figures[NEW] =
	    amount_figure(diff, trace_diff_value(diff, row, TRACE_SIDE_NEW), TRACE_SIDE_NEW);
	figures[DELTA] = diff->is_normalized
	    ? trace_figure_share((double)delta, (double)diff->wholes[TRACE_SIDE_OLD])
	    : trace_figure_amount((int64_t)delta, diff->is_time);
	figures[CHANGE] = trace_figure_share((double)delta, (double)TRACE_MAX(before, 0));
	figures[DELTA].is_change = figures[CHANGE].is_change = true;
	figures[STATUS] = trace_figure_text(trace_str_of(status_of(row, delta)));
}

int
cli_write_diff(
    struct trace_table *table, const struct trace_diff *diff, const struct cli_diff_gate *gate)
{
	struct trace_figure *figures = cli_add_key_columns(table, &diff->keys, DIFF_COLUMNS);
	int result = 0;

	cli_add_columns(table, "old new delta change status");
	if (gate->is_set)
		cli_add_columns(table, "gate");
	for (size_t i = 0; i < diff->keys.rows.count && result == 0 && !trace_table_is_full(table);
	     i++) {
		const struct trace_diff_row *row = trace_keys_visit(&diff->keys, i);
		struct trace_figure *at = cli_put_key(figures, &diff->keys, &row->key);

		put_figures(diff, row, at);
		if (gate->is_set)
			at[GATE] =
			    trace_figure_text(trace_str_of(fails(diff, row, gate) ? "FAIL" : "ok"));
		result = trace_table_add_row(table, figures);
	}
	free(figures);
	return result < 0 ? -1 : trace_table_finish(table);
}

static void
put_reason(
    struct trace_buf *reason, const struct trace_diff *diff, const struct trace_diff_row *row)
{
	struct trace_figure figures[DIFF_COLUMNS];

	if (trace_diff_is_stuck(row)) {
		trace_buf_puts(reason, "calls that used to finish are unfinished");
		return;
	}
	put_figures(diff, row, figures);
	trace_buf_printf(reason, "%s ", trace_metric_names[diff->metric]);
	if (figures[CHANGE].kind == TRACE_FIGURE_ABSENT) {
		trace_buf_puts(reason, "is new, at ");
	} else {
		trace_buf_puts(reason, "grew ");
		trace_figure_put_readable(reason, &figures[CHANGE]);
		trace_buf_puts(reason, ", from ");
		trace_figure_put_readable(reason, &figures[OLD]);
		trace_buf_puts(reason, " to ");
	}
	trace_figure_put_readable(reason, &figures[NEW]);
}

void
cli_check_diff(struct cli *cli, const struct trace_diff *diff, const struct cli_diff_gate *gate)
{
	struct cli_gate failures = { .cli = cli };

	for (size_t i = 0; i < diff->keys.rows.count && gate->is_set; i++) {
		const struct trace_diff_row *row = trace_keys_visit(&diff->keys, i);

		if (fails(diff, row, gate)) {
			put_reason(&failures.reason, diff, row);
			cli_gate_fail(&failures, &row->key);
		}
	}
	cli_gate_close(&failures);
}
