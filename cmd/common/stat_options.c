#include "common/stat_options.h"

#include "common/naming_options.h"

const struct cli_option cli_stats_options[] = {
	CLI_OPTION("by", 0, "FIELDS", cli_set_text, struct trace_stats_opts, keys.by,
	    "a row for each value of these fields (default: name)"),
	CLI_GROUP(cli_naming_options, struct trace_stats_opts, keys.naming),
	CLI_OPTION("type", 0, "TYPE", cli_set_text, struct trace_stats_opts, type,
	    "count slice, sample, sched, state or instant events"),
	CLI_OPTION("event", 0, "PREFIX", cli_set_text, struct trace_stats_opts, event,
	    "count the samples of this event (default: the first)"),
	{ 0 },
};

struct trace_figure *
cli_add_key_columns(struct trace_table *table, const struct trace_keys *keys, size_t more)
{
	for (size_t i = 0; i < keys->fields.count; i++)
		trace_table_add_key_column(table, trace_key_heading(&keys->fields.items[i]));
	return trace_alloc_zeroed(keys->fields.count + more, sizeof(struct trace_figure));
}

struct trace_figure *
cli_put_key(
    struct trace_figure *figures, const struct trace_keys *keys, const struct trace_key *key)
{
	for (size_t i = 0; i < keys->fields.count; i++)
		*figures++ = trace_figure_of_cell(trace_key_cell(key, i));
	return figures;
}

void
cli_add_columns(struct trace_table *table, const char *names)
{
	for (struct trace_str rest = trace_str_of(names), name; trace_str_split(&rest, ' ', &name);)
		trace_table_add_column(table, name);
}
