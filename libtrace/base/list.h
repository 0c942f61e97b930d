/* A circular list whose nodes lie inside their items. Its head is a node too, so no end is special.
 */
#ifndef TRACE_BASE_LIST_H
#define TRACE_BASE_LIST_H

#include <stddef.h>

struct trace_list {
	struct trace_list *before, *after;
};

/* The item whose member is this node, or NULL if the node is the list's head. */
#define TRACE_LIST_ITEM(head, node, type, member) \
	((node) != (head) ? (type *)(void *)((char *)(node)-offsetof(type, member)) : NULL)

static inline void
trace_list_init(struct trace_list *node)
{
	node->before = node->after = node;
}

static inline void
trace_list_append(struct trace_list *head, struct trace_list *node)
{
	node->before = head->before;
	node->after = head;
	node->before->after = node;
	head->before = node;
}

/* Removing a node twice does no harm. */
static inline void
trace_list_remove(struct trace_list *node)
{
	node->before->after = node->after;
	node->after->before = node->before;
	trace_list_init(node);
}

#endif
