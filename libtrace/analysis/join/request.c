#include "analysis/join/request.h"

#include "base/limits.h"
#include "model/notes.h"
#include "model/spans.h"
#include "model/value.h"

enum { MAX_FRAGMENTS = 32 };

/* Most requests have no more members than this, and an insertion sort beats qsort() on them. */
enum { FEW_MEMBERS = 32 };

/* A span, or an event of one. */
struct member {
	struct trace_event *event;
	int64_t id, parent_id; /* as stated; parent_id is 0 for none */
	struct member *parent; /* NULL for a root */
	int64_t covered_until; /* by the children that have been taken off its self time */
	enum { UNPLACED, ON_PATH, PLACED } state;
	bool is_raw, was_orphan;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Zipkin lets a span be reported in parts, of which only one has its times. */
static bool
is_fragment(const struct trace_event *event)
{
	return event->type == TRACE_TYPE_SLICE &&
	    (event->ts == TRACE_NONE || event->dur == TRACE_NONE);
}

/* By id. Those that share one go by their starts, and then by their content, never as they came. */
static int
compare_ids(const void *left, const void *right)
{
	const struct member *one = left, *other = right;

	if (one->id != other->id)
		return COMPARE(one->id, other->id);

	const struct trace_event *a = one->event, *b = other->event;
	const int orders[] = { COMPARE(is_fragment(a), is_fragment(b)), COMPARE(a->ts, b->ts),
		COMPARE(b->dur, a->dur), COMPARE(a->label->hash, b->label->hash),
		COMPARE(one->parent_id, other->parent_id),
		COMPARE(a->track->pid->hash, b->track->pid->hash),
		COMPARE(trace_text_hash(a->args), trace_text_hash(b->args)) };

	for (size_t i = 0; i < TRACE_COUNT_OF(orders); i++) {
		if (orders[i] != 0)
			return orders[i];
	}
	return COMPARE(a->track->input, b->track->input);
}

static void
sort_members(struct request *request)
{
	struct member *members = request->members.items;

	if (request->members.count > FEW_MEMBERS) {
		qsort(members, request->members.count, sizeof(*members), compare_ids);
		return;
	}
	for (size_t i = 1, at; i < request->members.count; i++) {
		struct member member = members[i];

		for (at = i; at > 0 && compare_ids(&members[at - 1], &member) > 0; at--)
			members[at] = members[at - 1];
		members[at] = member;
	}
}

static void
list_members(struct request *request, struct trace_event *events, size_t count)
{
	request->members.count = 0;
	request->may_have_halves = false;
	for (struct trace_event *event = events; event < events + count; event++) {
		if (event->type == TRACE_TYPE_FLOW)
			continue;

		const struct trace_ancestry *above = event->ancestry->parent;

		*TRACE_PUSH(request->members) = (struct member){ .event = event,
			.id = event->ancestry->slice_id,
			.parent_id = above != NULL ? above->slice_id : 0,
			.is_raw = trace_span_is_raw(event),
			.was_orphan = event->stack != NULL && event->depth == 0 && above != NULL };
		request->may_have_halves |= !trace_span_is_raw(event);
	}
	sort_members(request);
}

static bool
is_of_kind(const struct trace_event *span, const char *kind)
{
	return trace_str_is(trace_text_str(span->label->cat), kind);
}

/* The slice id of the half that the event's service has of a client's span. */
static int64_t
server_half_id(int64_t client_id, const struct trace_event *event)
{
	return trace_span_slice_id((uint64_t)client_id, event->track->pid->hash);
}

/*
 * Under B3 propagation a server reuses the span id of its client, and not all servers say so. Here
 * the server's half gets an id of its own, under the client. A fragment seldom has a kind, so it
 * goes by its service. Gives whether any of the members, which share an id, has moved.
 */
static bool
split_call(struct member *members, size_t count)
{
	const struct trace_event *client = NULL;
	bool has_moved = false;

	for (size_t i = 0; i < count && client == NULL; i++)
		client = is_of_kind(members[i].event, "client") ? members[i].event : NULL;
	for (struct member *member = members; client != NULL && member < members + count;
	     member++) {
		const struct trace_event *span = member->event;

		if (is_of_kind(span, "server") ||
		    (is_fragment(span) && span->track->pid->hash != client->track->pid->hash)) {
			member->parent_id = member->id;
			member->id = server_half_id(member->id, span);
			has_moved = true;
		}
	}
	return has_moved;
}

static void
split_calls(struct request *request)
{
	struct member *members = request->members.items;
	bool has_moved = false;

	for (size_t at = 0, end = 0; at < request->members.count; at = end) {
		while (end < request->members.count && members[end].id == members[at].id)
			end++;
		has_moved |= end - at > 1 && split_call(members + at, end - at);
	}
	if (has_moved)
		sort_members(request);
	request->may_have_halves |= has_moved;
}

static void
absorb(struct request *request, struct member *whole, const struct member *fragment,
    struct trace_arena *arena)
{
	struct trace_event *span = whole->event;
	const struct trace_event *part = fragment->event;

