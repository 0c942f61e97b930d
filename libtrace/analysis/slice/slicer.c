/*
 * Nests on many threads. The input is cut into sections, between moments, and workers find their
 * skeletons. One slicer, the scout, is given those alone, and so races from each section's start
 * to the next. There it is forked, and a worker nests the whole section with the fork.
 * The scout nests a section itself, as it would on one thread, where forking cannot help.
 */
#include "analysis/slice/slicer.h"

#include "analysis/slice/fork.h"
#include "analysis/slice/skeleton.h"
#include "base/workers.h"

enum {
	MIN_THREADS = 4, /* fewer are kept busy by the other stages */
	SECTION_EVENTS = 8 * TRACE_BATCH_EVENTS,
	SECTION_WEIGHT = 2 << 20,
	BATCH_WEIGHT = 2 << 10, /* even of an empty one */
	SCOUTED_SHARE = 4,      /* forking pays if the scout has this many times less to do */
	FEW_SCOUTED = 256,
	MAX_SECTIONS = 6, /* at each step; more would take memory and gain nothing */
};

struct section {
	struct trace_job job;
	struct trace_batch *batches, *last;
	size_t count, weight;
	int64_t until; /* the time of the next section's first event */
	struct skeleton skeleton;
	struct fork *fork;
};

struct sections {
	struct trace_stage stage;
	size_t section_events;
	struct section *filling;
	struct trace_queue surveys, forks;

	struct slicer *scout;
	bool is_scouting; /* its output is dropped, and the covers stand for its own */
	struct covers covers;
	struct trace_stage drain;
	struct trace_diagnostics unheard;
};

static void
free_section(struct section *section)
{
	trace_batch_free(section->batches);
	trace_batch_free(section->skeleton.events);
	trace_fork_free(section->fork);
	free(section);
}

static int
join_forks(struct sections *sections, bool (*is_ready)(const struct trace_queue *))
{
	int status = 0;

	while (status == 0 && is_ready(&sections->forks)) {
		struct section *section = (struct section *)trace_queue_take(&sections->forks);

		status = trace_fork_join(section->fork, &sections->covers, &sections->stage);
		free_section(section);
	}
	return status;
}

static bool
has_jobs(const struct trace_queue *queue)
{
	return queue->count > 0;
}

static bool
is_due(const struct trace_queue *queue)
{
	return queue->count >= MAX_SECTIONS || trace_queue_is_due(queue);
}

/* Makes the scout's output the stage's own again. */
static int
stop_scouting(struct sections *sections)
{
	if (join_forks(sections, has_jobs) < 0)
		return -1;
	if (sections->is_scouting)
		trace_covers_restore(&sections->covers, sections->scout);
	sections->is_scouting = false;
	sections->scout->stage.next = sections->stage.next;
	sections->scout->stage.diag = sections->stage.diag;
	return 0;
}

static void
start_scouting(struct sections *sections)
{
	if (!sections->is_scouting)
		trace_covers_save(&sections->covers, sections->scout);
	sections->is_scouting = true;
	sections->scout->stage.next = &sections->drain;
	sections->scout->stage.diag = &sections->unheard;
}

/* Takes over the batches in the list. */
static int
give_to_scout(struct sections *sections, struct trace_batch **batches, int64_t until)
{
	struct trace_batch *list = *batches;

	*batches = NULL;
	if (trace_stage_push_all(&sections->scout->stage, list) < 0)
		return -1;
	return until != TRACE_NONE ? trace_slicer_reach(sections->scout, until) : 0;
}

static bool
would_pay(const struct sections *sections, size_t skeleton_events, size_t section_events)
{
	return skeleton_events + trace_fork_cost(sections->scout) <=
	    TRACE_MAX(section_events / SCOUTED_SHARE, FEW_SCOUTED);
}

static bool
should_fork(const struct sections *sections, const struct section *section)
{
	const struct slicer *scout = sections->scout;
	const struct skeleton *skeleton = &section->skeleton;

	return skeleton->events != NULL && trace_slicer_is_at_rest(scout) &&
	    skeleton->first_time >= scout->now &&
	    scout->nest.async_bytes + skeleton->async_bytes <= scout->nest.max_async_bytes &&
	    would_pay(sections, skeleton->events->count, section->count);
}

static void
run_fork(struct trace_job *job)
{
	struct section *section = (struct section *)job;

	trace_fork_run(section->fork, section->batches, section->until);
	section->batches = NULL;
}

static int
fork_section(struct sections *sections, struct section *section)
{
	start_scouting(sections);
	section->fork = trace_fork_new(sections->scout);

	/* Whatever fails the scout fails the fork too, which then tells of it. */
	bool has_failed = give_to_scout(sections, &section->skeleton.events, section->until) < 0;

	section->job.run = run_fork;
	trace_queue_submit(&sections->forks, &section->job);
	return join_forks(sections, has_failed ? has_jobs : is_due);
}

