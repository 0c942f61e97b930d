/* The table of trace-stat --busy. */
#include <math.h>

#include "report/key_columns.h"
#include "report/stat_tables.h"

/* The columns from OVERLAP on exist only with --overlap. */
enum busy_column {
	BUSY,
	IDLE,
	GAPS,
	BUSY_SHARE,
	CONCURRENCY,
	OVERLAP,
	OVERLAP_SHARE,
	EXPOSED,
	BUSY_COLUMNS
};

static const char *const column_names[BUSY_COLUMNS] = { "busy", "idle", "gaps", "busy%",
	"concurrency", "overlap", "overlap%", "exposed" };

struct busy_columns {
	enum busy_column *items;
	size_t count, capacity;
};

static enum busy_column
column_named(struct trace_str name)
{
	enum busy_column column = BUSY;

	while (column < BUSY_COLUMNS && !trace_str_is(name, column_names[column]))
		column++;
	return column;
}

static int
parse_columns(struct busy_columns *columns, const char *list, bool has_overlap,
    struct trace_diagnostics *diag)
{
	struct trace_str rest = trace_str_of(list), name = rest;

	do {
		trace_str_split(&rest, ',', &name);

		enum busy_column column = *TRACE_PUSH(*columns) = column_named(name);

		if (column >= (has_overlap ? BUSY_COLUMNS : OVERLAP))
			return trace_fail(diag,
			    "--busy has no column \"%.*s\"; it has busy, idle, gaps, busy%% and "
			    "concurrency, and with --overlap also overlap, overlap%% and exposed",
			    TRACE_STR_PRINT(name));
	} while (rest.len > 0);
	return 0;
}

int
trace_check_busy_columns(const char *list, bool has_overlap, struct trace_diagnostics *diag)
{
	struct busy_columns columns = { 0 };
	int result = parse_columns(&columns, list, has_overlap, diag);

	free(columns.items);
	return result;
}

static struct trace_cell
cell_of(const struct trace_busy *busy, enum busy_column column, const struct trace_busy_row *row)
{
	int64_t length = trace_busy_length(busy, row);

	switch (column) {
	case BUSY:
		return trace_cell_duration(row->busy);
	case IDLE:
		return trace_cell_duration(length - row->busy);
	case GAPS:
		return trace_cell_duration(
		    trace_subtract_clamped(row->last, row->first) - row->busy);
	case BUSY_SHARE:
		return trace_cell_share((double)row->busy, (double)length);
	case CONCURRENCY:
		return trace_cell_ratio(row->slice_time, (double)length);
	case OVERLAP:
		return trace_cell_duration(row->overlap);
	case OVERLAP_SHARE:
		return trace_cell_share((double)row->overlap, (double)row->busy);
	default:
		return trace_cell_duration(row->busy - row->overlap);
	}
}

static int64_t
rank_row(void *busy, int column, const void *row)
{
	struct trace_cell cell = cell_of(busy, (enum busy_column)column, row);

	if (cell.kind == TRACE_CELL_DURATION)
		return cell.integer;
	return trace_rank_of_real(cell.kind == TRACE_CELL_ABSENT ? NAN : cell.real);
}

int
trace_sort_busy_rows(struct trace_busy *busy, const char *name, struct trace_diagnostics *diag)
{
	bool is_by_period =
	    busy->series.interval_ns > 0 && (name == NULL || strcmp(name, "ts") == 0);
	enum busy_column column = BUSY;

	if (name != NULL && !is_by_period) {
		if (trace_keys_sort_by_field(&busy->keys, name))
			return 0;
		column = column_named(trace_str_of(name));
	}
	if (column == BUSY_COLUMNS)
		return trace_fail(diag,
		    "cannot sort by \"%s\"; give busy, idle, gaps, overlap, exposed, concurrency or a field of --by",
		    name);
	trace_keys_sort(&busy->keys, rank_row, busy, (int)column);
	if (is_by_period)
		trace_series_sort(&busy->keys);
	return 0;
}

/* The bar shows the share of the time that is busy, unless the first column is concurrency. */
static int
write_rows(struct trace_table *table, struct trace_busy *busy, const struct busy_columns *chosen)
{
	struct trace_key_columns columns = {
		.table = table, .keys = &busy->keys, .interval_ns = busy->series.interval_ns
	};
	bool draws_concurrency = chosen->items[0] == CONCURRENCY;
	double greatest = 0;
	int result = 0;

	trace_key_columns_start(&columns, chosen->count);
	for (size_t i = 0; i < chosen->count; i++)
		trace_table_add_columns(table, column_names[chosen->items[i]]);
	trace_key_columns_add_bar(&columns);
	for (size_t i = 0; i < busy->keys.rows.count && draws_concurrency; i++)
		greatest = fmax(
		    greatest, cell_of(busy, CONCURRENCY, trace_keys_visit(&busy->keys, i)).real);
	for (size_t i = 0; i < busy->keys.rows.count && result == 0 && !trace_table_is_full(table);
	     i++) {
		const struct trace_busy_row *row = trace_keys_visit(&busy->keys, i);
		struct trace_cell *at = trace_key_columns_put(&columns, &row->key);

		for (size_t column = 0; column < chosen->count; column++)
			*at++ = cell_of(busy, chosen->items[column], row);
		*at = draws_concurrency
		    ? trace_key_columns_bar(
			  &columns, cell_of(busy, CONCURRENCY, row).real, greatest)
		    : trace_key_columns_bar(&columns, row->busy, trace_busy_length(busy, row));
		result = trace_table_add_row(table, columns.cells);
	}
	return trace_key_columns_finish(&columns, result);
}

int
trace_report_busy(struct trace_table *table, struct trace_busy *busy, const char *list,
    struct trace_diagnostics *diag)
{
	struct busy_columns chosen = { 0 };
	bool has_overlap = busy->glob != NULL;

	if (list == NULL)
		list = has_overlap ? "busy,idle,gaps,busy%,overlap,overlap%,concurrency"
				   : "busy,idle,gaps,busy%,concurrency";

	int result = parse_columns(&chosen, list, has_overlap, diag);

	if (result == 0)
		result = write_rows(table, busy, &chosen);
	free(chosen.items);
	return result;
}
