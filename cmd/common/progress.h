/* A line on a terminal that shows how far long work has come. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "base/output.h"

/* All zeros at first. */
struct cli_progress {
	int64_t due_ms;
	bool is_shown;
};

/* Shows what trace_progress() reports, unless that would tear the output, which may be NULL. */
void cli_show_progress(struct cli_progress *progress, const struct trace_output *output,
    const char *verb, uint64_t done, uint64_t total);

/* Makes way for a message. */
void cli_clear_progress(struct cli_progress *progress);

#endif
