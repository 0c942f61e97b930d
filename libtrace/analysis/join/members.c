#include "analysis/join/members.h"

#include "model/spans.h"
#include "model/value.h"

enum { MAX_FRAGMENTS = 32 };

/* By id. Those that share one go by their starts, and then by their content, never as they came. */
static int
compare_ids(const void *left, const void *right)
{
	const struct member *one = left, *other = right;

	if (one->id != other->id)
		return TRACE_COMPARE(one->id, other->id);

	const struct trace_event *a = one->event, *b = other->event;
	const int orders[] = { TRACE_COMPARE(trace_span_is_fragment(a), trace_span_is_fragment(b)),
		TRACE_COMPARE(a->ts, b->ts), TRACE_COMPARE(b->dur, a->dur),
		TRACE_COMPARE(a->label->hash, b->label->hash),
		TRACE_COMPARE(one->parent_id, other->parent_id),
		TRACE_COMPARE(a->track->pid->hash, b->track->pid->hash),
		TRACE_COMPARE(trace_text_hash(a->args), trace_text_hash(b->args)) };

	for (size_t i = 0; i < TRACE_COUNT_OF(orders); i++) {
		if (orders[i] != 0)
			return orders[i];
	}
	return TRACE_COMPARE(a->track->input, b->track->input);
}

static void
sort_members(struct member_list *list)
{
	struct member *members = list->items;

	if (list->count > FEW_MEMBERS) {
		qsort(members, list->count, sizeof(*members), compare_ids);
		return;
	}
	for (size_t i = 1, at; i < list->count; i++) {
		struct member member = members[i];

		for (at = i; at > 0 && compare_ids(&members[at - 1], &member) > 0; at--)
			members[at] = members[at - 1];
		members[at] = member;
	}
}

static void
list_members(struct member_list *list, struct trace_event *events, size_t count)
{
	list->count = 0;
	list->may_have_halves = false;
	for (struct trace_event *event = events; event < events + count; event++) {
		if (event->type == TRACE_TYPE_FLOW)
			continue;

		const struct trace_ancestry *above = event->ancestry->parent;

		*TRACE_PUSH(*list) = (struct member){ .event = event,
			.id = event->ancestry->slice_id,
			.parent_id = above != NULL ? above->slice_id : 0,
			.is_raw = trace_span_is_raw(event),
			.was_orphan = event->stack != NULL && event->depth == 0 && above != NULL };
		list->may_have_halves |= !trace_span_is_raw(event);
	}
	sort_members(list);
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
		    (trace_span_is_fragment(span) &&
			span->track->pid->hash != client->track->pid->hash)) {
			member->parent_id = member->id;
			member->id = server_half_id(member->id, span);
			has_moved = true;
		}
	}
	return has_moved;
}

static void
split_calls(struct member_list *list)
{
	struct member *members = list->items;
	bool has_moved = false;

	for (size_t at = 0, end = 0; at < list->count; at = end) {
		while (end < list->count && members[end].id == members[at].id)
			end++;
		has_moved |= end - at > 1 && split_call(members + at, end - at);
	}
	if (has_moved)
		sort_members(list);
	list->may_have_halves |= has_moved;
}

static void
absorb(struct member_list *list, struct member *whole, const struct member *fragment,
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
		    ? trace_text_merge(arena, &list->scratch, part->args, span->args)
		    : part->args;
}

/* Each merge copies the span's arguments, so after very many a fragment counts as a repeated id. */
static void
merge_fragments(struct member_list *list, struct trace_arena *arena)
{
	struct member *members = list->items;
	size_t kept = 0, merged = 0;

	for (size_t i = 0; i < list->count; i++) {
		if (kept > 0 && members[kept - 1].id == members[i].id &&
		    trace_span_is_fragment(members[i].event) && merged++ < MAX_FRAGMENTS) {
			absorb(list, &members[kept - 1], &members[i], arena);
		} else {
			members[kept++] = members[i];
			merged = 0;
		}
	}
	list->count = kept;
}

/* How many members have a lesser id, or that id and a start before ts. */
static size_t
count_before(const struct member_list *list, int64_t id, int64_t ts)
{
	const struct member *members = list->items;
	size_t low = 0, count = list->count;

	/* Ids are random, so a branch on them would be mispredicted half of the time. */
	for (; count > 1; count -= count / 2)
		low += members[low + count / 2 - 1].id < id ? count / 2 : 0;
	low += count > 0 && members[low].id < id;
	for (size_t high = ts != TRACE_NONE ? list->count : low; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (members[middle].id == id && members[middle].event->ts < ts)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct member *
trace_members_find_span(const struct member_list *list, int64_t id, int64_t ts)
{
	struct member *members = list->items;
	size_t count = list->count, at = count_before(list, id, TRACE_NONE);

	if (at == count || members[at].id != id || members[at].event->type != TRACE_TYPE_SLICE)
		return NULL;
	if (at + 1 < count && members[at + 1].id == id) {
		size_t started = count_before(list, id, trace_add_clamped(ts, 1));

		if (started > at)
			at = count_before(list, id, members[started - 1].event->ts);
	}
	return members[at].event->type == TRACE_TYPE_SLICE ? &members[at] : NULL;
}

static struct trace_str
span_id_of(const struct trace_event *event)
{
	return trace_value_member(trace_text_str(event->args), TRACE_STR(TRACE_SPAN_ID_KEY));
}

/* Where a client and its server share a span id, the server's own children mean its half. */
struct member *
trace_members_find_parent(const struct member_list *list, const struct member *member)
{
	const struct trace_event *event = member->event;

	if (member->parent_id == 0)
		return NULL;

	struct member *server = list->may_have_halves
	    ? trace_members_find_span(list, server_half_id(member->parent_id, event), event->ts)
	    : NULL;

	return server != NULL && !trace_str_equal(span_id_of(event), span_id_of(server->event))
	    ? server
	    : trace_members_find_span(list, member->parent_id, event->ts);
}

int64_t
trace_members_unique_id(
    struct member_list *list, const struct member *member, struct trace_diagnostics *diag)
{
	if (member == list->items || member[-1].id != member->id)
		return member->id;

	uint64_t *tries = &trace_map_put(&list->new_ids, (uint64_t)member->id)->number;

	if (member->event->type == TRACE_TYPE_SLICE)
		trace_diagnostics_count(diag, TRACE_COUNT_REPEATED_SPANS, 1);
	for (;;) {
		int64_t id = trace_span_slice_id(++*tries, (uint64_t)member->id);
		size_t at = count_before(list, id, TRACE_NONE);

		if (at == list->count || list->items[at].id != id)
			return id;
	}
}

void
trace_members_list(
    struct member_list *list, struct trace_event *events, size_t count, struct trace_arena *arena)
{
	list_members(list, events, count);
	split_calls(list);
	merge_fragments(list, arena);
	trace_map_free(&list->new_ids);
}

void
trace_members_free(struct member_list *list)
{
	free(list->items);
	trace_map_free(&list->new_ids);
	trace_buf_free(&list->scratch);
}
