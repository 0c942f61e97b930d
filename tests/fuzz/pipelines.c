/* Calls the tools on an input, as a shell would, and checks what they promise of their output. */
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "common/cli.h"
#include "fuzz.h"
#include "stream/reader.h"

typedef int tool_main(int argc, char *argv[]);

tool_main trace_callgraph_main, trace_critical_main, trace_link_main, trace_diff_main,
    trace_filter_main, trace_fmt_main, trace_report_main, trace_slice_main, trace_sort_main,
    trace_sql_main, trace_stat_main;

static const struct {
	const char *name;
	tool_main *main;
} tools[] = {
	{ "trace-callgraph", trace_callgraph_main },
	{ "trace-critical", trace_critical_main },
	{ "trace-link", trace_link_main },
	{ "trace-diff", trace_diff_main },
	{ "trace-filter", trace_filter_main },
	{ "trace-fmt", trace_fmt_main },
	{ "trace-report", trace_report_main },
	{ "trace-slice", trace_slice_main },
	{ "trace-sort", trace_sort_main },
	{ "trace-sql", trace_sql_main },
	{ "trace-stat", trace_stat_main },
};

enum { MAX_COMMANDS = 3, MAX_WORDS = 32 };

/* SAME_TEXT is what the command gives on the input itself: the route must not change the answer. */
enum output { BYTES, TEXT, SAME_TEXT, JSON, JSON_LINES };

#define SUMS "trace-stat --tsv --columns count,total,self"

/* Words are split at spaces. Only the first command reads anything but what a tool wrote. */
static const struct command {
	const char *line;
	enum output output;
} pipelines[][MAX_COMMANDS] = {
	{ { "trace-fmt", TEXT } },
	{ { "trace-fmt --json", JSON }, { "trace-fmt --csv", TEXT } },
	{ { "trace-fmt --raw --json", JSON }, { "trace-stat --info", TEXT } },
	{ { "trace-fmt --relative --jsonl --fields ts,name,args,flags,thread,process,cpu,input,id,"
	    "tdur,stack,stack_id,parent_stack_id,file,line,count,args.a.b",
	    JSON_LINES } },
	{ { "trace-fmt --raw --jsonl", JSON_LINES } },
	{ { "trace-fmt --perfetto", BYTES }, { "trace-fmt --json", JSON } },
	{ { "trace-fmt --html", TEXT } },
	{ { "trace-fmt --timeline", TEXT } },
	{ { "trace-fmt --svg", TEXT } },
	{ { "trace-fmt --pprof", BYTES } },
	{ { "trace-sort --same-host --offset /dev/stdin=-1h /dev/stdin", BYTES },
	    { "trace-slice", BYTES }, { "trace-fmt --json", JSON } },
	{ { "trace-sort --window 2us", BYTES }, { "trace-fmt --folded", TEXT } },
	{ { "trace-slice --memory 1K /dev/stdin /dev/stdin", BYTES }, { "trace-fmt", TEXT } },
	{ { "trace-slice --min-dur 2us --totals", BYTES }, { "trace-fmt --json", JSON } },
	{ { "trace-callgraph --invert --simplify --name-by args.name,cat", BYTES },
	    { "trace-fmt --tree", TEXT } },
	{ { "trace-filter --since 1us --until -1us --clip", BYTES }, { "trace-stat", TEXT } },
	{ { "trace-filter --subtree a* --during *b* -v", BYTES }, { "trace-fmt --json", JSON } },
	{ { "trace-link", BYTES }, { "trace-filter --where gpu=* --descendants", BYTES },
	    { "trace-fmt --json", JSON } },
	{ { "trace-link /dev/stdin /dev/stdin", BYTES }, { "trace-fmt --folded", TEXT } },
	{ { "trace-critical", BYTES }, { "trace-stat", TEXT } },
	{ { "trace-critical --of *a*", BYTES }, { "trace-fmt --json", JSON } },
	{ { "trace-filter --name *a* --context 3us", BYTES },
	    { "trace-filter --longest 2", BYTES } },
	{ { "trace-report", TEXT } },
	{ { "trace-report --markdown /dev/stdin /dev/stdin", TEXT } },
	{ { "trace-stat --interval 1s --columns count,p99.9,cpu --json", JSON } },
	{ { "trace-stat --type counter --json", JSON } },
	{ { "trace-stat --json", JSON }, { "trace-stat --markdown", TEXT } },
	{ { "trace-stat --histogram --by thread,name", TEXT } },
	{ { "trace-stat --busy --overlap a* --json", JSON } },
	{ { "trace-stat --paths --json", JSON } },
	{ { "trace-diff --normalize --json /dev/stdin /dev/stdin", JSON } },
	{ { "trace-sql --json select*from\tslice,thread_state,flow,counter,sample,args\tlimit\t9",
	    JSON } },
	{ { "trace-link", BYTES },
	    { "trace-stat --by ancestor.*a*,parent,rank,step,gpu,track,delay --json", JSON } },
	{ { "trace-stat --by rank,gpu --overlap gpu=compute --json", JSON } },
	{ { "trace-stat --type state --by thread,name --json", JSON } },
	{ { "trace-callgraph --rename (a|e)+=\\1", BYTES }, { "trace-fmt --pprof", BYTES },
	    { "trace-fmt --folded", TEXT } },
	{ { "trace-diff --html /dev/stdin /dev/stdin", TEXT } },
	{ { "trace-filter --max-depth 1", BYTES }, { "trace-critical", BYTES },
	    { "trace-fmt --perfetto", BYTES } },
	{ { "trace-filter --min-dur 2us", BYTES }, { "trace-report", TEXT } },
	{ { "trace-sort --memory 1K", BYTES }, { "trace-slice", BYTES },
	    { "trace-fmt --fields ts,dur,self,pid,tid,type,flags,stack,slice_id,parent_id,args",
		SAME_TEXT } },
	{ { "trace-slice", BYTES }, { "trace-sort", BYTES }, { "trace-stat --tsv", SAME_TEXT } },
	{ { "trace-stat --json", JSON }, { "trace-stat --tsv", SAME_TEXT } },
	{ { "trace-fmt --json", JSON }, { SUMS, SAME_TEXT } },
	{ { "trace-fmt --perfetto", BYTES }, { SUMS, SAME_TEXT } },
};

