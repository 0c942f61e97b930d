#include "analysis/stat/saved_row.h"

#include <math.h>

#include "model/value.h"

const char *const trace_saved_extra_names[TRACE_SAVED_EXTRAS] = { "of", "event", "roots", "sum",
	"histogram", "cpu_time", "crosses_tracks", "area", "held", "last_set" };

static bool
is_in_any_row(const struct trace_stats *stats, enum trace_saved_extra extra)
{
	for (size_t i = 0; i < stats->keys.rows.count; i++) {
		const struct trace_stat_row *row = trace_stats_row(stats, i);

		if (extra == TRACE_SAVED_CPU_TIME ? row->outer.has_cpu : row->crosses_tracks)
			return true;
	}
	return false;
}

bool
trace_saved_has(const struct trace_stats *stats, enum trace_saved_extra extra)
{
	switch (extra) {
	case TRACE_SAVED_TYPE:
		return true;
	case TRACE_SAVED_EVENT:
		return stats->type == TRACE_TYPE_SAMPLE;
	case TRACE_SAVED_ROOTS:
		return trace_stats_have(stats, TRACE_METRIC_TOTAL);
	case TRACE_SAVED_SUM:
	case TRACE_SAVED_HISTOGRAM:
		return trace_stats_have(stats, TRACE_METRIC_PERCENTILE);
	case TRACE_SAVED_CPU_TIME:
	case TRACE_SAVED_CROSSES_TRACKS:
		return is_in_any_row(stats, extra);
	default:
		return stats->type == TRACE_TYPE_COUNTER;
	}
}

static struct trace_cell
histogram_cell(const struct trace_bins *bins, struct trace_buf *text)
{
	text->len = 0;
	trace_buf_putc(text, '[');
	for (size_t i = 0; i < bins->count; i++) {
		trace_buf_puts(text, i > 0 ? ",[" : "[");
		trace_buf_put_int(text, bins->items[i].value);
		trace_buf_putc(text, ',');
		trace_buf_put_int(text, bins->items[i].count);
		trace_buf_putc(text, ']');
	}
	trace_buf_putc(text, ']');
	return (struct trace_cell){ TRACE_CELL_JSON, .text = trace_buf_str(text) };
}

static struct trace_cell
readings_cell(const struct trace_readings *readings, enum trace_saved_extra extra)
{
	if (readings == NULL)
		return (struct trace_cell){ 0 };
	if (extra == TRACE_SAVED_AREA)
		return trace_cell_measure(readings->area, TRACE_UNIT_COUNT);
	return trace_cell_integer(
	    extra == TRACE_SAVED_HELD ? readings->held_ns : readings->last_set);
}

struct trace_cell
trace_saved_cell(struct trace_stats *stats, const struct trace_stat_row *row,
    enum trace_saved_extra extra, struct trace_buf *scratch)
{
	switch (extra) {
	case TRACE_SAVED_TYPE:
		return trace_cell_text(trace_str_of(trace_type_names[stats->type]));
	case TRACE_SAVED_EVENT:
		return trace_cell_text(trace_str_of(stats->event));
	case TRACE_SAVED_ROOTS:
		return trace_cell_integer(row->roots);
	case TRACE_SAVED_SUM:
		return trace_cell_integer(row->sum);
	case TRACE_SAVED_HISTOGRAM:
		return histogram_cell(trace_stats_bins(stats, row), scratch);
	case TRACE_SAVED_CPU_TIME:
		return trace_cell_measure(trace_stats_value(stats, row,
					      &(struct trace_metric){ .kind = TRACE_METRIC_CPU }),
		    TRACE_UNIT_NANOSECONDS);
	case TRACE_SAVED_CROSSES_TRACKS:
		return (struct trace_cell){ TRACE_CELL_JSON,
			.text = trace_str_of(row->crosses_tracks ? "true" : "false") };
	default:
		return readings_cell(row->readings, extra);
	}
}

/* The values of the members that merging needs; each may be absent. */
struct values {
	struct trace_str metrics[TRACE_METRIC_PERCENTILE], extras[TRACE_SAVED_EXTRAS];
};

