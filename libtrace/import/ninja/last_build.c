/* Marks the members by the order of the lines if that tells, else by mtimes and handovers. */
#include "import/ninja/last_build.h"

#include "base/hash.h"
#include "base/map.h"
#include "import/ninja/doubt.h"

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
	size_t first = origin != TRACE_NONE ? search->tail : search->repeat, noted = search->count;

	while (origin != TRACE_NONE && first + 1 < search->count &&
	    !trace_ninja_is_dated_in(search, &entries[first], origin))
		first++;
	for (size_t i = first; i-- > search->tail;) {
		while (noted > first)
			note_time(&search->starts, entries[--noted].start_ns);
		if ((entries[i].mtime == UNDATED && i + 1 == first && i >= search->repeat) ||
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
		entry->is_member = trace_ninja_is_dated_in(search, entry, origin);
		if (entry->is_member && step == NULL)
			step = entry;
		if (entry->is_member)
			is_one_step &= ninja_is_same_step(entry, step);
		else if (entry->mtime != UNDATED)
			note_time(&search->ends, entry->end_ns);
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
		int64_t origin = trace_ninja_find_origin(search, 0);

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

/*
 * Whether a member starts when the step ends, and when no member does. Among many steps one always
 * does by chance, so this counts only where their ends are sparse.
 */
static bool
fills_gap(const struct search *search, const struct ninja_entry *entry, int64_t launch_ns,
    int64_t last_end_ns)
{
	enum { SPARSE_RATIO = 8 };

	return (int64_t)search->count * (HANDOVER_MS + 1) * SPARSE_RATIO < last_end_ns / MS &&
	    !is_generator(search, entry) && entry->end_ns - launch_ns >= LAUNCH_TIME &&
	    is_handover(&search->starts, entry->end_ns, 1) &&
	    !is_handover(&search->ends, entry->end_ns, 1) &&
	    !is_handover(&search->ends, entry->end_ns, -1);
}

/* Adds the steps that no date places in another build, if they fit among the members. */
static void
mark_by_handovers(struct search *search, int64_t origin)
{
	bool *is_lone = trace_alloc_zeroed(search->count, sizeof(*is_lone)), has_grown = true;
	int64_t launch_ns = first_start(search, 0), last_end_ns = 0;

	for (size_t i = 0; i < search->count; i++)
		last_end_ns = TRACE_MAX(last_end_ns, search->entries[i].end_ns);
	trace_ninja_find_lone_steps(search, is_lone);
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

			if (!entry->is_member &&
			    (is_lone[i] ? fits_among_members(search, entry, origin, launch_ns)
					: fills_gap(search, entry, launch_ns, last_end_ns)))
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
	bool are_last = true; /* no other line follows a member */

	for (size_t i = 0; i < search->count; i++) {
		const struct ninja_entry *entry = &search->entries[i];

		if (entry->is_member && i < search->tail)
			return false;
		are_last &= entry->is_member || members == 0;
		members += entry->is_member;
		others += !entry->is_member && entry->mtime != UNDATED;
	}
	return members >= 4 || (are_last && search->count - search->tail > FEW_LINES) ||
	    (search->tail == 0 && members > others);
}

struct ninja_build
trace_ninja_mark_last_build(struct ninja_log *log)
{
	struct search search = {
		.log = log, .entries = log->entries.items, .count = log->entries.count
	};
	struct ninja_build build = { .origin = TRACE_NONE };

	trace_ninja_convert_mtimes(&search);
	trace_ninja_follow_order(&search);
	if (!search.was_appended_to) {
		undate_generator(&search);
		build.origin = mark_latest_dated(&search);
	}

	bool is_by_order = build.origin == TRACE_NONE || is_order_telling(&search);

	if (is_by_order) {
		build.origin = trace_ninja_find_origin(&search, search.repeat);
		mark_in_order(&search, build.origin);
	} else {
		mark_by_handovers(&search, build.origin);
	}
	trace_ninja_find_doubt(&search, is_by_order, &build);
	trace_map_free(&search.starts);
	trace_map_free(&search.ends);
	if (search.tick == SECOND)
		build.origin = TRACE_NONE;
	return build;
}
