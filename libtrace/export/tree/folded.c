/*
 * Folded stacks, in the order of `LC_ALL=C sort`. That is not preorder: "a 1", "a b;c 1" and
 * "a;c 1" part the lines of one node. So each child is sorted as two entries, its own line and
 * the lines below it.
 */
#include "stream/folded.h"
#include "base/radix.h"
#include "export/tree/tree_formats.h"

/* Its text is the node's name and " count", or ";" for the lines below. */
struct entry {
	size_t text_at, text_len;
	uint32_t node;
};

/* The children of a node on the path. Their entries and texts end the folder's arrays. */
struct level {
	size_t first, next; /* in the order */
	size_t texts_len, prefix_len;
};

struct folder {
	const struct trace_tree *tree;
	enum trace_weight weight;
	TRACE_ARRAY(struct level) levels;
	TRACE_ARRAY(struct entry) entries;
	TRACE_ARRAY(struct trace_ranked) order; /* of the entries */
	struct trace_buf texts;
	struct trace_buf prefix; /* the ancestors' names */
};

static void
fold_name(void *context, struct trace_str name, struct trace_buf *out)
{
	(void)context;
	trace_buf_put_frame_name(out, name);
	for (size_t i = 0; i < out->len; i++)
		out->bytes[i] = (char)(out->bytes[i] == ';' ? ':' : out->bytes[i]);
}

static bool
has_name_to_fold(const struct trace_tree *tree)
{
	struct trace_buf folded = { 0 };
	bool differs = false;

	for (size_t i = 0; i < tree->names.count && !differs; i++) {
		const struct trace_text *name = tree->names.items[i];

		folded.len = 0;
		trace_buf_put_frame_name(&folded, (struct trace_str){ name->bytes, name->len });
		differs = folded.len != name->len || memchr(name->bytes, ';', name->len) != NULL;
	}
	trace_buf_free(&folded);
	return differs;
}

static struct trace_str
text_of(const void *context, const struct trace_ranked *item)
{
	const struct folder *folder = context;
	const struct entry *entry = &folder->entries.items[item->index];

	return (struct trace_str){ folder->texts.bytes + entry->text_at, entry->text_len };
}

/* With a count of 0, it is for the lines below. */
static void
add_entry(struct folder *folder, uint32_t node, int64_t count)
{
	size_t at = folder->texts.len;

	trace_buf_put_str(&folder->texts, trace_tree_name(folder->tree, node));
	trace_buf_putc(&folder->texts, count > 0 ? ' ' : ';');
	if (count > 0)
		trace_buf_put_int(&folder->texts, count);
	TRACE_PUSH(folder->order)->index = folder->entries.count;
	*TRACE_PUSH(folder->entries) = (struct entry){ at, folder->texts.len - at, node };
}

static void
enter(struct folder *folder, uint32_t parent)
{
	const struct trace_node *nodes = folder->tree->nodes.items;
	size_t first = folder->order.count;

	*TRACE_PUSH(folder->levels) =
	    (struct level){ first, first, folder->texts.len, folder->prefix.len };
	for (uint32_t at = nodes[parent].first_child; at != 0; at = nodes[at].next_sibling) {
		if (nodes[at].self[folder->weight] > 0)
			add_entry(folder, at, nodes[at].self[folder->weight]);
		if (nodes[at].first_child != TRACE_TREE_TOP)
			add_entry(folder, at, 0);
	}
	if (folder->order.count > first)
		trace_radix_sort_texts(
		    folder->order.items + first, folder->order.count - first, text_of, folder);
}

/* Takes the next entry of the deepest level, or leaves that level. */
static void
step(struct folder *folder, struct trace_buf *lines)
{
	struct level *level = &folder->levels.items[folder->levels.count - 1];

	if (level->next == folder->order.count) {
		folder->order.count = folder->entries.count = level->first;
		folder->texts.len = level->texts_len;
		folder->levels.count--;
		return;
	}

	const struct trace_ranked *item = &folder->order.items[level->next++];
	struct trace_str text = text_of(folder, item);

	folder->prefix.len = level->prefix_len;
	if (text.bytes[text.len - 1] == ';') {
		trace_buf_put_str(&folder->prefix, text);
		enter(folder, folder->entries.items[item->index].node);
	} else {
		if (folder->prefix.len == 0 && trace_folded_is_comment(text))
			trace_buf_putc(lines, ' ');
		trace_buf_put_str(lines, trace_buf_str(&folder->prefix));
		trace_buf_put_str(lines, text);
		trace_buf_putc(lines, '\n');
	}
}

int
trace_write_folded(struct trace_tree_view *view)
{
	struct folder folder = { .tree = view->tree, .weight = view->weight };
	struct trace_tree *renamed = NULL;
	int result = 0;

	if (has_name_to_fold(view->tree)) {
		folder.tree = renamed = trace_tree_renamed(view->tree, fold_name, NULL);
		trace_tree_arrange(renamed, view->weight);
	}
	for (enter(&folder, TRACE_TREE_TOP); folder.levels.count > 0 && result == 0;) {
		step(&folder, &view->text);
		result = trace_view_spill(view);
	}
	trace_tree_free(renamed);
	free(folder.levels.items);
	free(folder.entries.items);
	free(folder.order.items);
	trace_buf_free(&folder.texts);
	trace_buf_free(&folder.prefix);
	return result;
}
