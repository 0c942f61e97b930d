#include "import/ftrace/threads.h"

enum { MAX_TRACKS_BYTES = 4 << 20 };

struct trace_blank_track {
	struct trace_track track;
	struct trace_blank_track *next;
};

struct trace_ftrace_thread {
	int32_t tid, pid;
	uint64_t open_slices;
	int64_t
	    since; /* when it took over the tid, until a meta event has said so; or TRACE_NONE */
	int64_t dead_since; /* or TRACE_NONE */
	enum trace_name_source name_source;
	bool has_new_name; /* that no meta event has stated yet */
	bool is_pending;   /* it is among the pending_names, which wait for their pids */
	bool has_events;
	uint8_t name_len;
	char name[64];
};

struct trace_mention *
trace_mention_add(struct trace_mentions *mentions, int32_t tid)
{
	struct trace_mention *mention = TRACE_PUSH(mentions->all);

	*mention = (struct trace_mention){ .tid = tid };
	trace_map_put(&mentions->latest, trace_key_of_id(tid))->number = mentions->all.count;
	return mention;
}

void
trace_mention_death(struct trace_mentions *mentions, int32_t tid, int64_t ts)
{
	*TRACE_PUSH(mentions->all) =
	    (struct trace_mention){ .tid = tid, .is_dead = true, .ts = ts };
	trace_map_remove(&mentions->latest, trace_key_of_id(tid));
}

const struct trace_track *
trace_mention_track(struct trace_mentions *mentions, struct trace_mention *mention,
    struct trace_builder *builder, int32_t cpu)
{
	struct trace_map_slot *slot = trace_map_put(&mentions->tracks,
	    trace_hash_mix((uint64_t)(mention - mentions->all.items), (uint64_t)cpu));

	if (slot->object == NULL) {
		struct trace_blank_track *blank =
		    trace_arena_alloc(trace_builder_batch(builder)->arena, sizeof(*blank));

		*blank = (struct trace_blank_track){ .track.cpu = cpu, .next = mention->tracks };
		mention->tracks = blank;
		slot->object = &blank->track;
	}
	return slot->object;
}

void
trace_mentions_free(struct trace_mentions *mentions)
{
	free(mentions->all.items);
	trace_map_free(&mentions->latest);
	trace_map_free(&mentions->tracks);
}

static int32_t
pid_or_tid(const struct trace_ftrace_thread *thread)
{
	return thread->pid != 0 ? thread->pid : thread->tid;
}

static bool
is_named(const struct trace_ftrace_threads *threads, uint64_t key)
{
	return threads->named != NULL && trace_map_find(threads->named, key) != NULL;
}

static void
add_name_events(const struct trace_ftrace_threads *threads, struct trace_ftrace_thread *thread,
    struct trace_builder *builder)
{
	struct trace_str name = { thread->name, thread->name_len };

	if (thread->has_new_name && thread->name_source != TRACE_NAME_NONE) {
		const struct trace_track *track =
		    trace_builder_thread(builder, pid_or_tid(thread), thread->tid, -1);

		if (!is_named(threads, track->key))
			trace_builder_name_thread(builder, track, thread->since, name);
		thread->since = TRACE_NONE;
		if (thread->pid > 0 && thread->pid == thread->tid &&
		    !is_named(threads, track->process_key))
			trace_builder_name(builder, track, "process_name", name);
	}
	thread->has_new_name = false;
}

static void
learn_name(struct trace_ftrace_thread *thread, const struct trace_mention *mention)
{
	/* Tid 0 stands for the idle task of every CPU, and each of those has its own name. */
	struct trace_str name = mention->tid != 0 ? mention->name : TRACE_STR("<idle>");

	if (mention->name_source == TRACE_NAME_NONE || mention->name_source < thread->name_source)
		return;
	name.len = TRACE_MIN(name.len, sizeof(thread->name));
	thread->name_source = mention->name_source;
	if (trace_str_equal(name, (struct trace_str){ thread->name, thread->name_len }))
		return;
	memcpy(thread->name, name.bytes, name.len);
	thread->name_len = (uint8_t)name.len;
	thread->has_new_name = true;
}

/* Gives the tid to a new thread. */
static void
start_thread(const struct trace_ftrace_threads *threads, struct trace_ftrace_thread *thread,
    int64_t ts, struct trace_builder *builder)
{
	bool was_named = thread->name_source != TRACE_NAME_NONE;

	add_name_events(threads, thread, builder);
	*thread = (struct trace_ftrace_thread){ thread->tid, .since = was_named ? ts : TRACE_NONE,
		.dead_since = TRACE_NONE, .is_pending = thread->is_pending };
}

