/*
 * Going backwards through slices in the order of their ends, ancestors come before their
 * descendants. So each batch is sifted backwards, and at the end so is the log of all that the
 * batches left undecided.
 */
#include "analysis/stat/outermost.h"

#include "model/ancestry.h"
#include "stream/spill/event_log.h"

enum {
	KNOWN_STACKS = 1 << 14,
	MAX_FRAMES_SEARCHED = 128, /* deeper stacks are left to the sifting, which is linear */
	MIN_SWEPT_HOLDERS = 4096,
	LOG_BYTES = 16 << 20,
};

struct call {
	const struct trace_event *slice; /* NULL once it is found to lie in another */
	struct trace_outer_sum *key;
	/* NULL if the slice is counted already, and matters only because it may contain others. */
	struct trace_outer_sum *sum;
};

/* A slice that later ones in the sifting may lie in. */
struct holder {
	uint64_t place; /* its root and key */
	struct trace_ancestry identity;
	int64_t start, end;
	uint64_t next; /* of that place, from 1; or 0 */
};

struct trace_outermost {
	bool keys_hold_names;
	uint64_t known_stacks[KNOWN_STACKS]; /* hashes, with has_no_namesake for their lowest bit */
	TRACE_ARRAY(struct call) calls;
	struct trace_event_log log;
	bool has_logged;

	TRACE_ARRAY(struct holder) holders;
	struct trace_map first_holders; /* by place, from 1 */
	size_t sweep_at;
};

struct trace_outermost *
trace_outermost_new(bool keys_hold_names)
{
	struct trace_outermost *outermost = TRACE_NEW(struct trace_outermost);

	outermost->keys_hold_names = keys_hold_names;
	outermost->log.max_bytes = LOG_BYTES;
	return outermost;
}

void
trace_outermost_free(struct trace_outermost *outermost)
{
	if (outermost == NULL)
		return;
	trace_event_log_free(&outermost->log);
	free(outermost->calls.items);
	free(outermost->holders.items);
	trace_map_free(&outermost->first_holders);
	free(outermost);
}

static bool
has_no_namesake(const struct trace_stack *stack)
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

/* Whether its stack alone shows that no ancestor has its key. */
static bool
is_clear(struct trace_outermost *outermost, const struct trace_stack *stack)
{
	if (stack->parent == NULL)
		return true;
	if (!outermost->keys_hold_names)
		return false;

	/* In pairs, so that two stacks of one loop do not keep turning each other out. */
	uint64_t *known = &outermost->known_stacks[stack->hash % KNOWN_STACKS & ~(uint64_t)1];
	uint64_t answer = known[(known[0] ^ stack->hash) > 1];

	if ((answer ^ stack->hash) > 1) {
		known[1] = known[0];
		known[0] = answer = (stack->hash & ~(uint64_t)1) | has_no_namesake(stack);
	}
	return (answer & 1) != 0;
}

static void
count(struct trace_outer_sum *sum, const struct trace_event *slice)
{
	sum->count++;
	sum->total = trace_add_clamped(sum->total, slice->dur);
	if (slice->tdur >= 0) {
		sum->cpu = trace_add_clamped(sum->cpu, slice->tdur);
		sum->has_cpu = true;
	}
}

void
trace_outermost_add(struct trace_outermost *outermost, const struct trace_event *slice,
    struct trace_outer_sum *key, struct trace_outer_sum *sum)
{
	if (is_clear(outermost, slice->stack)) {
		count(sum, slice);
		if (key->may_nest && key->undecided_until >= slice->ts)
			*TRACE_PUSH(outermost->calls) = (struct call){ slice, key, NULL };
		return;
	}
	if (!key->may_nest || key->undecided_until < trace_event_end(slice))
		key->undecided_until = trace_event_end(slice);
	key->may_nest = true;
	*TRACE_PUSH(outermost->calls) = (struct call){ slice, key, sum };
}

static void
add_holder(struct trace_outermost *outermost, struct holder holder, struct trace_map_slot *first)
{
	holder.next = first->number;
	*TRACE_PUSH(outermost->holders) = holder;
	first->number = outermost->holders.count;
}

