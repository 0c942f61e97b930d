/* The table of trace-stat --info. */
#include "report/stat_tables.h"

static int
add_property(struct trace_table *table, const char *name, struct trace_cell value)
{
	return trace_table_add_row(
	    table, (struct trace_cell[]){ trace_cell_text(trace_str_of(name)), value });
}

static int
add_counts(struct trace_table *table, const char *const *names, const int64_t *counts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (counts[i] > 0 &&
		    add_property(table, names[i], trace_cell_integer(counts[i])) < 0)
			return -1;
	}
	return 0;
}

int
trace_report_census(struct trace_table *table, const struct trace_census *census)
{
	static const char *const names[] = { "inputs", "processes", "threads", "cpus", "names",
		"levels" };
	const int64_t counts[] = { (int64_t)census->inputs.count, (int64_t)census->processes.count,
		(int64_t)census->threads.count, (int64_t)census->cpus.count,
		(int64_t)census->names.count, census->levels };
	int64_t duration = trace_subtract_clamped(census->last, census->first);

	trace_table_add_columns(table, "property value");
	if (census->has_times &&
	    (add_property(table, "duration", trace_cell_duration(duration)) < 0 ||
		add_property(table, "first_ns", trace_cell_integer(census->first)) < 0 ||
		add_property(table, "last_ns", trace_cell_integer(census->last)) < 0))
		return -1;
	if (add_counts(table, names, counts, TRACE_COUNT_OF(names)) < 0 ||
	    add_counts(table, trace_type_names, census->types, TRACE_TYPES) < 0 ||
	    add_counts(table, trace_flag_names, census->flags, TRACE_COUNT_OF(census->flags)) < 0)
		return -1;
	return trace_table_finish(table);
}
