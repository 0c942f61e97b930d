/*
 * Groups the spans by request with an external sort. The key is not the trace id, which is random,
 * but the number that a request gets when it is first seen. Spans are written at about the time
 * that they end, so that key keeps both this sort and the next one by time nearly in order.
 */
#include "analysis/join/joiner.h"

#include "analysis/join/request.h"
#include "base/limits.h"
#include "base/spill_map.h"
#include "model/builder.h"
#include "model/spans.h"
#include "stream/spill/external_sort.h"

/* Shares of the memory allowed. They are those of the slicer, which needs none for spans. */
enum { SORT_SHARE = 6, NUMBERS_SHARE = 8 };

/* What a span takes while its request is nested, besides two copies of its arguments. */
enum { SPAN_BYTES = 420 };

struct joiner {
	struct trace_stage stage;
	bool rejoins;
	size_t max_bytes;
	int64_t source; /* counts the files and streams */
	/* The wall clock at time 0: of the source being read, and of the spans in the sort. */
	int64_t source_origin, origin;

	/* Both are NULL until the first span. */
	struct trace_external_sort *sort;
	struct trace_spill_map *request_numbers;
	int64_t request_count;

	struct trace_map services; /* those that have been named */
	struct trace_builder names;
};

/* Takes the sorted spans. */
struct request_sink {
	struct trace_stage stage;
	struct trace_batch *open;     /* the last request, which the next batch may add to */
	size_t open_bytes, max_bytes; /* that nesting it takes, and may take */
	struct request request;
};

/* A span has no thread clock. While it is in the sort, these two members hold other things. */
#define request_number tts
#define source_number tdur

static void
order_by_request(const struct trace_event *events, size_t count, struct trace_sort_key *keys)
{
	for (size_t i = 0; i < count; i++)
		keys[i] = (struct trace_sort_key){ events[i].request_number, 0 };
}

/* A filter may have removed a span's relatives, so what it has touched keeps the place it has. */
static inline bool
takes(const struct joiner *joiner, const struct trace_event *event)
{
	if ((event->flags & (TRACE_FLAG_LINKED | TRACE_FLAG_FILTERED)) != TRACE_FLAG_LINKED)
		return false;
	if (!trace_event_is_of_span(event) &&
	    (trace_event_link(event) == NULL || event->id == NULL))
		return false;
	return joiner->rejoins || trace_span_is_raw(event);
}

static int
number_requests(struct joiner *joiner, struct trace_batch *spans)
{
	const struct trace_text *last_id = NULL;
	int64_t number = 0;

	for (struct trace_event *span = spans->events; span < spans->events + spans->count;
	     span++) {
		if (span->id != last_id) {
			uint64_t key = trace_span_hash(trace_text_str(span->id));
			int is_known = trace_spill_map_get(joiner->request_numbers, key, &number);

			if (is_known == 0) {
				number = joiner->request_count++;
				is_known =
				    trace_spill_map_put(joiner->request_numbers, key, &number);
			}
			if (is_known < 0)
				return -1;
			last_id = span->id;
		}
		span->request_number = number;
		span->source_number = joiner->source;
	}
	return 0;
}

/* Viewers take a process's name from a meta event. */
static void
name_services(struct joiner *joiner, const struct trace_batch *spans)
{
	for (size_t i = 0; i < spans->count; i++) {
		const struct trace_track *track = spans->events[i].track;

		if ((i > 0 && track == spans->events[i - 1].track) || track->process_name == NULL ||
		    !trace_span_is_raw(&spans->events[i]) ||
		    trace_map_put(&joiner->services, track->process_key)->number++ > 0)
			continue;
		track = trace_track_copy(trace_builder_batch(&joiner->names)->arena, track);
		trace_builder_name(
		    &joiner->names, track, "process_name", trace_text_str(track->process_name));
	}
}

/* Spans of several sources join, so they must be on one clock before the sorter aligns the rest. */
static void
align_spans(struct joiner *joiner, struct trace_batch *spans)
{
	int64_t origin = trace_span_is_raw(spans->events) ? 0 : joiner->source_origin;

	if (joiner->origin == TRACE_NONE)
		joiner->origin = origin;
	if (origin != TRACE_NONE)
		trace_batch_shift(spans, trace_subtract_clamped(origin, joiner->origin));
}

