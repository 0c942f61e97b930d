#include "analysis/select/arrivals.h"

#include "model/ancestry.h"
#include "model/arrival.h"
#include "model/kineto.h"

/* When this many links wait, all are kept. One whose effect is then dropped does no harm. */
enum { MAX_WAITING = 1 << 16 };

struct waiting_link {
	struct trace_arrival arrival;
	const struct trace_label *flow;
	struct waiting_link *earlier;
};

static void
free_links(struct waiting_link *link)
{
	for (struct waiting_link *earlier; link != NULL; link = earlier) {
		earlier = link->earlier;
		free(link);
	}
}

static void
keep_all_waiting(struct trace_arrivals *arrivals)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&arrivals->waiting, slot)) != NULL;)
		*TRACE_PUSH(arrivals->due) = slot->pointer;
	trace_map_free(&arrivals->waiting);
	arrivals->waiting_count = 0;
}

static void
add_waiting(
    struct trace_arrivals *arrivals, struct trace_arrival arrival, const struct trace_label *flow)
{
	struct trace_map_slot *label = trace_map_put(&arrivals->labels, flow->hash);
	struct trace_map_slot *slot =
	    trace_map_put(&arrivals->waiting, trace_key_of_slice(arrival.effect_id));
	struct waiting_link *link = TRACE_NEW(struct waiting_link);

	if (arrivals->arena == NULL)
		arrivals->arena = trace_arena_new(0);
	if (label->object == NULL)
		label->object = trace_label_copy(arrivals->arena, flow);
	*link = (struct waiting_link){ arrival, label->object, slot->pointer };
	slot->pointer = link;
	if (++arrivals->waiting_count == MAX_WAITING)
		keep_all_waiting(arrivals);
}

static void
decide(struct trace_arrivals *arrivals, const struct trace_event *slice, bool is_kept)
{
	uint64_t key = trace_key_of_slice(slice->ancestry->slice_id);
	struct waiting_link *links = trace_map_get(&arrivals->waiting, key);

	if (links == NULL)
		return;
	trace_map_remove(&arrivals->waiting, key);
	for (const struct waiting_link *link = links; link != NULL; link = link->earlier)
		arrivals->waiting_count--;
	if (is_kept)
		*TRACE_PUSH(arrivals->due) = links;
	else
		free_links(links);
}

void
trace_arrivals_observe(
    struct trace_arrivals *arrivals, const struct trace_event *event, bool is_kept)
{
	struct trace_arrival arrival;

	if (event->type == TRACE_TYPE_FLOW) {
		/* Work on a GPU finds its launch without a link. */
		if (!is_kept && !trace_kineto_is_launch_flow(event->label) &&
		    trace_event_arrival(event, &arrival))
			add_waiting(arrivals, arrival, event->label);
	} else if (arrivals->waiting_count > 0 && trace_event_is_nested(event)) {
		decide(arrivals, event, is_kept);
	}
}

/* Adds a list in the order in which its links came, and frees it. */
static void
add_links(struct trace_batch *batch, struct waiting_link *latest)
{
	for (const struct waiting_link *link = latest; link != NULL; link = link->earlier)
		trace_batch_add(batch, trace_blank_event());

	size_t at = batch->count;

	for (const struct waiting_link *link = latest; link != NULL; link = link->earlier)
		batch->events[--at] = trace_arrival_event(&link->arrival, link->flow, batch->arena);
	free_links(latest);
}

void
trace_arrivals_insert(struct trace_arrivals *arrivals, struct trace_batch *batch)
{
	size_t untimed = 0;

	if (arrivals->due.count == 0)
		return;
	while (untimed < batch->count && !trace_event_is_timed(&batch->events[untimed]))
		untimed++;

	TRACE_ARRAY(struct trace_event) rest = { 0 };

	for (size_t i = untimed; i < batch->count; i++)
		*TRACE_PUSH(rest) = batch->events[i];
	batch->count = untimed;
	trace_arena_keep(batch->arena, arrivals->arena);
	for (size_t i = 0; i < arrivals->due.count; i++)
		add_links(batch, arrivals->due.items[i]);
	arrivals->due.count = 0;
	for (size_t i = 0; i < rest.count; i++)
		trace_batch_add(batch, &rest.items[i]);
	free(rest.items);
}

void
trace_arrivals_free(struct trace_arrivals *arrivals)
{
	keep_all_waiting(arrivals);
	for (size_t i = 0; i < arrivals->due.count; i++)
		free_links(arrivals->due.items[i]);
	free((void *)arrivals->due.items);
	trace_map_free(&arrivals->labels);
	trace_arena_release(arrivals->arena);
}
