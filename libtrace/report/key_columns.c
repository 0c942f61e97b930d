#include "report/key_columns.h"

struct trace_cell *
trace_report_add_key_columns(struct trace_table *table, const struct trace_keys *keys, size_t more)
{
	for (size_t i = 0; i < keys->fields.count; i++)
		trace_table_add_key_column(table, trace_key_heading(&keys->fields.items[i]));
	return trace_alloc_zeroed(keys->fields.count + more, sizeof(struct trace_cell));
}

struct trace_cell *
trace_report_put_key(
    struct trace_cell *cells, const struct trace_keys *keys, const struct trace_key *key)
{
	for (size_t i = 0; i < keys->fields.count; i++)
		*cells++ = trace_key_cell(key, i);
	return cells;
}
