#include "import/ninja/doubt.h"

static bool
are_members_dated_in(const struct search *search, int64_t origin)
{
	for (size_t i = 0; i < search->count; i++) {
		if (search->entries[i].is_member &&
		    !trace_ninja_is_dated_in(search, &search->entries[i], origin))
			return false;
	}
	return true;
}

static bool
are_all_dated_in(const struct search *search, int64_t origin)
{
	for (size_t i = 0; i < search->count; i++) {
		if (!trace_ninja_is_dated_in(search, &search->entries[i], origin) &&
		    !is_generator(search, &search->entries[i]))
			return false;
	}
	return true;
}

/* A compiler always writes its object anew. */
static bool
may_lie(const struct search *search, const struct ninja_entry *entry)
{
	struct trace_str name = ninja_output_name(search->log, entry);
	const char *dot = memrchr(name.bytes, '.', name.len);
	struct trace_str suffix =
	    dot != NULL ? trace_str_between(dot, name.bytes + name.len) : TRACE_NO_STR;

	return entry->mtime == UNDATED ||
	    !(trace_str_is(suffix, ".o") || trace_str_is(suffix, ".obj"));
}

/*
 * The line before the first member, if the order allows it in the build and nothing shows that it
 * is of another. A step that started at another's end, or that agrees with others on an origin, is.
 */
static const struct ninja_entry *
doubted_line(const struct search *search)
{
	size_t first = search->tail;

	while (!search->entries[first].is_member)
		first++;
	if (first == search->tail)
		return NULL;

	const struct ninja_entry *line = &search->entries[first - 1];
	bool *is_lone = trace_alloc_zeroed(search->count, sizeof(*is_lone));

	trace_ninja_find_lone_steps(search, is_lone);

	bool is_doubted = is_lone[first - 1] && may_lie(search, line);

	free(is_lone);
	for (size_t i = 0; i + 1 < first && is_doubted; i++) {
		int64_t wait_ns = line->start_ns - search->entries[i].end_ns;

		is_doubted = wait_ns < 0 || wait_ns > HANDOVER_MS * MS;
	}
	return is_doubted ? line : NULL;
}

static enum ninja_doubt
doubt_in_order(const struct search *search, const struct ninja_build *build)
{
	if (build->origin == TRACE_NONE && !search->was_appended_to && search->tail > 0)
		return NINJA_UNDATED;
	if (build->doubted != NULL)
		return NINJA_START_UNCLEAR;
	return build->origin == TRACE_NONE || search->was_appended_to ||
		search->count > FEW_LINES || are_members_dated_in(search, build->origin)
	    ? NINJA_SURE
	    : NINJA_ORDER_LOST;
}

void
trace_ninja_find_doubt(const struct search *search, bool is_by_order, struct ninja_build *build)
{
	if (is_by_order) {
		build->doubted = doubted_line(search);
		build->doubt = doubt_in_order(search, build);
	} else if (!are_all_dated_in(search, build->origin)) {
		build->doubt = NINJA_ORDER_LOST;
	}
}