	if (span->ts == TRACE_NONE)
		span->ts = part->ts;
	if (span->dur == TRACE_NONE)
		span->dur = part->dur;
	if (span->label->name == NULL)
		span->label = part->label;
	if (whole->parent_id == 0)
		whole->parent_id = fragment->parent_id;
	if (part->args != NULL)
		span->args = span->args != NULL
		    ? trace_text_merge(arena, &request->scratch, part->args, span->args)
		    : part->args;
}

/* Each merge copies the span's arguments, so after very many a fragment counts as a repeated id. */
static void
merge_fragments(struct request *request, struct trace_arena *arena)
{
	struct member *members = request->members.items;
	size_t kept = 0, merged = 0;

	for (size_t i = 0; i < request->members.count; i++) {
		if (kept > 0 && members[kept - 1].id == members[i].id &&
		    is_fragment(members[i].event) && merged++ < MAX_FRAGMENTS) {
			absorb(request, &members[kept - 1], &members[i], arena);
		} else {
			members[kept++] = members[i];
			merged = 0;
		}
	}
	request->members.count = kept;
}

/* How many members have a lesser id, or that id and a start before ts. */
static size_t
count_before(const struct request *request, int64_t id, int64_t ts)
{
	const struct member *members = request->members.items;
	size_t low = 0, count = request->members.count;

	/* Ids are random, so a branch on them would be mispredicted half of the time. */
	for (; count > 1; count -= count / 2)
		low += members[low + count / 2 - 1].id < id ? count / 2 : 0;
	low += count > 0 && members[low].id < id;
	for (size_t high = ts != TRACE_NONE ? request->members.count : low; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (members[middle].id == id && members[middle].event->ts < ts)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The span with that id, or NULL. Of several, it is the one that had started last at ts. */
static struct member *
find_span(const struct request *request, int64_t id, int64_t ts)
{
	struct member *members = request->members.items;
	size_t count = request->members.count, at = count_before(request, id, TRACE_NONE);

	if (at == count || members[at].id != id || members[at].event->type != TRACE_TYPE_SLICE)
		return NULL;
	if (at + 1 < count && members[at + 1].id == id) {
		size_t started = count_before(request, id, trace_add_clamped(ts, 1));

		if (started > at)
			at = count_before(request, id, members[started - 1].event->ts);
	}
	return members[at].event->type == TRACE_TYPE_SLICE ? &members[at] : NULL;
}

static struct trace_str
span_id_of(const struct trace_event *event)
{
	return trace_value_member(trace_text_str(event->args), TRACE_STR(TRACE_SPAN_ID_KEY));
}

/* Where a client and its server share a span id, the server's own children mean its half. */
static struct member *
find_parent(const struct request *request, const struct member *member)
{
	const struct trace_event *event = member->event;

	if (member->parent_id == 0)
		return NULL;

	struct member *server = request->may_have_halves
	    ? find_span(request, server_half_id(member->parent_id, event), event->ts)
	    : NULL;

	return server != NULL && !trace_str_equal(span_id_of(event), span_id_of(server->event))
	    ? server
	    : find_span(request, member->parent_id, event->ts);
}

/* The id of a member's slice. One whose stated id is taken gets the next free one of a series. */
static int64_t
unique_id(struct request *request, const struct member *member, struct trace_diagnostics *diag)
{
	if (member == request->members.items || member[-1].id != member->id)
		return member->id;

	uint64_t *tries = &trace_map_put(&request->new_ids, (uint64_t)member->id)->number;

	if (member->event->type == TRACE_TYPE_SLICE)
		trace_diagnostics_count(diag, TRACE_COUNT_REPEATED_SPANS, 1);
	for (;;) {
		int64_t id = trace_span_slice_id(++*tries, (uint64_t)member->id);
		size_t at = count_before(request, id, TRACE_NONE);

		if (at == request->members.count || request->members.items[at].id != id)
			return id;
	}
}

/* By start, and the longer first. */
static int
compare_starts(const void *left, const void *right)
{
	const struct member *a = *(struct member *const *)left, *b = *(struct member *const *)right;

	if (a->event->ts != b->event->ts)
		return COMPARE(a->event->ts, b->event->ts);
	return a->event->dur != b->event->dur ? COMPARE(b->event->dur, a->event->dur)
					      : COMPARE(a, b);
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

	if (is_fragment(event)) {
		event->flags |= TRACE_FLAG_UNFINISHED;
		event->dur = TRACE_MAX(event->dur, 0);
		trace_diagnostics_count(diag, TRACE_COUNT_UNFINISHED_SLICES, 1);
	}
	if (event->ts == TRACE_NONE)
		event->ts = member->parent != NULL ? member->parent->event->ts : request_start;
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
	event->ancestry = trace_ancestry_new(arena, above, unique_id(request, member, diag));
	event->self = event->dur;
	event->flags &= (uint16_t)~TRACE_FLAG_STATED;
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
		members[i].parent = find_parent(request, &members[i]);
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
	const struct member *member = find_span(request, end->link->cause_id, end->ts);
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
	list_members(request, events, count);
	split_calls(request);
	merge_fragments(request, out->arena);
	trace_map_free(&request->new_ids);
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
	free(request->members.items);
	free((void *)request->order.items);
	trace_map_free(&request->new_ids);
	trace_buf_free(&request->scratch);
}
