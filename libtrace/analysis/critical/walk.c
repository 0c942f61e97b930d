/*
 * The walk is at a node and a time. It looks in the node's list for whatever ended last by then.
 * The node owns the time back to that end, and the walk passes to what ended. If nothing did, the
 * node owns the time back to its own start, and the walk passes to its parent or its cause.
 *
 * A thread's waker is followed only for as long as the thread slept. Such a detour has a start of
 * its own, and a slice that it returns to. The whole walk is the outermost detour.
 */
#include "analysis/critical/walk.h"

#include "base/limits.h"
#include "model/spans.h"

/* Links that take no time can form a cycle, so only this many are followed at one time. */
enum { MAX_JUMPS_AT_ONCE = 256 };

/* Stated parents can form a cycle too. No sound trace takes this many steps at one time. */
enum { MAX_STEPS_AT_ONCE = 16 * TRACE_MAX_DEPTH };

struct detour {
	uint32_t home; /* it also owns the time that no slice on the way does */
	int64_t start;
};

struct walk {
	struct graph *graph;
	struct devices *devices;
	struct detour detour;
	TRACE_ARRAY(struct detour) outer;
	uint32_t at;
	int64_t now, last_trail_end;

	/*
	 * On coming back from a child, what ran beside that child has no claim. On entering in any
	 * other way, what is running at that time has, and is cut there.
	 */
	bool is_back;
	unsigned jumps, steps; /* since the time last changed */
	uint64_t cycles;
};

/* Moves back in time, as far as the detour allows, and gives by how much. */
static int64_t
go_back(struct walk *walk, int64_t time)
{
	int64_t from = walk->now;

	walk->now = TRACE_MIN(from, TRACE_MAX(time, walk->detour.start));
	if (walk->now < from)
		walk->jumps = walk->steps = 0;
	return trace_subtract_clamped(from, walk->now);
}

static uint32_t
owner_at(struct walk *walk)
{
	uint8_t kind = trace_graph_node(walk->graph, walk->at).kind;

	return kind == NODE_SLICE || kind == NODE_WORK ? walk->at : walk->detour.home;
}

static void
own_back_to(struct walk *walk, int64_t time)
{
	int64_t ns = go_back(walk, time);
	struct node *owner = trace_graph_change(walk->graph, owner_at(walk));

	owner->owned_ns = trace_add_clamped(owner->owned_ns, ns);
	owner->is_on_path = true;
}

static void
queue_back_to(struct walk *walk, int64_t time)
{
	int64_t end = walk->now;
	uint32_t owner = owner_at(walk);

	if (go_back(walk, time) == 0)
		return;

	struct node queued = { .kind = NODE_QUEUED, .start = walk->now, .end = end };

	queued.previous = trace_graph_node(walk->graph, owner).last_queued;

	uint32_t number = trace_graph_add(walk->graph, queued);

	trace_graph_change(walk->graph, owner)->last_queued = number;
}

static void
enter(struct walk *walk, uint32_t node, int64_t floor)
{
	struct node *entered = trace_graph_change(walk->graph, node);

	entered->floor = TRACE_MAX(entered->start, floor);
	walk->at = node;
	walk->is_back = false;
}

static void
jump(struct walk *walk, uint32_t node)
{
	walk->cycles += ++walk->jumps == MAX_JUMPS_AT_ONCE;
	enter(walk, node, INT64_MIN);
}

/* Whether it was still running at the time when a sibling started. */
static bool
runs_beyond(const struct node *node, int64_t time)
{
	return trace_subtract_clamped(node->end, time) > trace_span_slack_ns(node->start, time);
}

/* Gives what ended last in the list of the walk's node, after floor, and when. 0 if nothing did. */
static uint32_t
last_to_end(struct walk *walk, int64_t floor, int64_t *end)
{
	bool may_jump = walk->jumps < MAX_JUMPS_AT_ONCE;
	uint32_t best = 0;
	struct node node;

	*end = floor;
	for (uint32_t at = trace_graph_seek(walk->graph, walk->at, walk->now); at != 0;
	     at = node.previous) {
		node = trace_graph_node(walk->graph, at);

		uint32_t candidate = node.kind == NODE_ORPHAN ? node.other : at;

		if (node.latest_end < *end || (node.latest_end == *end && best != 0))
			break;
		if (node.kind == NODE_ARRIVAL) {
			/* A link that arrives by the start of its slice caused that start. */
			if ((may_jump || node.end < walk->now) &&
			    (node.end > *end || (best == 0 && node.end == *end))) {
				best = at;
				*end = node.end;
			}
			continue;
		}
		if (node.kind == NODE_DEVICE_WAIT) {
			candidate = may_jump
			    ? trace_work_awaited_by(walk->devices, &node, *end, walk->now)
			    : 0;
			node.end = trace_graph_node(walk->graph, candidate).end;
		} else if (node.start == walk->now || node.start == node.end ||
		    (walk->is_back && runs_beyond(&node, walk->now))) {
			continue;
		}
		if (candidate != 0 && node.end > *end) {
			best = candidate;
			*end = node.end;
		}
	}
	return best;
}

