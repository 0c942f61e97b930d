/* Reports the rows that failed a check: the first few by name, and then how many more. */
#ifndef CLI_GATE_H
#define CLI_GATE_H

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

#endif
