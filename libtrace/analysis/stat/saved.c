#include "analysis/stat/saved.h"

#include "model/value.h"

static const char *
input_of(const struct trace_event *event)
{
	return event->label->file != NULL ? event->label->file->bytes : "input";
}

static struct trace_str
document_member(const struct trace_event *event, const char *key)
{
	return trace_value_member(trace_text_str(event->extra), trace_str_of(key));
}

/* Does what is due once for each document, whether or not its rows go into the table. */
static void
enter_document(struct trace_saved_reader *reader, struct trace_stats *stats,
    const struct trace_event *event, struct trace_diagnostics *diag)
{
	uint64_t document = trace_hash_mix(trace_text_hash(event->extra), event->track->input);
	struct trace_str commands;

	if (document == reader->document)
		return;
	reader->document = document;
	reader->has_layout = reader->omits_unfinished = false;
	trace_map_clear(&reader->joins);
	commands = document_member(event, "commands");
	if (commands.len > 0 && !trace_commands_merge(&stats->commands, commands))
		trace_damage(diag, TRACE_COUNT_INVALID_EVENTS,
		    "%s: \"commands\" is not as trace-stat --json writes it", input_of(event));
}

/* Writes the saved fields as a list that ends in a NUL, and gives their number. */
static size_t
read_by(struct trace_buf *by, const struct trace_event *event)
{
	struct trace_cursor fields = trace_value_enter(document_member(event, "by"));
	size_t count = 0;

	by->len = 0;
	for (struct trace_str field; trace_value_next_item(&fields, &field); count++) {
		if (count > 0)
			trace_buf_putc(by, ',');
		trace_buf_put_str(by, trace_value_text(field));
	}
	if (count == 0)
		trace_buf_puts(by, "name");
	trace_buf_putc(by, '\0');
	return TRACE_MAX(count, 1);
}

static int
check_interval(const struct trace_saved_reader *reader, const struct trace_stats *stats,
    const struct trace_event *event, struct trace_diagnostics *diag)
{
	if (stats->series.interval_ns == 0)
		return 0;
	if (reader->interval_ns <= 0)
		return trace_fail(diag,
		    "%s: these statistics were saved without --interval, "
		    "so they cannot join a series",
		    input_of(event));
	if (stats->series.interval_ns % reader->interval_ns != 0)
		return trace_fail(diag,
		    "%s: this series was saved with --interval %lldns; "
		    "give a multiple of that",
		    input_of(event), (long long)reader->interval_ns);
	return 0;
}

static int
read_layout(struct trace_saved_reader *reader, struct trace_stats *stats,
    const struct trace_event *event, struct trace_diagnostics *diag)
{
	size_t field_count = read_by(&reader->by, event);

	reader->has_layout = true;
	if (!trace_parse_decimal(
		trace_value_text(document_member(event, "interval")), 0, &reader->interval_ns))
		reader->interval_ns = 0;
	if (stats->opts.keys.by == NULL && stats->keys.rows.count == 0) {
		if (stats->opts.adopts_interval && stats->series.interval_ns == 0)
			stats->series.interval_ns = TRACE_MAX(reader->interval_ns, 0);
		if (trace_stats_restart(stats, reader->by.bytes, diag) < 0)
			return -1;
	}
	/* The key may have "input" beside the saved fields. */
	reader->may_join = stats->keys.is_renamed ||
	    field_count + trace_keys_have(&stats->keys, TRACE_FIELD_INPUT) >
		stats->keys.fields.count;
	return check_interval(reader, stats, event, diag);
}

static struct trace_stat_row *
find_key(struct trace_saved_reader *reader, struct trace_keys *keys,
    const struct trace_event *event, struct trace_diagnostics *diag)
{
	for (size_t i = 0; i < keys->fields.count; i++) {
		const struct trace_field *field = &keys->fields.items[i];
		struct trace_str value =
		    trace_saved_row_member(&reader->row, trace_key_heading(field));
		struct trace_cell cell = { 0 };

		reader->scratch.len = 0;
		if (value.len == 0 && field->kind != TRACE_FIELD_INPUT) {
			trace_fail(diag, "%s: these statistics were saved by %s, and have no %.*s",
			    input_of(event), reader->by.bytes, TRACE_STR_PRINT(field->name));
			return NULL;
		}
		if (value.len == 0)
			cell = trace_field_get(field, event, &reader->scratch);
		else if (trace_value_tag(value) != TRACE_VALUE_NULL)
			cell = trace_cell_of_value(value, &reader->scratch);
		trace_keys_put_cell(keys, field, cell);
	}
	return trace_keys_row_of_cells(keys);
}

/* Whether two events that differ in this field never lie in one another. */
static bool
keeps_apart(struct trace_str field, const struct trace_saved_row *saved)
{
	static const char *const of_tracks[] = { "pid", "tid", "thread", "process", "track",
		"rank" };

	for (size_t i = 0; i < TRACE_COUNT_OF(of_tracks); i++) {
		if (trace_str_is(field, of_tracks[i]))
			return !saved->sums.crosses_tracks;
	}
	return saved->type == TRACE_TYPE_SAMPLE
	    ? trace_str_is(field, "cpu") || trace_str_is(field, "input")
	    : trace_str_is(field, "input") && !saved->sums.crosses_tracks;
}

