#include "analysis/sched/thread_table.h"

#include "model/sched.h"
#include "model/value.h"

/* Thousands of inputs may each name one thread, so this much is all that a table starts with. */
enum { FIRST_BYTES = 400 };

static struct trace_known_thread *
new_thread(struct trace_thread_table *table, struct trace_str tid, const struct trace_track *like)
{
	if (table->arena == NULL)
		table->arena = trace_arena_new(FIRST_BYTES);

	struct trace_known_thread *thread = trace_arena_alloc(table->arena, sizeof(*thread));
	const struct trace_text *id = trace_text_new(table->arena, tid);

	*thread = (struct trace_known_thread){ .last = thread };
	thread->track = *trace_track_new(table->arena,
	    &(struct trace_track){ .pid = id,
		.tid = id,
		.input_name = trace_text_copy(table->arena, like->input_name),
		.input = like->input,
		.cpu = -1,
		.traits = like->traits & TRACE_TRACK_SAME_HOST });
	return thread;
}

static struct trace_known_thread *
find_or_add(struct trace_thread_table *table, struct trace_str tid, const struct trace_track *like)
{
	struct trace_map_slot *slot = trace_map_put(&table->by_tid, trace_hash(tid));

	if (slot->pointer == NULL)
		slot->pointer = new_thread(table, tid, like);
	return slot->pointer;
}

/* A name is for the latest owner of the tid, unless its pid shows that it is for the first. */
static struct trace_known_thread *
thread_meant(struct trace_known_thread *first, const struct trace_track *named)
{
	const struct trace_track *latest = &first->last->track;
	bool is_elsewhere =
	    latest->pid->hash != latest->tid->hash && latest->pid->hash != named->pid->hash;

	return is_elsewhere && first->track.pid->hash == named->pid->hash ? first : first->last;
}

void
trace_thread_table_learn(struct trace_thread_table *table, const struct trace_event *meta)
{
	if (meta->phase != TRACE_META_CHROME ||
	    !trace_str_is(trace_text_str(meta->label->name), "thread_name"))
		return;

	const struct trace_track *named = meta->track;
	struct trace_known_thread *first = find_or_add(table, trace_text_str(named->tid), named);
	struct trace_known_thread *thread = thread_meant(first, named);

	if (trace_event_names_new_thread(meta)) {
		thread = new_thread(table, trace_text_str(named->tid), named);
		first->last->until = meta->ts;
		first->last->next = thread;
		first->last = thread;
	}

	struct trace_track members = thread->track;
	struct trace_str name =
	    trace_value_text(trace_value_member(trace_text_str(meta->args), TRACE_STR("name")));

	/* A pid that equals the tid may only stand for an unknown one, so it replaces no other. */
	if (named->pid->hash != named->tid->hash)
		members.pid = trace_text_copy(table->arena, named->pid);
	else if (members.pid->hash != members.tid->hash)
		return;
	if (name.len > 0)
		members.thread_name = trace_text_new(table->arena, name);
	thread->track = *trace_track_new(table->arena, &members);
}

const struct trace_known_thread *
trace_thread_table_find(
    struct trace_thread_table *table, int32_t tid, const struct trace_track *like)
{
	char text[TRACE_NUMBER_MAX_BYTES];

	return find_or_add(table, trace_str_between(text, trace_write_int(text, tid)), like);
}

void
trace_thread_table_free(struct trace_thread_table *table)
{
	trace_map_free(&table->by_tid);
	trace_arena_release(table->arena);
}