/* Moves the spans from batch to the sort. The first of them is at `first`. */
static int
take_spans(struct joiner *joiner, struct trace_batch *batch, size_t first)
{
	struct trace_batch *spans = trace_batch_new(batch->count - first);
	size_t kept = first;

	if (joiner->sort == NULL) {
		joiner->sort = trace_external_sort_new(
		    order_by_request, joiner->max_bytes / SORT_SHARE, joiner->stage.diag);
		joiner->request_numbers = trace_spill_map_new(
		    sizeof(int64_t), joiner->max_bytes / NUMBERS_SHARE, joiner->stage.diag);
	}
	/* The sort weighs a batch by its own arena, so the spans take that over. */
	struct trace_arena *spare = spans->arena;

	spans->arena = batch->arena;
	batch->arena = spare;
	for (size_t i = first; i < batch->count; i++) {
		if (takes(joiner, &batch->events[i]))
			trace_batch_add(spans, &batch->events[i]);
		else
			batch->events[kept++] = batch->events[i];
	}
	batch->count = kept;
	if (kept > 0)
		trace_arena_keep(batch->arena, spans->arena);
	name_services(joiner, spans);
	align_spans(joiner, spans);
	if (number_requests(joiner, spans) == 0)
		return trace_external_sort_add(joiner->sort, spans);
	trace_batch_free(spans);
	return -1;
}

static int
joiner_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct joiner *joiner = (struct joiner *)stage;
	size_t first = batch->lacks_spans ? batch->count : 0;

	if (batch->count > 0 && trace_event_is_control(batch->events, TRACE_CONTROL_START))
		joiner->source_origin = batch->events->origin;
	while (first < batch->count && !takes(joiner, &batch->events[first]))
		first++;
	if (first < batch->count && take_spans(joiner, batch, first) < 0) {
		trace_batch_free(batch);
		return -1;
	}
	joiner->source += batch->ends_source;
	if (batch->ends_source)
		joiner->source_origin = TRACE_NONE;
	/* The sorter must hold all else, so that the spans can take their places again. */
	if (joiner->sort != NULL && joiner->rejoins) {
		batch->order = TRACE_UNORDERED;
		batch->watermark = TRACE_NONE;
	}
	return trace_stage_pass(stage, batch);
}

/* A request that comes nested from one stream stays as it is, with all that trace-link has done. */
static int
pass_request(
    struct request_sink *sink, struct trace_event *events, size_t count, struct trace_batch *out)
{
	int64_t source = events[0].source_number;
	bool is_nested = true;

	for (size_t i = 0; i < count; i++) {
		is_nested = is_nested && events[i].source_number == source &&
		    !trace_span_is_raw(&events[i]);
		events[i].request_number = events[i].source_number = TRACE_NONE;
	}
	if (!is_nested)
		return trace_request_nest(&sink->request, events, count, out, sink->stage.diag);
	for (size_t i = 0; i < count; i++)
		trace_batch_add(out, &events[i]);
	return 0;
}

static size_t
count_of_request(const struct trace_event *events, size_t count, int64_t number)
{
	size_t size = 0;

	while (size < count && events[size].request_number == number)
		size++;
	return size;
}

/* Takes over a batch of whole requests. */
static int
pass_requests(struct request_sink *sink, struct trace_batch *batch)
{
	struct trace_batch *out = trace_batch_new(batch->count);
	int status = 0;

	trace_arena_keep(out->arena, batch->arena);
	for (size_t at = 0, size; status == 0 && at < batch->count; at += size) {
		struct trace_event *events = batch->events + at;

		size = count_of_request(events, batch->count - at, events->request_number);
		status = pass_request(sink, events, size, out);
	}
	trace_batch_free(batch);
	/* Later stages bound their memory by the batch, so a large request is cut up. */
	for (size_t at = 0; status == 0 && at < out->count; at += 4 * TRACE_BATCH_EVENTS) {
		if (out->count <= 4 * TRACE_BATCH_EVENTS)
			return trace_stage_pass(&sink->stage, out);
		status = trace_stage_pass(&sink->stage,
		    trace_batch_copy(out, at, TRACE_MIN(out->count - at, 4 * TRACE_BATCH_EVENTS)));
	}
	trace_batch_free(out);
	return status;
}

