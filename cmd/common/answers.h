/* Runs the pipelines of a report's sections in one process, on one reading of the input. */
#ifndef CLI_ANSWERS_H
#define CLI_ANSWERS_H

#include "common/cli.h"
#include "common/stat_command.h"
#include "report/sections.h"

struct cli_answer {
	const struct trace_section *section;
	const char *commands[TRACE_MAX_SECTION_COMMANDS]; /* as they ran, without blanks */
	size_t command_count;
	struct cli_stat stat; /* the last command, with its rows */
};

/* Set tool, selection and blanks.rows; the rest start as zeros. */
struct cli_answers {
	const struct cli_tool *tool;
	struct trace_select_opts selection; /* comes before every pipeline */
	struct trace_section_blanks blanks;
	struct cli_answer *items; /* one for each section that applies, in their order */
	size_t count, capacity;

	struct cli *cli;
	TRACE_ARRAY(struct cli_node *) nodes;
};

/* Reads the inputs of cli. 0, or -1 with its error set. Free the answers either way. */
int cli_answers_find(struct cli_answers *answers, struct cli *cli);
void cli_answers_free(struct cli_answers *answers);

#endif
