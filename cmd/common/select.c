#include "common/select.h"

static void
add_pattern(const struct cli_option *option, const char *text, void *target)
{
	struct trace_patterns *patterns = target;

	(void)option;
	*TRACE_PUSH(*patterns) = text;
}

/* The field is the prefix, and all of the text before its first "=". */
static struct trace_field_test
field_test(
    const struct cli_option *option, const char *prefix, const char *text, const char *example)
{
	const char *equals = strchr(text, '=');

	if (equals == NULL || equals == text)
		cli_usage(
		    "--%s %s: write %s, such as '%s'", option->name, text, option->value, example);

	struct trace_field_test test = { .glob = equals + 1,
		.text = trace_asprintf("%s%.*s", prefix, (int)(equals - text), text) };
	struct trace_diagnostics diag = { 0 };

	if (trace_field_parse(&test.field, trace_str_of(test.text), &diag) < 0)
		cli_usage("--%s: %s", option->name, diag.error);
	return test;
}

static void
add_arg(const struct cli_option *option, const char *text, void *target)
{
	struct trace_select_opts *opts = target;
	struct trace_field_test test = field_test(option, "args.", text, "detail=*.h");

	*TRACE_PUSH(opts->args) = test;
}

static void
add_where(const struct cli_option *option, const char *text, void *target)
{
	struct trace_select_opts *opts = target;
	struct trace_field_test test = field_test(option, "", text, "gpu=*");

	*TRACE_PUSH(opts->fields) = test;
}

static void
add_moment(const struct cli_option *option, const char *text, void *target)
{
	struct trace_time_bounds *bounds = target;

	if (!trace_parse_time_bound(trace_str_of(text), TRACE_PUSH(*bounds)))
		cli_usage("--%s %s: write a time with its unit (ns, us, ms, s, m, h): 250ms after "
			  "the first event, -2s before the last, or @1.5s on the trace's clock",
		    option->name, text);
}

static void
add_min_dur(const struct cli_option *option, const char *text, void *target)
{
	struct trace_select_opts *opts = target;
	int64_t ns;

	cli_set_duration(option, text, &ns);
	opts->min_dur_ns = opts->has_min_dur ? TRACE_MIN(opts->min_dur_ns, ns) : ns;
	opts->has_min_dur = true;
}

static void
add_max_depth(const struct cli_option *option, const char *text, void *target)
{
	struct trace_select_opts *opts = target;
	int64_t depth;

	cli_set_count(option, text, &depth);
	opts->max_depth = TRACE_MAX(opts->max_depth, depth);
	opts->has_max_depth = true;
}

#define TEST(name, value, setter, member, help) \
	CLI_OPTION(name, 0, value, setter, struct trace_select_opts, member, help)

const struct cli_option cli_scope_options[] = {
	TEST("pid", "PID", add_pattern, pids, "keep this process"),
	TEST("tid", "TID", add_pattern, tids, "keep this thread"),
	TEST("since", "TIME", add_moment, since,
	    "start at 2s, -2s (from the end) or @2s (trace clock)"),
	TEST("until", "TIME", add_moment, until, "end at this time"),
	{ 0 },
};

const struct cli_option cli_select_options[] = {
	TEST("name", "GLOB", add_pattern, names, "keep events of this name"),
	TEST("cat", "GLOB", add_pattern, cats, "keep events with this among their categories"),
	CLI_GROUP(cli_choice_options, struct trace_select_opts, choice),
	{ "arg", 0, "KEY=GLOB", add_arg, 0, "keep events whose argument KEY matches", NULL },
	{ "where", 0, "FIELD=GLOB", add_where, 0, "keep events whose FIELD matches", NULL },
	TEST("thread", "GLOB", add_pattern, threads, "keep threads of this name"),
	{ .group = cli_scope_options },
	{ "min-dur", 0, "TIME", add_min_dur, 0, "keep slices at least this long", NULL },
	{ "max-depth", 0, "N", add_max_depth, 0, "keep depths up to N; a root has 0", NULL },
	TEST("subtree", "GLOB", add_pattern, subtrees, "keep these slices and their descendants"),
	TEST("during", "GLOB", add_pattern, during,
	    "keep all events that overlap a slice of this name"),
	{ 0 },
};

void
cli_add_selection(struct trace_chain *chain, const struct trace_select_opts *opts)
{
	struct trace_diagnostics diag = { 0 };

	if (trace_choice_check(&opts->choice, &diag) < 0)
		cli_usage("%s", diag.error);
	if (!trace_select_has_tests(opts))
		return;

	struct trace_stage *selection = trace_select_new(opts);

	trace_chain_watch_input(chain, trace_select_watcher_new(selection));
	trace_chain_add(chain, selection);
}
