/* The table of trace-stat --paths. */
#include "report/stat_tables.h"

static const char *const lap_names[TRACE_LAPS] = { "from_imp", "from_root", "from_parent", "dur",
	"to_parent", "to_root", "to_imp" };
static const int percents[] = { 50, 90, 99 };

enum { PERCENTS = TRACE_COUNT_OF(percents), FIRST_COLUMNS = 6 };

struct path_table {
	struct trace_table *table;
	bool is_readable;
	struct trace_bins bins;
	struct trace_buf name, place, laps[TRACE_LAPS];
	struct trace_cell cells[FIRST_COLUMNS + TRACE_LAPS * PERCENTS];
};

static void
add_columns(struct path_table *writer)
{
	struct trace_buf *names = &writer->name;

	trace_buf_printf(names, "path count %sname loc imp", writer->is_readable ? "" : "depth ");
	for (enum trace_lap lap = 0; lap < TRACE_LAPS; lap++) {
		if (writer->is_readable)
			trace_buf_printf(names, " %s", lap_names[lap]);
		for (size_t i = 0; i < PERCENTS && !writer->is_readable; i++)
			trace_buf_printf(names, " %s_p%d", lap_names[lap], percents[i]);
	}
	trace_table_add_columns(writer->table, names->bytes);
}

static struct trace_cell
name_cell(struct path_table *writer, const struct trace_step *step)
{
	writer->name.len = 0;
	for (uint32_t level = 0; level < step->level && writer->is_readable; level++)
		trace_buf_puts(&writer->name, "..");
	trace_buf_put_str(&writer->name, trace_text_str(step->label->name));
	return trace_cell_text(trace_buf_str(&writer->name));
}

static struct trace_cell
place_cell(struct trace_buf *text, const struct trace_label *label)
{
	if (label->file == NULL)
		return (struct trace_cell){ 0 };

	const char *slash = strrchr(label->file->bytes, '/');

	text->len = 0;
	trace_buf_puts(text, slash != NULL ? slash + 1 : label->file->bytes);
	if (label->line > 0)
		trace_buf_printf(text, ":%u", label->line);
	return trace_cell_text(trace_buf_str(text));
}

/* All three percentiles in a cell, or one where they agree. As a number, it is never cut. */
static struct trace_cell
joined_cell(struct trace_buf *text, const struct trace_bins *bins)
{
	if (bins->total == 0 || bins->min == bins->max)
		return trace_cell_duration(trace_bins_percentile(bins, percents[0]));
	text->len = 0;
	for (size_t i = 0; i < PERCENTS; i++) {
		trace_buf_puts(text, i > 0 ? "/" : "");
		trace_buf_put_duration(text, trace_bins_percentile(bins, percents[i]));
	}
	return (struct trace_cell){ .kind = TRACE_CELL_NUMBER, .text = trace_buf_str(text) };
}

static int
write_step(struct path_table *writer, size_t number, int64_t count, const struct trace_step *step)
{
	struct trace_cell *at = writer->cells;

	*at++ = trace_cell_integer((int64_t)number);
	*at++ = trace_cell_integer(count);
	if (!writer->is_readable)
		*at++ = trace_cell_integer(step->level);
	*at++ = name_cell(writer, step);
	*at++ = place_cell(&writer->place, step->label);
	*at++ = writer->is_readable ? trace_cell_text(trace_str_of(step->is_important ? "*" : ""))
				    : trace_cell_integer(step->is_important);
	for (enum trace_lap lap = 0; lap < TRACE_LAPS; lap++) {
		trace_distribution_bins(&step->laps[lap], &writer->bins);
		if (writer->is_readable)
			*at++ = joined_cell(&writer->laps[lap], &writer->bins);
		for (size_t i = 0; i < PERCENTS && !writer->is_readable; i++)
			*at++ =
			    trace_cell_duration(trace_bins_percentile(&writer->bins, percents[i]));
	}
	return trace_table_add_row(writer->table, writer->cells);
}

int
trace_report_paths(struct trace_table *table, const struct trace_paths *paths, size_t count)
{
	struct path_table writer = { .table = table,
		.is_readable = trace_table_is_readable(table) };
	int result = 0;

	add_columns(&writer);
	for (size_t i = 0; i < count && result == 0; i++) {
		const struct trace_path *path = paths->list.items[i];

		for (size_t step = 0; step < path->step_count && result == 0; step++)
			result = write_step(&writer, i + 1, path->count, &path->steps[step]);
	}
	free(writer.bins.items);
	trace_buf_free(&writer.name);
	trace_buf_free(&writer.place);
	for (enum trace_lap lap = 0; lap < TRACE_LAPS; lap++)
		trace_buf_free(&writer.laps[lap]);
	return result < 0 ? -1 : trace_table_finish(table);
}
