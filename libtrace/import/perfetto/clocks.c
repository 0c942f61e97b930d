/* Brings times onto the trace's clock. A snapshot reads several clocks at one moment. */
#include "import/perfetto/reader.h"

enum { FIRST_PRIVATE_CLOCK = 64, LAST_PRIVATE_CLOCK = 127, MAX_MOMENTS = 4096 };

/* From this reading on, offset_ns takes a clock to the trace's. */
struct moment {
	int64_t ns, offset_ns;
};

struct clock {
	TRACE_ARRAY(struct moment) moments; /* in order, and never empty */
	int64_t unit_ns, last_ns;
	bool is_incremental;
};

struct reading {
	uint32_t id;
	int64_t ns, unit_ns;
	bool is_incremental;
};

static bool
is_private(uint32_t id)
{
	return id >= FIRST_PRIVATE_CLOCK && id <= LAST_PRIVATE_CLOCK;
}

static uint64_t
key_of(const struct sequence *sequence, uint32_t id)
{
	return trace_hash_mix(is_private(id) ? sequence->id : 0, id);
}

/* The last moment that is not after ns, or else the first. */
static size_t
find_moment(const struct clock *clock, int64_t ns)
{
	size_t low = 0, high = clock->moments.count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (clock->moments.items[middle].ns <= ns)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static int64_t
convert(const struct clock *clock, int64_t ns)
{
	return trace_add_clamped(ns, clock->moments.items[find_moment(clock, ns)].offset_ns);
}

static bool
next_reading(struct reader *reader, struct trace_cursor *snapshot, struct reading *reading)
{
	struct trace_proto_field field, fields[READING_FIELDS];

	do {
		if (!next_field(reader, snapshot, &field))
			return false;
	} while (field.number != SNAPSHOT_CLOCKS);
	LOAD(reader, field.bytes, fields);
	reading->id = (uint32_t)fields[READING_CLOCK].value;
	reading->unit_ns = TRACE_MAX((int64_t)fields[READING_UNIT_NS].value, 1);
	reading->ns = multiply_clamped((int64_t)fields[READING_TIME].value, reading->unit_ns);
	reading->is_incremental = fields[READING_IS_INCREMENTAL].value != 0;
	return true;
}

/*
 * The snapshot's moment on the trace's clock: as it states, or else through a shared clock that is
 * known. With no such link, its first shared clock has to stand for the trace's.
 */
static int64_t
time_of_snapshot(struct reader *reader, const struct sequence *sequence, struct trace_str snapshot)
{
	struct trace_cursor message = trace_cursor_of(snapshot);
	struct reading reading;
	int64_t time = TRACE_NONE;
	int best = 0;

	while (next_reading(reader, &message, &reading)) {
		const struct clock *clock =
		    trace_map_get(&reader->clocks, key_of(sequence, reading.id));
		int merit = (is_private(reading.id) ? 1 : 3) + (clock != NULL);

		if (reading.id == reader->trace_clock)
			return reading.ns;
		if (merit > best)
			time = clock != NULL ? convert(clock, reading.ns) : reading.ns;
		best = TRACE_MAX(best, merit);
	}
	return time;
}

/* Sequences interleave, so snapshots come in no order. A full list gives up a neighbour. */
static void
add_moment(struct clock *clock, struct moment moment)
{
	size_t count = clock->moments.count, at = find_moment(clock, moment.ns);

	if (count > 0 && clock->moments.items[at].offset_ns == moment.offset_ns)
		return;
	if (count < MAX_MOMENTS) {
		at += count > 0 && clock->moments.items[at].ns <= moment.ns;
		*TRACE_PUSH(clock->moments) = moment;
		memmove(&clock->moments.items[at + 1], &clock->moments.items[at],
		    (count - at) * sizeof(moment));
	}
	clock->moments.items[at] = moment;
}

void
trace_perfetto_snapshot(
    struct reader *reader, const struct sequence *sequence, struct trace_str snapshot)
{
	struct trace_proto_field fields[SNAPSHOT_PRIMARY_CLOCK + 1];
	struct trace_cursor message = trace_cursor_of(snapshot);
	struct reading reading;

	LOAD(reader, snapshot, fields);
	if (reader->trace_clock == 0)
		reader->trace_clock = (uint32_t)fields[SNAPSHOT_PRIMARY_CLOCK].value;
	if (reader->trace_clock == 0)
		reader->trace_clock = CLOCK_ID_BOOT;

	int64_t time = time_of_snapshot(reader, sequence, snapshot);

	while (next_reading(reader, &message, &reading)) {
		struct trace_map_slot *slot =
		    trace_map_put(&reader->clocks, key_of(sequence, reading.id));

		if (slot->pointer == NULL)
			slot->pointer = TRACE_NEW(struct clock);

		struct clock *clock = slot->pointer;

		clock->unit_ns = reading.unit_ns;
		clock->last_ns = reading.ns;
		clock->is_incremental = reading.is_incremental;
		/* Only its own sequence uses a private clock, and never looks back. */
		if (is_private(reading.id))
			clock->moments.count = 0;
		add_moment(
		    clock, (struct moment){ reading.ns, trace_subtract_clamped(time, reading.ns) });
		if (reading.id == CLOCK_ID_REALTIME && reader->origin == TRACE_NONE)
			reader->origin = trace_subtract_clamped(reading.ns, time);
	}
}

/* Clock 0 is the trace's. A private clock that no snapshot has read gives TRACE_NONE. */
int64_t
trace_perfetto_time(
    struct reader *reader, const struct sequence *sequence, uint32_t id, uint64_t value)
{
	struct clock *clock = id != 0 ? trace_map_get(&reader->clocks, key_of(sequence, id)) : NULL;

	if (clock == NULL)
		return is_private(id) ? TRACE_NONE : (int64_t)value;

	int64_t ns = multiply_clamped((int64_t)value, clock->unit_ns);

	if (clock->is_incremental)
		ns = clock->last_ns = trace_add_clamped(clock->last_ns, ns);
	return convert(clock, ns);
}

void
trace_perfetto_free_clocks(struct reader *reader)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&reader->clocks, slot)) != NULL;) {
		struct clock *clock = slot->pointer;

		free(clock->moments.items);
		free(clock);
	}
	trace_map_free(&reader->clocks);
}
