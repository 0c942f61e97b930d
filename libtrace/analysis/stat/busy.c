/*
 * One sweep over the slices in the order of their starts, in memory that follows the keys.
 *
 * A key is busy in stretches: unions of its slices that touch. For the slices that match
 * --overlap, a cover keeps two running sums: the time so far in which at least one ran, and in
 * which at least two did. What a sum grows by during a stretch is the overlap with it.
 *
 * A slice never covers itself. So wherever a key is busy, it is covered if two matching slices
 * run, since one of them is not the key's own. Where exactly one runs, the key is covered only
 * if a slice of it that does not match runs too. Each key therefore has two kinds of stretch:
 *
 *	of all its slices           adds the time in which two or more matching slices ran
 *	of those that do not match  adds the time in which exactly one ran
 *
 * The sums take no account of where a slice ran. So a key's stretches add no overlap for as long as
 * gpu_exposure.h finds its work uncovered on one of the GPUs.
 */
#include "analysis/stat/busy.h"

#include "analysis/stat/gpu_exposure.h"
#include "analysis/stat/visitor.h"
#include "base/heap.h"
#include "base/text.h"
#include "model/kineto.h"
#include "model/merged_input.h"

/* The length of a union of intervals that come in the order of their starts. */
struct interval_union {
	int64_t length, end;
};

struct cover {
	struct interval_union once, twice;
	struct gpu_group gpus;
};

struct stretch {
	struct trace_busy_key *key;
	bool is_running;
	int64_t counted_until, end;
	int64_t covered_before; /* the cover's sum at counted_until */
};

struct trace_busy_key {
	struct exposed_key exposed; /* first, so that a pointer to it is one to the key */
	struct trace_busy_row *row; /* in the table of keys */
	struct cover *cover;
	struct stretch all, unmatched;
	int64_t whole_slices; /* in the period that is being summed up */
};

struct trace_busy_sweep {
	struct trace_arena *arena;
	struct trace_fields overlap_field;
	char *overlap_field_name;
	const struct trace_field *rank_field; /* if the key has it */
	bool is_by_thread, is_by_input;
	struct trace_map covers;   /* by input and rank */
	struct trace_heap running; /* stretches, by a time that they reach */
	struct gpu_exposure exposure;
	struct trace_buf scratch;
};

static void count_key_until(void *context, struct exposed_key *exposed, int64_t time);

/* A name may hold a '=' too, so what stands before one is a field only if it is known as one. */
static int
parse_overlap(struct trace_busy *busy, const char *overlap, struct trace_diagnostics *diag)
{
	struct trace_busy_sweep *sweep = busy->sweep;
	const char *equals = strchr(overlap, '=');

	if (equals != NULL) {
		sweep->overlap_field_name =
		    trace_asprintf("%.*s", (int)(equals - overlap), overlap);
		if (trace_fields_parse(&sweep->overlap_field, sweep->overlap_field_name,
			&(struct trace_diagnostics){ 0 }) == 0 &&
		    sweep->overlap_field.count == 1) {
			busy->glob = equals + 1;
			return 0;
		}
	}
	busy->glob = overlap;
	sweep->overlap_field.count = 0;
	return trace_fields_parse(&sweep->overlap_field, "name", diag);
}

struct trace_busy *
trace_busy_new(const struct trace_stats_opts *opts, const char *overlap, bool same_host,
    struct trace_diagnostics *diag)
{
	struct trace_busy *busy = TRACE_NEW(struct trace_busy);
	struct trace_busy_sweep *sweep = TRACE_NEW(struct trace_busy_sweep);
	struct trace_keys *keys = &busy->keys;
	struct trace_kind kind;

