#include "analysis/join/request.h"

#include "base/limits.h"
#include "model/notes.h"
#include "model/spans.h"

/* By start, and the longer first. */
static int
compare_starts(const void *left, const void *right)
{
	const struct member *a = *(struct member *const *)left, *b = *(struct member *const *)right;

	if (a->event->ts != b->event->ts)
		return TRACE_COMPARE(a->event->ts, b->event->ts);
	return a->event->dur != b->event->dur ? TRACE_COMPARE(b->event->dur, a->event->dur)
					      : TRACE_COMPARE(a, b);
}

static void
sort_by_start(struct member **members, size_t count)
{
	if (count > FEW_MEMBERS) {
		qsort((void *)members, count, sizeof(struct member *), compare_starts);
		return;
	}
	for (size_t i = 1, at; i < count; i++) {
		struct member *member = members[i];

		for (at = i;
		     at > 0 && compare_starts((void *)&members[at - 1], (void *)&member) > 0; at--)
			members[at] = members[at - 1];
		members[at] = member;
	}
}

/* The span of the cycle that starts first becomes a root. */
static void
break_cycle(struct member *entry, struct trace_diagnostics *diag)
{
	struct member *first = entry;

	for (struct member *member = entry->parent; member != entry; member = member->parent) {
		if (compare_starts((void *)&member, (void *)&first) < 0)
			first = member;
	}
	first->parent = NULL;
	first->parent_id = 0;
	trace_diagnostics_count(diag, TRACE_COUNT_CYCLES, 1);
}

/* Lists the member and its ancestors that have no place yet, from the bottom up. */
static void
find_path(struct request *request, struct member *bottom, struct trace_diagnostics *diag)
{
	struct member *member = bottom;

	for (; member != NULL && member->state == UNPLACED; member = member->parent)
		member->state = ON_PATH;
	if (member != NULL && member->state == ON_PATH) {
		struct member *entry = member;

		/* The break may leave a part of the cycle off the path. */
		do
			member->state = UNPLACED;
		while ((member = member->parent) != entry);
		break_cycle(entry, diag);
	}
	for (member = bottom; member != NULL && member->state != PLACED; member = member->parent)
		*TRACE_PUSH(request->order) = member;
}

/* A span with no start takes its parent's, and a root takes that of the request. */
static void
supply_times(struct member *member, int64_t request_start, struct trace_diagnostics *diag)
{
	struct trace_event *event = member->event;

	if (trace_span_is_fragment(event)) {
		event->flags |= TRACE_FLAG_UNFINISHED;
		event->dur = TRACE_MAX(event->dur, 0);
		trace_diagnostics_count(diag, TRACE_COUNT_UNFINISHED_SLICES, 1);
	}
	if (event->ts == TRACE_NONE)
		event->ts = member->parent != NULL ? member->parent->event->ts : request_start;
	/* A start and a duration from different spans or fragments may add up to over 64 bits. */
	if (event->dur > 0)
		trace_event_end_at(event, trace_event_end(event));
}

/* If a filter removes that ancestor, this still tells that the spans above it did not wait. */
static void
note_detached_ancestor(
    struct trace_event *span, const struct trace_event *parent, struct trace_arena *arena)
{
	int64_t levels = trace_event_note(parent, TRACE_NOTE_DETACHED) != TRACE_NONE
	    ? 0
	    : trace_event_note(parent, TRACE_NOTE_DETACHED_ABOVE);
	struct trace_buf scratch = { 0 };

	if (levels != TRACE_NONE && span->type == TRACE_TYPE_SLICE)
		trace_event_add_note(
		    span, TRACE_NOTE_DETACHED_ABOVE, trace_add_clamped(levels, 1), arena, &scratch);
	trace_buf_free(&scratch);
}

/* Its parent has its place already. */
static int
place(struct request *request, struct member *member, struct trace_arena *arena,
    struct trace_diagnostics *diag)
{
	struct trace_event *event = member->event;
	const struct trace_event *parent = member->parent != NULL ? member->parent->event : NULL;
	const struct trace_ancestry *above = parent != NULL ? parent->ancestry
	    : member->parent_id != 0 ? trace_ancestry_new(arena, NULL, member->parent_id)
				     : NULL;

	if (parent != NULL && event->type == TRACE_TYPE_SLICE &&
	    parent->depth + 1 >= TRACE_MAX_DEPTH) {
		return trace_fail(diag,
		    "spans nest deeper than the limit of %d in the request %.*s", TRACE_MAX_DEPTH,
		    TRACE_STR_PRINT(trace_text_str(event->id)));
	}
	event->stack = trace_stack_new(arena, parent != NULL ? parent->stack : NULL, event->label);
	event->depth = (int32_t)event->stack->depth;
	event->ancestry = trace_ancestry_new(
	    arena, above, trace_members_unique_id(&request->members, member, diag));
	event->self = event->dur;
	event->flags &= (uint16_t)~TRACE_FLAG_STATED;
	if (parent != NULL && parent->extra != NULL)
		note_detached_ancestor(event, parent, arena);
	member->covered_until = event->ts;
	member->state = PLACED;
	return 0;
}

