#include "import/common/units.h"

#include <strings.h>

static bool
is_spelled(struct trace_str name, const char *word)
{
	return name.len == strlen(word) && strncasecmp(name.bytes, word, name.len) == 0;
}

struct trace_scaled_unit
trace_unit_named(struct trace_str name)
{
	static const struct {
		const char *symbol, *word;
		struct trace_scaled_unit unit;
	} units[] = {
		{ "ns", "nanosecond", { TRACE_UNIT_NANOSECONDS, 1 } },
		{ "us", "microsecond", { TRACE_UNIT_NANOSECONDS, 1000 } },
		{ "ms", "millisecond", { TRACE_UNIT_NANOSECONDS, 1000000 } },
		{ "s", "second", { TRACE_UNIT_NANOSECONDS, 1000000000 } },
		{ "sec", "second", { TRACE_UNIT_NANOSECONDS, 1000000000 } },
		{ "hr", "hour", { TRACE_UNIT_NANOSECONDS, 3600000000000 } },
		{ "b", "byte", { TRACE_UNIT_BYTES, 1 } },
		{ "kb", "kilobyte", { TRACE_UNIT_BYTES, 1 << 10 } },
		{ "mb", "megabyte", { TRACE_UNIT_BYTES, 1 << 20 } },
		{ "gb", "gigabyte", { TRACE_UNIT_BYTES, 1 << 30 } },
	};

	if (name.len > 2 && (name.bytes[name.len - 1] | ' ') == 's')
		name.len--;
	for (size_t i = 0; i < TRACE_COUNT_OF(units); i++) {
		if (is_spelled(name, units[i].symbol) || is_spelled(name, units[i].word))
			return units[i].unit;
	}
	return (struct trace_scaled_unit){ TRACE_UNIT_COUNT, 1 };
}
