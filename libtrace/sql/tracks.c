#include "sql/tracks.h"

#include "base/heap.h"
#include "base/spill_map.h"
#include "model/value.h"

/* When the pools hold more tracks than this, they are forgotten, and new tracks are made. */
enum { MAX_POOLED_TRACKS = 1 << 16, ID_MAP_BYTES = 16 << 20 };

struct trace_sql_tracks {
	struct trace_sql_rows *rows;
	struct trace_sql_tasks *tasks;
	struct trace_diagnostics *diag;
	int64_t count;
	struct trace_spill_map *ids; /* by the key of a track */
	/* For each owner and name, a heap of the ids of its async tracks, by when they are free. */
	struct trace_map pools;
	size_t pooled_count;
	struct trace_buf name;
};

struct track {
	const struct trace_track *source;
	struct trace_str name, unit;
	enum trace_owner owner;
	int64_t owner_id; /* a utid, a upid or a CPU */
	bool is_counter;
};

static struct track
describe(struct trace_sql_tracks *tracks, const struct trace_track *source,
    enum trace_owner owner_if_unstated)
{
	struct track track = { .source = source,
		.name = trace_text_str(source->name),
		.owner =
		    source->owner != TRACE_OWNER_UNSTATED ? source->owner : owner_if_unstated };

	if (track.owner == TRACE_OWNER_THREAD)
		track.owner_id = trace_sql_utid(tracks->tasks, source);
	else if (track.owner == TRACE_OWNER_PROCESS)
		track.owner_id = trace_sql_upid(tracks->tasks, source);
	else if (track.owner == TRACE_OWNER_CPU)
		track.owner_id = source->cpu;
	return track;
}

static struct track
describe_slice(struct trace_sql_tracks *tracks, const struct trace_event *slice)
{
	return describe(tracks, slice->track,
	    (slice->flags & TRACE_FLAG_ASYNC) != 0 ? TRACE_OWNER_PROCESS : TRACE_OWNER_THREAD);
}

void
trace_sql_note_owner(struct trace_sql_tracks *tracks, const struct trace_event *slice)
{
	for (const struct trace_track *above = describe_slice(tracks, slice).source->parent;
	     above != NULL; above = above->parent)
		describe(tracks, above, TRACE_OWNER_NOBODY);
}

static uint64_t
key_of(const struct track *track)
{
	const struct trace_track *source = track->source;
	/* The ids of threads and processes already tell the inputs apart. */
	bool has_task = track->owner == TRACE_OWNER_THREAD || track->owner == TRACE_OWNER_PROCESS;
	uint64_t key = trace_hash_mix(has_task ? 0 : source->input, source->uuid);

	key = trace_hash_mix(key + track->owner, (uint64_t)track->owner_id);
	/* A counter's track may also be named as the parent of another, by its uuid. */
	key = trace_hash_mix(key, track->is_counter && source->uuid == 0);
	return track->name.len > 0 ? trace_hash_mix(key, trace_hash(track->name)) : key;
}

static const char *
type_of(const struct track *track)
{
	static const char *const types[][2] = {
		[TRACE_OWNER_THREAD] = { "thread_track", "thread_counter_track" },
		[TRACE_OWNER_PROCESS] = { "process_track", "process_counter_track" },
		[TRACE_OWNER_CPU] = { "cpu_track", "cpu_counter_track" },
		[TRACE_OWNER_NOBODY] = { "track", "counter_track" },
	};

	return types[track->owner][track->is_counter];
}

static struct trace_sql_value
id_if_owned_by(const struct track *track, enum trace_owner owner)
{
	return track->owner == owner ? trace_sql_int(track->owner_id) : TRACE_SQL_NULL;
}

static int64_t find_track(struct trace_sql_tracks *tracks, const struct track *track);

static int64_t
add_track(struct trace_sql_tracks *tracks, const struct track *track)
{
	int64_t parent_id = 0;

	if (track->source->parent != NULL) {
		struct track parent = describe(tracks, track->source->parent, TRACE_OWNER_NOBODY);

		parent_id = find_track(tracks, &parent);
	}
	TRACE_SQL_ADD(tracks->rows, TRACE_SQL_TRACK, trace_sql_str(track->name),
	    trace_sql_str(trace_str_of(type_of(track))), id_if_owned_by(track, TRACE_OWNER_THREAD),
	    id_if_owned_by(track, TRACE_OWNER_PROCESS), id_if_owned_by(track, TRACE_OWNER_CPU),
	    trace_sql_str(track->unit), trace_sql_id(parent_id),
	    trace_sql_int(trace_sql_machine_id(tracks->tasks, track->source->input)));
	return ++tracks->count;
}

static int64_t
find_track(struct trace_sql_tracks *tracks, const struct track *track)
{
	uint64_t key = key_of(track);
	int64_t id = 0;

	if (!trace_sql_has_failed(tracks->diag) &&
	    trace_spill_map_get(tracks->ids, key, &id) == 0) {
		id = add_track(tracks, track);
		if (!trace_sql_has_failed(tracks->diag))
			trace_spill_map_put(tracks->ids, key, &id);
	}
	return id;
}