/* The place of key among the names, or their count. */
static unsigned
find_name(struct trace_str key, const char *const *names, unsigned count)
{
	unsigned at = 0;

	while (at < count &&
	    (key.len < 2 || memcmp(key.bytes, names[at], 2) != 0 || !trace_str_is(key, names[at])))
		at++;
	return at;
}

static void
list_members(struct trace_saved_row *saved, struct trace_str object, struct values *values)
{
	struct trace_cursor members = trace_value_enter(object);

	saved->members.count = 0;
	for (struct trace_str key, value; trace_value_next_member(&members, &key, &value);) {
		unsigned at = find_name(key, trace_metric_names, TRACE_METRIC_PERCENTILE);

		*TRACE_PUSH(saved->members) = (struct trace_saved_member){ key, value };
		if (at < TRACE_METRIC_PERCENTILE)
			values->metrics[at] = value;
		else if ((at = find_name(key, trace_saved_extra_names, TRACE_SAVED_EXTRAS)) <
		    TRACE_SAVED_EXTRAS)
			values->extras[at] = value;
	}
}

static bool
is_stated(struct trace_str value)
{
	return value.len > 0 && trace_value_tag(value) != TRACE_VALUE_NULL;
}

/* Leaves *amount alone if none is stated. Tools that use floating point may write 1e+18. */
static bool
read_amount(struct trace_str value, int64_t *amount)
{
	return !is_stated(value) ||
	    (trace_parse_decimal(trace_value_text(value), 0, amount) && *amount >= 0);
}

static bool
read_real(struct trace_str value, double *real)
{
	if (trace_value_tag(value) != TRACE_VALUE_NUMBER)
		return false;
	*real = trace_parse_double(trace_value_text(value));
	return isfinite(*real);
}

static bool
read_bins(struct trace_str histogram, struct trace_bins *bins)
{
	struct trace_cursor pairs = trace_value_enter(histogram);

	if (histogram.len > 0 && trace_value_tag(histogram) != TRACE_VALUE_ARRAY)
		return false;
	for (struct trace_str pair, value, count; trace_value_next_item(&pairs, &pair);) {
		struct trace_cursor items = trace_value_enter(pair);
		struct trace_bin bin = { 0 };

		if (trace_value_tag(pair) != TRACE_VALUE_ARRAY ||
		    !trace_value_next_item(&items, &value) ||
		    !trace_value_next_item(&items, &count) || !read_amount(value, &bin.value) ||
		    !read_amount(count, &bin.count) || bin.count == 0)
			return false;
		*TRACE_PUSH(*bins) = bin;
		bins->total = trace_add_clamped(bins->total, bin.count);
	}
	return true;
}

static bool
read_sums(struct trace_saved_row *saved, const struct values *values)
{
	const struct trace_str *metrics = values->metrics, *extras = values->extras;
	struct trace_stat_row *sums = &saved->sums;

	for (enum trace_metric_kind kind = TRACE_METRIC_COUNT; kind <= TRACE_METRIC_SELF; kind++)
		sums->unknown |= (uint16_t)(!is_stated(metrics[kind]) << kind);
	sums->outer.has_cpu = is_stated(extras[TRACE_SAVED_CPU_TIME]);
	sums->crosses_tracks =
	    trace_value_tag(extras[TRACE_SAVED_CROSSES_TRACKS]) == TRACE_VALUE_TRUE;
	sums->durations = (struct trace_distribution){ .min = INT64_MAX, .max = 0 };
	return read_amount(metrics[TRACE_METRIC_OUTERMOST], &sums->outer.count) &&
	    read_amount(metrics[TRACE_METRIC_TOTAL], &sums->outer.total) &&
	    read_amount(metrics[TRACE_METRIC_SELF], &sums->self) &&
	    read_amount(metrics[TRACE_METRIC_UNFINISHED], &sums->unfinished) &&
	    read_amount(metrics[TRACE_METRIC_MIN], &sums->durations.min) &&
	    read_amount(metrics[TRACE_METRIC_MAX], &sums->durations.max) &&
	    read_amount(extras[TRACE_SAVED_CPU_TIME], &sums->outer.cpu) &&
	    read_amount(extras[TRACE_SAVED_ROOTS], &sums->roots) &&
	    read_amount(extras[TRACE_SAVED_SUM], &sums->sum) &&
	    read_bins(extras[TRACE_SAVED_HISTOGRAM], &saved->bins) &&
	    saved->bins.total <= sums->count;
}

