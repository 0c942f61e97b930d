#include "analysis/stat/counters.h"

#include <math.h>

#include "model/counter.h"
#include "model/notes.h"
#include "model/value.h"

struct trace_gauge {
	const struct trace_label *label; /* the counter's, under the gauge's own name */
	uint32_t input;
	struct trace_key *key; /* of the row that holds its value; NULL while it has none */
	double value;
	int64_t since;
};

/* "NAME ID MEMBER", without an id that is absent or a member that is only called "value". */
static const struct trace_label *
new_label(struct trace_counters *counters, const struct trace_event *event, struct trace_str member)
{
	struct trace_str words[] = { trace_text_str(event->label->name), trace_text_str(event->id),
		trace_str_is(member, "value") ? TRACE_NO_STR : member };
	struct trace_label label = *trace_label_copy(counters->arena, event->label);

	counters->name.len = 0;
	for (size_t i = 0; i < TRACE_COUNT_OF(words); i++) {
		if (words[i].len > 0 && counters->name.len > 0)
			trace_buf_putc(&counters->name, ' ');
		trace_buf_put_str(&counters->name, words[i]);
	}
	label.name = trace_text_new(counters->arena, trace_buf_str(&counters->name));
	return trace_label_new(counters->arena, &label);
}

static struct trace_gauge *
gauge_of(struct trace_counters *counters, const struct trace_event *event, struct trace_str member)
{
	struct trace_map_slot *slot = trace_map_put(
	    &counters->by_identity, trace_hash_mix(trace_counter_key(event), trace_hash(member)));

	if (slot->pointer == NULL) {
		if (counters->arena == NULL)
			counters->arena = trace_arena_new(0);

		struct trace_gauge *gauge = trace_arena_alloc(counters->arena, sizeof(*gauge));

		*gauge = (struct trace_gauge){ .label = new_label(counters, event, member),
			.input = event->track->input };
		slot->pointer = *TRACE_PUSH(counters->gauges) = gauge;
	}
	return slot->pointer;
}

/* Counts the gauge's value in each period from the one in which it was set up to a time. */
static void
hold_until(struct trace_gauge *gauge, struct trace_stats *stats, int64_t until)
{
	struct trace_series *series = &stats->series;
	int64_t from = gauge->since;

	if (gauge->key == NULL)
		return;
	do {
		int64_t period = trace_series_period(series, from);
		int64_t to =
		    TRACE_MIN(TRACE_MAX(until, from), trace_series_period_end(series, period));
		struct trace_stat_row *row =
		    trace_series_row(series, &stats->keys, gauge->key, period);
		int64_t held_ns = trace_subtract_clamped(to, from);
		double value = gauge->value;

		trace_stats_add_readings(stats, row,
		    &(struct trace_readings){ .min = value,
			.max = value,
			.area = value * (double)held_ns,
			.last = value,
			.held_ns = held_ns,
			.last_set = gauge->since });
		row->count += from == gauge->since;
		from = to;
	} while (from < until && !series->is_too_long);
	gauge->key = NULL;
}

/* Producers write some numbers as strings. */
static void
set_gauges(struct trace_counters *counters, struct trace_stats *stats, struct trace_event event)
{
	const struct trace_label *label = event.label;
	bool is_sparse = trace_event_note(&event, TRACE_NOTE_SPARSE) != TRACE_NONE;
	struct trace_cursor members = trace_value_enter(trace_text_str(event.args));

	for (struct trace_str member, value; trace_value_next_member(&members, &member, &value);) {
		struct trace_str text = trace_value_text(value);
		double number = trace_is_json_number(text) ? trace_parse_double(text) : NAN;

		if (!isfinite(number))
			continue;
		event.label = label;

		struct trace_gauge *gauge = gauge_of(counters, &event, member);

		hold_until(gauge, stats, event.ts);
		event.label = gauge->label;
		gauge->key = trace_keys_row(&stats->keys, &event);
		gauge->value = number;
		gauge->since = event.ts;
		/* Nothing says how long its value held. */
		if (is_sparse)
			hold_until(gauge, stats, event.ts);
	}
}

void
trace_counters_add(
    struct trace_counters *counters, struct trace_stats *stats, const struct trace_event *event)
{
	trace_series_observe(&stats->series, event);
	if (event->type == TRACE_TYPE_COUNTER &&
	    trace_value_tag(trace_text_str(event->args)) == TRACE_VALUE_OBJECT)
		set_gauges(counters, stats, *event);
	else if (trace_event_is_control(event, TRACE_CONTROL_INPUT_END))
		trace_map_put(&counters->input_ends, event->track->input + 1ULL)->number =
		    (uint64_t)event->ts;
}

void
trace_counters_finish(struct trace_counters *counters, struct trace_stats *stats)
{
	int64_t last = trace_extent_last(&stats->series.extent);

	for (size_t i = 0; i < counters->gauges.count; i++) {
		struct trace_gauge *gauge = counters->gauges.items[i];
		const struct trace_map_slot *end =
		    trace_map_find(&counters->input_ends, gauge->input + 1ULL);

		hold_until(
		    gauge, stats, end != NULL ? TRACE_MIN((int64_t)end->number, last) : last);
	}
}

void
trace_counters_free(struct trace_counters *counters)
{
	free((void *)counters->gauges.items);
	trace_map_free(&counters->by_identity);
	trace_map_free(&counters->input_ends);
	trace_arena_release(counters->arena);
	trace_buf_free(&counters->name);
}
