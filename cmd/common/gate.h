/* Reports the rows that failed a check: the first few by name, and then how many more. */
#ifndef CLI_GATE_H
#define CLI_GATE_H

#include "analysis/stat/gate.h"
#include "analysis/stat/keys.h"
#include "common/cli.h"

/* Set the first two members, and leave the rest zero. */
struct cli_gate {
	struct cli *cli;
	bool only_warns; /* the rows do not change the exit status */
	size_t rows;
};

/* Says "KEY: reason", even under -q. The key may be NULL. gate is a struct cli_gate. */
void cli_gate_report(void *gate, const struct trace_key *key, const char *reason);

void cli_gate_close(const struct cli_gate *gate);

/* --fail-over and --min-delta, for a struct trace_gate. */
extern const struct cli_option cli_gate_options[];

/* Reports each row that fails the gate or is unsure. -1 if the comparison allows no verdict. */
int cli_gate_judge(struct cli *cli, const struct trace_gate *gate, const struct trace_diff *diff);

#endif
