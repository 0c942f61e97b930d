#include "analysis/stat/stats.h"

#include "model/tree.h"

/* The best first. */
static const enum trace_type counted_types[] = { TRACE_TYPE_SLICE, TRACE_TYPE_SAMPLE,
	TRACE_TYPE_SCHED, TRACE_TYPE_STATE, TRACE_TYPE_INSTANT, TRACE_TYPE_COUNTER };

static size_t
rank_of(enum trace_type type)
{
	size_t rank = 0;

	while (rank < TRACE_COUNT_OF(counted_types) && counted_types[rank] != type)
		rank++;
	return rank;
}

int
trace_stats_choose(
    const struct trace_choice *choice, struct trace_kind *kind, struct trace_diagnostics *diag)
{
	if (trace_choice_single(choice, kind, diag) < 0)
		return -1;
	if (kind->type == TRACE_TYPES || rank_of(kind->type) < TRACE_COUNT_OF(counted_types))
		return 0;
	return trace_fail(diag,
	    "cannot count type \"%s\"; the types are slice, sample, sched, state, instant and counter",
	    trace_type_names[kind->type]);
}

struct trace_stats *
trace_stats_new(const struct trace_stats_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_stats *stats = TRACE_NEW(struct trace_stats);

	stats->opts = *opts;
	stats->series.interval_ns = opts->interval_ns;
	if (trace_stats_restart(stats, opts->keys.by, diag) < 0 ||
	    trace_stats_choose(&opts->choice, &stats->chosen, diag) < 0) {
		trace_stats_free(stats);
		return NULL;
	}
	stats->type = stats->chosen.type;
	return stats;
}

static void
free_rows(struct trace_stats *stats)
{
	for (size_t i = 0; i < stats->keys.rows.count; i++)
		trace_distribution_free(&trace_stats_row(stats, i)->durations);
	for (size_t i = 0; i < stats->series.rows.rows.count; i++) {
		struct trace_stat_row *row = trace_keys_visit(&stats->series.rows, i);

		trace_distribution_free(&row->durations);
	}
	trace_series_clear(&stats->series);
	trace_keys_free(&stats->keys);
	stats->unknown = 0;
	stats->restarts++;
}

void
trace_stats_free(struct trace_stats *stats)
{
	if (stats == NULL)
		return;
	free_rows(stats);
	free(stats->event);
	free(stats->event_left_out);
	for (size_t part = 0; part < TRACE_WALL_PARTS; part++)
		free(stats->wall_parts[part]);
	free(stats->bins.items);
	free(stats);
}

int
trace_stats_restart(struct trace_stats *stats, const char *by, struct trace_diagnostics *diag)
{
	struct trace_keys keys;
	int result = trace_keys_init(&keys, &(struct trace_key_opts){ by, stats->opts.keys.naming },
	    sizeof(struct trace_stat_row), diag);

	free_rows(stats);
	stats->keys = keys;
	if (result == 0 && stats->series.interval_ns > 0 && trace_keys_have(&keys, TRACE_FIELD_TS))
		return trace_fail(diag, "--by cannot have ts, since --interval uses that column");
	return result;
}

static void
drop_rows(struct trace_stats *stats)
{
	/* These fields were parsed before, so there is nothing to report. */
	if (stats->keys.rows.count > 0)
		trace_stats_restart(stats, stats->keys.by, &(struct trace_diagnostics){ 0 });
}

static void
leave_out_chosen_event(struct trace_stats *stats)
{
	free(stats->event_left_out);
	stats->event_left_out = stats->event;
	stats->event = NULL;
	drop_rows(stats);
}

/* Whether the event is, or now becomes, one of the two parts of "wall" that the rows count. */
static bool
admit_wall_part(struct trace_stats *stats, struct trace_str event)
{
	enum trace_wall_part part = trace_wall_part_of(event);
	char **parts = stats->wall_parts;
	bool is_asked_for = stats->chosen.prefix != NULL;

	if (part == TRACE_WALL_PARTS ||
	    (is_asked_for && strcmp(stats->chosen.prefix, TRACE_EVENT_WALL) != 0))
		return false;
	if (parts[part] != NULL)
		return trace_str_is(event, parts[part]);

	bool has_other_part = parts[TRACE_WALL_CPU] != NULL || parts[TRACE_WALL_WAITS] != NULL;

	if (!has_other_part && trace_event_counts_switches(trace_str_of(stats->event)))
		leave_out_chosen_event(stats);
	if (!has_other_part && stats->event != NULL)
		return false;
	parts[part] = trace_asprintf("%.*s", (int)event.len, event.bytes);
	free(stats->event);
	stats->event =
	    trace_strdup(has_other_part || is_asked_for ? TRACE_EVENT_WALL : parts[part]);
	return true;
}

