#include "export/perfetto/ties.h"

#include "model/ancestry.h"

struct tie {
	const struct trace_event *event;
	struct tie *parent, *first_child, *next_sibling;
};

/*
 * A slice of no length may be the last child of one that ends now. It must be written before a
 * shallower slice ends that parent, and before a sibling that lasts takes its place on the track.
 */
static int
compare_ties(const void *left, const void *right)
{
	const struct trace_event *a = ((const struct tie *)left)->event;
	const struct trace_event *b = ((const struct tie *)right)->event;

	if (a->ancestry->depth != b->ancestry->depth)
		return a->ancestry->depth > b->ancestry->depth ? -1 : 1;
	if ((a->dur > 0) != (b->dur > 0))
		return a->dur > 0 ? 1 : -1;
	return a < b ? -1 : 1;
}

/* Links each tie to its parent, if that is one of them, and gives the first of the others. */
static struct tie *
make_forest(struct tie_order *order)
{
	struct tie *ties = order->ties.items, *roots = NULL;
	size_t count = order->ties.count;

	qsort(ties, count, sizeof(*ties), compare_ties);
	/* Parents are shallower, so from the back they are met before their children. */
	for (struct tie *tie = ties + count; tie-- > ties;) {
		tie->parent =
		    trace_map_get(&order->by_id, trace_key_of_slice(trace_parent_id(tie->event)));

		struct tie **first = tie->parent != NULL ? &tie->parent->first_child : &roots;

		tie->next_sibling = *first;
		*first = tie;
		trace_map_put(&order->by_id, trace_key_of_slice(trace_slice_id(tie->event)))
		    ->pointer = tie;
	}
	for (size_t i = 0; i < count; i++)
		trace_map_remove(&order->by_id, trace_key_of_slice(trace_slice_id(ties[i].event)));
	return roots;
}

static struct tie *
next_in_preorder(struct tie *tie)
{
	if (tie->first_child != NULL)
		return tie->first_child;
	while (tie != NULL && tie->next_sibling == NULL)
		tie = tie->parent;
	return tie != NULL ? tie->next_sibling : NULL;
}

int
trace_perfetto_visit_ties(struct tie_order *order, const struct trace_event *events, size_t count,
    int (*visit)(void *context, const struct trace_event *), void *context)
{
	if (count == 1)
		return visit(context, events);
	order->ties.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (trace_event_is_nested(&events[i]))
			*TRACE_PUSH(order->ties) = (struct tie){ .event = &events[i] };
	}
	for (struct tie *tie = order->ties.count > 0 ? make_forest(order) : NULL; tie != NULL;
	     tie = next_in_preorder(tie)) {
		if (visit(context, tie->event) < 0)
			return -1;
	}
	for (size_t i = 0; i < count; i++) {
		if (!trace_event_is_nested(&events[i]) && visit(context, &events[i]) < 0)
			return -1;
	}
	return 0;
}

void
trace_perfetto_free_ties(struct tie_order *order)
{
	free(order->ties.items);
	trace_map_free(&order->by_id);
}
