#include "import/chrome/frame_table.h"

#include <inttypes.h>

#include "base/limits.h"
#include "import/common/scan.h"
#include "model/value.h"

struct chrome_frame {
	uint64_t key;
	struct chrome_frame *parent;
	struct trace_label_spec label; /* has no name until the frame itself is met */
	bool is_v8_root;
	uint64_t last_lookup;
};

static struct chrome_frame *
frame_of(struct chrome_frame_table *table, struct trace_str id)
{
	uint64_t key = trace_hash(id);
	struct trace_map_slot *slot = trace_map_put(&table->entries, key);

	if (slot->pointer == NULL) {
		struct chrome_frame *frame = trace_arena_alloc(
		    trace_builder_batch(&table->frames.builder)->arena, sizeof(*frame));

		*frame = (struct chrome_frame){ .key = key };
		slot->pointer = frame;
	}
	return slot->pointer;
}

static struct trace_str
text_of(struct trace_str object, const char *key)
{
	return trace_value_text(trace_value_member(object, trace_str_of(key)));
}

static struct chrome_frame *
define(struct chrome_frame_table *table, struct trace_str id, struct trace_str members)
{
	struct chrome_frame *frame = frame_of(table, id);
	struct trace_str parent = text_of(members, "parent");

	if (parent.bytes != NULL)
		frame->parent = frame_of(table, parent);
	return frame;
}

void
trace_chrome_add_stack_frames(struct chrome_frame_table *table, struct trace_str object)
{
	struct trace_cursor frames = trace_value_enter(object);
	struct trace_str id, members;

	while (trace_value_tag(object) == TRACE_VALUE_OBJECT &&
	    trace_value_next_member(&frames, &id, &members)) {
		struct trace_str name = text_of(members, "name");

		define(table, id, members)->label.name =
		    name.len > 0 ? name : TRACE_STR("[unknown]");
	}
}

/* A line or a column, counted from 1; or 0 if it is not known. */
static uint32_t
position_of(struct trace_str call, const char *key, int64_t first)
{
	int64_t position;

	return trace_parse_integer(text_of(call, key), &position) && position >= first &&
		position < UINT32_MAX
	    ? (uint32_t)(position - first + 1)
	    : 0;
}

/* Most closures have no name, and frames of one name are one function to every tool. */
static struct trace_str
name_by_place(
    struct chrome_frame_table *table, const struct trace_label_spec *label, uint32_t column)
{
	struct trace_builder *builder = &table->frames.builder;
	struct trace_buf name = { 0 };
	struct trace_str path = label->file;

	trace_buf_puts(&name, "(anonymous)");
	if (path.bytes != NULL) {
		trace_scan_text(&path, TRACE_STR("file://"));
		trace_buf_putc(&name, ' ');
		trace_buf_put_str(&name, path);
	} else if (label->line > 0) {
		trace_buf_puts(&name, " eval");
	}
	if (label->line > 0)
		trace_buf_printf(&name, ":%" PRIu32, label->line);
	if (label->line > 0 && column > 0)
		trace_buf_printf(&name, ":%" PRIu32, column);

	const struct trace_text *text = trace_builder_text(builder, trace_buf_str(&name));

	trace_buf_free(&name);
	return trace_text_str(text);
}

/* A "callFrame" counts lines and columns from 0. Older nodes hold them directly, and from 1. */
static struct chrome_frame *
define_v8_node(struct chrome_frame_table *table, struct trace_str id, struct trace_str node)
{
	struct chrome_frame *frame = define(table, id, node);
	struct trace_str call = trace_value_member(node, TRACE_STR("callFrame"));
	int64_t first = call.len > 0 ? 0 : 1, hits;

	if (call.len == 0)
		call = node;

	struct trace_str url = text_of(call, "url");

	frame->label = (struct trace_label_spec){ .name = text_of(call, "functionName"),
		.file = url.len > 0 ? url : TRACE_NO_STR,
		.line = position_of(call, "lineNumber", first) };
	if (frame->label.name.len == 0)
		frame->label.name =
		    name_by_place(table, &frame->label, position_of(call, "columnNumber", first));
	if (url.len == 0)
		frame->label.line = 0;
	frame->is_v8_root = trace_str_is(frame->label.name, "(root)");
	if (trace_parse_integer(text_of(node, "hitCount"), &hits) && hits > 0)
		*TRACE_PUSH(table->hits) = (struct chrome_hits){ id, hits };
	return frame;
}