static void
forget_pools(struct trace_sql_tracks *tracks)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&tracks->pools, slot)) != NULL;) {
		struct trace_heap *pool = slot->pointer;

		free(pool->items);
		free(pool);
	}
	trace_map_free(&tracks->pools);
	tracks->pooled_count = 0;
}

/* Async ids of one name take turns on tracks, as in Perfetto, so the tracks stay few. */
static int64_t
borrow_track(struct trace_sql_tracks *tracks, struct track track, const struct trace_event *slice)
{
	if (tracks->pooled_count == MAX_POOLED_TRACKS)
		forget_pools(tracks);
	if (track.name.bytes == NULL)
		track.name = trace_text_str(slice->label->name);

	struct trace_map_slot *slot = trace_map_put(&tracks->pools, key_of(&track));

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct trace_heap);

	struct trace_heap *pool = slot->pointer;
	struct trace_heap_item lent = { .time = trace_event_end(slice) };

	if (pool->count > 0 && pool->items[0].time < slice->ts) {
		lent.rank = pool->items[0].rank;
		trace_heap_replace(pool, lent);
	} else {
		lent.rank = (uint64_t)add_track(tracks, &track);
		trace_heap_push(pool, lent);
		tracks->pooled_count++;
	}
	return (int64_t)lent.rank;
}

bool
trace_sql_borrows_track(const struct trace_event *slice)
{
	return (slice->flags & TRACE_FLAG_ASYNC) != 0 && slice->track->uuid == 0;
}

int64_t
trace_sql_slice_track(struct trace_sql_tracks *tracks, const struct trace_event *slice)
{
	struct track track = describe_slice(tracks, slice);

	return trace_sql_borrows_track(slice) ? borrow_track(tracks, track, slice)
					      : find_track(tracks, &track);
}

/* As Perfetto has it: "NAME KEY" for Chrome's counters, and NAME for those of one value. */
static struct trace_str
counter_name(struct trace_buf *name, const struct trace_event *counter, struct trace_str series)
{
	name->len = 0;
	trace_buf_put_str(name, trace_text_str(counter->label->name));
	if (counter->id != NULL) {
		trace_buf_puts(name, " id: ");
		trace_buf_put_str(name, trace_text_str(counter->id));
	}
	if (counter->phase == 'C' || !trace_str_is(series, "value")) {
		trace_buf_putc(name, ' ');
		trace_buf_put_str(name, series);
	}
	return trace_buf_str(name);
}

int64_t
trace_sql_counter_track(
    struct trace_sql_tracks *tracks, const struct trace_event *counter, struct trace_str series)
{
	bool is_of_cpu = (counter->track->traits & TRACE_TRACK_CPU) != 0;
	struct track track =
	    describe(tracks, counter->track, is_of_cpu ? TRACE_OWNER_CPU : TRACE_OWNER_PROCESS);

	track.is_counter = true;
	track.unit =
	    trace_value_text(trace_value_member(trace_text_str(counter->extra), TRACE_STR("unit")));
	if (track.name.bytes == NULL || !trace_str_is(series, "value"))
		track.name = counter_name(&tracks->name, counter, series);
	return find_track(tracks, &track);
}

int64_t
trace_sql_thread_time_track(struct trace_sql_tracks *tracks, const struct trace_track *source)
{
	return find_track(tracks,
	    &(struct track){ .source = &(struct trace_track){ .input = source->input },
		.name = TRACE_STR("thread_time"),
		.unit = TRACE_STR("ns"),
		.owner = TRACE_OWNER_THREAD,
		.owner_id = trace_sql_utid(tracks->tasks, source),
		.is_counter = true });
}

int64_t
trace_sql_cpu_counter_track(
    struct trace_sql_tracks *tracks, const struct trace_track *near, int64_t cpu, const char *name)
{
	return find_track(tracks,
	    &(struct track){ .source = near,
		.name = trace_str_of(name),
		.owner = TRACE_OWNER_CPU,
		.owner_id = cpu,
		.is_counter = true });
}

struct trace_sql_tracks *
trace_sql_tracks_new(
    struct trace_sql_rows *rows, struct trace_sql_tasks *tasks, struct trace_diagnostics *diag)
{
	struct trace_sql_tracks *tracks = TRACE_NEW(struct trace_sql_tracks);

	*tracks = (struct trace_sql_tracks){ .rows = rows,
		.tasks = tasks,
		.diag = diag,
		.ids = trace_spill_map_new(sizeof(int64_t), ID_MAP_BYTES, diag) };
	return tracks;
}

void
trace_sql_tracks_free(struct trace_sql_tracks *tracks)
{
	forget_pools(tracks);
	trace_spill_map_free(tracks->ids);
	trace_buf_free(&tracks->name);
	free(tracks);
}