/* The first event that starts with the prefix serves, unless one of just that name turns up. */
static bool
admit_event(struct trace_stats *stats, struct trace_str event)
{
	struct trace_str prefix = trace_str_of(stats->chosen.prefix);

	if (event.len == 0)
		event = TRACE_STR(TRACE_TREE_OF_SAMPLES);
	if (stats->event != NULL && trace_str_is(event, stats->event))
		return true;
	if (admit_wall_part(stats, event))
		return true;
	if (stats->event != NULL && trace_str_equal(event, prefix))
		leave_out_chosen_event(stats);

	bool is_chosen = stats->event == NULL && trace_str_starts_with(event, prefix);
	char **name = is_chosen ? &stats->event : &stats->event_left_out;

	if (*name == NULL)
		*name = trace_asprintf("%.*s", (int)event.len, event.bytes);
	return is_chosen;
}

static bool
admit_other_type(struct trace_stats *stats, enum trace_type type)
{
	bool is_better = rank_of(type) < rank_of(stats->type);

	if (stats->chosen.type != TRACE_TYPES || rank_of(type) == TRACE_COUNT_OF(counted_types))
		return false;
	if (trace_type_has_durations(type) && trace_type_has_durations(stats->type) &&
	    trace_keys_have(&stats->keys, TRACE_FIELD_TYPE)) {
		stats->type = is_better ? type : stats->type;
		return true;
	}
	stats->types_left_out |= 1U << (is_better ? stats->type : type);
	if (!is_better)
		return false;
	stats->type = type;
	drop_rows(stats);
	return true;
}

bool
trace_stats_admit(struct trace_stats *stats, enum trace_type type, struct trace_str event)
{
	if (type != stats->type && !admit_other_type(stats, type))
		return false;
	return type != TRACE_TYPE_SAMPLE || admit_event(stats, event);
}

void
trace_stats_add_readings(
    struct trace_stats *stats, struct trace_stat_row *row, const struct trace_readings *more)
{
	struct trace_readings *all = row->readings;

	if (all == NULL) {
		struct trace_keys *owner =
		    stats->series.interval_ns > 0 ? &stats->series.rows : &stats->keys;

		row->readings = trace_arena_alloc(owner->arena, sizeof(*more));
		*row->readings = *more;
		return;
	}
	all->min = TRACE_MIN(all->min, more->min);
	all->max = TRACE_MAX(all->max, more->max);
	if (more->last_set >= all->last_set) {
		all->last = more->last;
		all->last_set = more->last_set;
	}
	all->area += more->area;
	all->held_ns = trace_add_clamped(all->held_ns, more->held_ns);
}

/* Any word may be the key of an argument, so a typo in one shows only in the rows. */
static void
tell_absent_arguments(const struct trace_keys *keys, struct trace_diagnostics *diag)
{
	for (size_t i = 0; i < keys->fields.count && keys->rows.count > 0; i++) {
		const struct trace_field *field = &keys->fields.items[i];
		bool is_absent = field->kind == TRACE_FIELD_ARG;

		for (size_t row = 0; row < keys->rows.count && is_absent; row++)
			is_absent =
			    trace_key_cell(keys->rows.items[row], i).kind == TRACE_CELL_ABSENT;
		if (is_absent) {
			trace_note(diag,
			    "no event has %.*s; trace-fmt --fields name,args shows what they have",
			    TRACE_STR_PRINT(field->name));
		}
	}
}

void
trace_stats_tell_left_out(const struct trace_stats *stats, struct trace_diagnostics *diag)
{
	/* Whoever named the event in full knows that there may be others. */
	bool is_exact = stats->chosen.prefix != NULL && stats->event != NULL &&
	    strcmp(stats->chosen.prefix, stats->event) == 0;

	tell_absent_arguments(&stats->keys, diag);
	/* Nearly every trace has instants, and nobody looks for them in a table of times. */
	for (size_t i = 0; counted_types[i] != TRACE_TYPE_INSTANT; i++) {
		const char *name = trace_type_names[counted_types[i]];

		if ((stats->types_left_out & 1U << counted_types[i]) != 0)
			trace_note(
			    diag, "%s events are left out; --type %s counts them", name, name);
	}
	if (stats->type == TRACE_TYPE_SAMPLE && stats->event_left_out != NULL && !is_exact) {
		trace_note(diag,
		    "samples of other events, such as %s, are left out; --event picks one",
		    stats->event_left_out);
	}
}
