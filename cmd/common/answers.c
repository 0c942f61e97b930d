/*
 * The pipelines form a tree, since those that start with the same commands share them:
 *
 *	input -> sort, slice -+- trace-stat --info
 *	                      +- trace-link -+- trace-filter -+- trace-stat --by ancestor.cpu_op
 *	                      |                               +- trace-stat --busy --by step
 *	                      +- trace-filter --- trace-stat --simplify
 *
 * Each fork is a fan-out, which makes its branches when its first events arrive. By then the sort
 * has seen the whole input, so the kind of trace is known.
 */
#include "common/answers.h"

#include <assert.h>
#include <getopt.h>
#include <math.h>

#include "chain/fan_out.h"
#include "common/callgraph_options.h"
#include "common/filter_command.h"

/* The input's sort and most commands get --memory divided by these. One that links gets it all. */
enum { INPUT_DIVISOR = 3, COMMAND_DIVISOR = 16 };

/* A node of the tree. The root stands for the input, and has no text. */
struct cli_command {
	struct cli_answers *answers;
	size_t next; /* the place in a pipeline of the commands after it */
	TRACE_ARRAY(struct cli_answer *)
	users; /* the answers that it serves, until each has its next node */

	char *text, *words; /* the words are a copy of the text, with a NUL after each */
	struct cli_filter filter;
	struct trace_callgraph_opts graph;
	struct trace_diagnostics diag; /* drops its notes, such as that a filter matched nothing */
};

static struct cli_command *
new_command(struct cli_answers *answers, size_t next)
{
	struct cli_command *command = *TRACE_PUSH(answers->commands) =
	    TRACE_NEW(struct cli_command);

	command->answers = answers;
	command->next = next;
	return command;
}

static void
parse(struct cli_command *command, const struct cli_option *options, void *base)
{
	TRACE_ARRAY(char *) argv = { 0 };

	command->words = trace_strdup(command->text);
	for (char *rest = command->words, *word; (word = strsep(&rest, " ")) != NULL;) {
		if (word[0] == '\'')
			*strrchr(word++, '\'') = '\0';
		*TRACE_PUSH(argv) = word;
	}
	optind = 0; /* makes getopt start afresh */
	cli_parse(command->answers->tool, &(struct cli_table){ options, base }, 1, (int)argv.count,
	    argv.items);
	free((void *)argv.items);
}

static bool
is_tool(const char *command, const char *name)
{
	return trace_str_starts_with(trace_str_of(command), trace_str_of(name));
}

static trace_branch_maker make_branches;

static size_t
memory_for(const struct cli_command *command)
{
	size_t max_bytes = trace_chain_max_bytes(&command->answers->cli->inputs);

	if (is_tool(command->text, "trace-link") || is_tool(command->text, "trace-critical"))
		return max_bytes;
	return max_bytes / COMMAND_DIVISOR;
}

static void
add_stages(struct trace_chain *branch, struct cli_command *command)
{
	if (is_tool(command->text, "trace-stat")) {
		struct cli_stat *stat = &command->users.items[0]->stat;

		parse(command, cli_stat_command_options, stat);
		cli_stat_check(stat);
		cli_stat_add_sink(
		    branch, stat, command->answers->cli->inputs.same_host, &command->diag);
		return;
	}
	if (is_tool(command->text, "trace-filter")) {
		parse(command, cli_filter_options, &command->filter);
		cli_filter_add_stages(branch, &command->filter);
	} else if (is_tool(command->text, "trace-callgraph")) {
		parse(command, cli_callgraph_options, &command->graph);
		trace_chain_add_callgraph(branch, &command->graph);
	} else if (is_tool(command->text, "trace-link")) {
		trace_chain_add_linker(branch);
	} else {
		assert(strcmp(command->text, "trace-critical") == 0);
		trace_chain_add_critical(branch, NULL);
	}
	trace_chain_add(branch, trace_fan_out_new(make_branches, command));
}

/*
 * trace-critical passes nothing on until it is finished, and the branches before it are finished
 * first. So a command that follows it can use the answer of an earlier section.
 */
static void
take_p99(struct cli_answers *answers)
{
	const struct trace_metric p99 = { TRACE_METRIC_PERCENTILE, .percent = 99 };

	for (size_t i = 0; i < answers->count; i++) {
		struct trace_stats *stats = answers->items[i].stat.stats;

		if (!answers->items[i].section->gives_p99 || stats->keys.rows.count == 0)
			continue;

		long double ns = trace_stats_value(stats, trace_stats_row(stats, 0), &p99);

		answers->blanks.p99_ns = isnan(ns) ? 0 : (int64_t)ns;
	}
}