/*
 * When saved keys join, a slice of one may have lain in a slice of another, and the sum of their
 * totals would count that time twice. Nothing tells how much, so the total becomes unknown. It
 * stays known if the keys differ only in their tracks, or if none of their slices had children.
 *
 * For each joint key, joins holds a hash of its first part's key, with these in the lowest bits.
 */
enum { HAS_SEVERAL_PARTS = 1, HAS_CHILDREN = 2, IS_SEEN = 4, JOIN_BITS = 7 };

static unsigned
unknown_after_join(struct trace_saved_reader *reader, const struct trace_stat_row *key)
{
	const struct trace_saved_row *saved = &reader->row;
	uint64_t *join = &trace_map_put(&reader->joins, key->key.hash)->number, part = 0;

	for (struct trace_str rest = trace_str_of(reader->by.bytes), field;
	     trace_str_split(&rest, ',', &field);) {
		if (trace_str_is(field, "self"))
			field = TRACE_STR("own");
		if (!keeps_apart(field, saved))
			part =
			    trace_hash_mix(part, trace_hash(trace_saved_row_member(saved, field)));
	}
	if (*join == 0)
		*join = (part & ~(uint64_t)JOIN_BITS) | IS_SEEN;
	if ((*join ^ part) > JOIN_BITS)
		*join |= HAS_SEVERAL_PARTS;
	if (saved->sums.outer.total != saved->sums.self)
		*join |= HAS_CHILDREN;
	if ((*join & JOIN_BITS) != JOIN_BITS)
		return 0;
	/* A sample counts in every frame of its stack, so its count is as uncertain as its cost. */
	return 1U << TRACE_METRIC_TOTAL | 1U << TRACE_METRIC_CPU |
	    1U << (saved->type == TRACE_TYPE_SAMPLE ? TRACE_METRIC_COUNT : TRACE_METRIC_OUTERMOST);
}

static void
note_old_unfinished(struct trace_saved_reader *reader, const struct trace_event *event,
    struct trace_diagnostics *diag)
{
	if (reader->omits_unfinished ||
	    !trace_str_is(trace_value_text(document_member(event, "version")), "1"))
		return;
	reader->omits_unfinished = true;
	trace_note(diag,
	    "%s: in statistics of version 1, unfinished slices count in no other column; "
	    "save them again to compare them with a trace",
	    input_of(event));
}

static int
add_row(struct trace_saved_reader *reader, struct trace_stats *stats,
    const struct trace_event *event, struct trace_diagnostics *diag)
{
	const struct trace_saved_row *saved = &reader->row;
	struct trace_stat_row *key = find_key(reader, &stats->keys, event, diag), *row = key;
	bool is_series = stats->series.interval_ns > 0;
	int64_t offset;

	if (key == NULL)
		return -1;
	if (is_series) {
		struct trace_str ts =
		    trace_value_text(trace_saved_row_member(saved, TRACE_STR("ts")));

		if (!trace_parse_decimal(ts, 0, &offset) || offset < 0)
			return trace_fail(diag, "%s: row %u of the series has no valid ts",
			    input_of(event), event->label->line);
		row = trace_series_row(
		    &stats->series, &stats->keys, &key->key, offset / stats->series.interval_ns);
	}
	/* In a series, the slice that held this row's may have started in any earlier period. */
	if (reader->may_join &&
	    (saved->type == TRACE_TYPE_SLICE || saved->type == TRACE_TYPE_SAMPLE))
		*(is_series ? &stats->unknown : &row->unknown) |=
		    (uint16_t)unknown_after_join(reader, key);
	if (saved->sums.unfinished > 0)
		note_old_unfinished(reader, event, diag);
	trace_saved_row_add(saved, stats, row);
	return 0;
}

int
trace_saved_merge(struct trace_saved_reader *reader, struct trace_stats *stats,
    const struct trace_event *event, struct trace_diagnostics *diag)
{
	enter_document(reader, stats, event, diag);
	if (!trace_saved_row_read(&reader->row, trace_text_str(event->args))) {
		trace_damage(diag, TRACE_COUNT_INVALID_EVENTS,
		    "%s: row %u is not as trace-stat --json writes it", input_of(event),
		    event->label->line);
		return 0;
	}
	if (!trace_stats_admit(stats, reader->row.type, reader->row.event))
		return 0;
	if (!reader->has_layout && read_layout(reader, stats, event, diag) < 0)
		return -1;
	return add_row(reader, stats, event, diag);
}

void
trace_saved_reader_free(struct trace_saved_reader *reader)
{
	trace_saved_row_free(&reader->row);
	trace_buf_free(&reader->scratch);
	trace_buf_free(&reader->by);
	trace_map_free(&reader->joins);
}
