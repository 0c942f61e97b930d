#include "analysis/link/steps.h"

struct step {
	int64_t start, end, number;
};

struct process_steps {
	struct step *items;
	size_t count, capacity;
};

void
trace_link_steps_add(struct link_steps *steps, const struct trace_event *slice, int64_t number)
{
	struct trace_map_slot *slot = trace_map_put(&steps->by_process, slice->track->process_key);

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct process_steps);

	struct process_steps *list = slot->pointer;

	*TRACE_PUSH(*list) = (struct step){ slice->ts, trace_event_end(slice), number };
}

static int
compare_starts(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

void
trace_link_steps_sort(struct link_steps *steps)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&steps->by_process, slot)) != NULL;) {
		struct process_steps *list = slot->pointer;

		qsort(list->items, list->count, sizeof(*list->items), compare_starts);
	}
}

int64_t
trace_link_step_at(const struct link_steps *steps, uint64_t process_key, int64_t time)
{
	const struct process_steps *list = trace_map_get(&steps->by_process, process_key);

	if (list == NULL)
		return TRACE_NONE;

	const struct step *step = list->items;

	for (size_t count = list->count; count > 1; count -= count / 2)
		step += step[count / 2].start <= time ? count / 2 : 0;
	return step->start <= time && time < step->end ? step->number : TRACE_NONE;
}

void
trace_link_steps_free(struct link_steps *steps)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&steps->by_process, slot)) != NULL;) {
		free(((struct process_steps *)slot->pointer)->items);
		free(slot->pointer);
	}
	trace_map_free(&steps->by_process);
}
