#include "symbols/lists.h"

bool
trace_take_address(struct trace_str *rest, uint64_t *address)
{
	size_t start = trace_str_starts_with(*rest, TRACE_STR("0x")) ? 2 : 0, at = start;
	uint64_t value = 0;

	for (; at < rest->len; at++) {
		unsigned c = (unsigned char)rest->bytes[at], letter = (c | 0x20) - 'a';

		if (c - '0' > 9 && letter > 5)
			break;
		value = value << 4 | (c <= '9' ? c - '0' : letter + 10);
	}
	*address = value;
	*rest = trace_str_after(*rest, at);
	return at > start;
}

void
trace_kallsyms_parse(struct trace_symbol_table *table, struct trace_str text)
{
	struct trace_str line, name;
	uint64_t address;

	while (trace_str_line(&text, &line)) {
		if (!trace_take_address(&line, &address) || address == 0 || line.len < 4 ||
		    strchr("tTwW", line.bytes[1]) == NULL)
			continue;
		line = trace_str_after(line, 3);
		if (trace_str_split(&line, '\t', &name) && name.bytes[0] != '$')
			trace_symbol_table_add(table, address, 0, name, TRACE_BINDING_GLOBAL);
	}
}

void
trace_jit_map_parse(struct trace_symbol_table *table, struct trace_str text)
{
	struct trace_str line;
	uint64_t start, size;

	while (text.len > 0 && text.bytes[text.len - 1] != '\n')
		text.len--;
	table->last_wins = true;
	for (struct trace_str rest = text; trace_str_line(&rest, &line);) {
		if (!trace_take_address(&line, &start))
			continue;
		line = trace_str_trim(line);
		if (trace_take_address(&line, &size) && size > 0)
			trace_symbol_table_add(
			    table, start, size, trace_str_trim(line), TRACE_BINDING_GLOBAL);
	}
}
