#include "analysis/callgraph/roots.h"

#include "model/needs.h"

int
trace_roots_init(struct trace_roots *roots, const char *list, struct trace_diagnostics *diag)
{
	*roots = (struct trace_roots){ .is_default = list == NULL };
	if (list != NULL && strcmp(list, "none") != 0 &&
	    trace_fields_parse(&roots->fields, list, diag) < 0)
		return -1;
	roots->needs = roots->is_default ? TRACE_NEED_NAMES : trace_fields_needs(&roots->fields);
	roots->follow_track =
	    (trace_fields_bases(&roots->fields) & ~(unsigned)TRACE_BASIS_TRACK) == 0;
	return 0;
}

void
trace_roots_free(struct trace_roots *roots)
{
	free(roots->fields.items);
	trace_buf_free(&roots->scratch);
}

/* Folded stacks belong to no thread, and bring their own roots. */
static bool
is_no_thread(const struct trace_track *track)
{
	return trace_str_is(trace_text_str(track->tid), "-1");
}

bool
trace_roots_are_known(const struct trace_roots *roots, const struct trace_track *track)
{
	return roots->needs == 0 || is_no_thread(track) ||
	    (roots->is_default && track->thread_name != NULL);
}

static uint32_t
find_thread(struct trace_tree *tree, const struct trace_track *track)
{
	struct trace_str name = trace_text_str(track->thread_name);

	if (name.len == 0)
		name = trace_text_str(track->process_name);
	if (name.len == 0 && is_no_thread(track))
		return TRACE_TREE_TOP;
	if (name.len == 0)
		name = trace_text_str(track->tid);
	return trace_tree_child(tree, TRACE_TREE_TOP, trace_tree_intern(tree, name));
}

uint32_t
trace_roots_find(
    struct trace_roots *roots, struct trace_tree *tree, const struct trace_event *event)
{
	uint32_t node = TRACE_TREE_TOP;

	if (roots->is_default)
		return find_thread(tree, event->track);
	for (size_t i = 0; i < roots->fields.count; i++) {
		struct trace_cell cell =
		    trace_field_get(&roots->fields.items[i], event, &roots->scratch);
		struct trace_str name = cell.text.len > 0 ? cell.text : TRACE_STR("-");

		node = trace_tree_child(tree, node, trace_tree_intern(tree, name));
	}
	return node;
}
