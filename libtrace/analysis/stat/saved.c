#include "analysis/stat/saved.h"

#include "base/text.h"
#include "model/value.h"

const char *const trace_saved_extra_names[TRACE_SAVED_EXTRAS] = { "of", "event", "roots", "sum",
	"histogram" };

bool
trace_saved_has(const struct trace_stats *stats, enum trace_saved_extra extra)
{
	if (extra == TRACE_SAVED_EVENT)
		return stats->type == TRACE_TYPE_SAMPLE;
	if (extra == TRACE_SAVED_ROOTS)
		return trace_stats_have(stats, TRACE_METRIC_TOTAL);
	return extra == TRACE_SAVED_TYPE || trace_stats_have(stats, TRACE_METRIC_MEAN);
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
	return (struct trace_cell){ .kind = TRACE_CELL_JSON, .text = trace_buf_str(text) };
}

struct trace_cell
trace_saved_cell(const struct trace_stats *stats, const struct trace_stat_row *row,
    enum trace_saved_extra extra, struct trace_buf *scratch)
{
	if (extra == TRACE_SAVED_TYPE)
		return trace_cell_text(trace_str_of(trace_type_names[stats->type]));
	if (extra == TRACE_SAVED_EVENT)
		return trace_cell_text(trace_str_of(stats->event));
	if (extra == TRACE_SAVED_HISTOGRAM)
		return histogram_cell(&stats->bins, scratch);
	return trace_cell_integer(extra == TRACE_SAVED_ROOTS ? row->roots : row->sum);
}

void
trace_saved_put_by(struct trace_buf *buf, const struct trace_stats *stats)
{
	for (size_t i = 0; i < stats->keys.fields.count; i++) {
		trace_buf_puts(buf, i > 0 ? ", " : "[");
		trace_buf_put_json_string(buf, stats->keys.fields.items[i].name);
	}
	trace_buf_putc(buf, ']');
}

static const char *
input_of(const struct trace_event *event)
{
	return event->label->file != NULL ? event->label->file->bytes : "input";
}

/* Gives the saved fields as a list, which lies in the scratch buffer and ends in a NUL. */
static const char *
saved_by(struct trace_saved_reader *reader, const struct trace_event *event, size_t *count)
{
	struct trace_cursor fields =
	    trace_value_enter(trace_value_member(trace_text_str(event->extra), TRACE_STR("by")));

	reader->scratch.len = *count = 0;
	for (struct trace_str field; trace_value_next_item(&fields, &field); ++*count) {
		if (*count > 0)
			trace_buf_putc(&reader->scratch, ',');
		trace_buf_put_str(&reader->scratch, trace_value_text(field));
	}
	trace_buf_putc(&reader->scratch, '\0');
	return *count > 0 ? reader->scratch.bytes : "name";
}

static int
read_head(struct trace_saved_reader *reader, struct trace_stats *stats,
    const struct trace_event *event, struct trace_diagnostics *diag)
{
	size_t count;
	const char *by = saved_by(reader, event, &count);

	reader->has_head = true;
	reader->head_hash = trace_text_hash(event->extra);
	if (stats->opts.keys.by == NULL && stats->keys.rows.count == 0)
		return trace_stats_restart(stats, by, diag);
	if (count > stats->keys.fields.count) {
		trace_note(diag,
		    "%s: saved by %s; where rows that now join lay in each other, total counts both",
		    input_of(event), by);
	}
	return 0;
}

static struct trace_str
last_member(const struct trace_saved_reader *reader, struct trace_str key)
{
	for (size_t i = reader->members.count; i-- > 0;) {
		if (trace_str_equal(reader->members.items[i].key, key))
			return reader->members.items[i].value;
	}
	return TRACE_NO_STR;
}

static struct trace_stat_row *
find_row(struct trace_saved_reader *reader, struct trace_keys *keys,
    const struct trace_event *event, struct trace_diagnostics *diag)
{
	for (size_t i = 0; i < keys->fields.count; i++) {
		const struct trace_field *field = &keys->fields.items[i];
		struct trace_str value = last_member(reader, trace_key_heading(field));
		size_t count;

		reader->scratch.len = 0;
		if (trace_value_tag(value) == TRACE_VALUE_NULL) {
			trace_keys_put_cell(keys, field, (struct trace_cell){ 0 });
		} else if (value.len > 0) {
			trace_keys_put_cell(
			    keys, field, trace_cell_of_value(value, &reader->scratch));
		} else if (field->kind == TRACE_FIELD_INPUT) {
			trace_keys_put_cell(
			    keys, field, trace_field_get(field, event, &reader->scratch));
		} else {
			trace_fail(diag, "%s: these statistics were saved by %s, and have no %.*s",
			    input_of(event), saved_by(reader, event, &count),
			    TRACE_STR_PRINT(field->name));
			return NULL;
		}
	}
	return trace_keys_row_of_cells(keys);
}

/* A row as it was saved. */
struct saved_row {
	int64_t metrics[TRACE_METRICS], roots, sum;
	struct trace_str type, event, histogram;
	unsigned metrics_seen;
};