static int
call(const char *line, const char *format)
{
	/* No path in an input leads to a file of this machine. */
	char *words = trace_asprintf("%s -j1 --symfs /dev/null --kallsyms /dev/null %s %s", line,
	    format != NULL ? "--input-format" : "", format != NULL ? format : "");
	char *argv[MAX_WORDS] = { 0 }, *rest = words;
	int argc = 0, status = -1;

	while ((argv[argc] = strtok_r(rest, " ", &rest)) != NULL)
		argc++;
	(void)fprintf(stderr, "+ %s\n", line);
	optind = 0;
	for (size_t i = 0; argc > 0 && i < TRACE_COUNT_OF(tools); i++) {
		if (strcmp(argv[0], tools[i].name) == 0)
			status = tools[i].main(argc, argv);
	}
	free(words);
	return status;
}

static void
redirect(int fd, struct trace_str bytes)
{
	int file = fuzz_file_of(bytes);

	FUZZ_REQUIRE(dup2(file, fd) == fd && close(file) == 0);
}

/* Replaces the input in data with the output, and gives the exit status. */
static int
run(const struct command *command, struct trace_buf *data, const char *format)
{
	redirect(STDIN_FILENO, trace_buf_str(data));
	redirect(STDOUT_FILENO, TRACE_STR(""));

	int status = call(command->line, format);

	data->len = 0;
	fuzz_read_file(STDOUT_FILENO, data);
	FUZZ_REQUIRE(status == CLI_OK || status == CLI_NO_RESULT || status == CLI_DAMAGED);
	/* Damage may leave nothing to compare. */
	if (status == CLI_NO_RESULT ||
	    (status == CLI_DAMAGED && data->len == 0 &&
		strstr(command->line, "trace-diff") != NULL))
		return CLI_NO_RESULT;
	if (command->output != BYTES)
		FUZZ_REQUIRE(trace_is_utf8(trace_buf_str(data)));
	if (command->output == JSON || command->output == JSON_LINES)
		FUZZ_REQUIRE(fuzz_is_json(trace_buf_str(data), command->output == JSON_LINES));
	return status;
}

static bool
is_same_directly(const struct command *command, struct trace_str input, const char *format,
    struct trace_str text)
{
	struct trace_buf direct = { 0 };

	trace_buf_put_str(&direct, input);

	bool is_same = run(command, &direct, format) == CLI_OK &&
	    trace_str_equal(trace_buf_str(&direct), text);

	trace_buf_free(&direct);
	return is_same;
}

/* A stream, packed or not, can be crafted to hold events that no other format can state. */
static bool
holds_stream(struct trace_str input)
{
	struct trace_buf types = { 0 };

	trace_buf_put_str(&types, input);
	run(&(struct command){ "trace-fmt --raw --fields type", TEXT }, &types, "stream");

	bool has_events = types.len > 0;

	trace_buf_free(&types);
	return has_events || trace_stream_recognise(input);
}

/* Saved statistics pass through the other tools, and only a tool that merges them checks a row. */
static bool
holds_statistics(struct trace_str input, const char *format)
{
	struct trace_buf types = { 0 };

	trace_buf_put_str(&types, input);
	run(&(struct command){ "trace-fmt --raw --fields type", TEXT }, &types, format);

	bool has_rows = types.len > 0 && memmem(types.bytes, types.len, "row\n", 4) != NULL;

	trace_buf_free(&types);
	return has_rows;
}

void
fuzz_pipeline(struct trace_str input, const char *format)
{
	const struct command *commands = pipelines[input.len % TRACE_COUNT_OF(pipelines)];
	struct trace_buf data = { 0 };

	trace_buf_put_str(&data, input);

	int status = run(&commands[0], &data, format);

	for (int i = 1; i < MAX_COMMANDS && commands[i].line != NULL && status != CLI_NO_RESULT;
	     i++) {
		bool was_sound = status == CLI_OK;

		status = run(&commands[i], &data, NULL);
		if (was_sound && status == CLI_DAMAGED)
			FUZZ_REQUIRE(holds_stream(input) || holds_statistics(input, format));
		if (commands[i].output == SAME_TEXT && was_sound && status == CLI_OK) {
			FUZZ_REQUIRE(
			    is_same_directly(&commands[i], input, format, trace_buf_str(&data)) ||
			    holds_stream(input));
		}
	}
	trace_buf_free(&data);
}