static int
close_request(struct request_sink *sink)
{
	struct trace_batch *open = sink->open;

	sink->open = NULL;
	sink->open_bytes = 0;
	return open != NULL ? pass_requests(sink, open) : 0;
}

/* A request is nested in memory, so one that is too large for that is refused as it grows. */
static int
weigh_open(struct request_sink *sink, size_t first_new)
{
	const struct trace_batch *open = sink->open;

	for (size_t i = first_new; i < open->count; i++)
		sink->open_bytes += SPAN_BYTES + 2 * trace_event_weight(&open->events[i]);
	if (sink->open_bytes <= sink->max_bytes)
		return 0;
	return trace_fail(sink->stage.diag,
	    "the request %.*s has more than %zu spans, which do not fit in %zu MiB; raise --memory",
	    TRACE_STR_PRINT(trace_text_str(open->events->id)), open->count, sink->max_bytes >> 20);
}

static int
take_sorted(struct trace_stage *stage, struct trace_batch *batch)
{
	struct request_sink *sink = (struct request_sink *)stage;

	if (sink->open != NULL) {
		size_t known = sink->open->count;

		trace_batch_move_front(sink->open, batch,
		    count_of_request(
			batch->events, batch->count, sink->open->events->request_number));
		if (weigh_open(sink, known) < 0) {
			trace_batch_free(batch);
			return -1;
		}
	}

	size_t whole = batch->count;

	if (whole == 0 || close_request(sink) < 0) {
		trace_batch_free(batch);
		return whole == 0 ? 0 : -1;
	}
	while (whole > 0 &&
	    batch->events[whole - 1].request_number ==
		batch->events[batch->count - 1].request_number)
		whole--;
	sink->open = trace_batch_copy(batch, whole, batch->count - whole);
	batch->count = whole;
	return pass_requests(sink, batch);
}

static int
joiner_finish(struct trace_stage *stage)
{
	struct joiner *joiner = (struct joiner *)stage;
	struct request_sink sink = {
		.stage = { .push = take_sorted, .next = stage->next, .diag = stage->diag },
		/* A small --memory must not refuse what the default takes. */
		.max_bytes = TRACE_MAX(joiner->max_bytes, TRACE_DEFAULT_MAX_BYTES),
	};

	if (joiner->sort == NULL)
		return 0;
	trace_spill_map_free(joiner->request_numbers);
	joiner->request_numbers = NULL;
	/* To the sorter the spans are one more source, which states its origin so. */
	if (joiner->rejoins)
		trace_batch_add_control(
		    trace_builder_batch(&joiner->names), TRACE_CONTROL_START, TRACE_NONE)
		    ->origin = joiner->origin;

	int status = trace_stage_pass(stage, trace_builder_take(&joiner->names));

	if (status == 0)
		status = trace_external_sort_replay(joiner->sort, &sink.stage, TRACE_UNORDERED);
	if (status == 0)
		status = close_request(&sink);
	trace_batch_free(sink.open);
	trace_request_free(&sink.request);
	trace_external_sort_free(joiner->sort);
	joiner->sort = NULL;
	return status;
}

static void
joiner_free(struct trace_stage *stage)
{
	struct joiner *joiner = (struct joiner *)stage;

	trace_external_sort_free(joiner->sort);
	trace_spill_map_free(joiner->request_numbers);
	trace_map_free(&joiner->services);
	trace_builder_free(&joiner->names);
	free(joiner);
}

struct trace_stage *
trace_joiner_new(bool rejoins, size_t max_bytes)
{
	struct joiner *joiner = TRACE_NEW(struct joiner);

	joiner->stage = (struct trace_stage){
		.push = joiner_push, .finish = joiner_finish, .free = joiner_free
	};
	joiner->rejoins = rejoins;
	joiner->max_bytes = max_bytes;
	joiner->source_origin = joiner->origin = TRACE_NONE;
	return &joiner->stage;
}