static void
pass_to(struct walk *walk, uint32_t number, int64_t floor)
{
	struct node node = trace_graph_node(walk->graph, number);

	switch (node.kind) {
	case NODE_ARRIVAL:
		queue_back_to(walk, node.number);
		jump(walk, node.other);
		break;
	case NODE_RUNNABLE:
		queue_back_to(walk, TRACE_MAX(node.start, floor));
		walk->is_back = true;
		break;
	case NODE_SLEEP:
		if (walk->jumps >= MAX_JUMPS_AT_ONCE) {
			own_back_to(walk, TRACE_MAX(node.start, floor));
			break;
		}
		*TRACE_PUSH(walk->outer) = walk->detour;
		walk->detour = (struct detour){ owner_at(walk),
			TRACE_MAX(TRACE_MAX(node.start, floor), walk->detour.start) };
		jump(walk, trace_graph_tid_owner(walk->graph, node.other, walk->now));
		break;
	default:
		if (node.parent == walk->at)
			enter(walk, number, floor);
		else
			jump(walk, number);
	}
}

static void
leave_work(struct walk *walk, const struct node *work)
{
	uint32_t blocker = trace_work_blocker(walk->devices, work, walk->now);

	queue_back_to(walk, trace_graph_node(walk->graph, blocker).end);
	jump(walk, blocker);
}

/* From the start of a slice. */
static void
leave(struct walk *walk, const struct node *node)
{
	if (node->kind == NODE_WORK && walk->jumps < MAX_JUMPS_AT_ONCE &&
	    trace_graph_node(walk->graph, node->other).kind == NODE_SLICE) {
		leave_work(walk, node);
	} else if (node->parent != 0) {
		walk->at = node->parent;
		walk->is_back = true;
	} else {
		walk->at = 0;
	}
}

static void
step(struct walk *walk)
{
	struct node node = trace_graph_node(walk->graph, walk->at);
	bool is_slice = node.kind == NODE_SLICE || node.kind == NODE_WORK;
	int64_t floor = is_slice ? TRACE_MAX(node.floor, walk->detour.start) : walk->detour.start,
		end;
	uint32_t last = last_to_end(walk, TRACE_MIN(floor, walk->now), &end);

	if (last == 0 && !is_slice) {
		walk->at = 0;
		return;
	}
	own_back_to(walk, end);
	if (walk->now == walk->detour.start)
		return;
	if (last != 0)
		pass_to(walk, last, floor);
	else
		leave(walk, &node);
}

/*
 * The trail has ended, so the path goes on in the target. If the last trail ended at this time too,
 * the target's links of this time lead nowhere. That is no cycle, but they must not be taken again.
 */
static void
return_to_target(struct walk *walk, uint32_t target)
{
	if (walk->last_trail_end == walk->now)
		walk->jumps = MAX_JUMPS_AT_ONCE;
	walk->last_trail_end = walk->now;
	jump(walk, target);
}

uint64_t
trace_walk_path(struct graph *graph, struct devices *devices, uint32_t target, uint32_t first)
{
	struct node whole = trace_graph_node(graph, target);
	struct walk walk = { .graph = graph,
		.devices = devices,
		.detour = { target, whole.start },
		.now = whole.end,
		.last_trail_end = TRACE_NONE };

	trace_graph_change(graph, target)->is_on_path = true;
	enter(&walk, first, INT64_MIN);
	while (!graph->nodes.has_failed && walk.now > whole.start) {
		if (++walk.steps > MAX_STEPS_AT_ONCE && walk.now > walk.detour.start) {
			walk.cycles++;
			own_back_to(&walk, walk.detour.start);
		} else if (walk.now > walk.detour.start && walk.at != 0) {
			step(&walk);
		} else if (walk.outer.count == 0) {
			return_to_target(&walk, target);
		} else {
			walk.at = walk.detour.home;
			own_back_to(&walk, walk.detour.start);
			walk.detour = walk.outer.items[--walk.outer.count];
			walk.is_back = true;
		}
	}
	free(walk.outer.items);
	return walk.cycles;
}