static void
learn(const struct trace_ftrace_threads *threads, struct trace_ftrace_thread *thread,
    const struct trace_mention *mention, struct trace_builder *builder)
{
	if (mention->is_dead)
		thread->dead_since = mention->ts;
	else if (mention->is_new)
		start_thread(threads, thread, mention->ts, builder);
	/* A thread still writes lines during its last switch, but no scheduler event names it. */
	else if (thread->dead_since != TRACE_NONE && mention->name_source == TRACE_NAME_PAYLOAD)
		start_thread(threads, thread, thread->dead_since, builder);
	/* An open slice holds its thread in one process, or its end would not find it. */
	if (mention->pid != 0 && mention->pid != thread->pid && thread->open_slices == 0) {
		/* Its earlier events stay on the track that they have, which needs the name too. */
		if (thread->pid != 0 || thread->has_events)
			add_name_events(threads, thread, builder);
		thread->pid = mention->pid;
		thread->has_new_name = true;
	}
	thread->open_slices -= TRACE_MIN(thread->open_slices, mention->closed);
	thread->open_slices += mention->opened;
	learn_name(thread, mention);
}

static struct trace_ftrace_thread *
thread_of(struct trace_ftrace_threads *threads, int32_t tid)
{
	struct trace_map_slot *slot = trace_map_put(&threads->by_tid, trace_key_of_id(tid));

	if (slot->pointer == NULL) {
		struct trace_ftrace_thread *thread = TRACE_NEW(struct trace_ftrace_thread);

		thread->tid = tid;
		thread->since = thread->dead_since = TRACE_NONE;
		slot->pointer = thread;
	}
	return slot->pointer;
}

static void
fill_tracks(struct trace_ftrace_threads *threads, const struct trace_ftrace_thread *thread,
    const struct trace_mention *mention, struct trace_builder *builder)
{
	for (struct trace_blank_track *at = mention->tracks; at != NULL; at = at->next) {
		at->track = *trace_builder_thread(
		    &threads->tracks, pid_or_tid(thread), thread->tid, at->track.cpu);
		trace_arena_keep(builder->batch->arena, threads->tracks.batch->arena);
	}
}

void
trace_ftrace_threads_resolve(struct trace_ftrace_threads *threads, struct trace_mentions *mentions,
    struct trace_builder *builder)
{
	for (size_t i = 0; i < mentions->all.count; i++) {
		const struct trace_mention *mention = &mentions->all.items[i];
		struct trace_ftrace_thread *thread = thread_of(threads, mention->tid);

		learn(threads, thread, mention, builder);
		fill_tracks(threads, thread, mention, builder);
		thread->has_events |= mention->tracks != NULL;
		if (thread->has_new_name && thread->pid != 0) {
			add_name_events(threads, thread, builder);
		} else if (thread->has_new_name && !thread->is_pending) {
			thread->is_pending = true;
			*TRACE_PUSH(threads->pending_names) = thread;
		}
	}
	if (threads->tracks.batch != NULL && threads->tracks.batch->arena->bytes > MAX_TRACKS_BYTES)
		trace_builder_free(&threads->tracks);
	mentions->all.count = 0;
	trace_map_clear(&mentions->latest);
	trace_map_clear(&mentions->tracks);
}

int32_t
trace_ftrace_pid_of(const struct trace_ftrace_threads *threads, int32_t tid)
{
	const struct trace_ftrace_thread *thread =
	    trace_map_get(&threads->by_tid, trace_key_of_id(tid));

	return thread != NULL ? pid_or_tid(thread) : tid;
}

void
trace_ftrace_threads_flush_names(
    struct trace_ftrace_threads *threads, struct trace_builder *builder)
{
	for (size_t i = 0; i < threads->pending_names.count; i++) {
		threads->pending_names.items[i]->is_pending = false;
		add_name_events(threads, threads->pending_names.items[i], builder);
	}
	threads->pending_names.count = 0;
}

void
trace_ftrace_threads_free(struct trace_ftrace_threads *threads)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&threads->by_tid, slot)) != NULL;)
		free(slot->pointer);
	trace_map_free(&threads->by_tid);
	trace_builder_free(&threads->tracks);
	free((void *)threads->pending_names.items);
}
