#include "common/cli.h"

#include <errno.h>
#include <unistd.h>

#include "base/workers.h"
#include "common/heap.h"
#include "common/process.h"
#include "common/stack_options.h"
#include "export/export.h"

static void
set_offset(const struct cli_option *option, const char *text, void *target)
{
	struct trace_chain_opts *inputs = target;
	char *equals = strrchr(text, '=');
	int64_t shift_ns;

	if (equals == NULL || equals == text ||
	    !trace_parse_duration(trace_str_of(equals + 1 + (equals[1] == '+')), &shift_ns))
		cli_usage(
		    "--%s: \"%s\" is not FILE=TIME, such as b.json=-1.5ms", option->name, text);
	*equals = '\0';
	*TRACE_PUSH(inputs->offsets) = (struct trace_offset){ text, shift_ns };
}

static void
set_window(const struct cli_option *option, const char *text, void *target)
{
	struct trace_chain_opts *inputs = target;

	cli_set_duration(option, text, &inputs->window_ns);
	inputs->has_window = true;
}

/* Symbols are read late, and without them there is still a result; so a typo is caught here. */
static void
set_readable_path(const struct cli_option *option, const char *text, void *target)
{
	if (access(text, R_OK) != 0)
		cli_usage("--%s %s: %s", option->name, text, strerror(errno));
	cli_set_text(option, text, target);
}

static const struct cli_option shared_options[] = {
	CLI_OPTION("output", 'o', "FILE", cli_set_text, struct cli, output_path,
	    "write to FILE; a name in .gz or .zst compresses it"),
	CLI_OPTION("input-format", 0, "NAME", cli_set_text, struct cli, inputs.import.format,
	    "read this format instead of detecting it"),
	CLI_OPTION("offset", 0, "FILE=TIME", set_offset, struct cli, inputs,
	    "shift the times of one input"),
	CLI_OPTION("same-host", 0, NULL, cli_set_flag, struct cli, inputs.same_host,
	    "treat equal pids in different inputs as one process"),
	CLI_OPTION("symfs", 0, "DIR", set_readable_path, struct cli, inputs.import.symfs,
	    "find a perf.data's programs and libraries under DIR"),
	CLI_OPTION("kallsyms", 0, "FILE", set_readable_path, struct cli, inputs.import.kallsyms,
	    "take a perf.data's kernel symbols from FILE"),
	CLI_GROUP(cli_stack_options, struct cli, inputs.import.frames),
	CLI_OPTION("memory", 'm', "SIZE", cli_set_size, struct cli, inputs.max_bytes,
	    "memory to use before temporary files (default: 256M)"),
	CLI_OPTION("window", 0, "TIME", set_window, struct cli, inputs,
	    "sort live input, waiting this long for late events"),
	CLI_OPTION("threads", 'j', "N", cli_set_count, struct cli, threads,
	    "use N threads (default: one for each CPU)"),
	CLI_OPTION("strict", 0, NULL, cli_set_flag, struct cli, is_strict,
	    "exit 1 if the input needed a repair"),
	CLI_OPTION("quiet", 'q', NULL, cli_set_flag, struct cli, is_quiet,
	    "do not report repairs or show progress"),
	{ 0 },
};

static void
tell(void *context, bool is_damage, const char *message)
{
	struct cli *cli = context;

	cli_clear_progress(&cli->progress);
	if (is_damage || !cli->is_quiet)
		cli_say("%s", message);
}

static void
show_progress(void *context, const char *verb, uint64_t done, uint64_t total)
{
	struct cli *cli = context;

	cli_show_progress(&cli->progress, cli->output, verb, done, total);
}

/*
 * Ctrl-C goes to the whole pipeline, and is how a recorded server is stopped. The recorder then
 * ends its stream, so the tools after it must read on. The next tool learns that from a watermark
 * frame, and gets one now, since this one may write nothing else until its input ends.
 */
