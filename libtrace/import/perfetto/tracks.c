/*
 * The model's track for each of the file's. Events on a thread's track belong to that thread. Those
 * on any other are async, with an id that names the track, in the process or thread above it.
 */
#include <inttypes.h>

#include "import/perfetto/reader.h"

enum { MAX_ANCESTORS = 100 }; /* as in Perfetto; it also ends a cycle */

static bool
is_task(const struct track *track)
{
	return track->kind == TRACK_IS_THREAD || track->kind == TRACK_IS_PROCESS;
}

/* NULL for a root. */
static struct track *
parent_of(struct reader *reader, const struct track *track)
{
	return is_task(track) || track->parent_uuid == 0
	    ? NULL
	    : trace_perfetto_described_track(reader, track->parent_uuid);
}

/* The thread or process that it lies under, or else the topmost track. */
static const struct track *
owner_of(struct reader *reader, const struct track *track)
{
	for (int i = 0; i < MAX_ANCESTORS && parent_of(reader, track) != NULL; i++)
		track = parent_of(reader, track);
	return track;
}

/* A program in a pid namespace states the ids that it has there. */
static int64_t
outer_id(const struct track *task, int64_t id)
{
	return trace_perfetto_outer_tid(&task->machine->tasks, task->trusted_pid, id);
}

static const struct trace_text *
id_text(struct reader *reader, int64_t id)
{
	char text[TRACE_NUMBER_MAX_BYTES];

	return trace_text_new(reader->arena, trace_str_between(text, trace_write_int(text, id)));
}

/* A counter goes by its name, and gets an id only if another of its process has that name. */
static void
choose_id(struct reader *reader, struct track *track)
{
	struct trace_buf id = { 0 };

	if (track->is_counter &&
	    trace_map_put(&reader->counter_names,
		trace_hash_mix(track->model->process_key + track->machine->input,
		    trace_text_hash(track->name)))
		    ->number++ == 0)
		return;
	if (track->kind == TRACK_IS_OTHER && track->name != NULL && !track->is_counter) {
		trace_buf_put_str(&id, trace_text_str(track->name));
		trace_buf_putc(&id, '@');
	}
	trace_buf_printf(&id, "0x%" PRIx64, track->uuid);
	track->id = trace_text_new(reader->arena, trace_buf_str(&id));
	trace_buf_free(&id);
}

static bool
is_plain_thread(const struct track *track)
{
	return track->kind == TRACK_IS_THREAD && !track->is_counter;
}

/* As in Perfetto, a thread or process owns the tracks under it, and is no parent of theirs. */
static void
make_model(struct reader *reader, struct track *track, const struct trace_text *event_name,
    unsigned descendants)
{
	const struct track *owner = owner_of(reader, track);
	struct track *parent = parent_of(reader, track);
	struct trace_track members = { .pid = id_text(reader, outer_id(owner, owner->pid)),
		.tid = id_text(reader, outer_id(owner, owner->tid)),
		.cpu = -1,
		.traits = TRACE_TRACK_PERFETTO };

	if (parent != NULL && !is_task(parent) && descendants < TRACE_MAX_TRACK_DEPTH) {
		if (parent->model == NULL)
			make_model(reader, parent, NULL, descendants + 1);
		if (depth_of_track(parent->model) < TRACE_MAX_TRACK_DEPTH)
			members.parent = parent->model;
	}
	if (!is_plain_thread(track) || track->is_apart) {
		members.uuid = track->uuid;
		members.owner = owner->kind == TRACK_IS_THREAD ? TRACE_OWNER_THREAD
		    : owner->kind == TRACK_IS_PROCESS          ? TRACE_OWNER_PROCESS
							       : TRACE_OWNER_NOBODY;
		members.name = track->name;
	}
	if (members.name == NULL && !is_task(track))
		members.name = track->uuid == 0
		    ? trace_text_new(reader->arena, TRACE_STR("Default Track"))
		    : trace_text_copy(reader->arena, event_name);
	track->model = trace_track_new(reader->arena, &members);
	if (!is_plain_thread(track))
		choose_id(reader, track);
}

struct track *
trace_perfetto_thread_of_track(struct reader *reader, const struct track *track)
{
	const struct track *owner = owner_of(reader, track);

	return trace_perfetto_thread(
	    reader, outer_id(owner, owner->pid), outer_id(owner, owner->tid));
}

void
trace_perfetto_put_on_track(struct reader *reader, struct track *track, struct trace_event *event)
{
	/*
	 * An id of its own says where it nests, so all that it takes from the track is the thread.
	 */
	if (event->id != NULL && (!is_plain_thread(track) || track->is_apart))
		track = trace_perfetto_thread_of_track(reader, track);
	if (TRACE_UNLIKELY(track->model == NULL))
		make_model(reader, track, event->label->name, 0);
	event->track = track->model;
	if (is_plain_thread(track))
		return;
	event->id = track->id;
	event->flags |= track->id != NULL ? TRACE_FLAG_ID_QUOTED : 0;
	if (event->type != TRACE_TYPE_COUNTER) {
		event->flags |= TRACE_FLAG_ASYNC | TRACE_FLAG_ID_TRACK;
	} else if (event->label->name == NULL) {
		event->label = trace_builder_label(&reader->builder,
		    &(struct trace_label_spec){ .name = trace_text_str(track->name) });
	}
}

void
trace_perfetto_add_names(struct reader *reader, const struct track *track)
{
	const struct trace_text *name = track->task_name != NULL ? track->task_name : track->name;
	const struct trace_track *ids = track->exact_ids;
	struct trace_builder *builder = &reader->builder;

	/*
	 * An id that Perfetto cannot hold stands in for a missing name. A service's id is its name.
	 */
	if (name == NULL || !is_task(track) ||
	    (ids != NULL && trace_str_equal(trace_text_str(name), trace_text_str(ids->tid)) &&
		((ids->traits & TRACE_TRACK_SERVICE) == 0 || track->kind == TRACK_IS_THREAD)))
		return;
	if (ids == NULL)
		ids = trace_builder_thread(
		    builder, outer_id(track, track->pid), outer_id(track, track->tid), -1);
	trace_builder_name(builder, ids,
	    track->kind == TRACK_IS_THREAD ? "thread_name" : "process_name", trace_text_str(name));
}

void
trace_perfetto_free_tracks(struct reader *reader)
{
	free((void *)reader->track_order.items);
	trace_map_free(&reader->tracks);
	trace_map_free(&reader->exact_tracks);
	trace_map_free(&reader->counter_names);
}
