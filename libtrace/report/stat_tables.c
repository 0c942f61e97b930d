#include "report/stat_tables.h"

#include "analysis/stat/saved.h"
#include "report/key_columns.h"

/* People are spared a column of zeros. */
static unsigned
choose_metrics(const struct trace_table *table, struct trace_stats *stats)
{
	unsigned shown = 0;

	for (enum trace_metric metric = 0; metric < TRACE_METRICS; metric++)
		shown |= (unsigned)trace_stats_have(stats, metric) << metric;
	if (trace_table_is_readable(table) &&
	    trace_stats_whole(stats, TRACE_METRIC_UNFINISHED) == 0)
		shown &= ~(1U << TRACE_METRIC_UNFINISHED);
	return shown;
}

static unsigned
add_saved_columns(struct trace_table *table, const struct trace_stats *stats)
{
	struct trace_buf by = { 0 };
	unsigned shown = 0;

	trace_saved_put_by(&by, stats);
	trace_table_add_member(table, "by", trace_buf_str(&by));
	trace_buf_free(&by);
	for (enum trace_saved_extra extra = 0; extra < TRACE_SAVED_EXTRAS; extra++) {
		if (trace_saved_has(stats, extra)) {
			trace_table_add_columns(table, trace_saved_extra_names[extra]);
			shown |= 1U << extra;
		}
	}
	return shown;
}

int
trace_report_stats(struct trace_table *table, struct trace_stats *stats)
{
	struct trace_cell *cells =
	    trace_report_add_key_columns(table, &stats->keys, TRACE_METRICS + TRACE_SAVED_EXTRAS);
	unsigned metrics = choose_metrics(table, stats);
	bool has_shares = stats->type == TRACE_TYPE_SAMPLE && trace_table_is_readable(table);
	double whole = has_shares ? (double)trace_stats_whole(stats, TRACE_METRIC_TOTAL) : 0;
	struct trace_buf scratch = { 0 };
	int result = 0;

	for (unsigned rest = metrics; rest != 0; rest &= rest - 1)
		trace_table_add_columns(table, trace_metric_names[__builtin_ctz(rest)]);
	if (has_shares)
		trace_table_add_columns(table, "total% self%");

	unsigned extras = trace_table_is_json(table) ? add_saved_columns(table, stats) : 0;

	for (size_t i = 0; i < stats->keys.rows.count && result == 0 && !trace_table_is_full(table);
	     i++) {
		const struct trace_stat_row *row = trace_stats_row(stats, i);
		struct trace_cell *at = trace_report_put_key(cells, &stats->keys, &row->key);
		int64_t values[TRACE_METRICS];

		trace_stats_measure(stats, row, values);
		for (unsigned rest = metrics; rest != 0; rest &= rest - 1) {
			enum trace_metric metric = (enum trace_metric)__builtin_ctz(rest);

			*at++ = trace_cell_amount(values[metric], trace_stats_unit(stats, metric));
		}
		if (has_shares) {
			*at++ = trace_cell_share((double)row->outer.total, whole);
			*at++ = trace_cell_share((double)row->self, whole);
		}
		for (unsigned rest = extras; rest != 0; rest &= rest - 1)
			*at++ = trace_saved_cell(
			    stats, row, (enum trace_saved_extra)__builtin_ctz(rest), &scratch);
		result = trace_table_add_row(table, cells);
	}
	trace_buf_free(&scratch);
	free(cells);
	return result < 0 ? -1 : trace_table_finish(table);
}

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
	struct trace_cell *cells = trace_report_add_key_columns(table, &stats->keys, 4);
	int result = 0;

	trace_table_add_columns(table,
	    trace_table_is_readable(table) ? "from below count histogram" : "from below count");
	for (size_t i = 0; i < stats->keys.rows.count && i < limit && result == 0; i++) {
		const struct trace_stat_row *row = trace_stats_row(stats, i);

		trace_distribution_bins(&row->durations, &stats->bins);
		result = write_histogram(table, &stats->bins, cells,
		    trace_report_put_key(cells, &stats->keys, &row->key));
	}
	free(cells);
	return result < 0 ? -1 : trace_table_finish(table);
}

enum busy_column { BUSY, IDLE, GAPS, OVERLAP, BUSY_COLUMNS };

static const char *const busy_names[BUSY_COLUMNS] = { "busy", "idle", "gaps", "overlap" };

static int64_t
busy_time(void *context, int column, const void *busy_row)
{
	const struct trace_busy *busy = context;
	const struct trace_busy_row *row = busy_row;
	int64_t length = column == IDLE ? trace_subtract_clamped(busy->last, busy->first)
					: trace_subtract_clamped(row->busy.end, row->first);

	if (column == IDLE || column == GAPS)
		return length - row->busy.length;
	return column == BUSY ? row->busy.length : row->overlap;
}

static int
sort_busy(struct trace_busy *busy, const char *name, struct trace_diagnostics *diag)
{
	enum busy_column column = BUSY;

	if (name != NULL && trace_keys_sort_by_field(&busy->keys, name))
		return 0;
	while (name != NULL && column < BUSY_COLUMNS && strcmp(name, busy_names[column]) != 0)
		column++;
	if (column == BUSY_COLUMNS)
		return trace_fail(diag,
		    "cannot sort by \"%s\"; give busy, idle, gaps, overlap or a field of --by",
		    name);
	trace_keys_sort(&busy->keys, busy_time, busy, (int)column);
	return 0;
}

int
trace_report_busy(struct trace_table *table, struct trace_busy *busy, const char *sort,
    struct trace_diagnostics *diag)
{
	struct trace_cell *cells =
	    trace_report_add_key_columns(table, &busy->keys, BUSY_COLUMNS + 2);
	int result = sort_busy(busy, sort, diag);

	trace_table_add_columns(table, "busy idle gaps busy%");
	if (busy->glob != NULL)
		trace_table_add_columns(table, "overlap overlap%");
	for (size_t i = 0; i < busy->keys.rows.count && result == 0; i++) {
		const struct trace_key *row = trace_keys_visit(&busy->keys, i);
		struct trace_cell *at = trace_report_put_key(cells, &busy->keys, row);
		int64_t time = busy_time(busy, BUSY, row), idle = busy_time(busy, IDLE, row);
		int64_t overlap = busy_time(busy, OVERLAP, row);

		*at++ = trace_cell_duration(time);
		*at++ = trace_cell_duration(idle);
		*at++ = trace_cell_duration(busy_time(busy, GAPS, row));
		*at++ = trace_cell_share((double)time, (double)time + (double)idle);
		*at++ = trace_cell_duration(overlap);
		*at = trace_cell_share((double)overlap, (double)time);
		result = trace_table_add_row(table, cells);
	}
	free(cells);
	return result < 0 ? -1 : trace_table_finish(table);
}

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
