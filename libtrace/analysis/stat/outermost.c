#include "analysis/stat/outermost.h"

#include "analysis/stat/backlog.h"
#include "base/map.h"

enum {
	RUN_SLICES = 8192,
	KNOWN_STACKS = 1 << 14,
	MAX_FRAMES_SEARCHED = 128, /* deeper stacks are left to the backlog, which is linear */
	MIN_SWEPT_HOLDERS = 4096,
};

struct call {
	uint64_t place; /* its lane and key */
	int64_t start, dur, cpu;
	struct trace_outer_sum *sum;
	int32_t depth;
	uint16_t is_clear; /* no ancestor has its name */
	uint16_t is_nested;
};

/* A slice that ends at the time of an earlier call of no length, or is that call. */
struct tie {
	uint64_t lane;
	const struct trace_outer_sum *sum;
	size_t call_number; /* in the run, from 1; 0 unless it is such a call */
	int32_t depth, root_depth;
	struct tie *parent;
	bool is_left; /* going backwards, all that lies in it has been seen */
};

struct trace_outermost {
	bool keys_hold_names;
	uint64_t known_stacks[KNOWN_STACKS]; /* hashes, with is_clear for their lowest bit */

	TRACE_ARRAY(struct call) run;
	TRACE_ARRAY(struct tie) ties;
	int64_t tie_time;
	struct trace_map tie_lanes, tie_places; /* to the innermost and the outermost tie */
	struct trace_backlog backlog;
	int64_t backlog_end; /* the latest end in it */

	/* While going backwards: for each place, the call that earlier ones may lie in. */
	TRACE_ARRAY(struct call) holders;
	struct trace_map holder_numbers; /* from 1 */
	size_t sweep_at;
};

struct trace_outermost *
trace_outermost_new(bool keys_hold_names)
{
	struct trace_outermost *outermost = TRACE_NEW(struct trace_outermost);

	outermost->keys_hold_names = keys_hold_names;
	outermost->backlog.record_bytes = sizeof(struct call);
	outermost->backlog_end = TRACE_NONE;
	return outermost;
}

void
trace_outermost_free(struct trace_outermost *outermost)
{
	if (outermost == NULL)
		return;
	trace_backlog_free(&outermost->backlog);
	free(outermost->run.items);
	free(outermost->ties.items);
	trace_map_free(&outermost->tie_lanes);
	trace_map_free(&outermost->tie_places);
	free(outermost->holders.items);
	trace_map_free(&outermost->holder_numbers);
	free(outermost);
}

static bool
search_ancestors(const struct trace_stack *stack)
{
	uint64_t name = trace_text_hash(stack->label->name);

	if (stack->depth > MAX_FRAMES_SEARCHED)
		return false;
	while ((stack = stack->parent) != NULL) {
		if (trace_text_hash(stack->label->name) == name)
			return false;
	}
	return true;
}

static bool
is_clear(struct trace_outermost *outermost, const struct trace_stack *stack)
{
	if (stack == NULL || stack->parent == NULL)
		return true;
	if (!outermost->keys_hold_names)
		return false;

	/* In pairs, so that two stacks of one loop do not keep turning each other out. */
	uint64_t *known = &outermost->known_stacks[stack->hash % KNOWN_STACKS & ~(uint64_t)1];
	uint64_t answer = known[(known[0] ^ stack->hash) > 1];

	if ((answer ^ stack->hash) > 1) {
		known[1] = known[0];
		known[0] = answer = (stack->hash & ~(uint64_t)1) | search_ancestors(stack);
	}
	return (answer & 1) != 0;
}

static void
count(struct trace_outer_sum *sum, int64_t dur, int64_t cpu)
{
	sum->count++;
	sum->total = trace_add_clamped(sum->total, dur);
	if (cpu >= 0) {
		sum->cpu = trace_add_clamped(sum->cpu, cpu);
		sum->has_cpu = true;
	}
}

/* For calls that come last first, so that each holder ends no earlier than the call. */
static bool
is_held(struct trace_outermost *outermost, const struct call *call)
{
	struct trace_map_slot *slot = trace_map_put(&outermost->holder_numbers, call->place);

	if (slot->number == 0) {
		*TRACE_PUSH(outermost->holders) = *call;
		slot->number = outermost->holders.count;
		return false;
	}

	struct call *holder = &outermost->holders.items[slot->number - 1];

	if (holder->start <= call->start && holder->depth < call->depth && !call->is_clear)
		return true;
	if (call->start <= holder->start)
		*holder = *call;
	return false;
}

/* Forgets the holders that start after now. */
static void
sweep(struct trace_outermost *outermost, int64_t now)
{
	size_t kept = 0;

	trace_map_clear(&outermost->holder_numbers);
	for (size_t i = 0; i < outermost->holders.count; i++) {
		const struct call *holder = &outermost->holders.items[i];

		if (holder->start > now)
			continue;
		outermost->holders.items[kept++] = *holder;
		trace_map_put(&outermost->holder_numbers, holder->place)->number = kept;
	}
	outermost->holders.count = kept;
	outermost->sweep_at = TRACE_MAX(2 * kept, MIN_SWEPT_HOLDERS);
}

