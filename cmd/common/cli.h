/* What every tool that reads traces does: shared options, messages, output and exit status. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/output.h"
#include "chain/chain.h"
#include "common/options.h"
#include "common/progress.h"

enum cli_status { CLI_OK, CLI_CHECK_FAILED, CLI_NO_RESULT, CLI_DAMAGED };

struct cli {
	struct trace_chain_opts inputs; /* the operands are its paths */
	struct trace_diagnostics diag;
	const char *output_path;
	bool is_quiet, is_strict;
	int64_t threads;

	struct trace_output *output;
	struct trace_stage *stream_sink; /* that cli_stream_sink() gave, if any */
	bool passes_counts_on; /* the binary stream goes into a pipe, whose reader tells them */
	bool check_failed;     /* for a tool to set when its gate fails */
	struct cli_progress progress;
};

/* Sets up the process, and parses the tool's own options into config and the shared ones. */
void cli_start(struct cli *cli, const struct cli_tool *tool, void *config, int argc, char *argv[]);

/* The same set-up without options, for a tool that reads no traces and calls cli_parse(). */
void cli_init(struct cli *cli, int failure_status);

/* Opens -o or standard output, once. If that fails, it ends the tool. */
struct trace_output *cli_output(struct cli *cli);

/* Says so if the tool is about to wait for a trace from the terminal. The next call does too. */
void cli_warn_of_terminal(const struct cli *cli);

/* A chain over cli->inputs. */
struct trace_chain *cli_chain(struct cli *cli);

/* The sink of a tool that writes the binary stream: that, or readable text on a terminal. */
struct trace_stage *cli_stream_sink(struct cli *cli);

/*
 * Commits the output if result is 0, tells the error or the counts, and gives the exit status.
 * Whatever borrows the output must have been freed.
 */
int cli_finish(struct cli *cli, int result);

/* Runs and frees the chain, then finishes. */
int cli_run(struct cli *cli, struct trace_chain *chain);

#endif