static bool
read_readings(struct trace_saved_row *saved, const struct values *values)
{
	const struct trace_str *metrics = values->metrics, *extras = values->extras;
	struct trace_readings *readings = &saved->readings;

	if (!is_stated(extras[TRACE_SAVED_HELD]))
		return saved->sums.count == 0;
	saved->sums.readings = readings;
	return read_real(metrics[TRACE_METRIC_MIN], &readings->min) &&
	    read_real(metrics[TRACE_METRIC_MAX], &readings->max) &&
	    read_real(metrics[TRACE_METRIC_LAST], &readings->last) &&
	    read_real(extras[TRACE_SAVED_AREA], &readings->area) &&
	    read_amount(extras[TRACE_SAVED_HELD], &readings->held_ns) &&
	    trace_parse_decimal(
		trace_value_text(extras[TRACE_SAVED_LAST_SET]), 0, &readings->last_set);
}

static enum trace_type
type_of(struct trace_str value)
{
	if (value.len == 0)
		return TRACE_TYPE_SLICE;
	return (enum trace_type)find_name(trace_value_text(value), trace_type_names, TRACE_TYPES);
}

bool
trace_saved_row_read(struct trace_saved_row *saved, struct trace_str object)
{
	struct values values = { 0 };

	if (trace_value_tag(object) != TRACE_VALUE_OBJECT)
		return false;
	list_members(saved, object, &values);
	saved->type = type_of(values.extras[TRACE_SAVED_TYPE]);
	saved->event = trace_value_text(values.extras[TRACE_SAVED_EVENT]);
	saved->sums = (struct trace_stat_row){ 0 };
	saved->bins.count = 0;
	saved->bins.total = 0;
	if (saved->type == TRACE_TYPES || values.metrics[TRACE_METRIC_COUNT].len == 0 ||
	    !read_amount(values.metrics[TRACE_METRIC_COUNT], &saved->sums.count))
		return false;
	return saved->type == TRACE_TYPE_COUNTER ? read_readings(saved, &values)
						 : read_sums(saved, &values);
}

struct trace_str
trace_saved_row_member(const struct trace_saved_row *saved, struct trace_str key)
{
	for (size_t i = 0; i < saved->members.count; i++) {
		if (trace_str_equal(saved->members.items[i].key, key))
			return saved->members.items[i].value;
	}
	return TRACE_NO_STR;
}

/* The middle of a bucket stands for the values in it, so the exact extremes are added apart. */
static void
add_durations(const struct trace_saved_row *saved, struct trace_distribution *durations)
{
	const struct trace_bins *bins = &saved->bins;

	if (bins->total == 0 || bins->total > TRACE_DISTRIBUTION_MAX_COUNT - durations->count)
		return;
	for (size_t i = 0; i < bins->count; i++)
		trace_distribution_add(durations, bins->items[i].value, bins->items[i].count);
	if (bins->total == saved->sums.count) {
		durations->min = TRACE_MIN(durations->min, saved->sums.durations.min);
		durations->max = TRACE_MAX(durations->max, saved->sums.durations.max);
	}
}

void
trace_saved_row_add(
    const struct trace_saved_row *saved, struct trace_stats *stats, struct trace_stat_row *row)
{
	const struct trace_stat_row *sums = &saved->sums;

	trace_stat_add(&row->count, sums->count);
	trace_stat_add(&row->outer.count, sums->outer.count);
	trace_stat_add(&row->outer.total, sums->outer.total);
	trace_stat_add(&row->outer.cpu, sums->outer.cpu);
	trace_stat_add(&row->self, sums->self);
	trace_stat_add(&row->unfinished, sums->unfinished);
	trace_stat_add(&row->roots, sums->roots);
	trace_stat_add(&row->sum, sums->sum);
	row->outer.has_cpu |= sums->outer.has_cpu;
	row->crosses_tracks |= sums->crosses_tracks;
	row->unknown |= sums->unknown;
	add_durations(saved, &row->durations);
	if (sums->readings != NULL)
		trace_stats_add_readings(stats, row, sums->readings);
}

void
trace_saved_row_free(struct trace_saved_row *saved)
{
	free(saved->members.items);
	free(saved->bins.items);
}
