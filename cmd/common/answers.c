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

#include <math.h>

#include "chain/fan_out.h"
#include "common/text_command.h"

/* The input's sort gets --memory divided by this. */
enum { INPUT_DIVISOR = 3 };

/* A node of the tree. The root stands for the input, and has no command. */
struct cli_node {
	struct cli_answers *answers;
	struct cli_text_command command;
	size_t next; /* the place in a pipeline of the commands after it */
	/* The answers that it serves, until each has its next node. */
	TRACE_ARRAY(struct cli_answer *) users;
};

static struct cli_node *
new_node(struct cli_answers *answers, size_t next)
{
	struct cli_node *node = *TRACE_PUSH(answers->nodes) = TRACE_NEW(struct cli_node);

	node->answers = answers;
	node->next = next;
	return node;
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

/* Makes the node for the first answer's next command. Each other that can share it joins it. */
static struct cli_node *
node_after(struct cli_node *parent)
{
	const struct cli_answer *first = parent->users.items[0];
	struct cli_answers *answers = parent->answers;
	size_t place = parent->next, left = 0;
	const char *unfilled = first->section->commands[place];
	struct cli_node *node = new_node(answers, place + 1);

	if (strstr(unfilled, "{p99}") != NULL)
		take_p99(answers);
	node->command.text = trace_section_fill(unfilled, &answers->blanks);
	for (size_t i = 0; i < parent->users.count; i++) {
		struct cli_answer *answer = parent->users.items[i];
		const char *its = answer->section->commands[place];

		if (answer == first || (strcmp(its, unfilled) == 0 && !cli_text_is_stat(its))) {
			answer->commands[answer->command_count++] = node->command.text;
			*TRACE_PUSH(node->users) = answer;
		} else {
			parent->users.items[left++] = answer;
		}
	}
	parent->users.count = left;
	return node;
}

static int
make_branches(void *context, struct trace_stage *fan_out, const struct trace_batch *first)
{
	struct cli_node *parent = context;

	(void)first;
	while (parent->users.count > 0) {
		struct cli_node *node = node_after(parent);
		struct trace_chain *branch = cli_text_command_branch(&node->command,
		    node->answers->tool, &node->answers->cli->inputs, &node->users.items[0]->stat);

		if (!cli_text_is_stat(node->command.text))
			trace_chain_add(branch, trace_fan_out_new(make_branches, node));
		if (trace_fan_out_add(fan_out, branch) < 0)
			return -1;
	}
	return 0;
}

static int
choose_sections(void *context, struct trace_stage *fan_out, const struct trace_batch *first)
{
	struct cli_answers *answers = context;
	struct cli_node *root = new_node(answers, 0);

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

	for (size_t i = 0; i < answers->nodes.count; i++) {
		const struct trace_diagnostics *diag = &answers->nodes.items[i]->command.diag;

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
	cli_add_selection(chain, &answers->selection);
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
	for (size_t i = 0; i < answers->nodes.count; i++) {
		struct cli_node *node = answers->nodes.items[i];

		cli_text_command_free(&node->command);
		free((void *)node->users.items);
		free(node);
	}
	free((void *)answers->nodes.items);
	free(answers->items);
}
