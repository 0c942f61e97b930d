/* Tells which rows failed a check: the first few by name, and then how many more. */
#ifndef CLI_GATE_H
#define CLI_GATE_H

#include "analysis/stat/keys.h"
#include "common/cli.h"

/* Set cli, and leave the rest zero. */
struct cli_gate {
	struct cli *cli;
	struct trace_buf reason; /* for the caller to fill before each failure */
	size_t failures;
};

/* Says "KEY: reason", even under -q, and makes the exit status 1. */
void cli_gate_fail(struct cli_gate *gate, const struct trace_key *key);

void cli_gate_close(struct cli_gate *gate);

#endif
