/*
 * A log does not mark where a build starts, and each build counts its times from zero. Three
 * kinds of evidence tell builds apart:
 *
 * Order. ninja appends a step's lines when the step ends, and a build makes each output once. But
 * `ninja -t restat`, which CMake runs, and recompaction write the log again in hash order, with
 * only the latest line of each output.
 *
 * The mtime. It is a wall-clock time within the step: that of the output, or from log version 6
 * on mostly that of the step's start. So each line bounds the origin of its build:
 *
 *	origin          start      mtime      end
 *	  |---------------[==========x==========]      mtime - end <= origin <= mtime - start
 *
 * Some lines lie: a step may leave no output, keep an old one, or copy a file with its mtime.
 *
 * Handovers. After its first few launches, ninja starts a step only when another has just ended.
 * This places the steps whose mtime lies.
 */
#include "import/ninja/last_build.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/radix.h"
#include "model/event.h"

enum {
	MS = 1000000,
	SECOND = 1000 * MS,
	KERNEL_TICK = 10 * MS, /* an mtime may be early by this much */
	EXIT_TIME = 70 * MS,   /* from a command's last write to its end, usually less */
	LAUNCH_TIME = 20 * MS, /* in which ninja starts its first steps */
	HANDOVER_MS = 2,
	MAX_ROUNDS = 16, /* of a search that repeats, which keeps it linear */
};

#define UNDATED 0

struct search {
	struct ninja_log *log;
	struct ninja_entry *entries;
	size_t count;
	int64_t tick; /* of the mtimes */
	size_t tail;  /* the entries from here on are in an order that one build could log */
	bool was_appended_to;
	const struct ninja_entry *generator; /* the step that wrote build.ninja, or NULL */
	struct trace_map starts, ends;       /* milliseconds at which steps start and end */
};

static int64_t
earliest_origin(const struct ninja_entry *entry)
{
	return entry->mtime - entry->end_ns;
}

static int64_t
latest_origin(const struct ninja_entry *entry)
{
	return entry->mtime - entry->start_ns;
}

/* Before 1.9 ninja logs seconds. On Windows it logs tenths of microseconds from about 2001. */
static int64_t
mtime_in_ns(int64_t mtime)
{
	const int64_t windows_epoch_s = 978296800;

	if (mtime >= 100000000000000000)
		return mtime < INT64_MAX / 2 ? mtime : UNDATED;
	if (mtime >= 1000000000000 && mtime < 30000000000000000)
		return mtime * 100 + windows_epoch_s * SECOND;
	return mtime >= 100000000 && mtime <= UINT32_MAX ? mtime * SECOND : UNDATED;
}

static void
convert_mtimes(struct search *search)
{
	bool differ = false;

	search->tick = SECOND;
	for (size_t i = 0; i < search->count; i++) {
		int64_t mtime = search->entries[i].mtime = mtime_in_ns(search->entries[i].mtime);

		differ |= mtime != search->entries[0].mtime;
		if (mtime % SECOND != 0)
			search->tick = KERNEL_TICK;
	}
	/* One second for all, as after unpacking a build directory, tells nothing. */
	for (size_t i = 0; !differ && search->tick == SECOND && i < search->count; i++)
		search->entries[i].mtime = UNDATED;
}

static bool
is_generator(const struct search *search, const struct ninja_entry *entry)
{
	return search->generator != NULL && ninja_is_same_step(entry, search->generator);
}

/* Finds the tail, and undates each line whose output is no newer than it was before the step. */
static void
follow_order(struct search *search)
{
	struct trace_map latest = { 0 }; /* an output's hash to its latest entry */
	uint64_t manifest = trace_hash(TRACE_STR("build.ninja"));

	for (size_t i = 0; i < search->count; i++) {
		struct ninja_entry *entry = &search->entries[i];
		struct trace_map_slot *slot = trace_map_put(&latest, entry->output);
		const struct ninja_entry *before = slot->object;

		/* ninja starts afresh after it has regenerated its own file. */
		if (i > 0 &&
		    (entry->end_ns < entry[-1].end_ns ||
			(is_generator(search, entry - 1) && !is_generator(search, entry))))
			search->tail = i;
		if (entry->output == manifest)
			search->generator = entry;
		if (before != NULL) {
			search->was_appended_to = true;
			if (before >= &search->entries[search->tail])
				search->tail = i;
			if (entry->mtime <= before->mtime)
				entry->mtime = UNDATED;
		}
		slot->object = entry;
	}
	trace_map_free(&latest);
}

/*
 * For logs that may hold either end of a step. Goes back from the newest mtime for as long as the
 * lines cannot be older than the build, and takes the bound on the origin that more of them meet.
 */