	*busy = (struct trace_busy){ .series.interval_ns = opts->interval_ns, .sweep = sweep };
	sweep->arena = trace_arena_new(0);
	sweep->exposure = (struct gpu_exposure){ .will_change = count_key_until, .context = busy };
	if (trace_keys_init(keys, &opts->keys, sizeof(struct trace_busy_row), diag) < 0 ||
	    trace_stats_choose(&opts->choice, &kind, diag) < 0 ||
	    (overlap != NULL && parse_overlap(busy, overlap, diag) < 0)) {
		trace_busy_free(busy);
		return NULL;
	}
	busy->type = kind.type != TRACE_TYPES ? kind.type : TRACE_TYPE_SLICE;
	sweep->is_by_thread =
	    trace_keys_have(keys, TRACE_FIELD_TID) || trace_keys_have(keys, TRACE_FIELD_THREAD);
	sweep->is_by_input = !same_host &&
	    (trace_keys_have(keys, TRACE_FIELD_INPUT) || trace_keys_have(keys, TRACE_FIELD_PID));
	for (size_t i = 0; i < keys->fields.count; i++) {
		if (trace_str_is(keys->fields.items[i].name, "rank"))
			sweep->rank_field = &keys->fields.items[i];
	}
	return busy;
}

void
trace_busy_free(struct trace_busy *busy)
{
	if (busy == NULL)
		return;

	struct trace_busy_sweep *sweep = busy->sweep;

	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&sweep->covers, slot)) != NULL;)
		trace_gpu_group_free(&((struct cover *)slot->pointer)->gpus);
	trace_gpu_exposure_free(&sweep->exposure);
	trace_arena_release(sweep->arena);
	free(sweep->overlap_field.items);
	free(sweep->overlap_field_name);
	trace_map_free(&sweep->covers);
	free(sweep->running.items);
	trace_buf_free(&sweep->scratch);
	free(sweep);
	trace_series_clear(&busy->series);
	trace_keys_free(&busy->keys);
	free(busy);
}

static void
extend(struct interval_union *all, int64_t start, int64_t end)
{
	start = TRACE_MAX(start, all->end);
	if (end > start)
		*all = (struct interval_union){
			trace_add_clamped(all->length, trace_subtract_clamped(end, start)), end
		};
}

/* Holds while all the intervals that start before the time are in, and none that starts after. */
static int64_t
length_until(const struct interval_union *all, int64_t time)
{
	return all->end <= time ? all->length
				: all->length - trace_subtract_clamped(all->end, time);
}

static int64_t
covered_until(const struct stretch *stretch, int64_t time)
{
	const struct cover *cover = stretch->key->cover;

	if (cover == NULL)
		return 0;

	int64_t twice = length_until(&cover->twice, time);

	return stretch == &stretch->key->all ? twice : length_until(&cover->once, time) - twice;
}

static struct trace_busy_row *
row_in(struct trace_busy *busy, struct trace_busy_key *key, int64_t period)
{
	struct trace_busy_row *row =
	    trace_series_row(&busy->series, &busy->keys, &key->row->key, period);

	row->state = key;
	return row;
}

/* A stretch is counted when it ends, and at the end of each period that it outlasts. */
static int64_t
next_stop(const struct trace_busy *busy, const struct stretch *stretch)
{
	int64_t period = trace_series_period(&busy->series, stretch->counted_until);

	return TRACE_MIN(stretch->end, trace_series_period_end(&busy->series, period));
}

static void
count_stretch(struct trace_busy *busy, struct stretch *stretch, int64_t until)
{
	int64_t from = stretch->counted_until, covered = covered_until(stretch, until);
	struct trace_busy_row *row =
	    row_in(busy, stretch->key, trace_series_period(&busy->series, from));

	if (stretch->key->exposed.gpu_count == 0)
		row->overlap = trace_add_clamped(
		    row->overlap, trace_subtract_clamped(covered, stretch->covered_before));
	if (stretch == &stretch->key->all) {
		if (!row->has_slices)
			row->first = from;
		row->has_slices = true;
		row->last = until;
		row->busy = trace_add_clamped(row->busy, trace_subtract_clamped(until, from));
	}
	stretch->counted_until = until;
	stretch->covered_before = covered;
}

