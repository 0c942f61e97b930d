#include "report/key_columns.h"

#include <math.h>

#include "analysis/stat/series.h"

enum { BAR_WIDTH = 12, EIGHTHS = 8 };

void
trace_key_columns_start(struct trace_key_columns *columns, size_t more)
{
	const struct trace_fields *fields = &columns->keys->fields;

	for (size_t i = 0; i < fields->count; i++) {
		if (i == 0 && columns->interval_ns > 0)
			trace_table_add_column(columns->table, fields->items[i].name);
		else
			trace_table_add_key_column(
			    columns->table, trace_key_heading(&fields->items[i]));
	}
	columns->cells = trace_alloc_zeroed(fields->count + more + 1, sizeof(struct trace_cell));
}

void
trace_key_columns_add_bar(struct trace_key_columns *columns)
{
	columns->has_bar = columns->interval_ns > 0 && trace_table_is_on_terminal(columns->table);
	if (columns->has_bar)
		trace_table_add_columns(columns->table, "course");
}

/* Three digits would not tell the periods apart, so it is exact, in the unit of the interval. */
static struct trace_cell
readable_period(struct trace_key_columns *columns, const struct trace_key *key)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = TRACE_COUNT_OF(units) - 1;

	while (columns->interval_ns % trace_power_of_ten(3 * unit) != 0)
		unit--;
	columns->period.len = 0;
	trace_buf_put_int(
	    &columns->period, trace_series_offset(key) / trace_power_of_ten(3 * unit));
	trace_buf_puts(&columns->period, units[unit]);
	return (struct trace_cell){ TRACE_CELL_NUMBER, .text = trace_buf_str(&columns->period) };
}

struct trace_cell *
trace_key_columns_put(struct trace_key_columns *columns, const struct trace_key *key)
{
	size_t count = columns->keys->fields.count;

	for (size_t i = 0; i < count; i++)
		columns->cells[i] = trace_key_cell(key, i);
	if (columns->interval_ns > 0 && trace_table_is_readable(columns->table))
		columns->cells[0] = readable_period(columns, key);
	return columns->cells + count;
}

struct trace_cell
trace_key_columns_bar(struct trace_key_columns *columns, long double value, long double greatest)
{
	static const char *const blocks[EIGHTHS] = { "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };

	if (!columns->has_bar || !(value > 0))
		return trace_cell_text(TRACE_STR(""));
	columns->bar.len = 0;
	for (long left = lroundl(ceill(value / greatest * BAR_WIDTH * EIGHTHS)); left > 0;
	     left -= EIGHTHS)
		trace_buf_puts(&columns->bar, blocks[TRACE_MIN(left, EIGHTHS) - 1]);
	return trace_cell_text(trace_buf_str(&columns->bar));
}

int
trace_key_columns_finish(struct trace_key_columns *columns, int result)
{
	free(columns->cells);
	trace_buf_free(&columns->period);
	trace_buf_free(&columns->bar);
	return result < 0 ? -1 : trace_table_finish(columns->table);
}