/* Tools that pass JSON through floating point may write 1e+18. */
static bool
read_amount(struct trace_str value, int64_t *amount)
{
	return trace_value_tag(value) == TRACE_VALUE_NULL ||
	    (trace_parse_decimal(trace_value_text(value), 0, amount) && *amount >= 0);
}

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

static bool
read_member(struct saved_row *saved, struct trace_str key, struct trace_str value)
{
	unsigned metric = find_name(key, trace_metric_names, TRACE_METRICS);

	if (metric < TRACE_METRICS) {
		saved->metrics_seen |= 1U << metric;
		return read_amount(value, &saved->metrics[metric]);
	}
	switch (find_name(key, trace_saved_extra_names, TRACE_SAVED_EXTRAS)) {
	case TRACE_SAVED_ROOTS:
		return read_amount(value, &saved->roots);
	case TRACE_SAVED_SUM:
		return read_amount(value, &saved->sum);
	case TRACE_SAVED_TYPE:
		saved->type = trace_value_text(value);
		return true;
	case TRACE_SAVED_EVENT:
		saved->event = trace_value_text(value);
		return true;
	case TRACE_SAVED_HISTOGRAM:
		saved->histogram = value;
		return true;
	default:
		return true;
	}
}

static bool
read_bins(const struct saved_row *saved, struct trace_bins *bins)
{
	struct trace_cursor pairs = trace_value_enter(saved->histogram);

	*bins = (struct trace_bins){ .items = bins->items, .capacity = bins->capacity };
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
	return bins->total <= saved->metrics[TRACE_METRIC_COUNT];
}

static bool
read_row(struct trace_saved_reader *reader, struct trace_str object, struct saved_row *saved)
{
	struct trace_cursor members = trace_value_enter(object);

	if (trace_value_tag(object) != TRACE_VALUE_OBJECT)
		return false;
	for (reader->members.count = 0;;) {
		struct trace_saved_member *member = TRACE_PUSH(reader->members);

		if (!trace_value_next_member(&members, &member->key, &member->value))
			break;
		if (!read_member(saved, member->key, member->value))
			return false;
	}
	reader->members.count--;
	return (saved->metrics_seen & 1U << TRACE_METRIC_COUNT) != 0 &&
	    (trace_value_tag(saved->histogram) == TRACE_VALUE_ARRAY || saved->histogram.len == 0) &&
	    read_bins(saved, &reader->bins);
}

static void
add_row(struct trace_stat_row *row, const struct saved_row *saved, const struct trace_bins *bins)
{
	const int64_t *metrics = saved->metrics;
	struct trace_distribution *durations = &row->durations;

	row->count = trace_add_clamped(row->count, metrics[TRACE_METRIC_COUNT]);
	row->outer.count = trace_add_clamped(row->outer.count, metrics[TRACE_METRIC_OUTERMOST]);
	row->outer.total = trace_add_clamped(row->outer.total, metrics[TRACE_METRIC_TOTAL]);
	row->self = trace_add_clamped(row->self, metrics[TRACE_METRIC_SELF]);
	row->unfinished = trace_add_clamped(row->unfinished, metrics[TRACE_METRIC_UNFINISHED]);
	row->roots = trace_add_clamped(row->roots, saved->roots);
	row->sum = trace_add_clamped(row->sum, saved->sum);
	if (bins->total == 0 || bins->total > TRACE_DISTRIBUTION_MAX_COUNT - durations->count)
		return;
	for (size_t i = 0; i < bins->count; i++)
		trace_distribution_add(durations, bins->items[i].value, bins->items[i].count);
	if (bins->total == metrics[TRACE_METRIC_COUNT] &&
	    (saved->metrics_seen & 1U << TRACE_METRIC_MIN) != 0) {
		durations->min = TRACE_MIN(durations->min, metrics[TRACE_METRIC_MIN]);
		durations->max = TRACE_MAX(durations->max, metrics[TRACE_METRIC_MAX]);
	}
}

int
trace_saved_merge(struct trace_saved_reader *reader, struct trace_stats *stats,
    const struct trace_event *event, struct trace_diagnostics *diag)
{
	struct saved_row saved = { .type = trace_str_of(trace_type_names[TRACE_TYPE_SLICE]) };
	bool is_valid = read_row(reader, trace_text_str(event->args), &saved);
	enum trace_type type = 0;

	while (type < TRACE_TYPES && !trace_str_is(saved.type, trace_type_names[type]))
		type++;
	if (!is_valid || type == TRACE_TYPES) {
		trace_damage(diag, TRACE_COUNT_INVALID_EVENTS,
		    "%s: row %u is not as trace-stat --json writes it", input_of(event),
		    event->label->line);
		return 0;
	}
	if (!trace_stats_admit(stats, type, saved.event))
		return 0;
	if ((!reader->has_head || reader->head_hash != trace_text_hash(event->extra)) &&
	    read_head(reader, stats, event, diag) < 0)
		return -1;

	struct trace_stat_row *row = find_row(reader, &stats->keys, event, diag);

	if (row == NULL)
		return -1;
	add_row(row, &saved, &reader->bins);
	return 0;
}

void
trace_saved_reader_free(struct trace_saved_reader *reader)
{
	free(reader->members.items);
	free(reader->bins.items);
	trace_buf_free(&reader->scratch);
}