static int
nest_alone(struct sections *sections, struct section *section)
{
	int status = stop_scouting(sections) < 0
	    ? -1
	    : give_to_scout(sections, &section->batches, section->until);

	free_section(section);
	return status;
}

static int
nest_surveyed(struct sections *sections, bool (*is_ready)(const struct trace_queue *))
{
	int status = 0;

	while (status == 0 && is_ready(&sections->surveys)) {
		struct section *section = (struct section *)trace_queue_take(&sections->surveys);

		status = should_fork(sections, section) ? fork_section(sections, section)
							: nest_alone(sections, section);
	}
	return status;
}

static struct section *
take_filling(struct sections *sections, int64_t until)
{
	struct section *section = sections->filling;

	sections->filling = TRACE_NEW(struct section);
	section->until = until;
	return section;
}

/* Nests all that has come, and leaves the scout to go on alone. */
static int
catch_up(struct sections *sections)
{
	if (nest_surveyed(sections, has_jobs) < 0)
		return -1;
	return nest_alone(sections, take_filling(sections, TRACE_NONE));
}

static void
add_batch(struct section *section, struct trace_batch *batch)
{
	*(section->batches != NULL ? &section->last->next : &section->batches) = batch;
	section->last = batch;
	section->count += batch->count;
	section->weight += BATCH_WEIGHT;
	for (size_t i = 0; i < batch->count; i++)
		section->weight += trace_event_weight(&batch->events[i]);
}

/* Where the batch's last moment starts, or 0 if that may be in an earlier batch. */
static size_t
last_moment(const struct trace_batch *batch)
{
	size_t start = 0;
	int64_t last_time = TRACE_NONE;

	for (size_t i = batch->count; i-- > 0;) {
		if (!trace_event_is_timed(&batch->events[i]))
			continue;

		int64_t time = slicer_time_of(&batch->events[i]);

		if (start > 0 && time != last_time)
			return time < last_time ? start : 0;
		start = i;
		last_time = time;
	}
	return 0;
}

static void
find_skeleton(struct trace_job *job)
{
	struct section *section = (struct section *)job;

	section->skeleton = trace_skeleton_of(section->batches, section->count, section->until);
}

static int
cut_section(struct sections *sections)
{
	struct trace_batch *last = sections->filling->last;
	size_t cut = last_moment(last);

	if (cut == 0)
		return catch_up(sections);

	struct section *section = take_filling(sections, slicer_time_of(&last->events[cut]));

	add_batch(sections->filling, trace_batch_copy(last, cut, last->count - cut));
	last->count = cut;
	section->job.run = find_skeleton;
	trace_queue_submit(&sections->surveys, &section->job);
	return nest_surveyed(sections, is_due);
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct sections *sections = (struct sections *)stage;
	struct section *section = sections->filling;

	add_batch(section, batch);
	if (batch->order != TRACE_SORTED || batch->watermark != TRACE_NONE || batch->flush ||
	    batch->ends_source || !would_pay(sections, 0, sections->section_events))
		return catch_up(sections);
	if (section->count < sections->section_events && section->weight < SECTION_WEIGHT)
		return 0;
	return cut_section(sections);
}

static int
finish(struct trace_stage *stage)
{
	struct sections *sections = (struct sections *)stage;
	struct trace_stage *scout = &sections->scout->stage;

	return catch_up(sections) < 0 ? -1 : scout->finish(scout);
}

static void
free_sections(struct trace_stage *stage)
{
	struct sections *sections = (struct sections *)stage;

	while (sections->surveys.count > 0)
		free_section((struct section *)trace_queue_take(&sections->surveys));
	while (sections->forks.count > 0)
		free_section((struct section *)trace_queue_take(&sections->forks));
	free_section(sections->filling);
	sections->scout->stage.free(&sections->scout->stage);
	free(sections->covers.items);
	free(sections);
}

struct trace_stage *
trace_slicer_new(const struct trace_slice_opts *opts)
{
	struct slicer *scout = trace_serial_slicer_new(opts);

	/* A fork knows neither the totals nor the instants that wait on a minimum. */
	if (trace_workers_threads() < MIN_THREADS || opts->adds_totals || opts->min_dur_ns > 0)
		return &scout->stage;

	struct sections *sections = TRACE_NEW(struct sections);

	*sections = (struct sections){
		.stage = { .push = push,
		    .finish = finish,
		    .free = free_sections,
		    .needs = scout->stage.needs,
		    .gives = scout->stage.gives },
		.section_events = opts->section_events > 0 ? opts->section_events : SECTION_EVENTS,
		.filling = TRACE_NEW(struct section),
		.scout = scout,
		.drain.push = trace_stage_discard,
	};
	return &sections->stage;
}
