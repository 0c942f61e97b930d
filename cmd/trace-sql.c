#include <fcntl.h>
#include <unistd.h>

#include "base/source.h"
#include "common/cli.h"
#include "common/select.h"
#include "common/table_options.h"
#include "sql/database.h"

struct config {
	struct trace_sql_opts sql;
	struct trace_select_opts selection;
	const char *query_path;
	struct trace_buf query_text;
};

static const struct cli_option options[] = {
	CLI_OPTION("db", 0, "FILE", cli_set_text, struct config, sql.db_path,
	    "save the database in FILE; with no input, query FILE"),
	CLI_OPTION("query-file", 'f', "FILE", cli_set_text, struct config, query_path,
	    "read QUERY from a file"),
	CLI_GROUP(cli_choice_options, struct config, selection.choice),
	CLI_GROUP(cli_table_options, struct config, sql.table),
	{ 0 },
};

static const struct cli_tool tool = {
	.name = "trace-sql",
	.operands = "QUERY [FILE...]",
	.summary =
	    "Runs SQL on a trace, with Perfetto's tables: process, thread, track, thread_track,\n"
	    "slice, thread_slice, sched, thread_state, counter, flow, args, sample, stats.\n",
	.options = options,
	.examples =
	    "trace-sql 'select name, sum(dur) from slice group by 1 order by 2 desc' t.json\n"
	    "trace-sql --db build.db '' build/\n"
	    "trace-sql --db build.db --csv -f report.sql\n",
};

static int
read_query(struct config *config, struct trace_diagnostics *diag)
{
	int fd = open(config->query_path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return trace_fail_errno(diag, "%s", config->query_path);

	struct trace_source *source = trace_source_new(fd, config->query_path, diag);
	enum trace_fill fill = trace_source_fill(source, &config->query_text, 16 << 20, -1);

	trace_source_free(source);
	close(fd);
	trace_buf_putc(&config->query_text, '\0');
	config->sql.query = config->query_text.bytes;
	if (fill != TRACE_FILL_ENDED || strlen(config->sql.query) + 1 != config->query_text.len)
		return trace_fail(
		    diag, "%s: not a query in UTF-8 of at most 16M", config->query_path);
	return 0;
}

static int
take_query(struct cli *cli, struct config *config)
{
	if (config->query_path != NULL)
		return read_query(config, &cli->diag);
	if (cli->inputs.path_count == 0 ||
	    (cli->inputs.paths[0][0] == '\0' && config->sql.db_path == NULL))
		cli_usage("give a QUERY first, such as 'select name, dur from slice'");
	if (cli->inputs.path_count == 1 && access(cli->inputs.paths[0], F_OK) == 0)
		cli_usage("%s is a file; give a QUERY before it, or -f to read the query from it",
		    cli->inputs.paths[0]);
	config->sql.query = *cli->inputs.paths++;
	cli->inputs.path_count--;
	return 0;
}

static int
load(struct cli *cli, const struct trace_select_opts *selection, struct trace_sql *sql)
{
	struct trace_chain *chain = cli_chain(cli);

	cli_add_selection(chain, selection);
	trace_chain_add(chain, trace_sql_sink(sql));

	int result = trace_chain_run(chain);

	trace_chain_free(chain);
	return result;
}

int
main(int argc, char *argv[])
{
	struct config config = { 0 };
	struct trace_sql *sql = NULL;
	struct cli cli;
	int result = -1;

	cli_start(&cli, &tool, &config, argc, argv);
	if (take_query(&cli, &config) == 0) {
		config.sql.loads = config.sql.db_path == NULL || cli.inputs.path_count > 0;
		if (!config.sql.loads && trace_select_has_tests(&config.selection))
			cli_usage(
			    "--type and --event choose what is loaded, so they need an input");
		sql = trace_sql_open(&config.sql, &cli.diag);
	}
	if (sql != NULL) {
		struct trace_output *output = cli_output(&cli);
		bool has_input = cli.inputs.path_count > 0 || trace_sql_reads_trace(sql);

		if (!config.sql.loads || !has_input || load(&cli, &config.selection, sql) == 0)
			result = trace_sql_answer(sql, output);
	}
	trace_sql_close(sql);
	trace_buf_free(&config.query_text);
	return cli_finish(&cli, result);
}
