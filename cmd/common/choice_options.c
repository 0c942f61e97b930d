#include "common/choice_options.h"

static void
add_choice(const struct cli_option *option, const char *text, void *target)
{
	struct trace_diagnostics diag = { 0 };
	int result = strcmp(option->name, "type") == 0
	    ? trace_choice_add_types(target, text, &diag)
	    : trace_choice_add_event(target, text, &diag);

	if (result < 0)
		cli_usage("--%s %s: %s", option->name, text, diag.error);
}

const struct cli_option cli_choice_options[] = {
	{ "type", 0, "TYPE", add_choice,
	    .help = "use only this type: slice, sample, instant, counter, sched, ..." },
	{ "event", 'e', "PREFIX", add_choice,
	    .help = "use only the samples of this event; or slice, or sample" },
	{ 0 },
};