/* Makes the node for the next command of the first answer. Every other that can share it joins it.
 */
static struct cli_command *
command_after(struct cli_command *parent)
{
	const struct cli_answer *first = parent->users.items[0];
	struct cli_answers *answers = parent->answers;
	size_t place = parent->next, left = 0;
	const char *unfilled = first->section->commands[place];
	struct cli_command *command = new_command(answers, place + 1);

	if (strstr(unfilled, "{p99}") != NULL)
		take_p99(answers);
	command->text = trace_section_fill(unfilled, &answers->blanks);
	for (size_t i = 0; i < parent->users.count; i++) {
		struct cli_answer *answer = parent->users.items[i];
		const char *its = answer->section->commands[place];

		if (answer == first ||
		    (strcmp(its, unfilled) == 0 && !is_tool(its, "trace-stat"))) {
			answer->commands[answer->command_count++] = command->text;
			*TRACE_PUSH(command->users) = answer;
		} else {
			parent->users.items[left++] = answer;
		}
	}
	parent->users.count = left;
	return command;
}

static int
make_branches(void *context, struct trace_stage *fan_out, const struct trace_batch *first)
{
	struct cli_command *parent = context;

	(void)first;
	while (parent->users.count > 0) {
		struct cli_command *command = command_after(parent);
		struct trace_chain *branch = trace_branch_new(memory_for(command), &command->diag);

		add_stages(branch, command);
		if (trace_fan_out_add(fan_out, branch) < 0)
			return -1;
	}
	return 0;
}

static int
choose_sections(void *context, struct trace_stage *fan_out, const struct trace_batch *first)
{
	struct cli_answers *answers = context;
	struct cli_command *root = new_command(answers, 0);

	for (size_t i = 0; first != NULL && i < first->count; i++) {
		const struct trace_event *start = &first->events[i];

		if (trace_event_is_control(start, TRACE_CONTROL_START))
			answers->blanks.duration_ns =
			    trace_subtract_clamped(start->self, start->ts);
	}
	for (size_t i = 0; i < trace_section_count; i++) {
		if (trace_section_applies(&trace_sections[i], answers->blanks.traits))
			*TRACE_PUSH(*answers) = (struct cli_answer){ .section = &trace_sections[i],
				.stat = CLI_STAT_DEFAULTS };
	}
	for (size_t i = 0; i < answers->count; i++)
		*TRACE_PUSH(root->users) = &answers->items[i];
	return make_branches(root, fan_out, first);
}

/* Commands that sort or link the same events make the same repairs, which count once. */
static int
deliver(struct cli_answers *answers)
{
	uint64_t counts[TRACE_COUNT_KINDS] = { 0 };
	int result = 0;

	for (size_t i = 0; i < answers->commands.count; i++) {
		const struct trace_diagnostics *diag = &answers->commands.items[i]->diag;

		for (enum trace_count kind = 0; kind < TRACE_COUNT_KINDS; kind++)
			counts[kind] = TRACE_MAX(counts[kind], diag->counts[kind]);
		if (diag->error[0] != '\0')
			result = trace_fail(&answers->cli->diag, "%s", diag->error);
	}
	trace_diagnostics_take_counts(&answers->cli->diag, counts);
	return result;
}

int
cli_answers_find(struct cli_answers *answers, struct cli *cli)
{
	int64_t max_bytes = cli->inputs.max_bytes;

	answers->cli = cli;
	cli->inputs.holds_input = true;
	cli->inputs.max_bytes = (int64_t)(trace_chain_max_bytes(&cli->inputs) / INPUT_DIVISOR + 1);

	struct trace_chain *chain = cli_chain(cli);

	cli->inputs.max_bytes = max_bytes;
	trace_chain_watch_input(chain, trace_trait_finder_new(&answers->blanks.traits));
	trace_chain_add(chain, trace_fan_out_new(choose_sections, answers));

	int result = trace_chain_run(chain);

	trace_chain_free(chain);
	if (deliver(answers) < 0)
		result = -1;
	for (size_t i = 0; i < answers->count && result == 0; i++)
		result = cli_stat_sort(&answers->items[i].stat, &cli->diag);
	return result;
}

void
cli_answers_free(struct cli_answers *answers)
{
	for (size_t i = 0; i < answers->count; i++)
		cli_stat_free(&answers->items[i].stat);
	for (size_t i = 0; i < answers->commands.count; i++) {
		struct cli_command *command = answers->commands.items[i];

		trace_select_opts_free(&command->filter.select);
		free((void *)command->users.items);
		free(command->text);
		free(command->words);
		free(command);
	}
	free((void *)answers->commands.items);
	free(answers->items);
}
