#include "sort/shelf.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "stream/block.h"

/* Small traces and live ones are never encoded. Past this, fresh pages cost more than encoding. */
enum { MAX_PLAIN_BYTES = 16 << 20 };

/* What an open piece takes however few its events: a cursor, a batch and an arena's first pages. */
enum { PIECE_OVERHEAD_BYTES = 2 << 10 };

struct packing {
	struct trace_job job;
	struct trace_batch *batch;
	enum trace_sort_by by;
	bool encodes;
	uint32_t source;
	uint64_t run;
	size_t plain_bytes;

	struct trace_piece *pieces[3]; /* the timeless, stragglers, and the rest; may be NULL */
	struct trace_bounds bounds;
	bool has_nested_slices;
};

void
trace_bounds_add(struct trace_bounds *bounds, struct trace_bounds other)
{
	if (bounds->first == TRACE_NONE ||
	    (other.first != TRACE_NONE && other.first < bounds->first))
		bounds->first = other.first;
	bounds->last = TRACE_MAX(bounds->last, other.last);
	if (bounds->origin == TRACE_NONE)
		bounds->origin = other.origin;
}

/* Finds the bounds. An upstream start adds to them and is dropped, as the sorter writes its own. */
static void
survey(struct packing *packing)
{
	struct trace_batch *batch = packing->batch;
	int64_t first = INT64_MAX, last = TRACE_NONE;
	size_t kept = 0;

	packing->bounds = TRACE_NO_BOUNDS;
	for (size_t i = 0; i < batch->count; i++) {
		const struct trace_event *event = &batch->events[i];

		trace_prefetch_to_read(event);
		if (trace_event_is_timed(event)) {
			first = TRACE_MIN(first, event->ts);
			last = TRACE_MAX(last, trace_event_end(event));
			packing->has_nested_slices |= trace_event_is_sliced(event);
		} else if (trace_event_is_control(event, TRACE_CONTROL_INPUT_END)) {
			trace_bounds_add(&packing->bounds,
			    (struct trace_bounds){ TRACE_NONE, TRACE_NONE, event->origin });
		} else if (trace_event_is_control(event, TRACE_CONTROL_START)) {
			trace_bounds_add(&packing->bounds,
			    (struct trace_bounds){ event->ts, event->self, event->origin });
			continue;
		}
		if (kept++ != i)
			batch->events[kept - 1] = *event;
	}
	batch->count = kept;
	if (last != TRACE_NONE)
		trace_bounds_add(
		    &packing->bounds, (struct trace_bounds){ first, last, TRACE_NONE });
}

static void
encode(struct trace_piece *piece, const struct trace_event *events, size_t count)
{
	struct trace_encoder *encoder = trace_encoder_of_thread();
	struct trace_buf out = { 0 };

	trace_buf_room(&out, count * 16);
	trace_encoder_begin(encoder, &out, TRACE_SORTED);
	trace_encoder_add(encoder, events, count, SIZE_MAX);
	piece->open_bytes = trace_encoder_end(encoder) + PIECE_OVERHEAD_BYTES;
	piece->len = out.len;
	piece->bytes = memcpy(trace_alloc(out.len), out.bytes, out.len);
	trace_buf_free(&out);
}

static struct trace_piece *
make_piece(struct packing *packing, size_t start, size_t count)
{
	if (count == 0)
		return NULL;

	struct trace_batch *batch = packing->batch;
	struct trace_piece *piece = TRACE_NEW(struct trace_piece);

	piece->first = trace_sort_key(&batch->events[start], packing->by);
	piece->last = trace_sort_key(&batch->events[start + count - 1], packing->by);
	piece->source = packing->source;
	piece->run = packing->run;
	if (packing->encodes) {
		encode(piece, batch->events + start, count);
	} else {
		piece->open_bytes = trace_batch_bytes(batch);
		piece->batch = count < batch->count ? trace_batch_copy(batch, start, count) : batch;
	}
	return piece;
}

