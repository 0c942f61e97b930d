/* trace-record: runs a command, and writes the events of it and its descendants as they happen. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/workers.h"
#include "collect/command.h"
#include "collect/parts.h"
#include "collect/record.h"
#include "common/cli.h"
#include "common/stack_options.h"
#include "runtime/ring.h"

enum { DEFAULT_SAMPLE_HZ = 997 }; /* a prime, so that it beats with no timer of the program */

struct config {
	struct trace_record_opts record;
	struct trace_parts_opts parts;
	bool serves, is_quiet;
};

static void
set_sample_rate(const struct cli_option *option, const char *text, void *target)
{
	int64_t *hz = target;

	*hz = DEFAULT_SAMPLE_HZ;
	if (text != NULL)
		cli_set_count(option, text, hz);
	if (*hz == 0)
		cli_usage("--sample: the rate must be at least 1");
}

static void
set_unwinding(const struct cli_option *option, const char *text, void *target)
{
	bool *follows_frame_pointers = target;

	*follows_frame_pointers = strcmp(text, "fp") == 0;
	if (!*follows_frame_pointers && strcmp(text, "dwarf") != 0)
		cli_usage("--%s %s: give dwarf or fp", option->name, text);
}

static void
set_pid(const struct cli_option *option, const char *text, void *target)
{
	int64_t *pid = target;

	cli_set_count(option, text, pid);
	if (*pid == 0 || *pid > INT32_MAX)
		cli_usage("--%s %s: no process has that pid", option->name, text);
}

static void
set_recording_time(const struct cli_option *option, const char *text, void *target)
{
	int64_t *ns = target;

	cli_set_duration(option, text, ns);
	if (*ns == 0)
		cli_usage("--%s: the time must be more than 0", option->name);
}

static const struct cli_option options[] = {
	CLI_OPTION("output", 'o', "FILE", cli_set_text, struct config, parts.path,
	    "write to FILE, which can be read while it grows"),
	CLI_OPTION("name", 0, "NAME", cli_set_text, struct config, record.name,
	    "call the command's slice NAME"),
	CLI_OPTION("sample", 0, "[=HZ]", set_sample_rate, struct config, record.sampler.hz,
	    "add CPU samples with their stacks (default: 997 Hz)"),
	CLI_OPTION("waits", 0, NULL, cli_set_flag, struct config, record.sampler.records_waits,
	    "add thread states, and the stack and length of each wait"),
	CLI_OPTION("pid", 'p', "PID", set_pid, struct config, record.sampler.pid,
	    "sample a running process instead of a command"),
	CLI_OPTION("duration", 0, "TIME", set_recording_time, struct config, record.duration_ns,
	    "stop the recording and the command after TIME"),
	CLI_OPTION("unwind", 0, "WAY", set_unwinding, struct config,
	    record.sampler.follows_frame_pointers,
	    "dwarf (default), or fp to follow frame pointers"),
	CLI_GROUP(cli_stack_options, struct config, record.sampler.frames),
	CLI_OPTION("min-dur", 0, "TIME", cli_set_duration, struct config, record.min_dur_ns,
	    "leave out shorter scopes, and the marks in them"),
	CLI_OPTION("drop", 0, NULL, cli_set_flag, struct config, record.drop,
	    "drop scopes instead of waiting when a buffer is full"),
	CLI_OPTION("rotate", 0, "SIZE", cli_set_size, struct config, parts.rotate_bytes,
	    "write -o NAME.EXT as NAME.001.EXT and so on, of SIZE each"),
	CLI_OPTION("keep", 0, "N", cli_set_count, struct config, parts.keep,
	    "keep only the newest N of those files"),
	CLI_OPTION("no-counter", 0, NULL, cli_set_flag, struct config, record.avoid_counter,
	    "use clock_gettime instead of the processor's counter"),
	CLI_OPTION("serve", 0, NULL, cli_set_flag, struct config, serves,
	    "internal: the recorder that TRACEPIPE_OUTPUT starts"),
	CLI_OPTION("quiet", 'q', NULL, cli_set_flag, struct config, is_quiet,
	    "do not report what was dropped, cut or left unfinished"),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-record",
	.operands = "-- COMMAND [ARG...] | -p PID",
	.summary = "Records a command and all its descendants, live. Use --sample to see inside\n"
		   "a program that was not built with tracepipe's macros.\n"
		   "Inside another trace-record, it adds the command to that trace as a slice.\n",
	.options = options,
	.examples = "trace-record -- ./server | trace-fmt | awk -F'\\t' '$2 > 5e6'\n"
		    "trace-record -o run.trace --rotate 64M --keep 4 -- ./server\n"
		    "trace-record --sample -- make | trace-fmt --html -o flame.html\n"
		    "trace-record --sample --waits -p 4711 --duration 10s -o server.trace\n",
	.stops_at_operand = true,
	.usage_status = TRACE_EXIT_OWN_FAILURE,
};

