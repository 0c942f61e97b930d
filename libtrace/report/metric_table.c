/* The default table of trace-stat, which as JSON is also the form in which statistics are saved. */
#include <math.h>

#include "analysis/stat/saved_row.h"
#include "base/text.h"
#include "report/key_columns.h"
#include "report/stat_tables.h"

struct metric_table {
	struct trace_key_columns columns;
	struct trace_stats *stats;
	struct trace_metrics metrics;
	enum trace_unit unit; /* of the metrics that are no counts */
	bool has_shares;
	long double whole;
	struct trace_metric drawn; /* by the bar */
	long double greatest;      /* of that metric */
	unsigned extras;           /* a bit for each that is saved */
	struct trace_buf scratch;
};

static const char *
default_metrics(const struct trace_table *table, struct trace_stats *stats)
{
	switch (stats->type) {
	case TRACE_TYPE_INSTANT:
		return "count";
	case TRACE_TYPE_SAMPLE:
		return "count,total,self";
	case TRACE_TYPE_COUNTER:
		return "count,min,mean,max,last";
	default:
		/* People are spared a column of zeros. */
		if (trace_table_is_readable(table) &&
		    trace_stats_whole(stats, TRACE_METRIC_UNFINISHED) == 0)
			return "count,outermost,total,self,min,mean,p50,p90,p99,max";
		return "count,outermost,total,self,min,mean,p50,p90,p99,max,unfinished";
	}
}

/* JSON has the default metrics after the chosen ones, so that it can always be merged. */
static int
choose_metrics(struct metric_table *writer, const char *chosen, struct trace_diagnostics *diag)
{
	const struct trace_table *table = writer->columns.table;
	struct trace_metrics *metrics = &writer->metrics;

	if (chosen != NULL && trace_metrics_parse(metrics, chosen, diag) < 0)
		return -1;
	for (size_t i = 0; i < metrics->count; i++) {
		if (trace_stats_require(writer->stats, &metrics->items[i], diag) < 0)
			return -1;
	}
	writer->drawn = chosen != NULL ? metrics->items[0] : trace_stats_main_metric(writer->stats);
	if (chosen != NULL && !trace_table_is_json(table))
		return 0;
	writer->has_shares =
	    writer->stats->type == TRACE_TYPE_SAMPLE && trace_table_is_readable(table);
	return trace_metrics_parse(metrics, default_metrics(table, writer->stats), diag);
}

static void
add_member(struct trace_table *table, const char *key, struct trace_buf *json)
{
	if (json->len > 0)
		trace_table_add_member(table, key, trace_buf_str(json));
	json->len = 0;
}

/*
 * The version is 2 only where a reader of version 1 would go wrong: it knows no series, counters,
 * unknown sums or omitted rows, and takes unfinished slices for uncounted.
 */
static bool
needs_version_2(struct trace_stats *stats, int64_t omitted_rows)
{
	bool is_needed =
	    omitted_rows > 0 || stats->series.interval_ns > 0 || stats->type == TRACE_TYPE_COUNTER;

	for (size_t i = 0; i < stats->keys.rows.count && !is_needed; i++) {
		const struct trace_stat_row *row = trace_stats_row(stats, i);

		is_needed = row->unfinished > 0 ||
		    (trace_stats_have(stats, TRACE_METRIC_TOTAL) &&
			(row->unknown & (1U << TRACE_METRIC_TOTAL | 1U << TRACE_METRIC_SELF)) != 0);
	}
	return is_needed;
}

static void
add_saved_members(struct trace_table *table, struct trace_stats *stats, struct trace_buf *json)
{
	size_t first_field = stats->series.interval_ns > 0 ? 1 : 0;
	int64_t omitted_rows = (int64_t)stats->keys.rows.count - trace_table_max_rows(table);

	if (needs_version_2(stats, omitted_rows))
		trace_table_set_version(table, 2);
	for (size_t i = first_field; i < stats->keys.fields.count; i++) {
		trace_buf_puts(json, i > first_field ? ", " : "[");
		trace_buf_put_json_string(json, stats->keys.fields.items[i].name);
	}
	trace_buf_putc(json, ']');
	add_member(table, "by", json);
	trace_commands_put_json(json, &stats->commands);
	add_member(table, "commands", json);
	if (stats->series.interval_ns > 0)
		trace_buf_put_int(json, stats->series.interval_ns);
	add_member(table, "interval", json);
	if (omitted_rows > 0)
		trace_buf_put_int(json, omitted_rows);
	add_member(table, "omitted_rows", json);
}

