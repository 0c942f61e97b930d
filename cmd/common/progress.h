/* A line on a terminal that shows how far long work has come. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "common/cli.h"

/* The callback of struct trace_diagnostics, for a struct cli. */
void cli_show_progress(void *cli, const char *verb, uint64_t done, uint64_t total);

/* Makes way for a message. */
void cli_clear_progress(struct cli *cli);

#endif
