#include "common/stack_options.h"

#include "model/samples.h"

static void
set_inlining(const struct cli_option *option, const char *text, void *target)
{
	enum trace_inlining *inlining = target;

	(void)text;
	*inlining = strcmp(option->name, "inline") == 0 ? TRACE_INLINE_ALWAYS : TRACE_INLINE_NEVER;
}

const struct cli_option cli_stack_options[] = {
	CLI_OPTION("inline", 0, NULL, set_inlining, struct trace_frame_opts, inlining,
	    "show inlined functions in frame-pointer stacks too"),
	CLI_OPTION("no-inline", 0, NULL, set_inlining, struct trace_frame_opts, inlining,
	    "do not show inlined functions"),
	CLI_OPTION("function-starts", 0, NULL, cli_set_flag, struct trace_frame_opts,
	    shows_function_starts, "name functions without a symbol [library+0xSTART]"),
	{ 0 },
};