static struct trace_cursor
children_of(struct trace_str node)
{
	return trace_value_enter(trace_value_member(node, TRACE_STR("children")));
}

void
trace_chrome_add_v8_nodes(struct chrome_frame_table *table, struct trace_str array)
{
	struct trace_str node, child;

	for (struct trace_cursor nodes = trace_value_enter(array);
	     trace_value_next_item(&nodes, &node);) {
		struct chrome_frame *frame = define_v8_node(table, text_of(node, "id"), node);

		for (struct trace_cursor rest = children_of(node);
		     trace_value_next_item(&rest, &child);)
			frame_of(table, trace_value_text(child))->parent = frame;
	}
}

/* The limit on the nesting of JSON values bounds the recursion. */
static void
add_v8_subtree(struct chrome_frame_table *table, struct trace_str node, struct chrome_frame *parent)
{
	struct trace_str id = text_of(node, "id"), child;

	/* A profile without samples needs no ids, and may have none. */
	if (id.len == 0) {
		char *made_up = trace_asprintf("#%zu", table->entries.count);

		id = trace_text_str(
		    trace_builder_rare_text(&table->frames.builder, trace_str_of(made_up)));
		free(made_up);
	}

	struct chrome_frame *frame = define_v8_node(table, id, node);

	frame->parent = parent;
	for (struct trace_cursor rest = children_of(node); trace_value_next_item(&rest, &child);)
		add_v8_subtree(table, child, frame);
}

void
trace_chrome_add_v8_tree(struct chrome_frame_table *table, struct trace_str root)
{
	add_v8_subtree(table, root, NULL);
}

/* V8 hangs everything under "(root)", where our trees have the thread. */
static struct chrome_frame *
caller_of(const struct chrome_frame *frame)
{
	struct chrome_frame *parent = frame->parent;

	return parent != NULL && parent->is_v8_root && parent->parent == NULL ? NULL : parent;
}

/* Lists the frames up to the nearest whose stack is known, and gives that stack. */
static const struct trace_stack *
climb(struct chrome_frame_table *table, struct chrome_frame *frame, uint64_t event_hash)
{
	table->unresolved.count = 0;
	table->lookups++;
	for (; frame != NULL; frame = caller_of(frame)) {
		const struct trace_stack *known =
		    trace_map_get(&table->frames.shortcuts, frame->key ^ event_hash);

		if (known != NULL)
			return known;
		frame->last_lookup = table->lookups;
		if (frame->label.name.bytes == NULL ||
		    (frame->parent != NULL && frame->parent->last_lookup == table->lookups)) {
			frame->label.name = TRACE_STR("[unknown]");
			frame->parent = NULL;
			table->undefined++;
		}
		*TRACE_PUSH(table->unresolved) = frame;
	}
	return NULL;
}

const struct trace_stack *
trace_chrome_find_stack(
    struct chrome_frame_table *table, struct trace_str id, struct trace_str event)
{
	struct trace_builder *builder = &table->frames.builder;
	uint64_t event_hash = trace_hash(event);
	const struct trace_stack *stack = climb(table, frame_of(table, id), event_hash);

	for (size_t i = table->unresolved.count; i-- > 0;) {
		struct chrome_frame *frame = table->unresolved.items[i];

		if (stack != NULL && stack->depth + 1 == TRACE_MAX_DEPTH)
			return NULL;
		frame->label.cat = event;
		stack = trace_stack_new(
		    builder->batch->arena, stack, trace_builder_label(builder, &frame->label));
		trace_map_put(&table->frames.shortcuts, frame->key ^ event_hash)->object = stack;
	}
	return stack;
}

void
trace_chrome_frame_table_free(struct chrome_frame_table *table)
{
	trace_frames_free(&table->frames);
	trace_map_free(&table->entries);
	free((void *)table->unresolved.items);
	free(table->hits.items);
	*table = (struct chrome_frame_table){ 0 };
}
