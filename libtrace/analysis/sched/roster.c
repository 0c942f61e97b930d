#include "analysis/sched/roster.h"

#include "model/value.h"

/* Thousands of inputs may each name one thread, so this much is all that a roster starts with. */
enum { FIRST_BYTES = 320 };

static struct trace_track *
find_or_add(struct trace_roster *roster, struct trace_str tid, const struct trace_track *like)
{
	struct trace_map_slot *slot = trace_map_put(&roster->by_tid, trace_hash(tid));

	if (slot->pointer != NULL)
		return slot->pointer;
	if (roster->arena == NULL)
		roster->arena = trace_arena_new(FIRST_BYTES);

	const struct trace_text *id = trace_text_new(roster->arena, tid);

	slot->object = trace_track_new(roster->arena,
	    &(struct trace_track){ .pid = id,
		.tid = id,
		.input_name = trace_text_copy(roster->arena, like->input_name),
		.input = like->input,
		.cpu = -1,
		.traits = like->traits & TRACE_TRACK_SAME_HOST });
	return slot->pointer;
}

void
trace_roster_learn(struct trace_roster *roster, const struct trace_event *meta)
{
	if (meta->phase != TRACE_META_CHROME ||
	    !trace_str_is(trace_text_str(meta->label->name), "thread_name"))
		return;

	const struct trace_track *named = meta->track;
	struct trace_track *track = find_or_add(roster, trace_text_str(named->tid), named);
	struct trace_str name =
	    trace_value_text(trace_value_member(trace_text_str(meta->args), TRACE_STR("name")));
	struct trace_track members = *track;

	/* A pid that equals the tid may be a mere stand-in, so it does not replace another. */
	if (named->pid->hash != named->tid->hash)
		members.pid = trace_text_copy(roster->arena, named->pid);
	else if (track->pid->hash != track->tid->hash)
		return;
	members.thread_name = trace_text_new(roster->arena, name);
	*track = *trace_track_new(roster->arena, &members);
}

const struct trace_track *
trace_roster_thread(struct trace_roster *roster, int32_t tid, const struct trace_track *like)
{
	char text[TRACE_NUMBER_MAX_BYTES];

	return find_or_add(roster, trace_str_between(text, trace_write_int(text, tid)), like);
}

void
trace_roster_free(struct trace_roster *roster)
{
	trace_map_free(&roster->by_tid);
	trace_arena_release(roster->arena);
}
