#include "model/tree_lines.h"

#include "model/value.h"

void
trace_tree_lines_add(struct trace_tree_lines *lines, struct trace_arena *arena,
    struct trace_str file, struct trace_node_line added)
{
	uint64_t file_hash = trace_hash(file);
	struct trace_map_slot *slot = trace_map_put(
	    &lines->numbers, trace_hash_mix(file_hash, (uint64_t)added.node << 32 | added.line));

	if (slot->number == 0) {
		struct trace_map_slot *text = trace_map_put(&lines->files, file_hash);

		if (text->object == NULL)
			text->object = trace_text_hashed(arena, file, file_hash);
		*TRACE_PUSH(*lines) =
		    (struct trace_node_line){ added.node, added.line, text->object, 0, 0 };
		slot->number = lines->count;
	}

	struct trace_node_line *sum = &lines->items[slot->number - 1];

	sum->cost = trace_add_clamped(sum->cost, TRACE_MAX(added.cost, 0));
	sum->count = trace_add_clamped(sum->count, TRACE_MAX(added.count, 0));
}

void
trace_tree_lines_copy(struct trace_tree_lines *lines, struct trace_arena *arena,
    const struct trace_tree_lines *other, const uint32_t *nodes)
{
	for (size_t i = 0; i < other->count; i++) {
		struct trace_node_line line = other->items[i];

		line.node = nodes[line.node];
		trace_tree_lines_add(lines, arena, trace_text_str(line.file), line);
	}
}

static int
compare_lines(const void *left, const void *right)
{
	const struct trace_node_line *a = left, *b = right;

	if (a->node != b->node)
		return a->node > b->node ? 1 : -1;
	if (a->file != b->file)
		return strcmp(a->file->bytes, b->file->bytes);
	return (a->line > b->line) - (a->line < b->line);
}

void
trace_tree_lines_renumber(struct trace_tree_lines *lines, const uint32_t *places)
{
	size_t kept = 0;

	trace_map_free(&lines->numbers);
	for (size_t i = 0; i < lines->count; i++) {
		lines->items[kept] = lines->items[i];
		lines->items[kept].node = places[lines->items[i].node];
		kept += lines->items[kept].node != 0;
	}
	lines->count = kept;
	if (kept > 0)
		qsort(lines->items, kept, sizeof(*lines->items), compare_lines);
}

void
trace_tree_lines_put(struct trace_buf *args, const struct trace_node_line *items, size_t count)
{
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	trace_value_put_string(args, TRACE_STR("lines"));
	trace_value_put_tag(args, TRACE_VALUE_ARRAY);
	for (size_t i = 0; i < count; i++) {
		trace_value_put_tag(args, TRACE_VALUE_ARRAY);
		trace_value_put_valid(args, TRACE_VALUE_STRING, trace_text_str(items[i].file));
		trace_value_put_int(args, items[i].line);
		trace_value_put_int(args, items[i].cost);
		trace_value_put_int(args, items[i].count);
		trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	}
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
}

static bool
take_number(struct trace_cursor *items, int64_t *number)
{
	struct trace_str value;

	return trace_value_next_item(items, &value) &&
	    trace_parse_integer(trace_value_text(value), number);
}

void
trace_tree_lines_read(
    struct trace_tree_lines *lines, struct trace_arena *arena, uint32_t node, struct trace_str args)
{
	struct trace_cursor rows = trace_value_enter(trace_value_member(args, TRACE_STR("lines")));

	for (struct trace_str row, file; trace_value_next_item(&rows, &row);) {
		struct trace_cursor items = trace_value_enter(row);
		int64_t line, cost, count;

		if (trace_value_next_item(&items, &file) &&
		    trace_value_tag(file) == TRACE_VALUE_STRING && take_number(&items, &line) &&
		    take_number(&items, &cost) && take_number(&items, &count))
			trace_tree_lines_add(lines, arena, trace_value_text(file),
			    (struct trace_node_line){ node, (uint32_t)line, NULL, cost, count });
	}
}

void
trace_tree_lines_free(struct trace_tree_lines *lines)
{
	free(lines->items);
	trace_map_free(&lines->numbers);
	trace_map_free(&lines->files);
}