static void
advance(struct trace_busy *busy, int64_t now)
{
	struct trace_heap *running = &busy->sweep->running;

	while (running->count > 0 && running->items[0].time <= now && !busy->series.is_too_long) {
		struct stretch *stretch = running->items[0].pointer;
		int64_t stop = next_stop(busy, stretch);

		/* Otherwise the stretch has grown since it went into the heap. */
		if (stop <= now) {
			count_stretch(busy, stretch, stop);
			stretch->is_running = stop < stretch->end;
		}
		if (stretch->is_running)
			trace_heap_replace(running,
			    (struct trace_heap_item){ next_stop(busy, stretch), 0, stretch });
		else
			trace_heap_pop(running);
	}
}

static void
count_key_until(void *context, struct exposed_key *exposed, int64_t time)
{
	struct trace_busy *busy = context;
	struct trace_busy_key *key = (struct trace_busy_key *)exposed;

	advance(busy, time);
	if (busy->series.is_too_long)
		return;
	if (key->all.is_running)
		count_stretch(busy, &key->all, time);
	if (key->unmatched.is_running)
		count_stretch(busy, &key->unmatched, time);
}

static void
add_to_stretch(struct trace_busy *busy, struct stretch *stretch, int64_t start, int64_t end)
{
	if (stretch->is_running) {
		stretch->end = TRACE_MAX(stretch->end, end);
		return;
	}
	*stretch =
	    (struct stretch){ stretch->key, true, start, end, covered_until(stretch, start) };
	trace_heap_push(&busy->sweep->running,
	    (struct trace_heap_item){ next_stop(busy, stretch), 0, stretch });
}

/* The periods that a slice fills are only marked at both ends, so its length costs no time. */
static void
add_slice_time(struct trace_busy *busy, struct trace_busy_key *key, int64_t start, int64_t end)
{
	const struct trace_series *series = &busy->series;
	int64_t first = trace_series_period(series, start);
	int64_t edge = TRACE_MIN(end, trace_series_period_end(series, first));

	row_in(busy, key, first)->slice_time += (double)trace_subtract_clamped(edge, start);
	if (edge == end)
		return;

	int64_t last = trace_series_period(series, end - 1);
	struct trace_busy_row *row = row_in(busy, key, last);

	row->slice_time +=
	    (double)trace_subtract_clamped(end, trace_series_period_end(series, last - 1));
	row->whole_slices--;
	row_in(busy, key, first + 1)->whole_slices++;
}

static struct cover *
cover_of(struct trace_busy_sweep *sweep, const struct trace_event *slice)
{
	struct trace_str rank = TRACE_NO_STR;

	if (sweep->rank_field != NULL)
		rank = trace_field_get(sweep->rank_field, slice, &sweep->scratch).text;

	struct trace_map_slot *slot = trace_map_put(&sweep->covers,
	    trace_hash_mix(
		sweep->is_by_input ? trace_track_recording(slice->track) : 0, trace_hash(rank)));

	if (slot->pointer == NULL) {
		struct cover *cover = trace_arena_alloc(sweep->arena, sizeof(*cover));

		*cover = (struct cover){ .once.end = TRACE_NONE, .twice.end = TRACE_NONE };
		slot->pointer = cover;
	}
	return slot->pointer;
}

static struct trace_busy_key *
key_of(struct trace_busy *busy, const struct trace_event *slice)
{
	struct trace_busy_row *row = trace_keys_row(&busy->keys, slice);

	if (row->state == NULL) {
		struct trace_busy_key *key = trace_arena_alloc(busy->sweep->arena, sizeof(*key));

		*key = (struct trace_busy_key){ .row = row, .all.key = key, .unmatched.key = key };
		if (busy->glob != NULL)
			key->cover = cover_of(busy->sweep, slice);
		row->state = key;
	}
	return row->state;
}

static bool
matches(struct trace_busy *busy, const struct trace_event *slice)
{
	struct trace_busy_sweep *sweep = busy->sweep;
	struct trace_cell cell =
	    trace_field_get(sweep->overlap_field.items, slice, &sweep->scratch);

	return cell.kind != TRACE_CELL_ABSENT && trace_glob_match(busy->glob, cell.text);
}

