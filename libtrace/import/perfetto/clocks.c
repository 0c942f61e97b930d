/* Brings times onto the trace's clock. A snapshot reads several clocks at one moment. */
#include "import/perfetto/reader.h"

enum { FIRST_PRIVATE_CLOCK = 64, LAST_PRIVATE_CLOCK = 127, MAX_OFFSETS = 4096 };
enum { SYNC_REMOTE = 2, SYNC_HOST = 3 };
#define SYNC_PERIOD_NS INT64_C(30000000000)

/* From this reading on, offset_ns takes a clock to the trace's. */
struct clock_offset {
	int64_t ns, offset_ns;
};

struct clock {
	TRACE_ARRAY(struct clock_offset) offsets; /* in order, and never empty */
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
key_of(const struct reader *reader, const struct sequence *sequence, uint32_t id)
{
	return trace_hash_mix(is_private(id) ? sequence->id : reader->machine->input, id);
}

/* The last offset that is not after ns, or else the first. */
static size_t
find_offset(const struct clock *clock, int64_t ns)
{
	size_t low = 0, high = clock->offsets.count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (clock->offsets.items[middle].ns <= ns)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static int64_t
convert(const struct clock *clock, int64_t ns)
{
	return trace_add_clamped(ns, clock->offsets.items[find_offset(clock, ns)].offset_ns);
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
		    trace_map_get(&reader->clocks, key_of(reader, sequence, reading.id));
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
add_offset(struct clock *clock, struct clock_offset offset)
{
	size_t count = clock->offsets.count, at = find_offset(clock, offset.ns);

	if (count > 0 && clock->offsets.items[at].offset_ns == offset.offset_ns)
		return;
	if (count < MAX_OFFSETS) {
		at += count > 0 && clock->offsets.items[at].ns <= offset.ns;
		*TRACE_PUSH(clock->offsets) = offset;
		memmove(&clock->offsets.items[at + 1], &clock->offsets.items[at],
		    (count - at) * sizeof(offset));
	}
	clock->offsets.items[at] = offset;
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
		    trace_map_put(&reader->clocks, key_of(reader, sequence, reading.id));

		if (slot->pointer == NULL)
			slot->pointer = TRACE_NEW(struct clock);

		struct clock *clock = slot->pointer;

		clock->unit_ns = reading.unit_ns;
		clock->last_ns = reading.ns;
		clock->is_incremental = reading.is_incremental;
		/* Only its own sequence uses a private clock, and never looks back. */
		if (is_private(reading.id))
			clock->offsets.count = 0;
		add_offset(clock,
		    (struct clock_offset){ reading.ns, trace_subtract_clamped(time, reading.ns) });
		if (reading.id == CLOCK_ID_REALTIME && reader->origin == TRACE_NONE &&
		    reader->machine->input == 0)
			reader->origin = trace_subtract_clamped(reading.ns, time);
	}
}

/* The readings of the built-in clocks in a snapshot, by their ids. A missing one is 0. */
static void
read_built_in(struct reader *reader, struct trace_str snapshot, int64_t ns[CLOCK_ID_BOOT + 1])
{
	struct trace_cursor message = trace_cursor_of(snapshot);
	struct reading reading;

	while (next_reading(reader, &message, &reading)) {
		if (reading.id <= CLOCK_ID_BOOT)
			ns[reading.id] = reading.ns;
	}
}

/* Both machines read their clocks in one exchange, the remote one first. */
struct exchange {
	int64_t remote[CLOCK_ID_BOOT + 1], host[CLOCK_ID_BOOT + 1];
};

/*
 * Two exchanges in a row give four readings: remote, host, remote, host. If the messages take as
 * long each way, each inner reading was taken halfway between its two neighbours.
 */
static void
compare_clocks(struct machine *machine, const struct exchange *first, const struct exchange *second)
{
	for (int id = 1; id <= CLOCK_ID_BOOT; id++) {
		if (first->remote[id] <= 0 || first->host[id] <= 0 || second->remote[id] <= 0 ||
		    second->host[id] <= 0)
			continue;

		__extension__ __int128 four_leads = (__int128)first->remote[id] +
		    3 * (__int128)second->remote[id] - 3 * (__int128)first->host[id] -
		    second->host[id];
		int64_t lead = (int64_t)(four_leads / 4);
		struct clock_lead *mean = &machine->leads[id];

		mean->ns += trace_subtract_clamped(lead, mean->ns) / ++mean->count;
	}
}

void
trace_perfetto_survey_clock_sync(struct reader *reader, struct trace_str sync)
{
	struct trace_cursor message = trace_cursor_of(sync);
	struct trace_proto_field field, fields[SYNC_HOST + 1];
	struct exchange last = { 0 };

	while (next_field(reader, &message, &field)) {
		struct exchange next = { 0 };

		LOAD(reader, field.bytes, fields);
		read_built_in(reader, fields[SYNC_REMOTE].bytes, next.remote);
		read_built_in(reader, fields[SYNC_HOST].bytes, next.host);
		if (trace_subtract_clamped(next.remote[CLOCK_ID_BOOT], last.remote[CLOCK_ID_BOOT]) <
		    SYNC_PERIOD_NS)
			compare_clocks(reader->machine, &last, &next);
		last = next;
	}
}

static int64_t
time_on_machine(struct reader *reader, const struct sequence *sequence, uint32_t id, uint64_t value)
{
	struct clock *clock =
	    id != 0 ? trace_map_get(&reader->clocks, key_of(reader, sequence, id)) : NULL;

	if (clock == NULL)
		return is_private(id) ? TRACE_NONE : (int64_t)value;

	int64_t ns = multiply_clamped((int64_t)value, clock->unit_ns);

	if (clock->is_incremental)
		ns = clock->last_ns = trace_add_clamped(clock->last_ns, ns);
	return convert(clock, ns);
}

/* Clock 0 is the trace's. A private clock that no snapshot has read gives TRACE_NONE. */
int64_t
trace_perfetto_time(
    struct reader *reader, const struct sequence *sequence, uint32_t id, uint64_t value)
{
	int64_t ns = time_on_machine(reader, sequence, id, value);
	uint32_t trace_clock = reader->trace_clock != 0 ? reader->trace_clock : CLOCK_ID_BOOT;

	if (reader->machine->input == 0 || ns == TRACE_NONE || trace_clock > CLOCK_ID_BOOT)
		return ns;
	return trace_subtract_clamped(ns, reader->machine->leads[trace_clock].ns);
}

void
trace_perfetto_free_clocks(struct reader *reader)
{
	for (struct trace_map_slot *slot = NULL;
	     (slot = trace_map_next(&reader->clocks, slot)) != NULL;) {
		struct clock *clock = slot->pointer;

		free(clock->offsets.items);
		free(clock);
	}
	trace_map_free(&reader->clocks);
}