/* Forgets the holders that start after now. */
static void
sweep(struct trace_outermost *outermost, int64_t now)
{
	size_t count = outermost->holders.count;

	trace_map_clear(&outermost->first_holders);
	outermost->holders.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct holder holder = outermost->holders.items[i];

		if (holder.start <= now)
			add_holder(outermost, holder,
			    trace_map_put(&outermost->first_holders, holder.place));
	}
	outermost->sweep_at = TRACE_MAX(2 * outermost->holders.count, MIN_SWEPT_HOLDERS);
}

/* Whether a holder contains the slice. If none does, the slice becomes one. */
static bool
is_held(struct trace_outermost *outermost, const struct trace_event *slice, uint64_t key)
{
	const struct trace_ancestry *ancestry = slice->ancestry;
	int64_t end = trace_event_end(slice);

	if (outermost->holders.count >= outermost->sweep_at)
		sweep(outermost, end);

	uint64_t place = trace_hash_mix((uint64_t)trace_ancestor_at(ancestry, 0)->slice_id, key);
	struct trace_map_slot *first = trace_map_put(&outermost->first_holders, place);

	for (uint64_t *next = &first->number; *next != 0;) {
		struct holder *holder = &outermost->holders.items[*next - 1];

		if (holder->start <= slice->ts && end <= holder->end &&
		    trace_is_ancestor(&holder->identity, ancestry))
			return true;
		if (holder->start > end)
			*next = holder->next;
		else
			next = &holder->next;
	}
	add_holder(outermost, (struct holder){ place, *ancestry, slice->ts, end, 0 }, first);
	return false;
}

/* The log keeps only what the sifting reads, with the addresses of the key and the sum. */
static int
log_call(struct trace_outermost *outermost, const struct call *call, struct trace_diagnostics *diag)
{
	struct trace_event event = *trace_blank_event();

	event.type = TRACE_TYPE_SLICE;
	event.flags = call->slice->flags & TRACE_FLAG_ASYNC;
	event.ts = call->slice->ts;
	event.dur = call->slice->dur;
	event.tdur = call->slice->tdur;
	event.track = call->slice->track;
	event.ancestry = call->slice->ancestry;
	event.tts = (int64_t)(intptr_t)call->key;
	event.self =
	    call->sum != NULL ? (int64_t)((intptr_t)call->sum - (intptr_t)call->key) : TRACE_NONE;
	outermost->has_logged = true;
	return trace_event_log_add(&outermost->log, &event, diag);
}

int
trace_outermost_end_batch(struct trace_outermost *outermost, struct trace_diagnostics *diag)
{
	if (outermost == NULL || outermost->calls.count == 0)
		return 0;

	struct call *calls = outermost->calls.items;
	size_t call_count = outermost->calls.count;

	for (size_t i = call_count; i-- > 0;) {
		if (is_held(outermost, calls[i].slice, (uintptr_t)calls[i].key))
			calls[i].slice = NULL;
	}
	sweep(outermost, TRACE_NONE);
	outermost->calls.count = 0;
	for (size_t i = 0; i < call_count; i++) {
		if (calls[i].slice != NULL && (calls[i].sum != NULL || outermost->has_logged) &&
		    log_call(outermost, &calls[i], diag) < 0)
			return -1;
	}
	return 0;
}

int
trace_outermost_finish(struct trace_outermost *outermost, struct trace_diagnostics *diag)
{
	for (size_t block = outermost != NULL ? trace_event_log_close(&outermost->log) : 0;
	     block-- > 0;) {
		struct trace_batch *batch = trace_event_log_read(&outermost->log, block, diag);

		if (batch == NULL)
			return -1;
		for (size_t i = batch->count; i-- > 0;) {
			const struct trace_event *slice = &batch->events[i];

			/* NOLINTBEGIN(performance-no-int-to-ptr) */
			if (!is_held(outermost, slice, (uint64_t)slice->tts) &&
			    slice->self != TRACE_NONE)
				count(
				    (struct trace_outer_sum *)(intptr_t)(slice->tts + slice->self),
				    slice);
			/* NOLINTEND(performance-no-int-to-ptr) */
		}
		trace_batch_free(batch);
	}
	return 0;
}