/* A slice that reaches out of the window is cut to it. */
static void
add_slice(struct trace_busy *busy, const struct trace_event *slice)
{
	int64_t start = TRACE_MAX(slice->ts, trace_extent_first(&busy->series.extent));
	int64_t end = TRACE_MIN(trace_event_end(slice), trace_extent_last(&busy->series.extent));

	if (end < start)
		return;

	struct trace_busy_key *key = key_of(busy, slice);
	struct gpu_exposure *exposure = &busy->sweep->exposure;

	trace_gpu_exposure_advance(exposure, start);
	advance(busy, start);
	add_to_stretch(busy, &key->all, start, end);
	add_slice_time(busy, key, start, end);
	if (busy->glob == NULL)
		return;

	bool is_match = matches(busy, slice);

	if (trace_gpu_work(slice->label).len > 0)
		trace_gpu_exposure_add_work(exposure, &key->cover->gpus,
		    (struct gpu_work){
			slice->track->process_key, &key->exposed, start, end, is_match });
	else if (is_match)
		trace_gpu_exposure_add_host_match(exposure, &key->cover->gpus, start, end);
	if (!is_match) {
		add_to_stretch(busy, &key->unmatched, start, end);
		return;
	}
	extend(&key->cover->twice, start, TRACE_MIN(end, key->cover->once.end));
	extend(&key->cover->once, start, end);
	busy->has_match = true;
}

static int
finish(struct trace_busy *busy, struct trace_diagnostics *diag)
{
	struct trace_series *series = &busy->series;

	trace_gpu_exposure_advance(&busy->sweep->exposure, INT64_MAX);
	advance(busy, INT64_MAX);
	if (trace_series_check(series, diag) < 0)
		return -1;
	if (series->interval_ns == 0)
		return 0;
	trace_series_finish(series, &busy->keys, diag);
	trace_series_sort(&busy->keys);
	for (size_t i = 0; i < busy->keys.rows.count; i++) {
		struct trace_busy_row *row = trace_keys_visit(&busy->keys, i);

		if (row->state == NULL)
			continue;
		row->state->whole_slices += row->whole_slices;
		row->slice_time += (double)row->state->whole_slices * (double)series->interval_ns;
	}
	return 0;
}

static int
visit(void *context, const struct trace_event *event, struct trace_diagnostics *diag)
{
	struct trace_busy *busy = context;

	if (event == NULL)
		return finish(busy, diag);
	trace_series_observe(&busy->series, event);
	if (event->type != busy->type || !trace_event_is_timed(event) ||
	    !trace_event_is_sliced(event))
		return 0;
	/* An async slice keeps no thread busy, though one began it. */
	if (!busy->sweep->is_by_thread || (event->flags & TRACE_FLAG_ASYNC) == 0)
		add_slice(busy, event);
	return trace_series_check(&busy->series, diag);
}

struct trace_stage *
trace_busy_sink(struct trace_busy *busy)
{
	return trace_visitor_new(visit, busy,
	    TRACE_NEED_LONE_SUMMARIES | TRACE_NEED_SORTED | TRACE_NEED_FIRST_TIME |
		TRACE_NEED_LAST_TIME | trace_keys_needs(&busy->keys) |
		trace_fields_needs(&busy->sweep->overlap_field));
}

int64_t
trace_busy_length(const struct trace_busy *busy, const struct trace_busy_row *row)
{
	const struct trace_series *series = &busy->series;
	int64_t first = trace_extent_first(&series->extent),
		last = trace_extent_last(&series->extent);

	if (series->interval_ns > 0) {
		int64_t start =
		    trace_add_clamped(series->extent.trace_first, trace_series_offset(&row->key));

		first = TRACE_MAX(first, start);
		last = TRACE_MIN(last, trace_add_clamped(start, series->interval_ns));
	}
	return TRACE_MAX(trace_subtract_clamped(last, first), 0);
}