static bool
is_standard_output(const char *path)
{
	struct stat named, standard;

	return path == NULL || strcmp(path, "-") == 0 ||
	    (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
		named.st_dev == standard.st_dev && named.st_ino == standard.st_ino &&
		!S_ISCHR(named.st_mode));
}

static void
check_usage(const struct config *config)
{
	const struct trace_sampler_opts *sampler = &config->record.sampler;
	bool has_file = !is_standard_output(config->parts.path);
	bool has_command = config->record.argv[0] != NULL;
	bool is_sampled = trace_sampler_is_wanted(sampler);

	if (config->serves && (has_command || !has_file || is_sampled))
		cli_usage("--serve needs -o FILE, and takes no command or --sample");
	if (sampler->pid != 0 && has_command)
		cli_usage("give -p PID or a command, not both");
	if (!config->serves && sampler->pid == 0 && !has_command)
		cli_usage("no command to run; name one after --");
	if (!is_sampled &&
	    (sampler->follows_frame_pointers || sampler->frames.shows_function_starts ||
		sampler->frames.inlining != TRACE_INLINE_UNWOUND))
		cli_usage("the options for stacks need --sample or --waits");
	if (config->parts.rotate_bytes > 0 && !has_file)
		cli_usage("--rotate needs -o FILE");
	if (config->parts.keep > 0 && config->parts.rotate_bytes == 0)
		cli_usage("--keep needs --rotate SIZE");
}

/* Without -o, even a recording that has ended forbids a second one on standard output. */
static bool
is_nested(const struct config *config)
{
	if (config->record.argv[0] == NULL || getenv(RING_SESSION_VARIABLE) == NULL)
		return false;

	const char *failure = trace_record_join();

	if (failure != NULL && config->parts.path != NULL)
		return false;
	if (failure != NULL && failure[0] != '\0' && !config->is_quiet)
		cli_say("%s: not recording: %s", config->record.argv[0], failure);
	if (config->parts.path != NULL && !config->is_quiet)
		cli_say("%s is not written, since this run adds to an enclosing recording; "
			"unset " RING_SESSION_VARIABLE " to record apart",
		    config->parts.path);
	return true;
}

static struct trace_stage *
open_sink(struct cli *cli, struct config *config)
{
	static const uint64_t only_part = 1;

	config->record.part = &only_part;
	if (is_standard_output(config->parts.path)) {
		struct trace_stage *sink = cli_stream_sink(cli);

		sink->diag = &cli->diag;
		config->record.output_to_stderr = true;
		return sink;
	}

	struct trace_parts *parts = trace_parts_open(&config->parts, &cli->diag);

	if (parts == NULL)
		return NULL;
	config->record.part = &parts->number;
	config->record.replaces_file = true;
	return &parts->stage;
}

static int
record(struct cli *cli, struct config *config)
{
	int status = 0;

	/* The CPUs are the command's. */
	trace_workers_set_threads(1 + trace_workers_threads() / 8);
	cli->diag.is_live = true;
	config->record.sink = open_sink(cli, config);
	if (config->record.sink == NULL)
		return TRACE_EXIT_OWN_FAILURE;
	if (config->serves)
		trace_record_serve(&config->record, STDOUT_FILENO, &cli->diag);
	else if (config->record.sampler.pid != 0)
		trace_record_process(&config->record, &cli->diag);
	else
		status = trace_record_command(&config->record, &cli->diag);
	trace_stages_free(config->record.sink);
	return status;
}

int
main(int argc, char *argv[])
{
	struct config config = { 0 };
	struct cli cli;

	trace_command_catch_signals();
	cli_init(&cli, TRACE_EXIT_OWN_FAILURE);
	config.record.argv =
	    argv + cli_parse(&tool, &(struct cli_table){ options, &config }, 1, argc, argv);
	cli.is_quiet = config.is_quiet;
	if (config.record.sampler.pid != 0 && !trace_sampler_is_wanted(&config.record.sampler))
		config.record.sampler.hz = DEFAULT_SAMPLE_HZ;
	check_usage(&config);

	int status = is_nested(&config) ? trace_record_step(&config.record, &cli.diag)
					: record(&cli, &config);

	if (cli_finish(&cli, cli.diag.error[0] != '\0' ? -1 : 0) == CLI_NO_RESULT &&
	    !cli.diag.output_closed)
		return TRACE_EXIT_OWN_FAILURE;
	return status;
}