static void
follow_recording(void *context)
{
	struct cli *cli = context;
	bool is_heard = !cli->passes_counts_on && !cli->is_quiet && isatty(STDERR_FILENO);

	cli_outlast_first_interrupt(is_heard
		? "\nreading the recording to its end; press Ctrl-C again to stop at once\n"
		: NULL);
	if (cli->stream_sink != NULL && cli->passes_counts_on) {
		struct trace_batch *batch = trace_batch_new(0);

		batch->flush = true;
		/* If this write fails, so does the next one, which is checked. */
		trace_stage_push(cli->stream_sink, batch);
	}
}

void
cli_init(struct cli *cli, int failure_status)
{
	*cli =
	    (struct cli){ .diag = { .tell = tell, .context = cli, .on_live = follow_recording } };
	cli_prepare_process(failure_status);
	cli_tune_heap();
}

void
cli_start(struct cli *cli, const struct cli_tool *tool, void *config, int argc, char *argv[])
{
	cli_init(cli, CLI_NO_RESULT);
	cli_clean_up_on_signals();

	struct cli_table tables[] = { { shared_options, cli }, { shared_options, cli } };

	if (tool->options != NULL)
		tables[0] = (struct cli_table){ tool->options, config };

	int first = cli_parse(tool, tables, tool->options != NULL ? 2 : 1, argc, argv);
	const char *threads = getenv("TRACEPIPE_THREADS");

	if (cli->threads == 0 && threads != NULL &&
	    !trace_parse_integer(trace_str_of(threads), &cli->threads))
		cli_usage("TRACEPIPE_THREADS: \"%s\" is not a whole number", threads);
	trace_workers_set_threads(
	    (unsigned)TRACE_MIN(TRACE_MAX(cli->threads, 0), TRACE_MAX_THREADS));
	cli->inputs.paths = argv + first;
	cli->inputs.path_count = (size_t)(argc - first);
	if (!cli->is_quiet && isatty(STDERR_FILENO))
		cli->diag.progress = show_progress;
}

struct trace_output *
cli_output(struct cli *cli)
{
	if (cli->output == NULL)
		cli->output = trace_output_open(cli->output_path, TRACE_OUTPUT_WHOLE, &cli->diag);
	if (cli->output == NULL)
		_exit(cli_finish(cli, -1));
	return cli->output;
}

void
cli_warn_of_terminal(const struct cli *cli)
{
	if ((cli->inputs.path_count == 0 || strcmp(cli->inputs.paths[0], "-") == 0) &&
	    isatty(STDIN_FILENO))
		cli_say(
		    "reading a trace from the terminal; name a file, or press Ctrl-C and try --help");
}

struct trace_chain *
cli_chain(struct cli *cli)
{
	cli_warn_of_terminal(cli);
	return trace_chain_new(&cli->inputs, &cli->diag);
}

struct trace_stage *
cli_stream_sink(struct cli *cli)
{
	struct trace_output *output = cli_output(cli);

	cli->passes_counts_on = trace_output_is_pipe(output);
	return cli->stream_sink = trace_stream_sink_new(output, &cli->diag);
}

int
cli_finish(struct cli *cli, int result)
{
	if (result == 0 && cli->output != NULL)
		result = trace_output_commit(cli->output);
	trace_output_free(cli->output);
	cli->output = NULL;
	free(cli->inputs.offsets.items);
	cli->inputs.offsets.items = NULL;
	cli_clear_progress(&cli->progress);
	if (result < 0) {
		if (!cli->diag.output_closed)
			cli_say("%s", cli->diag.error);
		return CLI_NO_RESULT;
	}

	bool breaks_strict = cli->is_strict && trace_diagnostics_is_repaired(&cli->diag);

	if (!cli->passes_counts_on)
		trace_diagnostics_tell_counts(&cli->diag);
	if (trace_diagnostics_is_damaged(&cli->diag))
		return CLI_DAMAGED;
	return cli->check_failed || breaks_strict ? CLI_CHECK_FAILED : CLI_OK;
}

int
cli_run(struct cli *cli, struct trace_chain *chain)
{
	int result = trace_chain_run(chain);

	trace_chain_free(chain);
	return cli_finish(cli, result);
}