static void
add_columns(struct metric_table *writer)
{
	struct trace_table *table = writer->columns.table;

	trace_key_columns_start(&writer->columns, writer->metrics.count + 2 + TRACE_SAVED_EXTRAS);
	for (size_t i = 0; i < writer->metrics.count; i++) {
		const struct trace_metric *metric = &writer->metrics.items[i];
		bool is_taken = metric->kind == TRACE_METRIC_CPU &&
		    trace_keys_have(&writer->stats->keys, TRACE_FIELD_CPU);

		trace_table_add_columns(table, is_taken ? "cpu_total" : metric->name);
	}
	if (writer->has_shares)
		trace_table_add_columns(table, "total% self%");
	trace_key_columns_add_bar(&writer->columns);
	if (!trace_table_is_json(table))
		return;
	add_saved_members(table, writer->stats, &writer->scratch);
	for (enum trace_saved_extra extra = 0; extra < TRACE_SAVED_EXTRAS; extra++) {
		if (trace_saved_has(writer->stats, extra)) {
			trace_table_add_columns(table, trace_saved_extra_names[extra]);
			writer->extras |= 1U << extra;
		}
	}
}

static struct trace_cell
share_cell(
    struct metric_table *writer, const struct trace_stat_row *row, enum trace_metric_kind kind)
{
	long double value =
	    trace_stats_value(writer->stats, row, &(struct trace_metric){ .kind = kind });

	return trace_cell_share((double)value, isnan(value) ? 0 : (double)writer->whole);
}

static int
write_row(struct metric_table *writer, const struct trace_stat_row *row)
{
	struct trace_stats *stats = writer->stats;
	struct trace_cell *at = trace_key_columns_put(&writer->columns, &row->key);

	for (size_t i = 0; i < writer->metrics.count; i++) {
		const struct trace_metric *metric = &writer->metrics.items[i];

		*at++ = trace_cell_measure(trace_stats_value(stats, row, metric),
		    trace_metric_is_count(metric->kind) ? TRACE_UNIT_COUNT : writer->unit);
	}
	if (writer->has_shares) {
		*at++ = share_cell(writer, row, TRACE_METRIC_TOTAL);
		*at++ = share_cell(writer, row, TRACE_METRIC_SELF);
	}
	if (writer->columns.has_bar)
		*at++ = trace_key_columns_bar(&writer->columns,
		    trace_stats_value(stats, row, &writer->drawn), writer->greatest);
	for (unsigned rest = writer->extras; rest != 0; rest &= rest - 1)
		*at++ = trace_saved_cell(
		    stats, row, (enum trace_saved_extra)__builtin_ctz(rest), &writer->scratch);
	return trace_table_add_row(writer->columns.table, writer->columns.cells);
}

int
trace_report_stats(struct trace_table *table, struct trace_stats *stats, const char *columns,
    struct trace_diagnostics *diag)
{
	struct metric_table writer = { .columns = { .table = table,
					   .keys = &stats->keys,
					   .interval_ns = stats->series.interval_ns },
		.stats = stats,
		.unit = trace_stats_unit(stats, TRACE_METRIC_TOTAL) };
	size_t count = stats->keys.rows.count;
	int result = choose_metrics(&writer, columns, diag);

	add_columns(&writer);
	if (writer.has_shares)
		writer.whole = trace_stats_whole(stats, TRACE_METRIC_TOTAL);
	for (size_t i = 0; i < count && writer.columns.has_bar; i++)
		writer.greatest = fmaxl(writer.greatest,
		    trace_stats_value(stats, trace_stats_row(stats, i), &writer.drawn));
	for (size_t i = 0; i < count && result == 0 && !trace_table_is_full(table); i++)
		result = write_row(&writer, trace_stats_row(stats, i));
	free(writer.metrics.items);
	trace_buf_free(&writer.scratch);
	return trace_key_columns_finish(&writer.columns, result);
}