/* Drops the calls that lie in another of the run, and counts those that nothing else concerns. */
static int
sift_run(struct trace_outermost *outermost, struct trace_diagnostics *diag)
{
	struct call *end = outermost->run.items + outermost->run.count, *kept = end;
	int64_t backlog_end = outermost->backlog_end;

	for (size_t i = outermost->run.count; i-- > 0;) {
		const struct call *call = &outermost->run.items[i];

		if (call->is_nested || is_held(outermost, call))
			continue;
		if (call->is_clear && call->start > backlog_end) {
			count(call->sum, call->dur, call->cpu);
			continue;
		}
		outermost->backlog_end =
		    TRACE_MAX(outermost->backlog_end, trace_add_clamped(call->start, call->dur));
		*--kept = *call;
	}
	outermost->run.count = 0;
	sweep(outermost, TRACE_NONE);
	return trace_backlog_add(&outermost->backlog, kept, (size_t)(end - kept), diag);
}

/*
 * By its time, a call of no length at the very end of its parent lies in the slice that starts
 * there too. So it takes the depth of each ancestor that ends with it, which that slice cannot
 * hold.
 */
static void
lift_ties(struct trace_outermost *outermost)
{
	for (size_t i = outermost->ties.count; i-- > 0;) {
		struct tie *tie = &outermost->ties.items[i];
		struct trace_map_slot *top = trace_map_put(&outermost->tie_lanes, tie->lane);
		struct trace_map_slot *outer = trace_map_put(
		    &outermost->tie_places, trace_hash_mix(tie->lane, (uintptr_t)tie->sum));
		struct tie *parent = top->pointer;

		for (; parent != NULL && parent->depth >= tie->depth; parent = parent->parent)
			parent->is_left = true;
		tie->parent = parent;
		tie->root_depth = parent != NULL ? parent->root_depth : tie->depth;
		top->pointer = tie;
		if (outer->pointer == NULL || ((struct tie *)outer->pointer)->is_left)
			outer->pointer = tie;
		if (tie->call_number > 0) {
			struct call *call = &outermost->run.items[tie->call_number - 1];

			call->depth = tie->root_depth;
			call->is_nested = outer->pointer != tie && !call->is_clear;
		}
	}
	trace_map_clear(&outermost->tie_lanes);
	trace_map_clear(&outermost->tie_places);
}

static void
end_ties(struct trace_outermost *outermost)
{
	if (outermost->ties.count > 1)
		lift_ties(outermost);
	outermost->ties.count = 0;
}

static __attribute__((noinline)) int
add_to_run(struct trace_outermost *outermost, const struct trace_event *slice,
    struct trace_outer_sum *key, struct trace_outer_sum *sum, bool clear,
    struct trace_diagnostics *diag)
{
	bool is_counted = clear && !key->may_nest;
	int64_t dur = TRACE_MAX(slice->dur, 0);

	if (outermost->ties.count > 0 && trace_event_end(slice) != outermost->tie_time)
		end_ties(outermost);
	if (outermost->run.count >= RUN_SLICES && outermost->ties.count == 0 &&
	    sift_run(outermost, diag) < 0)
		return -1;
	if (outermost->ties.count > 0 || (dur == 0 && !clear)) {
		outermost->tie_time = trace_event_end(slice);
		*TRACE_PUSH(outermost->ties) = (struct tie){ .lane = trace_event_lane(slice),
			.sum = key,
			.call_number = dur == 0 && !is_counted ? outermost->run.count + 1 : 0,
			.depth = slice->depth };
	}
	if (is_counted) {
		count(sum, dur, slice->tdur);
		return 0;
	}
	key->may_nest = true;
	*TRACE_PUSH(outermost->run) =
	    (struct call){ trace_hash_mix(trace_event_lane(slice), (uintptr_t)key), slice->ts, dur,
		    slice->tdur, sum, slice->depth, clear, false };
	return 0;
}

int
trace_outermost_add(struct trace_outermost *outermost, const struct trace_event *slice,
    struct trace_outer_sum *key, struct trace_outer_sum *sum, struct trace_diagnostics *diag)
{
	bool clear = is_clear(outermost, slice->stack);

	if (!clear || key->may_nest || outermost->ties.count > 0)
		return add_to_run(outermost, slice, key, sum, clear, diag);
	count(sum, TRACE_MAX(slice->dur, 0), slice->tdur);
	return 0;
}

static void
settle(void *context, const void *record)
{
	struct trace_outermost *outermost = context;
	const struct call *call = record;

	if (outermost->holders.count >= outermost->sweep_at)
		sweep(outermost, trace_add_clamped(call->start, call->dur));
	if (!is_held(outermost, call))
		count(call->sum, call->dur, call->cpu);
}

int
trace_outermost_finish(struct trace_outermost *outermost, struct trace_diagnostics *diag)
{
	end_ties(outermost);
	if (outermost->run.count > 0 && sift_run(outermost, diag) < 0)
		return -1;
	return trace_backlog_replay(&outermost->backlog, settle, outermost, diag);
}
