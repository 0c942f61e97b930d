#include <inttypes.h>

#include "common/answers.h"
#include "model/samples.h"
#include "report/document.h"

/* Longer operands are shown once, and not in every pipeline. */
enum { MAX_REPEATED_BYTES = 48 };

struct config {
	const char *format;
	int64_t rows;
	struct trace_choice choice;
};

static const struct cli_option options[] = {
	CLI_OPTION("limit", 'n', "N", cli_set_count, struct config, rows,
	    "show N rows of each ranking (default: 10)"),
	CLI_OPTION("markdown", 0, NULL, cli_set_choice, struct config, format,
	    "write Markdown, for a CI job or a bug report"),
	CLI_GROUP(cli_choice_options, struct config, choice),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-report",
	.operands = "[FILE...]",
	.summary = "Detects the kind of trace, and prints the first answers.\n"
		   "Each section shows its pipeline, which you can change and run again.",
	.options = options,
	.examples = "trace-report torch.json\n"
		    "trace-report --markdown -n 20 build/ -o build.md\n"
		    "trace-record --sample -- ./server | trace-report\n",
};

static void
put_word(struct trace_buf *words, const char *option, const char *word)
{
	if (word == NULL)
		return;
	trace_buf_printf(words, "%s%s", words->len > 0 ? " " : "", option);
	trace_buf_put_shell_word(words, word);
}

/* The options that change what is read, and the files. Gives whether one was standard input. */
static bool
put_operands(struct trace_buf *words, const struct trace_chain_opts *inputs)
{
	const struct trace_frame_opts *frames = &inputs->import.frames;
	bool reads_pipe = inputs->path_count == 0, has_dash = false;

	put_word(words, "--input-format ", inputs->import.format);
	put_word(words, "--symfs ", inputs->import.symfs);
	put_word(words, "--kallsyms ", inputs->import.kallsyms);
	put_word(words, "", inputs->same_host ? "--same-host" : NULL);
	put_word(words, "", frames->inlining == TRACE_INLINE_ALWAYS ? "--inline" : NULL);
	put_word(words, "", frames->inlining == TRACE_INLINE_NEVER ? "--no-inline" : NULL);
	put_word(words, "", frames->shows_function_starts ? "--function-starts" : NULL);
	for (size_t i = 0; i < inputs->offsets.count; i++) {
		put_word(words, "--offset ", inputs->offsets.items[i].path);
		trace_buf_printf(words, "=%" PRId64 "ns", inputs->offsets.items[i].shift_ns);
	}
	for (size_t i = 0; i < inputs->path_count; i++)
		has_dash |= inputs->paths[i][0] == '-' && inputs->paths[i][1] != '\0';
	put_word(words, "", has_dash ? "--" : NULL);
	put_word(words, "", reads_pipe ? "FILE" : NULL);
	for (size_t i = 0; i < inputs->path_count; i++) {
		bool is_pipe = strcmp(inputs->paths[i], "-") == 0;

		put_word(words, "", is_pipe ? "FILE" : inputs->paths[i]);
		reads_pipe |= is_pipe;
	}
	return reads_pipe;
}

/* Gives what stands for the input in a pipeline, after saying what the reader must know of it. */
static struct trace_str
introduce_input(
    struct trace_document *document, struct trace_buf *words, const struct trace_chain_opts *inputs)
{
	if (put_operands(words, inputs))
		trace_document_put_paragraph(
		    document, "FILE stands for the trace on standard input.");
	if (words->len <= MAX_REPEATED_BYTES)
		return trace_buf_str(words);
	trace_document_put_pipeline(document, &(const char *){ "set --" }, 1, trace_buf_str(words));
	return TRACE_STR("\"$@\"");
}

