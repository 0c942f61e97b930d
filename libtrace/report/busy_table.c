/* The table of trace-stat --busy. */
#include <math.h>

#include "report/key_columns.h"
#include "report/stat_tables.h"

enum busy_column { BUSY, IDLE, GAPS, OVERLAP, CONCURRENCY, BUSY_COLUMNS };

static const char *const column_names[BUSY_COLUMNS] = { "busy", "idle", "gaps", "overlap",
	"concurrency" };

static int64_t
time_of(const struct trace_busy *busy, enum busy_column column, const struct trace_busy_row *row)
{
	switch (column) {
	case BUSY:
		return row->busy;
	case IDLE:
		return trace_busy_length(busy, row) - row->busy;
	case GAPS:
		return trace_subtract_clamped(row->last, row->first) - row->busy;
	default:
		return row->overlap;
	}
}

/* How many slices ran at once, on average; NAN if no time passed. */
static double
concurrency_of(const struct trace_busy *busy, const struct trace_busy_row *row)
{
	int64_t length = trace_busy_length(busy, row);

	return length > 0 ? row->slice_time / (double)length : NAN;
}

static int64_t
rank_row(void *busy, int column, const void *row)
{
	return column == CONCURRENCY ? trace_rank_of_real(concurrency_of(busy, row))
				     : time_of(busy, (enum busy_column)column, row);
}

static int
sort_rows(struct trace_busy *busy, const char *name, struct trace_diagnostics *diag)
{
	bool is_by_period =
	    busy->series.interval_ns > 0 && (name == NULL || strcmp(name, "ts") == 0);
	enum busy_column column = BUSY;

	if (name != NULL && !is_by_period) {
		if (trace_keys_sort_by_field(&busy->keys, name))
			return 0;
		while (column < BUSY_COLUMNS && strcmp(name, column_names[column]) != 0)
			column++;
	}
	if (column == BUSY_COLUMNS)
		return trace_fail(diag,
		    "cannot sort by \"%s\"; give busy, idle, gaps, overlap, concurrency or a field of --by",
		    name);
	trace_keys_sort(&busy->keys, rank_row, busy, (int)column);
	if (is_by_period)
		trace_series_sort(&busy->keys);
	return 0;
}

int
trace_report_busy(struct trace_table *table, struct trace_busy *busy, const char *sort,
    struct trace_diagnostics *diag)
{
	struct trace_key_columns columns = {
		.table = table, .keys = &busy->keys, .interval_ns = busy->series.interval_ns
	};
	int result = sort_rows(busy, sort, diag);

	trace_key_columns_start(&columns, BUSY_COLUMNS + 2);
	trace_table_add_columns(table, "busy idle gaps busy%");
	if (busy->glob != NULL)
		trace_table_add_columns(table, "overlap overlap%");
	trace_table_add_columns(table, "concurrency");
	trace_key_columns_add_bar(&columns);
	for (size_t i = 0; i < busy->keys.rows.count && result == 0 && !trace_table_is_full(table);
	     i++) {
		const struct trace_busy_row *row = trace_keys_visit(&busy->keys, i);
		struct trace_cell *at = trace_key_columns_put(&columns, &row->key);
		int64_t length = trace_busy_length(busy, row);

		for (enum busy_column column = BUSY; column <= GAPS; column++)
			*at++ = trace_cell_duration(time_of(busy, column, row));
		*at++ = trace_cell_share((double)row->busy, (double)length);
		if (busy->glob != NULL) {
			*at++ = trace_cell_duration(row->overlap);
			*at++ = trace_cell_share((double)row->overlap, (double)row->busy);
		}
		*at++ = trace_cell_ratio(row->slice_time, (double)length);
		*at = trace_key_columns_bar(&columns, row->busy, length);
		result = trace_table_add_row(table, columns.cells);
	}
	return trace_key_columns_finish(&columns, result);
}
