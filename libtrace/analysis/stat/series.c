#include "analysis/stat/series.h"

#include "base/radix.h"

int64_t
trace_series_period(const struct trace_series *series, int64_t time)
{
	if (series->interval_ns == 0 || time <= series->extent.trace_first)
		return 0;
	return trace_subtract_clamped(time, series->extent.trace_first) / series->interval_ns;
}

int64_t
trace_series_period_end(const struct trace_series *series, int64_t period)
{
	/* The last period whose start can be counted in 64 bits takes all the time that is left. */
	if (series->interval_ns == 0 || period >= INT64_MAX / series->interval_ns)
		return INT64_MAX;
	return trace_add_clamped(
	    trace_add_clamped(series->extent.trace_first, period * series->interval_ns),
	    series->interval_ns);
}

/* The fields were parsed before, so this cannot fail. The keys' names are already simplified. */
static void
start_rows(struct trace_series *series, const struct trace_keys *keys)
{
	char *by = trace_asprintf("ts,%s", keys->by);

	trace_keys_init(&series->rows, &(struct trace_key_opts){ .by = by }, keys->row_bytes,
	    &(struct trace_diagnostics){ 0 });
	free(by);
}

static void *
new_row(struct trace_series *series, const struct trace_key *key, int64_t period)
{
	const struct trace_fields *fields = &series->rows.fields;
	char digits[TRACE_NUMBER_MAX_BYTES];
	struct trace_str offset =
	    trace_str_between(digits, trace_write_int(digits, period * series->interval_ns));

	trace_keys_put_cell(&series->rows, &fields->items[0],
	    (struct trace_cell){ TRACE_CELL_NUMBER, .text = offset });
	for (size_t i = 1; i < fields->count; i++)
		trace_keys_put_cell(&series->rows, &fields->items[i], trace_key_cell(key, i - 1));
	if (series->rows.rows.count == 0)
		series->first_period = series->last_period = period;
	series->first_period = TRACE_MIN(series->first_period, period);
	series->last_period = TRACE_MAX(series->last_period, period);
	return trace_keys_row_of_cells(&series->rows);
}

void *
trace_series_row(struct trace_series *series, const struct trace_keys *keys, struct trace_key *key,
    int64_t period)
{
	if (series->interval_ns == 0)
		return key;

	uint64_t hash = trace_hash_mix(key->hash, (uint64_t)period);
	void *row = trace_map_get(&series->by_period, hash);

	if (row != NULL)
		return row;
	if (series->rows.rows.count + keys->rows.count >= TRACE_SERIES_MAX_ROWS) {
		series->is_too_long = true;
		return key;
	}
	if (series->rows.by == NULL)
		start_rows(series, keys);
	return trace_map_put(&series->by_period, hash)->pointer = new_row(series, key, period);
}

int
trace_series_check(const struct trace_series *series, struct trace_diagnostics *diag)
{
	if (!series->is_too_long)
		return 0;
	return trace_fail(diag,
	    "the series is over the limit of %d rows and keys; give a longer --interval, "
	    "or keep fewer keys with trace-filter",
	    TRACE_SERIES_MAX_ROWS);
}

/* A saved series has no extent, so its rows tell which periods there are. */
static void
add_empty_rows(
    struct trace_series *series, const struct trace_keys *keys, struct trace_diagnostics *diag)
{
	const struct trace_extent *extent = &series->extent;
	int64_t first = series->first_period, last = series->last_period;

	if (extent->has_times) {
		first = trace_series_period(series, trace_extent_first(extent));
		/* A trace that ends exactly at the edge of a period has no time in the next one. */
		last = TRACE_MAX(last,
		    trace_series_period(
			series, trace_subtract_clamped(trace_extent_last(extent), 1)));
	}

	double periods = (double)(last - TRACE_MIN(first, series->first_period)) + 1;

	series->omits_empty = (periods + 1) * (double)keys->rows.count > TRACE_SERIES_MAX_ROWS;
	if (series->omits_empty)
		trace_note(diag, "empty periods are left out, since there are too many");
	for (size_t i = 0; i < keys->rows.count && !series->omits_empty; i++) {
		for (int64_t later = 0; later <= last - first; later++)
			trace_series_row(series, keys, keys->rows.items[i], first + later);
	}
}

void
trace_series_finish(
    struct trace_series *series, struct trace_keys *keys, struct trace_diagnostics *diag)
{
	if (series->interval_ns == 0)
		return;
	if (series->rows.by == NULL)
		start_rows(series, keys);
	add_empty_rows(series, keys, diag);
	trace_keys_free(keys);
	*keys = series->rows;
	series->rows = (struct trace_keys){ 0 };
	trace_map_free(&series->by_period);
}

int64_t
trace_series_offset(const struct trace_key *row)
{
	int64_t offset = 0;

	trace_parse_integer(trace_key_cell(row, 0).text, &offset);
	return offset;
}

void
trace_series_sort(struct trace_keys *rows)
{
	size_t count = rows->rows.count;
	struct trace_ranked *ranked = trace_realloc(NULL, count, sizeof(*ranked));

	for (size_t i = 0; i < count; i++) {
		struct trace_key *row = rows->rows.items[i];

		ranked[i] = (struct trace_ranked){ (uint64_t)trace_series_offset(row), { row } };
	}
	trace_radix_sort(ranked, count);
	for (size_t i = 0; i < count; i++)
		rows->rows.items[i] = ranked[i].pointer;
	free(ranked);
}

void
trace_series_clear(struct trace_series *series)
{
	trace_keys_free(&series->rows);
	series->rows = (struct trace_keys){ 0 };
	trace_map_free(&series->by_period);
	series->is_too_long = false;
}
