/* The table of trace-stat --histogram. */
#include "report/key_columns.h"
#include "report/stat_tables.h"

/* Octave 0 holds the zeros, and octave N the values from 2^(N-1) on. */
static unsigned
octave_of(int64_t value)
{
	return value > 0 ? 64 - (unsigned)__builtin_clzll((uint64_t)value) : 0;
}

static int
write_histogram(struct trace_table *table, const struct trace_bins *bins, struct trace_cell *row,
    struct trace_cell *cells)
{
	static const char bar[] = "##############################";
	int64_t counts[64] = { 0 }, most = 1;

	for (size_t i = 0; i < bins->count; i++) {
		int64_t *count = &counts[octave_of(bins->items[i].value)];

		*count += bins->items[i].count;
		most = TRACE_MAX(most, *count);
	}
	for (unsigned octave = octave_of(bins->min);
	     bins->total > 0 && octave <= octave_of(bins->max); octave++) {
		int64_t len = (counts[octave] * (int64_t)strlen(bar) + most - 1) / most;

		cells[0] = trace_cell_duration((int64_t)((1ULL << octave) / 2));
		cells[1] = trace_cell_duration(octave < 63 ? INT64_C(1) << octave : INT64_MAX);
		cells[2] = trace_cell_integer(counts[octave]);
		cells[3] = trace_cell_text((struct trace_str){ bar, (size_t)len });
		if (trace_table_add_row(table, row) < 0)
			return -1;
	}
	return 0;
}

int
trace_report_histograms(struct trace_table *table, struct trace_stats *stats, size_t limit)
{
	struct trace_key_columns columns = {
		.table = table, .keys = &stats->keys, .interval_ns = stats->series.interval_ns
	};
	int result = 0;

	trace_key_columns_start(&columns, 4);
	trace_table_add_columns(table,
	    trace_table_is_readable(table) ? "from below count histogram" : "from below count");
	for (size_t i = 0; i < stats->keys.rows.count && i < limit && result == 0; i++) {
		const struct trace_stat_row *row = trace_stats_row(stats, i);

		result = write_histogram(table, trace_stats_bins(stats, row), columns.cells,
		    trace_key_columns_put(&columns, &row->key));
	}
	return trace_key_columns_finish(&columns, result);
}
