#include "model/unit.h"

#include <math.h>

#include "base/number.h"

const char *const trace_unit_names[TRACE_UNITS] = { "count", "nanoseconds", "bytes" };

/* perf adds modifiers to its clocks, as in "cpu-clock:u". */
bool
trace_event_is_clock(struct trace_str event)
{
	return trace_str_is(event, "v8") || trace_str_starts_with(event, TRACE_STR("cpu-clock")) ||
	    trace_str_starts_with(event, TRACE_STR("task-clock"));
}

static enum trace_unit
usual_unit(struct trace_str quantity)
{
	static const char *const times[] = { "cpu", "wall", "off-cpu", "offcpu-time", "delay",
		"time", "slices", NULL };
	static const char *const sizes[] = { "alloc_space", "inuse_space", "space", "bytes", NULL };

	if (trace_event_is_clock(quantity))
		return TRACE_UNIT_NANOSECONDS;
	for (const char *const *name = times; *name != NULL; name++) {
		if (trace_str_is(quantity, *name))
			return TRACE_UNIT_NANOSECONDS;
	}
	for (const char *const *name = sizes; *name != NULL; name++) {
		if (trace_str_is(quantity, *name))
			return TRACE_UNIT_BYTES;
	}
	return TRACE_UNIT_COUNT;
}

/* Takes "/UNIT" from the end of the name. TRACE_UNITS if there is none. */
static enum trace_unit
take_stated_unit(struct trace_str *event)
{
	const char *slash = event->len > 0 ? memrchr(event->bytes, '/', event->len) : NULL;

	for (enum trace_unit unit = 0; slash != NULL && unit < TRACE_UNITS; unit++) {
		struct trace_str suffix = trace_str_between(slash + 1, event->bytes + event->len);

		if (trace_str_is(suffix, trace_unit_names[unit])) {
			*event = trace_str_between(event->bytes, slash);
			return unit;
		}
	}
	return TRACE_UNITS;
}

struct trace_str
trace_event_quantity(struct trace_str event)
{
	take_stated_unit(&event);
	return event;
}

void
trace_buf_put_event_name(struct trace_buf *buf, struct trace_str quantity, enum trace_unit unit)
{
	trace_buf_put_str(buf, quantity);
	if (usual_unit(quantity) != unit || trace_event_quantity(quantity).len < quantity.len)
		trace_buf_printf(buf, "/%s", trace_unit_names[unit]);
}

enum trace_unit
trace_sampled_unit(struct trace_str event, int64_t cost, int64_t count)
{
	enum trace_unit unit = take_stated_unit(&event);

	if (unit != TRACE_UNITS)
		return unit;
	/* Samples of a clock that state no period cost 1 each. */
	return trace_event_is_clock(event) && cost == count ? TRACE_UNIT_COUNT : usual_unit(event);
}

bool
trace_parse_amount(struct trace_str text, int64_t *amount, enum trace_unit *unit)
{
	*unit = trace_parse_integer(text, amount) ? TRACE_UNIT_COUNT
	    : trace_parse_duration(text, amount)  ? TRACE_UNIT_NANOSECONDS
	    : trace_parse_size(text, amount)      ? TRACE_UNIT_BYTES
						  : TRACE_UNITS;
	return *unit != TRACE_UNITS;
}

const char *
trace_amount_mismatch(int64_t amount, enum trace_unit given, enum trace_unit metric)
{
	if (given == metric ||
	    (given == TRACE_UNIT_COUNT && (amount == 0 || metric == TRACE_UNIT_BYTES)))
		return NULL;
	if (metric == TRACE_UNIT_NANOSECONDS)
		return "a time needs a unit (ns, us, ms, s, m or h)";
	if (metric == TRACE_UNIT_BYTES)
		return "the metric is a size and not a time, so give bytes, or K, M, G or T";
	return "the metric is not a time or a size, so give a plain number";
}

static void
put_size(struct trace_buf *buf, int64_t bytes)
{
	static const char *const prefixes[] = { "Ki", "Mi", "Gi", "Ti", "Pi", "Ei" };
	double size = fabs((double)bytes) / 1024;
	size_t prefix = 0;

	if (bytes > -1000 && bytes < 1000) {
		trace_buf_put_int(buf, bytes);
		trace_buf_putc(buf, 'B');
		return;
	}
	for (; size >= 999.5; prefix++)
		size /= 1024;

	/* Three digits, as durations have. Integers keep the locale's decimal comma out. */
	int decimals = size < 9.995 ? 2 : size < 99.95 ? 1 : 0;
	long scale = trace_power_of_ten((size_t)decimals), digits = lround(size * (double)scale);

	trace_buf_printf(buf, "%s%ld", bytes < 0 ? "-" : "", digits / scale);
	if (decimals > 0)
		trace_buf_printf(buf, ".%0*ld", decimals, digits % scale);
	trace_buf_printf(buf, "%sB", prefixes[prefix]);
}

void
trace_buf_put_amount(struct trace_buf *buf, int64_t amount, enum trace_unit unit)
{
	if (unit == TRACE_UNIT_NANOSECONDS)
		trace_buf_put_duration(buf, amount);
	else if (unit == TRACE_UNIT_BYTES)
		put_size(buf, amount);
	else
		trace_buf_put_int(buf, amount);
}
