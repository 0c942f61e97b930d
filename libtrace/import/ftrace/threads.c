#include "import/ftrace/threads.h"

enum { MAX_TRACKS_BYTES = 4 << 20 };

struct trace_blank_track {
	struct trace_track track;
	struct trace_blank_track *next;
};

struct trace_ftrace_thread {
	int32_t tid, pid;
	uint64_t open_slices;
	enum trace_name_source name_source;
	bool is_untold, is_listed;
	uint8_t name_len;
	char name[64];
};

struct trace_sighting *
trace_sighting_add(struct trace_sightings *sightings, int32_t tid)
{
	struct trace_sighting *sighting = TRACE_PUSH(sightings->all);

	*sighting = (struct trace_sighting){ .tid = tid };
	trace_map_put(&sightings->latest, trace_key_of_id(tid))->number = sightings->all.count;
	return sighting;
}

const struct trace_track *
trace_sighting_track(struct trace_sightings *sightings, struct trace_sighting *sighting,
    struct trace_builder *builder, int32_t cpu)
{
	struct trace_map_slot *slot = trace_map_put(&sightings->tracks,
	    trace_hash_mix((uint64_t)(sighting - sightings->all.items), (uint64_t)cpu));

	if (slot->object == NULL) {
		struct trace_blank_track *blank =
		    trace_arena_alloc(trace_builder_batch(builder)->arena, sizeof(*blank));

		*blank = (struct trace_blank_track){ .track.cpu = cpu, .next = sighting->tracks };
		sighting->tracks = blank;
		slot->object = &blank->track;
	}
	return slot->object;
}

void
trace_sightings_free(struct trace_sightings *sightings)
{
	free(sightings->all.items);
	trace_map_free(&sightings->latest);
	trace_map_free(&sightings->tracks);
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
tell(const struct trace_ftrace_threads *threads, struct trace_ftrace_thread *thread,
    struct trace_builder *builder)
{
	struct trace_str name = { thread->name, thread->name_len };

	if (thread->is_untold && thread->name_source != TRACE_NAME_NONE) {
		const struct trace_track *track =
		    trace_builder_thread(builder, pid_or_tid(thread), thread->tid, -1);

		if (!is_named(threads, track->key))
			trace_builder_name(builder, track, "thread_name", name);
		if (thread->pid > 0 && thread->pid == thread->tid &&
		    !is_named(threads, track->process_key))
			trace_builder_name(builder, track, "process_name", name);
	}
	thread->is_untold = false;
}

static void
learn_name(struct trace_ftrace_thread *thread, const struct trace_sighting *sighting)
{
	/* Tid 0 stands for the idle task of every CPU, and each of those has its own name. */
	struct trace_str name = sighting->tid != 0 ? sighting->name : TRACE_STR("<idle>");

	if (sighting->name_source == TRACE_NAME_NONE || sighting->name_source < thread->name_source)
		return;
	name.len = TRACE_MIN(name.len, sizeof(thread->name));
	thread->name_source = sighting->name_source;
	if (trace_str_equal(name, (struct trace_str){ thread->name, thread->name_len }))
		return;
	memcpy(thread->name, name.bytes, name.len);
	thread->name_len = (uint8_t)name.len;
	thread->is_untold = true;
}

static void
learn(const struct trace_ftrace_threads *threads, struct trace_ftrace_thread *thread,
    const struct trace_sighting *sighting, struct trace_builder *builder)
{
	if (sighting->is_born) {
		tell(threads, thread, builder);
		*thread =
		    (struct trace_ftrace_thread){ thread->tid, .is_listed = thread->is_listed };
	}
	/* An open slice holds its thread in one process, or its end would not find it. */
	if (sighting->pid != 0 && sighting->pid != thread->pid && thread->open_slices == 0) {
		if (thread->pid != 0)
			tell(threads, thread, builder);
		thread->pid = sighting->pid;
		thread->is_untold = true;
	}
	thread->open_slices -= TRACE_MIN(thread->open_slices, sighting->closed);
	thread->open_slices += sighting->opened;
	learn_name(thread, sighting);
}

static struct trace_ftrace_thread *
thread_of(struct trace_ftrace_threads *threads, int32_t tid)
{
	struct trace_map_slot *slot = trace_map_put(&threads->by_tid, trace_key_of_id(tid));

	if (slot->pointer == NULL) {
		struct trace_ftrace_thread *thread = TRACE_NEW(struct trace_ftrace_thread);

		thread->tid = tid;
		slot->pointer = thread;
	}
	return slot->pointer;
}

static void
fill_tracks(struct trace_ftrace_threads *threads, const struct trace_ftrace_thread *thread,
    const struct trace_sighting *sighting, struct trace_builder *builder)
{
	for (struct trace_blank_track *at = sighting->tracks; at != NULL; at = at->next) {
		at->track = *trace_builder_thread(
		    &threads->tracks, pid_or_tid(thread), thread->tid, at->track.cpu);
		trace_arena_keep(builder->batch->arena, threads->tracks.batch->arena);
	}
}

void
trace_ftrace_threads_settle(struct trace_ftrace_threads *threads, struct trace_sightings *sightings,
    struct trace_builder *builder)
{
	for (size_t i = 0; i < sightings->all.count; i++) {
		const struct trace_sighting *sighting = &sightings->all.items[i];
		struct trace_ftrace_thread *thread = thread_of(threads, sighting->tid);

		learn(threads, thread, sighting, builder);
		fill_tracks(threads, thread, sighting, builder);
		if (thread->is_untold && thread->pid != 0) {
			tell(threads, thread, builder);
		} else if (thread->is_untold && !thread->is_listed) {
			thread->is_listed = true;
			*TRACE_PUSH(threads->untold) = thread;
		}
	}
	if (threads->tracks.batch != NULL && threads->tracks.batch->arena->bytes > MAX_TRACKS_BYTES)
		trace_builder_free(&threads->tracks);
	sightings->all.count = 0;
	trace_map_clear(&sightings->latest);
	trace_map_clear(&sightings->tracks);
}

int32_t
trace_ftrace_pid_of(const struct trace_ftrace_threads *threads, int32_t tid)
{
	const struct trace_ftrace_thread *thread =
	    trace_map_get(&threads->by_tid, trace_key_of_id(tid));

	return thread != NULL ? pid_or_tid(thread) : tid;
}

void
trace_ftrace_threads_tell(struct trace_ftrace_threads *threads, struct trace_builder *builder)
{
	for (size_t i = 0; i < threads->untold.count; i++) {
		threads->untold.items[i]->is_listed = false;
		tell(threads, threads->untold.items[i], builder);
	}
	threads->untold.count = 0;
}

void
trace_ftrace_threads_free(struct trace_ftrace_threads *threads)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&threads->by_tid, slot)) != NULL;)
		free(slot->pointer);
	trace_map_free(&threads->by_tid);
	trace_builder_free(&threads->tracks);
	free((void *)threads->untold.items);
}
