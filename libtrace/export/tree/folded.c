/*
 * Folded stacks, in the order of `LC_ALL=C sort`. That is not preorder: "a 1", "a b;c 1" and
 * "a;c 1" part the lines of one node. So each child is sorted as two entries, its own line and
 * the lines below it.
 */
#include "export/tree/tree_formats.h"

struct entry {
	struct trace_span name;
	char ending[TRACE_NUMBER_MAX_BYTES + 2]; /* " count", or ";" for the lines below */
	size_t prefix_len;                       /* of the ancestors' names */
	uint32_t node;
};

struct folder {
	struct trace_tree *tree;
	enum trace_weight weight;
	TRACE_ARRAY(struct entry) pending; /* the next to write is the last */
	struct trace_buf prefix;
};

static void
fold_name(void *context, struct trace_span name, struct trace_buf *out)
{
	(void)context;
	trace_buf_put_frame_name(out, name);
	for (size_t i = 0; i < out->len; i++)
		out->bytes[i] = (char)(out->bytes[i] == ';' ? ':' : out->bytes[i]);
}

static int
byte_at(const struct entry *entry, size_t at)
{
	return (uint8_t)(at < entry->name.len ? entry->name.bytes[at]
					      : entry->ending[at - entry->name.len]);
}

static int
compare_backwards(const void *left, const void *right)
{
	const struct entry *a = right, *b = left;
	size_t at = TRACE_MIN(a->name.len, b->name.len);
	int order = memcmp(a->name.bytes, b->name.bytes, at);

	if (order != 0)
		return order;
	while (byte_at(a, at) != 0 && byte_at(a, at) == byte_at(b, at))
		at++;
	return byte_at(a, at) - byte_at(b, at);
}

static char *
add_entry(struct folder *folder, uint32_t node, char separator)
{
	struct entry *entry = TRACE_PUSH(folder->pending);

	*entry = (struct entry){ trace_tree_name(folder->tree, node), { separator },
		folder->prefix.len, node };
	return entry->ending + 1;
}

static void
add_children(struct folder *folder, uint32_t parent)
{
	const struct trace_node *nodes = folder->tree->nodes.items;
	size_t first = folder->pending.count;

	for (uint32_t at = nodes[parent].first_child; at != 0; at = nodes[at].next_sibling) {
		if (nodes[at].self[folder->weight] > 0)
			*trace_write_int(
			    add_entry(folder, at, ' '), nodes[at].self[folder->weight]) = '\0';
		if (nodes[at].first_child != TRACE_TREE_TOP)
			add_entry(folder, at, ';');
	}
	if (folder->pending.count > first + 1) {
		qsort(folder->pending.items + first, folder->pending.count - first,
		    sizeof(struct entry), compare_backwards);
	}
}

int
trace_write_folded(struct trace_tree_view *view)
{
	struct folder folder = { .tree = trace_tree_renamed(view->tree, fold_name, NULL),
		.weight = view->weight };
	int result = 0;

	trace_tree_arrange(folder.tree, view->weight);
	add_children(&folder, TRACE_TREE_TOP);
	while (folder.pending.count > 0 && result == 0) {
		struct entry entry = folder.pending.items[--folder.pending.count];

		folder.prefix.len = entry.prefix_len;
		trace_buf_put_span(&folder.prefix, entry.name);
		trace_buf_puts(&folder.prefix, entry.ending);
		if (entry.ending[0] == ';') {
			add_children(&folder, entry.node);
		} else {
			trace_buf_put_span(&view->text, trace_buf_span(&folder.prefix));
			trace_buf_putc(&view->text, '\n');
			result = trace_view_spill(view);
		}
	}
	trace_tree_free(folder.tree);
	trace_buf_free(&folder.prefix);
	free(folder.pending.items);
	return result;
}
