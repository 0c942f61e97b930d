#include "import/ninja/evidence.h"

#include "base/radix.h"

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

void
trace_ninja_convert_mtimes(struct search *search)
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

/* Whether the step would have had to start before a time, if its mtime were true. */
static bool
is_dated_before(const struct search *search, const struct ninja_entry *entry, int64_t time)
{
	return search->log->version >= 6
	    ? latest_origin(entry) + search->tick < time
	    : earliest_origin(entry) + TRACE_MAX(EXIT_TIME, search->tick) < time;
}

void
trace_ninja_follow_order(struct search *search)
{
	struct trace_map latest = { 0 }; /* an output's hash to its latest entry */
	uint64_t manifest = trace_hash(TRACE_STR("build.ninja"));
	int64_t newest = UNDATED, newest_before_tail = UNDATED; /* of the mtimes */

	for (size_t i = 0; i < search->count; i++) {
		struct ninja_entry *entry = &search->entries[i];
		struct trace_map_slot *slot = trace_map_put(&latest, entry->output);
		const struct ninja_entry *before = slot->object;

		/* ninja starts afresh after it has regenerated its own file. */
		if (i > 0 &&
		    (entry->end_ns < entry[-1].end_ns ||
			(is_generator(search, entry - 1) && !is_generator(search, entry)))) {
			search->tail = search->repeat = i;
			newest_before_tail = newest;
		}
		if (entry->output == manifest)
			search->generator = entry;
		if (before != NULL) {
			search->was_appended_to = true;
			if (before >= &search->entries[search->tail]) {
				search->tail = (size_t)(before - search->entries) + 1;
				search->repeat = i;
			}
			if (entry->mtime <= before->mtime ||
			    is_dated_before(search, entry, newest_before_tail))
				entry->mtime = UNDATED;
		}
		newest = TRACE_MAX(newest, entry->mtime);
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

int64_t
trace_ninja_find_origin(const struct search *search, size_t first)
{
	int64_t origin = TRACE_NONE;

	for (size_t i = first; i < search->count; i++) {
		if (search->entries[i].mtime != UNDATED)
			origin = TRACE_MAX(origin, earliest_origin(&search->entries[i]));
	}
	return origin != TRACE_NONE && search->log->version >= 6 ? origin_by_vote(search, first)
								 : origin;
}

bool
trace_ninja_is_dated_in(
    const struct search *search, const struct ninja_entry *entry, int64_t origin)
{
	if (entry->mtime == UNDATED)
		return false;
	if (entry->mtime >= origin + EXIT_TIME)
		return true;
	return latest_origin(entry) >= origin - search->tick &&
	    (search->log->version >= 6 ||
		earliest_origin(entry) >= origin - TRACE_MAX(EXIT_TIME, search->tick));
}

void
trace_ninja_find_lone_steps(const struct search *search, bool *is_lone)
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