/* How many of the first events lie far before the rest, as the starts of long slices do. */
static size_t
count_stragglers(const struct trace_event *events, size_t count, enum trace_sort_by by)
{
	size_t few = count / 16;

	if (count < TRACE_FEW_EVENTS)
		return 0;

	int64_t first = trace_sort_key(&events[0], by), cut = trace_sort_key(&events[few], by);
	int64_t last = trace_sort_key(&events[count - 1], by);

	return trace_subtract_clamped(cut, first) / 2 > trace_subtract_clamped(last, cut) ? few : 0;
}

/* Meta events and stragglers get pieces of their own, or they would keep the rest open for long. */
static void
pack(struct trace_job *job)
{
	struct packing *packing = (struct packing *)job;
	struct trace_batch *batch = packing->batch;
	size_t timeless = 0;

	survey(packing);
	trace_batch_sort(batch, packing->by);

	size_t count = batch->count;

	while (
	    timeless < count && trace_sort_key(&batch->events[timeless], packing->by) == TRACE_NONE)
		timeless++;

	size_t early = packing->encodes
	    ? count_stragglers(batch->events + timeless, count - timeless, packing->by)
	    : 0;

	packing->pieces[0] = make_piece(packing, 0, timeless);
	packing->pieces[1] = make_piece(packing, timeless, early);
	packing->pieces[2] = make_piece(packing, timeless + early, count - timeless - early);
	/* A plain piece that holds all the events has taken the batch over. */
	if (packing->encodes || count == 0 || (timeless > 0 && timeless < count))
		trace_batch_free(batch);
}

static int
spill(struct trace_shelf *shelf, struct trace_piece *piece)
{
	piece->spill_offset = shelf->spill.len;
	if (trace_spill_append(&shelf->spill, piece->bytes, piece->len, shelf->diag) < 0)
		return -1;
	shelf->encoded_bytes -= piece->len;
	free(piece->bytes);
	piece->bytes = NULL;
	return 0;
}

static void
shelve(struct trace_shelf *shelf, struct trace_piece *piece)
{
	piece->rank = ++shelf->next_rank;
	if (piece->run == 0)
		piece->run = piece->rank;
	trace_heap_push(
	    &shelf->pieces, (struct trace_heap_item){ piece->first, piece->rank, piece });
}

static int
shelve_oldest(struct trace_shelf *shelf, bool may_spill)
{
	struct packing *packing = (struct packing *)trace_queue_take(&shelf->packing);
	int status = 0;

	while (shelf->sources.count <= packing->source)
		*TRACE_PUSH(shelf->sources) = TRACE_NO_BOUNDS;
	if (packing->run == 0)
		trace_bounds_add(&shelf->sources.items[packing->source], packing->bounds);
	shelf->has_nested_slices |= packing->has_nested_slices;
	shelf->plain_bytes -= packing->plain_bytes;
	for (size_t i = 0; i < TRACE_COUNT_OF(packing->pieces); i++) {
		struct trace_piece *piece = packing->pieces[i];

		if (piece == NULL)
			continue;
		shelve(shelf, piece);
		shelf->plain_bytes += piece->len == 0 ? piece->open_bytes : 0;
		shelf->encoded_bytes += piece->len;
		if (may_spill && status == 0 && piece->len > 0 &&
		    shelf->encoded_bytes > shelf->max_bytes)
			status = spill(shelf, piece);
	}
	free(packing);
	return status;
}

/* Such a batch keeps alive each piece that it came from, which may be far more than its size. */
static bool
is_merged(const struct trace_batch *batch, uint64_t run)
{
	return run != 0 ||
	    (batch->count > 0 &&
		batch->events[0].track->input != batch->events[batch->count - 1].track->input);
}