static int64_t
origin_by_vote(const struct search *search, size_t first)
{
	TRACE_ARRAY(struct trace_ranked) dated = { 0 };
	int64_t earliest = INT64_MIN / 2, latest = INT64_MAX;
	size_t sure = 0, votes_for_earliest = 0, votes_for_latest = 0;

	for (struct ninja_entry *entry = &search->entries[first];
	     entry < &search->entries[search->count]; entry++) {
		if (entry->mtime != UNDATED)
			*TRACE_PUSH(dated) =
			    (struct trace_ranked){ trace_rank_falling(entry->mtime), { entry } };
	}
	trace_radix_sort(dated.items, dated.count);
	for (; sure < dated.count; sure++) {
		const struct ninja_entry *entry = dated.items[sure].pointer;

		if (sure > 0 && entry->mtime < latest - search->tick)
			break;
		earliest = TRACE_MAX(earliest, earliest_origin(entry));
		if (latest_origin(entry) >= earliest - search->tick)
			latest = TRACE_MIN(latest, latest_origin(entry));
	}
	for (size_t i = 0; i < dated.count; i++) {
		const struct ninja_entry *entry = dated.items[i].pointer;

		votes_for_earliest += llabs(latest_origin(entry) - earliest) <= search->tick ||
		    llabs(earliest_origin(entry) - earliest) <= search->tick;
		votes_for_latest += i < sure && latest_origin(entry) <= latest + search->tick;
	}
	free(dated.items);
	return votes_for_earliest > votes_for_latest ? earliest : latest;
}

/* The latest origin of the entries from first on, or TRACE_NONE if none has a date. */
static int64_t
find_origin(const struct search *search, size_t first)
{
	int64_t origin = TRACE_NONE;

	for (size_t i = first; i < search->count; i++) {
		if (search->entries[i].mtime != UNDATED)
			origin = TRACE_MAX(origin, earliest_origin(&search->entries[i]));
	}
	return origin != TRACE_NONE && search->log->version >= 6 ? origin_by_vote(search, first)
								 : origin;
}

/* Whether the mtime is where ninja usually has it in a step of that build, or well inside it. */
static bool
is_dated_in(const struct search *search, const struct ninja_entry *entry, int64_t origin)
{
	if (entry->mtime == UNDATED)
		return false;
	if (entry->mtime >= origin + EXIT_TIME)
		return true;
	return latest_origin(entry) >= origin - search->tick &&
	    (search->log->version >= 6 ||
		earliest_origin(entry) >= origin - TRACE_MAX(EXIT_TIME, search->tick));
}

static void
note_time(struct trace_map *times, int64_t ns)
{
	trace_map_put(times, trace_hash_mix(0, (uint64_t)(ns / MS)));
}

/* Whether one of the times lies within a handover after ns, or with a direction of -1 before. */
static bool
is_handover(const struct trace_map *times, int64_t ns, int direction)
{
	for (int64_t ms = 0; ms <= HANDOVER_MS; ms++) {
		if (trace_map_find(
			times, trace_hash_mix(0, (uint64_t)(ns / MS + direction * ms))) != NULL)
			return true;
	}
	return false;
}

static int64_t
first_start(const struct search *search, size_t first)
{
	int64_t start_ns = INT64_MAX;

	for (size_t i = first; i < search->count; i++)
		start_ns = TRACE_MIN(start_ns, search->entries[i].start_ns);
	return start_ns;
}

/* The tail may begin with a shorter build, or with the end of a rewritten log. */
static void
mark_in_order(struct search *search, int64_t origin)
{
	struct ninja_entry *entries = search->entries;
	int64_t launch_ns = first_start(search, search->tail);
	size_t first = search->tail, noted = search->count;

	while (origin != TRACE_NONE && first + 1 < search->count &&
	    !is_dated_in(search, &entries[first], origin))
		first++;
	for (size_t i = first; i-- > search->tail;) {
		while (noted > first)
			note_time(&search->starts, entries[--noted].start_ns);
		if ((entries[i].mtime == UNDATED && i + 1 == first) ||
		    (entries[i].end_ns - launch_ns >= LAUNCH_TIME &&
			is_handover(&search->starts, entries[i].end_ns, 1)))
			first = i;
	}
	for (size_t i = 0; i < search->count; i++)
		entries[i].is_member = i >= first;
}

/* CMake dates its own outputs anew whenever it runs, so their mtimes tell of no build. */
static void
undate_generator(struct search *search)
{
	for (size_t i = 0; i < search->count; i++) {
		if (is_generator(search, &search->entries[i]))
			search->entries[i].mtime = UNDATED;
	}
}

/* Marks the entries that are dated in the build. Returns one of them if they are all one step. */
static const struct ninja_entry *
mark_dated(struct search *search, int64_t origin)
{
	const struct ninja_entry *step = NULL;
	bool is_one_step = true;

	trace_map_clear(&search->ends);
	for (struct ninja_entry *entry = search->entries; entry < &search->entries[search->count];
	     entry++) {
		entry->is_member = is_dated_in(search, entry, origin);
		if (!entry->is_member)
			note_time(&search->ends, entry->end_ns);
		else if (step == NULL)
			step = entry;
		else
			is_one_step &= ninja_is_same_step(entry, step);
	}
	return is_one_step ? step : NULL;
}

/*
 * A file that was changed after its build, by strip for example, looks like a later build of one
 * step once the log is rewritten. But that step waited for another, which a first step never does.
 */
