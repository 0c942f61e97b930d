#include "stream/names.h"

#include "base/map.h"
#include "model/merged_input.h"
#include "model/sched.h"
#include "model/value.h"

/* The name of a thread or process whose id went to another at a time. */
struct former_name {
	const struct trace_text *name;
	int64_t until;
	const struct former_name *earlier;
};

struct namer {
	struct trace_stage stage;
	struct trace_arena *arena;
	struct trace_map threads, processes;               /* a key to its name, in the arena */
	struct trace_map former_threads, former_processes; /* a key to its latest former name */
	struct trace_map devices;                          /* a GPU's process to its label */
	struct trace_merged_inputs inputs;
	struct trace_buf scratch;
	struct trace_map named; /* a track's hash to its named twin, for one batch */
};

static void
set_name(struct namer *namer, struct trace_map *names, uint64_t key, struct trace_str name)
{
	struct trace_map_slot *slot = trace_map_put(names, key);

	if (trace_text_hash(slot->object) == trace_hash(name))
		return;
	slot->object = trace_text_new(namer->arena, name);
	trace_map_clear(&namer->named);
}

static void
retire_name(struct namer *namer, struct trace_map *former, const struct trace_map *names,
    uint64_t key, int64_t until)
{
	const struct trace_text *name = trace_map_get(names, key);

	if (name == NULL)
		return;

	struct trace_map_slot *slot = trace_map_put(former, key);
	struct former_name *retired = trace_arena_alloc(namer->arena, sizeof(*retired));

	*retired = (struct former_name){ name, until, slot->object };
	slot->object = retired;
}

/* NULL if the id had its present owner at that time. */
static const struct trace_text *
former_name_at(const struct trace_map *former, uint64_t key, int64_t ts)
{
	const struct trace_text *name = NULL;

	for (const struct former_name *at = trace_map_get(former, key);
	     at != NULL && ts < at->until; at = at->earlier)
		name = at->name;
	return name;
}

/* A CPU's track is named for the thread that runs on it. */
static uint64_t
thread_key(const struct trace_track *track)
{
	return trace_hash_mix(track->process_key, track->tid->hash);
}

/* Kineto gives a GPU the name of the host's process, and only its label says what it is. */
static const struct trace_text *
process_name(struct namer *namer, struct trace_arena *arena, const struct trace_track *track)
{
	const struct trace_text *device = trace_map_get(&namer->devices, track->process_key);

	if (device == NULL || track->rank == 0)
		return device != NULL ? device
				      : trace_map_get(&namer->processes, track->process_key);
	namer->scratch.len = 0;
	trace_buf_printf(&namer->scratch, "%s of rank %u", device->bytes, track->rank - 1);
	return trace_text_new(arena, trace_buf_str(&namer->scratch));
}

static void
learn(struct namer *namer, const struct trace_event *meta)
{
	struct trace_str kind = trace_text_str(meta->label->name);
	struct trace_str name =
	    trace_value_text(trace_value_member(trace_text_str(meta->args), TRACE_STR("name")));

	if (trace_event_names_new_thread(meta)) {
		const struct trace_track *track = meta->track;

		retire_name(namer, &namer->former_threads, &namer->threads, track->key, meta->ts);
		if (track->pid->hash == track->tid->hash)
			retire_name(namer, &namer->former_processes, &namer->processes,
			    track->process_key, meta->ts);
	}
	if (name.len > 0 && trace_str_is(kind, "thread_name"))
		set_name(namer, &namer->threads, meta->track->key, name);
	else if (name.len > 0 && trace_str_is(kind, "process_name"))
		set_name(namer, &namer->processes, meta->track->process_key, name);
	name =
	    trace_value_text(trace_value_member(trace_text_str(meta->args), TRACE_STR("labels")));
	if (trace_str_is(kind, "process_labels") && trace_str_starts_with(name, TRACE_STR("GPU ")))
		set_name(namer, &namer->devices, meta->track->process_key, name);
}

static const struct trace_track *
with_names(struct namer *namer, struct trace_arena *arena, const struct trace_track *track)
{
	struct trace_map_slot *slot = trace_map_put(&namer->named, track->hash);

	if (slot->object != NULL)
		return slot->object;

	struct trace_track named = *track;
	struct trace_merged_input input = trace_merged_input_of(&namer->inputs, track);

	if (named.thread_name == NULL)
		named.thread_name = trace_map_get(&namer->threads, thread_key(track));
	if (input.number != 0 || input.rank != 0) {
		named.merged_input = input.number;
		named.rank = input.rank;
	}
	if (named.process_name == NULL)
		named.process_name = process_name(namer, arena, &named);
	return slot->object = trace_track_new(arena, &named);
}

/* Takes a track as it came and as it was named, and gives it the names of its owners at ts. */
static const struct trace_track *
with_former_names(const struct namer *namer, struct trace_arena *arena,
    const struct trace_track *track, const struct trace_track *named, int64_t ts)
{
	const struct trace_text *thread = track->thread_name == NULL
	    ? former_name_at(&namer->former_threads, thread_key(track), ts)
	    : NULL;
	const struct trace_text *process = track->process_name == NULL
	    ? former_name_at(&namer->former_processes, track->process_key, ts)
	    : NULL;

	if (thread == NULL && process == NULL)
		return named;

	struct trace_track members = *named;

	members.thread_name = thread != NULL ? thread : named->thread_name;
	members.process_name = process != NULL ? process : named->process_name;
	return trace_track_new(arena, &members);
}

static int
namer_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct namer *namer = (struct namer *)stage;
	const struct trace_track *last = NULL, *last_named = NULL;

	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		if (event->type == TRACE_TYPE_META) {
			if (trace_merged_inputs_learn(&namer->inputs, event))
				trace_map_clear(&namer->named);
			else if (event->phase != TRACE_META_MEMBER)
				learn(namer, event);
			last = NULL;
		}
		if (last == NULL || event->track != last) {
			last = event->track;
			last_named = with_names(namer, batch->arena, last);
		}
		event->track = last_named;
		if (namer->former_threads.count > 0 && trace_type_has_time(event->type))
			event->track =
			    with_former_names(namer, batch->arena, last, last_named, event->ts);
	}
	trace_arena_keep(batch->arena, namer->arena);
	trace_map_clear(&namer->named);
	return trace_stage_pass(stage, batch);
}

static void
namer_free(struct trace_stage *stage)
{
	struct namer *namer = (struct namer *)stage;

	trace_arena_release(namer->arena);
	trace_map_free(&namer->threads);
	trace_map_free(&namer->processes);
	trace_map_free(&namer->former_threads);
	trace_map_free(&namer->former_processes);
	trace_map_free(&namer->devices);
	trace_merged_inputs_free(&namer->inputs);
	trace_buf_free(&namer->scratch);
	trace_map_free(&namer->named);
	free(namer);
}

struct trace_stage *
trace_namer_new(void)
{
	struct namer *namer = TRACE_NEW(struct namer);

	namer->stage = (struct trace_stage){
		.push = namer_push, .free = namer_free, .gives = TRACE_NEED_NAMES
	};
	namer->arena = trace_arena_new(0);
	return &namer->stage;
}
