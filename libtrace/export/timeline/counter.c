#include "export/timeline/counter.h"

#include <math.h>

#include "export/page/page.h"
#include "model/value.h"

static void
add_series(struct counter *counter, struct trace_str name, double value)
{
	if (counter->arena == NULL)
		counter->arena = trace_arena_new(0);

	struct trace_label label = { .name = trace_text_new(counter->arena, name) };
	const struct trace_stack *frame =
	    trace_stack_new(counter->arena, NULL, trace_label_new(counter->arena, &label));

	*TRACE_PUSH(counter->series) = (struct counter_series){ frame, 0, value, value, value };
}

static int
end_value(const struct counter *counter, struct pyramid *pyramid, size_t index, int64_t end)
{
	const struct counter_series *series = &counter->series.items[index];
	struct box box = { .start = series->since,
		.dur = TRACE_MAX(end - series->since, 0),
		.value = series->value,
		.row = (uint16_t)TRACE_MIN(index, TRACK_MAX_ROWS - (size_t)1) };

	return trace_pyramid_add(pyramid, box, series->name, TRACE_NO_STR);
}

int
trace_counter_add(struct counter *counter, struct pyramid *pyramid, const struct trace_event *event,
    int64_t start)
{
	struct trace_cursor members = trace_value_enter(trace_text_str(event->args));

	for (struct trace_str name, member; trace_value_next_member(&members, &name, &member);) {
		struct trace_str text = trace_value_text(member);
		double value = trace_is_json_number(text) ? trace_parse_double(text) : NAN;

		if (!isfinite(value))
			continue;

		struct trace_map_slot *slot = trace_map_put(&counter->numbers, trace_hash(name));

		if (slot->number == 0) {
			add_series(counter, name, value);
			slot->number = counter->series.count;
		} else if (end_value(counter, pyramid, slot->number - 1, start) != 0) {
			return -1;
		}

		struct counter_series *series = &counter->series.items[slot->number - 1];

		series->since = start;
		series->value = value;
		series->low = TRACE_MIN(series->low, value);
		series->high = TRACE_MAX(series->high, value);
	}
	return 0;
}

int
trace_counter_end(const struct counter *counter, struct pyramid *pyramid, int64_t end)
{
	for (size_t i = 0; i < counter->series.count; i++) {
		if (end_value(counter, pyramid, i, end) != 0)
			return -1;
	}
	return 0;
}

void
trace_counter_put_series(const struct counter *counter, struct trace_buf *json)
{
	trace_buf_puts(json, "\"series\":[");
	for (size_t i = 0; i < TRACE_MIN(counter->series.count, (size_t)TRACK_MAX_ROWS); i++) {
		const struct counter_series *series = &counter->series.items[i];

		trace_buf_printf(json,
		    "%s{\"low\":%.17g,\"high\":%.17g,\"name\":", i > 0 ? "," : "", series->low,
		    series->high);
		trace_page_put_string(json, trace_text_str(series->name->label->name));
		trace_buf_putc(json, '}');
	}
	trace_buf_putc(json, ']');
}

void
trace_counter_free(struct counter *counter)
{
	free(counter->series.items);
	trace_map_free(&counter->numbers);
	trace_arena_release(counter->arena);
	*counter = (struct counter){ 0 };
}