static int
submit(struct trace_shelf *shelf, struct trace_batch *batch, uint32_t source, uint64_t run)
{
	struct packing *packing = TRACE_NEW(struct packing);
	size_t bytes = trace_batch_bytes(batch);

	*packing = (struct packing){ .job.run = pack,
		.batch = batch,
		.by = shelf->by,
		.encodes = is_merged(batch, run) ||
		    shelf->plain_bytes + bytes > TRACE_MIN(shelf->max_bytes / 2, MAX_PLAIN_BYTES),
		.source = source,
		.run = run };
	packing->plain_bytes = packing->encodes ? 0 : bytes;
	shelf->plain_bytes += packing->plain_bytes;
	(batch->count < TRACE_FEW_EVENTS ? trace_queue_run_here : trace_queue_submit)(
	    &shelf->packing, &packing->job);
	while (trace_queue_is_due(&shelf->packing)) {
		if (shelve_oldest(shelf, true) < 0)
			return -1;
	}
	return 0;
}

static int
submit_short(struct trace_shelf *shelf)
{
	struct trace_batch *batch = shelf->short_batch;

	shelf->short_batch = NULL;
	return batch != NULL ? submit(shelf, batch, shelf->short_source, shelf->short_run) : 0;
}

/* Each piece holds its stacks whole, so it needs more events than they have frames. */
static bool
is_short(const struct trace_batch *batch)
{
	enum { PROBES = 4, MIN_DEPTH = TRACE_BATCH_EVENTS / 4 };

	for (size_t i = 0; i < batch->count; i += batch->count / PROBES + 1) {
		const struct trace_stack *stack = batch->events[i].stack;

		if (stack != NULL && stack->depth > TRACE_MAX(batch->count, MIN_DEPTH))
			return true;
	}
	return false;
}

int
trace_shelf_add(struct trace_shelf *shelf, struct trace_batch *batch, uint32_t source, uint64_t run)
{
	if ((source != shelf->short_source || run != shelf->short_run) && submit_short(shelf) < 0) {
		trace_batch_free(batch);
		return -1;
	}
	if (shelf->short_batch == NULL) {
		if (!is_short(batch))
			return submit(shelf, batch, source, run);
		shelf->short_batch = trace_batch_new(batch->count);
		shelf->short_source = source;
		shelf->short_run = run;
	}
	trace_batch_move_front(shelf->short_batch, batch, batch->count);
	trace_batch_free(batch);
	return is_short(shelf->short_batch) ? 0 : submit_short(shelf);
}

int
trace_shelf_settle(struct trace_shelf *shelf)
{
	if (submit_short(shelf) < 0)
		return -1;
	while (shelf->packing.count > 0) {
		if (shelve_oldest(shelf, true) < 0)
			return -1;
	}
	return 0;
}

static struct trace_batch *
read_back(const struct trace_shelf *shelf, const struct trace_piece *piece)
{
	char *bytes = trace_alloc(piece->len);
	struct trace_batch *batch = NULL;

	if (trace_read_at(shelf->spill.fd, bytes, piece->len, piece->spill_offset) == 0) {
		batch = trace_block_decode((struct trace_str){ bytes, piece->len });
		errno = EIO;
	}
	free(bytes);
	return batch;
}

struct trace_batch *
trace_shelf_open(const struct trace_shelf *shelf, struct trace_piece *piece)
{
	struct trace_batch *batch = piece->batch;

	piece->batch = NULL;
	if (piece->bytes != NULL)
		batch = trace_block_decode((struct trace_str){ piece->bytes, piece->len });
	else if (batch == NULL)
		batch = read_back(shelf, piece);
	if (batch != NULL)
		trace_batch_shift(batch, piece->shift_ns);
	return batch;
}

void
trace_shelf_discard(struct trace_shelf *shelf, struct trace_piece *piece)
{
	shelf->plain_bytes -= piece->len == 0 ? piece->open_bytes : 0;
	shelf->encoded_bytes -= piece->bytes != NULL ? piece->len : 0;
	trace_batch_free(piece->batch);
	free(piece->bytes);
	free(piece);
}

void
trace_shelf_free(struct trace_shelf *shelf)
{
	trace_batch_free(shelf->short_batch);
	while (shelf->packing.count > 0)
		shelve_oldest(shelf, false);
	for (size_t i = 0; i < shelf->pieces.count; i++)
		trace_shelf_discard(shelf, shelf->pieces.items[i].pointer);
	free(shelf->pieces.items);
	free(shelf->sources.items);
	trace_spill_close(&shelf->spill);
}