/* --type and --event are shown as a filter in front. */
static void
put_pipeline(struct trace_document *document, const struct trace_choice *choice,
    const struct cli_answer *answer, struct trace_str operands)
{
	const char *commands[1 + TRACE_MAX_SECTION_COMMANDS];
	bool has_filter = trace_choice_is_made(choice);
	struct trace_buf filter = { 0 };

	put_word(&filter, "", "trace-filter");
	for (enum trace_type type = 0; type < TRACE_TYPES; type++)
		put_word(&filter, "--type ",
		    (choice->types & 1U << type) != 0 ? trace_type_names[type] : NULL);
	put_word(&filter, "--event ",
	    (choice->event_types & 1U << TRACE_TYPE_SLICE) != 0 ? "slice" : NULL);
	for (size_t i = 0; i < choice->prefix_count; i++)
		put_word(&filter, "--event ",
		    choice->prefixes[i][0] != '\0' ? choice->prefixes[i] : "sample");
	trace_buf_putc(&filter, '\0');
	commands[0] = filter.bytes;
	memcpy((void *)(commands + 1), (const void *)answer->commands, sizeof(answer->commands));
	trace_document_put_pipeline(
	    document, commands + !has_filter, answer->command_count + has_filter, operands);
	trace_buf_free(&filter);
}

static void
put_losses(struct trace_document *document, const struct trace_diagnostics *diag)
{
	if (!trace_diagnostics_is_damaged(diag) && !trace_diagnostics_is_repaired(diag)) {
		trace_document_put_paragraph(document, "Nothing was lost or repaired.");
		return;
	}
	trace_document_put_heading(document, "What was lost or repaired");
	if (trace_diagnostics_is_damaged(diag))
		trace_document_put_paragraph(
		    document, "The input is damaged. The figures cover only what could be read.");
	for (enum trace_count kind = 0; kind < TRACE_COUNT_KINDS; kind++) {
		uint64_t count = diag->counts[kind];

		if (count > 0)
			trace_document_put_paragraph(document, "- %" PRIu64 " %s", count,
			    count == 1 ? trace_count_kinds[kind].one
				       : trace_count_kinds[kind].many);
	}
}

static int
put_table(struct trace_document *document, struct cli_stat *stat, struct trace_diagnostics *diag)
{
	stat->table.format = document->is_markdown ? "markdown" : NULL;

	struct trace_table *table = trace_table_new(&stat->table, document->output);
	int64_t left_out = cli_stat_row_count(stat) - trace_table_max_rows(table);
	int result = trace_document_flush(document) == 0 ? cli_stat_write(stat, table, diag) : -1;

	if (left_out > 0)
		trace_document_put_paragraph(
		    document, "and %" PRId64 " more %s", left_out, left_out == 1 ? "row" : "rows");
	trace_table_free(table);
	return result;
}

static int
put_report(struct trace_document *document, struct cli_answers *answers, struct cli *cli)
{
	struct trace_diagnostics without_notes = { 0 };
	struct trace_buf words = { 0 };
	struct trace_str operands = TRACE_NO_STR;
	int result = 0;

	for (size_t i = 0; i < answers->count && result == 0; i++) {
		struct cli_answer *answer = &answers->items[i];

		if (i > 0 && cli_stat_row_count(&answer->stat) == 0)
			continue;
		trace_document_put_heading(document, answer->section->title);
		if (i == 0)
			operands = introduce_input(document, &words, &cli->inputs);
		if (answer->section->hint != NULL)
			trace_document_put_paragraph(document, "%s", answer->section->hint);
		put_pipeline(document, &answers->selection.choice, answer, operands);
		result = put_table(document, &answer->stat, &without_notes);
		if (i == 0)
			put_losses(document, &cli->diag);
	}
	trace_buf_free(&words);
	if (trace_diagnostics_deliver(&cli->diag, &without_notes) < 0 || result < 0)
		return -1;
	return trace_document_flush(document);
}

int
main(int argc, char *argv[])
{
	struct config config = { .rows = 10 };
	struct cli cli;

	cli_start(&cli, &tool, &config, argc, argv);
	if (config.rows == 0)
		cli_usage("--limit: a table needs at least one row");

	struct trace_document document = { .output = cli_output(&cli),
		.is_markdown = config.format != NULL };
	struct cli_answers answers = {
		.tool = &tool, .selection.choice = config.choice, .blanks.rows = config.rows
	};
	int result = cli_answers_find(&answers, &cli);

	cli_clear_progress(&cli.progress);
	if (result == 0)
		result = put_report(&document, &answers, &cli);
	cli_answers_free(&answers);
	trace_buf_free(&document.text);
	return cli_finish(&cli, result);
}
