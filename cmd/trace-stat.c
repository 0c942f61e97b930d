#include "analysis/stat/budget.h"
#include "common/gate.h"
#include "common/stat_command.h"

struct budgets {
	struct trace_budget *items;
	size_t count, capacity;
};

struct config {
	struct cli_stat stat;
	struct budgets budgets;
};

static void
add_budget(const struct cli_option *option, const char *text, void *target)
{
	struct budgets *budgets = target;
	struct trace_diagnostics diag = { 0 };

	if (trace_budget_parse(TRACE_PUSH(*budgets), text, &diag) < 0)
		cli_usage("--%s: %s", option->name, diag.error);
}

static const struct cli_option options[] = {
	CLI_GROUP(cli_stat_command_options, struct config, stat),
	CLI_OPTION("fail-if", 0, "BUDGET", add_budget, struct config, budgets,
	    "exit 1 if a row meets a condition, such as 'p99>5ms'"),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-stat",
	.operands = "[FILE...]",
	.summary =
	    "Shows where the time went: a row of counts, totals and percentiles for each name.\n"
	    "What --json writes can be read and merged again.",
	.options = options,
	.examples =
	    "trace-stat -n 20 --sort self trace.json\n"
	    "trace-filter --name 'Instantiate*' build/ | trace-stat --by args.detail --simplify\n"
	    "trace-filter --name request run.trace | trace-stat --fail-if 'p99>5ms'\n"
	    "trace-filter --name request run.trace | trace-stat --interval 1s --columns p99,count\n"
	    "trace-filter --where 'gpu=*' rank*.json | trace-stat --by rank,gpu --overlap gpu=compute",
};

static int
check_budgets(struct cli *cli, const struct budgets *budgets, struct trace_stats *stats)
{
	struct cli_gate gate = { .cli = cli };
	int result = 0;

	for (size_t i = 0; i < budgets->count && result == 0; i++)
		result = trace_budget_check(
		    &budgets->items[i], stats, cli_gate_report, &gate, &cli->diag);
	cli_gate_close(&gate);
	return result;
}

int
main(int argc, char *argv[])
{
	struct config config = { .stat = CLI_STAT_DEFAULTS };
	struct cli_stat *stat = &config.stat;
	struct cli cli;

	cli_start(&cli, &tool, &config, argc, argv);
	cli_stat_check(stat);
	if (config.budgets.count > 0 && stat->report != NULL &&
	    !cli_stat_is_report(stat, "histogram"))
		cli_usage("--fail-if does not apply to --%s", stat->report);

	/* Only these two set the inputs side by side in time. */
	cli.inputs.inputs_apart =
	    !cli_stat_is_report(stat, "busy") && !cli_stat_is_report(stat, "info");
	cli.inputs.keeps_pids = cli.inputs.inputs_apart;

	struct trace_table *table = trace_table_new(&stat->table, cli_output(&cli));
	struct trace_chain *chain = cli_chain(&cli);

	cli_stat_add_sink(chain, stat, cli.inputs.same_host, &cli.diag);

	int result = trace_chain_run(chain);

	trace_chain_free(chain);
	if (result == 0)
		result = cli_stat_sort(stat, &cli.diag);
	if (result == 0)
		result = check_budgets(&cli, &config.budgets, stat->stats);
	if (result == 0)
		result = cli_stat_write(stat, table, &cli.diag);
	trace_table_free(table);
	cli_stat_free(stat);
	free(config.budgets.items);
	return cli_finish(&cli, result);
}
