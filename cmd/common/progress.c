#include "common/progress.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_DELAY_MS = 1000, INTERVAL_MS = 200 };

#define ERASE_LINE "\r\033[K"

void
cli_clear_progress(struct cli *cli)
{
	if (cli->progress_shown)
		(void)fputs(ERASE_LINE, stderr);
	cli->progress_shown = false;
}

/* Once output flows to a terminal, or to a tool that may write to one, progress would tear it. */
static bool
may_be_printing(const struct cli *cli)
{
	return cli->output != NULL && trace_output_offset(cli->output) > 0 &&
	    (trace_output_is_pipe(cli->output) || trace_output_terminal_columns(cli->output) > 0);
}

void
cli_show_progress(void *context, const char *verb, uint64_t done, uint64_t total)
{
	struct cli *cli = context;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);

	int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;

	if (cli->progress_due_ms == 0)
		cli->progress_due_ms = now_ms + FIRST_DELAY_MS;
	if (now_ms < cli->progress_due_ms)
		return;
	cli->progress_due_ms = now_ms + INTERVAL_MS;
	if (may_be_printing(cli)) {
		cli_clear_progress(cli);
		return;
	}
	cli->progress_shown = true;
	(void)fprintf(stderr, ERASE_LINE "%s: %s, %llu%s\r", program_invocation_short_name, verb,
	    (unsigned long long)(total > 0 ? TRACE_MIN(done * 100 / total, 100) : done >> 20),
	    total > 0 ? "%" : " MiB");
}
