#include "analysis/select/descendants.h"

#include "analysis/select/sift.h"
#include "base/spill_map.h"
#include "model/ancestry.h"

enum { CHOSEN_BYTES = 32 << 20, OUTSIDE = 1, INSIDE };

struct descendants {
	struct trace_stage stage;
	bool inverts;
	struct trace_spill_map *chosen; /* the ids of the chosen, and of their descendants so far */
	struct trace_map verdicts;      /* on the slices and ancestors of one batch */
	struct trace_compactor compactor;
};

bool
trace_descendants_decide(const struct trace_event *event)
{
	const struct trace_link *link = trace_event_link(event);

	return trace_event_is_nested(event) || (link != NULL && link->slice_id != 0);
}

static struct trace_spill_map *
chosen_of(struct descendants *descendants)
{
	if (descendants->chosen == NULL)
		descendants->chosen =
		    trace_spill_map_new(sizeof(bool), CHOSEN_BYTES, descendants->stage.diag);
	return descendants->chosen;
}

int
trace_descendants_choose(struct trace_stage *stage, const struct trace_event *slice)
{
	return trace_spill_map_put(chosen_of((struct descendants *)stage),
	    (uint64_t)trace_slice_id(slice), &(bool){ true });
}

/*
 * Gives 1 if the slice or an ancestor is chosen, 0 if not, and -1 on failure. The answer is
 * remembered for each ancestor on the way.
 */
static int
is_inside(struct descendants *descendants, const struct trace_ancestry *ancestry)
{
	const struct trace_ancestry *above = ancestry;
	int verdict = 0;

	for (; above != NULL && verdict == 0; above = above->parent) {
		const struct trace_map_slot *known =
		    trace_map_find(&descendants->verdicts, trace_key_of_slice(above->slice_id));

		if (known != NULL) {
			verdict = known->number == INSIDE;
			break;
		}
		verdict = trace_spill_map_get(
		    chosen_of(descendants), (uint64_t)above->slice_id, &(bool){ false });
	}
	for (; ancestry != above; ancestry = ancestry->parent)
		trace_map_put(&descendants->verdicts, trace_key_of_slice(ancestry->slice_id))
		    ->number = verdict > 0 ? INSIDE : OUTSIDE;
	return verdict;
}

/* A flow point comes after the start of its slice, and goes where that went. */
static int
keeps(struct trace_stage *stage, struct trace_event *event)
{
	struct descendants *descendants = (struct descendants *)stage;

	if (event->type == TRACE_TYPE_NODE || event->type == TRACE_TYPE_ROW)
		return trace_fail(descendants->stage.diag,
		    "--descendants needs the trace itself; for a call tree use --subtree");
	if (!trace_descendants_decide(event))
		return 1;

	int verdict = event->type == TRACE_TYPE_FLOW
	    ? trace_spill_map_get(
		  chosen_of(descendants), (uint64_t)event->link->slice_id, &(bool){ false })
	    : is_inside(descendants, event->ancestry);

	if (verdict > 0 && event->type != TRACE_TYPE_FLOW &&
	    trace_descendants_choose(&descendants->stage, event) < 0)
		return -1;
	return verdict < 0 ? -1 : verdict ^ descendants->inverts;
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct descendants *descendants = (struct descendants *)stage;

	trace_map_clear(&descendants->verdicts);
	return trace_sift(stage, batch, keeps, &descendants->compactor);
}

static int
finish(struct trace_stage *stage)
{
	return trace_compactor_flush(&((struct descendants *)stage)->compactor, stage);
}

static void
free_descendants(struct trace_stage *stage)
{
	struct descendants *descendants = (struct descendants *)stage;

	trace_spill_map_free(descendants->chosen);
	trace_map_free(&descendants->verdicts);
	trace_compactor_free(&descendants->compactor);
	free(descendants);
}

struct trace_stage *
trace_descendants_new(bool inverts)
{
	struct descendants *descendants = TRACE_NEW(struct descendants);

	descendants->stage = (struct trace_stage){ .push = push,
		.finish = finish,
		.free = free_descendants,
		.needs = TRACE_NEED_PARENTS_FIRST };
	descendants->inverts = inverts;
	return &descendants->stage;
}
