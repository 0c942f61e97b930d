#include "common/progress.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_DELAY_MS = 1000, INTERVAL_MS = 200 };

#define ERASE_LINE "\r\033[K"

void
cli_clear_progress(struct cli_progress *progress)
{
	if (progress->is_shown)
		(void)fputs(ERASE_LINE, stderr);
	progress->is_shown = false;
}

/* Once output flows to a terminal, or to a tool that may write to one, progress would tear it. */
static bool
may_be_printing(const struct trace_output *output)
{
	return output != NULL && trace_output_offset(output) > 0 &&
	    (trace_output_is_pipe(output) || trace_output_terminal_columns(output) > 0);
}

void
cli_show_progress(struct cli_progress *progress, const struct trace_output *output,
    const char *verb, uint64_t done, uint64_t total)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);

	int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;

	if (progress->due_ms == 0)
		progress->due_ms = now_ms + FIRST_DELAY_MS;
	if (now_ms < progress->due_ms)
		return;
	progress->due_ms = now_ms + INTERVAL_MS;
	if (may_be_printing(output)) {
		cli_clear_progress(progress);
		return;
	}
	progress->is_shown = true;
	(void)fprintf(stderr, ERASE_LINE "%s: %s, %llu%s\r", program_invocation_short_name, verb,
	    (unsigned long long)(total > 0 ? TRACE_MIN(done * 100 / total, 100) : done >> 20),
	    total > 0 ? "%" : " MiB");
}
