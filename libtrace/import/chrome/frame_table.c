#include "import/chrome/frame_table.h"

#include "base/limits.h"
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

static struct trace_label_spec
label_of_call_frame(struct trace_str call)
{
	struct trace_str name = text_of(call, "functionName"), url = text_of(call, "url");
	struct trace_label_spec label = { .name = name.len > 0 ? name : TRACE_STR("(anonymous)") };
	int64_t line;

	if (url.len == 0)
		return label;
	label.file = url;
	/* V8 counts lines from 0. */
	if (trace_parse_integer(text_of(call, "lineNumber"), &line) && line >= 0 &&
	    line < UINT32_MAX)
		label.line = (uint32_t)line + 1;
	return label;
}

void
trace_chrome_add_v8_nodes(struct chrome_frame_table *table, struct trace_str array)
{
	struct trace_str node, child;

	for (struct trace_cursor nodes = trace_value_enter(array);
	     trace_value_next_item(&nodes, &node);) {
		struct chrome_frame *frame = define(table, text_of(node, "id"), node);
		struct trace_cursor children =
		    trace_value_enter(trace_value_member(node, TRACE_STR("children")));

		frame->label =
		    label_of_call_frame(trace_value_member(node, TRACE_STR("callFrame")));
		frame->is_v8_root = trace_str_is(frame->label.name, "(root)");
		while (trace_value_next_item(&children, &child))
			frame_of(table, trace_value_text(child))->parent = frame;
	}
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
	const struct trace_stack *stack =
	    climb(table, frame_of(table, trace_value_text(id)), event_hash);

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
	*table = (struct chrome_frame_table){ 0 };
}
