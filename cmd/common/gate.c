#include "common/gate.h"

#include "report/diff_table.h"

enum { MAX_NAMED_ROWS = 20, MAX_KEY_BYTES = 300 };

void
cli_gate_report(void *context, const struct trace_key *key, const char *reason)
{
	struct cli_gate *gate = context;
	struct trace_buf name = { 0 };

	gate->cli->check_failed |= !gate->only_warns;
	if (key == NULL) {
		cli_say("%s", reason);
	} else if (gate->rows++ < MAX_NAMED_ROWS) {
		trace_key_put(&name, key);
		cli_say("%.*s: %s", (int)TRACE_MIN(name.len, MAX_KEY_BYTES),
		    trace_buf_str(&name).bytes, reason);
		trace_buf_free(&name);
	}
}

void
cli_gate_close(const struct cli_gate *gate)
{
	if (gate->rows > MAX_NAMED_ROWS)
		cli_say("and %zu more %s", gate->rows - MAX_NAMED_ROWS,
		    gate->only_warns ? "are unsure" : "failed");
}

static bool
parse_percent(struct trace_str text, int64_t *millipercent)
{
	return text.len > 1 && text.bytes[--text.len] == '%' &&
	    trace_parse_decimal(trace_str_trim(text), 3, millipercent);
}

static void
set_gate(const struct cli_option *option, const char *text, void *target)
{
	struct trace_gate *gate = target;

	gate->is_set = true;
	if (!parse_percent(trace_str_of(text), &gate->millipercent) || gate->millipercent < 0)
		cli_usage("--%s: \"%s\" is not a percentage; write it as 10%% or 2.5%%",
		    option->name, text);
}

static void
set_min_delta(const struct cli_option *option, const char *text, void *target)
{
	struct trace_min_delta *least = target;
	struct trace_str given = trace_str_of(text);

	least->kind = parse_percent(given, &least->number)            ? TRACE_DELTA_MILLIPERCENT
	    : trace_parse_amount(given, &least->number, &least->unit) ? TRACE_DELTA_AMOUNT
								      : TRACE_DELTA_DEFAULT;
	if (least->kind == TRACE_DELTA_DEFAULT || least->number < 0) {
		cli_usage(
		    "--%s: cannot read \"%s\"; write a time (5ms), a size (64M), a count (100) or a share of the whole (1%%)",
		    option->name, text);
	}
}

const struct cli_option cli_gate_options[] = {
	{ "fail-over", 0, "PERCENT", set_gate, .help = "exit 1 if a key grew by more than this" },
	CLI_OPTION("min-delta", 0, "AMOUNT", set_min_delta, struct trace_gate, min_delta,
	    "and by more than this (default: 1% of the old whole)"),
	{ 0 },
};

static void
report_verdicts(struct cli *cli, const struct trace_gate *gate, const struct trace_diff *diff,
    enum trace_verdict verdict)
{
	bool is_unsure = verdict == TRACE_VERDICT_UNSURE;
	struct cli_gate report = { .cli = cli, .only_warns = is_unsure && !cli->is_strict };
	struct trace_buf reason = { 0 };

	for (size_t i = 0; i < diff->keys.rows.count; i++) {
		const struct trace_diff_row *row = trace_keys_visit(&diff->keys, i);

		if (trace_gate_judge(gate, diff, row) != verdict)
			continue;
		reason.len = 0;
		trace_diff_put_reason(&reason, diff, row);
		trace_buf_printf(
		    &reason, "%s", is_unsure ? "; unsure, as noise could explain that" : "");
		cli_gate_report(&report, &row->key, reason.bytes);
	}
	cli_gate_close(&report);
	trace_buf_free(&reason);
}

int
cli_gate_judge(struct cli *cli, const struct trace_gate *gate, const struct trace_diff *diff)
{
	if (trace_gate_check_unit(gate, diff, &cli->diag) < 0)
		return -1;
	report_verdicts(cli, gate, diff, TRACE_VERDICT_FAIL);
	report_verdicts(cli, gate, diff, TRACE_VERDICT_UNSURE);
	return cli->check_failed ? 0 : trace_gate_can_pass(diff, &cli->diag);
}