static int
place_all(struct request *request, struct trace_arena *arena, struct trace_diagnostics *diag)
{
	struct member *members = request->members.items;
	int64_t start = INT64_MAX;

	for (size_t i = 0; i < request->members.count; i++) {
		members[i].parent = trace_members_find_parent(&request->members, &members[i]);
		if (members[i].event->ts != TRACE_NONE)
			start = TRACE_MIN(start, members[i].event->ts);
	}
	request->order.count = 0;
	for (size_t i = 0; i < request->members.count; i++) {
		find_path(request, &members[i], diag);
		while (request->order.count > 0) {
			struct member *member = request->order.items[--request->order.count];

			supply_times(member, start != INT64_MAX ? start : 0, diag);
			if (place(request, member, arena, diag) < 0)
				return -1;
		}
	}
	return 0;
}

/* What was counted when a span was first read travels in its stream, and is not counted again. */
static void
count_repairs(const struct member *member, struct trace_diagnostics *diag)
{
	const struct trace_event *span = member->event;

	if (member->parent == NULL) {
		if (member->is_raw && member->parent_id != 0)
			trace_diagnostics_count(diag, TRACE_COUNT_MISSING_PARENTS, 1);
		return;
	}
	if (member->was_orphan && diag->counts[TRACE_COUNT_MISSING_PARENTS] > 0)
		diag->counts[TRACE_COUNT_MISSING_PARENTS]--;

	const struct trace_event *parent = member->parent->event;
	int64_t overhang_ns =
	    trace_subtract_clamped(trace_event_end(span), trace_event_end(parent));

	if ((member->is_raw || member->was_orphan) &&
	    (span->ts < parent->ts || overhang_ns > trace_span_slack_ns(span->ts, parent->ts)) &&
	    (parent->flags & TRACE_FLAG_UNFINISHED) == 0 &&
	    trace_event_note(span, TRACE_NOTE_DETACHED) == TRACE_NONE)
		trace_diagnostics_count(diag, TRACE_COUNT_STRAY_CHILDREN, 1);
}

/* Takes the union of each span's children, cut to the span, off its self time. */
static void
subtract_children(struct request *request)
{
	for (size_t i = 0; i < request->members.count; i++) {
		struct member *member = &request->members.items[i];

		if (member->parent != NULL && member->event->dur > 0)
			*TRACE_PUSH(request->order) = member;
	}
	sort_by_start(request->order.items, request->order.count);
	for (size_t i = 0; i < request->order.count; i++) {
		const struct trace_event *child = request->order.items[i]->event;
		struct member *parent = request->order.items[i]->parent;
		int64_t from = TRACE_MAX(child->ts, parent->covered_until);
		int64_t to = TRACE_MIN(trace_event_end(child), trace_event_end(parent->event));

		if (from < to) {
			parent->event->self -= to - from;
			parent->covered_until = to;
		}
	}
}

/*
 * Makes a link a flow, from the last moment of the cause that is no later than the effect's start.
 * Without its cause it stays a lone, linked point, which a later merge can complete.
 */
static void
add_flow(const struct request *request, struct trace_event *end, struct trace_batch *out)
{
	const struct member *member =
	    trace_members_find_span(&request->members, end->link->cause_id, end->ts);
	int64_t effect_end = trace_event_end(end);

	end->dur = TRACE_NONE;
	if (member == NULL) {
		trace_batch_add(out, end);
		return;
	}

	const struct trace_event *cause = member->event;
	int64_t cause_id = trace_slice_id(cause), effect_id = end->link->slice_id;
	char id[TRACE_NUMBER_MAX_BYTES];

	end->flags &= (uint16_t)~TRACE_FLAG_LINKED;
	end->id = trace_text_new(out->arena,
	    trace_str_between(
		id, trace_write_uint(id, trace_hash_mix((uint64_t)cause_id, (uint64_t)effect_id))));

	struct trace_event *start = trace_batch_add(out, end);

	start->phase = 's';
	start->ts = TRACE_MAX(cause->ts, TRACE_MIN(end->ts, trace_event_end(cause)));
	start->track = cause->track;
	start->args = start->extra = NULL;
	start->link = trace_link_new(out->arena, (struct trace_link){ .slice_id = cause_id });
	end->ts = TRACE_MIN(TRACE_MAX(end->ts, start->ts), effect_end);
	end->link = trace_link_new(out->arena,
	    (struct trace_link){
		effect_id, cause_id, TRACE_MAX(trace_subtract_clamped(end->ts, start->ts), 0) });
	trace_batch_add(out, end);
}

int
trace_request_nest(struct request *request, struct trace_event *events, size_t count,
    struct trace_batch *out, struct trace_diagnostics *diag)
{
	trace_members_list(&request->members, events, count, out->arena);
	if (place_all(request, out->arena, diag) < 0)
		return -1;
	subtract_children(request);
	for (size_t i = 0; i < request->members.count; i++) {
		const struct member *member = &request->members.items[i];

		if (member->event->type == TRACE_TYPE_SLICE)
			count_repairs(member, diag);
		trace_batch_add(out, member->event);
	}
	for (size_t i = 0; i < count; i++) {
		if (events[i].type == TRACE_TYPE_FLOW)
			add_flow(request, &events[i], out);
	}
	return 0;
}

void
trace_request_free(struct request *request)
{
	trace_members_free(&request->members);
	free((void *)request->order.items);
}