static int64_t
mark_latest_dated(struct search *search)
{
	int64_t launch_ns = first_start(search, 0);

	for (int tries = 0;; tries++) {
		int64_t origin = find_origin(search, 0);

		if (origin == TRACE_NONE)
			return origin;

		const struct ninja_entry *step = mark_dated(search, origin);

		if (step == NULL || tries == MAX_ROUNDS ||
		    step->start_ns - launch_ns < LAUNCH_TIME ||
		    !is_handover(&search->ends, step->start_ns, -1))
			return origin;
		for (size_t i = 0; i < search->count; i++) {
			if (search->entries[i].is_member)
				search->entries[i].mtime = UNDATED;
		}
	}
}

/*
 * Finds the other steps that agree on an origin with no other. Such a step may be an earlier build
 * by itself, but its mtime may as well lie, so the handovers must decide.
 */
static void
find_lone_steps(const struct search *search, bool *is_lone)
{
	TRACE_ARRAY(struct trace_ranked) origins = { 0 };

	for (size_t i = 0; i < search->count; i++) {
		const struct ninja_entry *entry = &search->entries[i];

		is_lone[i] = !entry->is_member && !is_generator(search, entry);
		if (entry->is_member || entry->mtime == UNDATED)
			continue;
		*TRACE_PUSH(origins) =
		    (struct trace_ranked){ trace_rank_rising(earliest_origin(entry)), .index = i };
		if (search->log->version >= 6)
			*TRACE_PUSH(origins) =
			    (struct trace_ranked){ trace_rank_rising(latest_origin(entry)),
				    .index = i };
	}
	trace_radix_sort(origins.items, origins.count);
	for (size_t i = 0, next; i < origins.count; i = next) {
		const struct trace_ranked *group = &origins.items[i];
		bool is_one_step = true;

		for (next = i + 1; next < origins.count &&
		     origins.items[next].rank - origins.items[next - 1].rank <=
			 (uint64_t)TRACE_MAX(EXIT_TIME, search->tick);
		     next++)
			is_one_step &= ninja_is_same_step(&search->entries[group->index],
			    &search->entries[origins.items[next].index]);
		for (size_t at = i; !is_one_step && at < next; at++)
			is_lone[origins.items[at].index] = false;
	}
	free(origins.items);
}

static bool
fits_among_members(
    const struct search *search, const struct ninja_entry *entry, int64_t origin, int64_t launch_ns)
{
	bool is_first = entry->start_ns - launch_ns < LAUNCH_TIME;

	/* A step without an output runs in every build. */
	if (entry->mtime == UNDATED ? is_first : latest_origin(entry) >= origin)
		return true;
	return (!is_first && is_handover(&search->ends, entry->start_ns, -1)) ||
	    (entry->end_ns - launch_ns >= LAUNCH_TIME &&
		is_handover(&search->starts, entry->end_ns, 1));
}

/* Adds the steps that no date places in another build, if they fit among the members. */
static void
mark_by_handovers(struct search *search, int64_t origin)
{
	bool *is_lone = trace_alloc_zeroed(search->count, sizeof(*is_lone)), has_grown = true;
	int64_t launch_ns = first_start(search, 0);

	find_lone_steps(search, is_lone);
	trace_map_clear(&search->ends);
	for (int round = 0; has_grown && round < MAX_ROUNDS; round++) {
		has_grown = false;
		for (size_t i = 0; i < search->count; i++) {
			if (search->entries[i].is_member) {
				note_time(&search->starts, search->entries[i].start_ns);
				note_time(&search->ends, search->entries[i].end_ns);
			}
		}
		for (size_t i = 0; i < search->count; i++) {
			struct ninja_entry *entry = &search->entries[i];

			if (is_lone[i] && !entry->is_member &&
			    fits_among_members(search, entry, origin, launch_ns))
				entry->is_member = has_grown = true;
		}
	}
	free(is_lone);
}

/* Whether the order is a build's own. Hash order gives the same for a few lines only. */
static bool
is_order_telling(const struct search *search)
{
	size_t members = 0, others = 0;

	for (size_t i = 0; i < search->count; i++) {
		const struct ninja_entry *entry = &search->entries[i];

		if (entry->is_member && i < search->tail)
			return false;
		members += entry->is_member;
		others += !entry->is_member && entry->mtime != UNDATED;
	}
	return members >= 4 || (search->tail == 0 && members > others);
}

int64_t
trace_ninja_mark_last_build(struct ninja_log *log)
{
	struct search search = {
		.log = log, .entries = log->entries.items, .count = log->entries.count
	};
	int64_t origin = TRACE_NONE;

	convert_mtimes(&search);
	follow_order(&search);
	if (!search.was_appended_to) {
		undate_generator(&search);
		origin = mark_latest_dated(&search);
	}
	if (origin != TRACE_NONE && !is_order_telling(&search)) {
		mark_by_handovers(&search, origin);
	} else {
		origin = find_origin(&search, search.tail);
		mark_in_order(&search, origin);
	}
	trace_map_free(&search.starts);
	trace_map_free(&search.ends);
	return search.tick < SECOND ? origin : TRACE_NONE;
}
