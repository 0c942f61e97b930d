/*
 * What a slice becomes at its start depends only on the slices of its lane that are open then, and
 * on the events there that share its time. So the skeleton holds the slices that outlast the
 * section and the ends that close earlier ones; then whatever these depend on, and so on.
 */
#include "analysis/slice/skeleton.h"

#include "analysis/slice/serial.h"

/* An event that nests, or one that tells how a lane nests. */
struct bone {
	const struct trace_event *event;
	struct limb *limb; /* NULL if it does not nest */
	int64_t reach;     /* when it is over; INT64_MAX if the section does not tell */
	struct bone *mate; /* the other of a pair; for a begin that has none yet, the one outside */
	struct bone *next; /* in its lane */
	bool is_kept;
};

/* A lane, as far as the section shows it. */
struct limb {
	struct bone *last, *top_begin;
	int64_t earliest_kept;
};

struct survey {
	struct skeleton skeleton;
	struct bone *bones;
	size_t count;
	struct trace_map limbs;
	struct trace_arena *arena;
	int64_t now, until;
};

static struct limb *
limb_of(struct survey *survey, const struct trace_event *event)
{
	struct trace_map_slot *slot = trace_map_put(&survey->limbs, trace_event_lane(event));

	if (slot->pointer == NULL) {
		slot->pointer = trace_arena_alloc(survey->arena, sizeof(struct limb));
		*(struct limb *)slot->pointer = (struct limb){ .earliest_kept = survey->until };
	}
	return slot->pointer;
}

/* An end that does not plainly close the top begin is kept, and with it all that it might close. */
static void
pair_end(struct bone *end)
{
	struct bone *begin = end->limb->top_begin;

	if (begin == NULL || trace_end_names_another(end->event, begin->event)) {
		end->reach = INT64_MAX;
		return;
	}
	end->limb->top_begin = begin->mate;
	begin->reach = end->reach;
	begin->mate = end;
	end->mate = begin;
}

static void
add_bone(struct survey *survey, const struct trace_event *event)
{
	struct limb *limb = limb_of(survey, event);
	struct bone *bone = &survey->bones[survey->count++];

	*bone = (struct bone){ event, limb,
		.reach = event->type == TRACE_TYPE_SLICE ? trace_event_end(event) : event->ts };
	if (limb->last != NULL)
		limb->last->next = bone;
	limb->last = bone;
	if (event->type == TRACE_TYPE_END) {
		pair_end(bone);
	} else if (event->type == TRACE_TYPE_BEGIN) {
		bone->reach = INT64_MAX;
		bone->mate = limb->top_begin;
		limb->top_begin = bone;
		if ((event->flags & TRACE_FLAG_ASYNC) != 0)
			survey->skeleton.async_bytes += trace_nest_async_bytes(event);
	}
}

/* False if the event leaves the section without a skeleton. */
static bool
take_event(struct survey *survey, const struct trace_event *event)
{
	if (!trace_event_is_timed(event)) {
		if (trace_event_is_control(event, TRACE_CONTROL_CHILDREN_FIRST))
			survey->bones[survey->count++] = (struct bone){ event, .is_kept = true };
		return !slicer_is_barrier(event);
	}

	int64_t time = slicer_time_of(event);

	if (time < survey->now || time >= survey->until)
		return false;
	survey->now = time;
	survey->skeleton.first_time = TRACE_MIN(survey->skeleton.first_time, time);
	if (!trace_event_nests(event))
		return true;
	add_bone(survey, event);
	return event->depth < 0 && (event->flags & TRACE_FLAG_STATED) == 0;
}

static bool
take_section(struct survey *survey, const struct trace_batch *batch)
{
	for (; batch != NULL; batch = batch->next) {
		for (size_t i = 0; i < batch->count; i++) {
			trace_event_prefetch(batch->events, i, batch->count);
			if (!take_event(survey, &batch->events[i]))
				return false;
		}
	}
	return true;
}

static void
keep(struct bone *bone)
{
	bone->is_kept = true;
	if (bone->mate != NULL)
		bone->mate->is_kept = true;
}

/* From the last to the first, since what is kept depends only on earlier events and on its ties. */
static void
choose_bones(const struct survey *survey)
{
	for (size_t i = survey->count; i-- > 0;) {
		struct bone *bone = &survey->bones[i];
		int64_t time = bone->event->ts;

		if (bone->limb == NULL || bone->reach < bone->limb->earliest_kept)
			continue;
		keep(bone);
		if (time == bone->limb->earliest_kept)
			continue;
		bone->limb->earliest_kept = time;
		for (bone = bone->next; bone != NULL && bone->event->ts == time; bone = bone->next)
			keep(bone);
	}
}

static struct trace_batch *
collect_bones(const struct survey *survey, const struct trace_batch *section)
{
	struct trace_batch *kept = trace_batch_new(0);

	kept->order = TRACE_SORTED;
	for (; section != NULL; section = section->next)
		trace_arena_keep(kept->arena, section->arena);
	for (size_t i = 0; i < survey->count; i++) {
		if (survey->bones[i].is_kept)
			trace_batch_add(kept, survey->bones[i].event);
	}
	return kept;
}

struct skeleton
trace_skeleton_of(const struct trace_batch *section, size_t count, int64_t until)
{
	struct survey survey = { .skeleton.first_time = until,
		.bones = trace_realloc(NULL, count, sizeof(struct bone)),
		.arena = trace_arena_new(0),
		.now = TRACE_NONE,
		.until = until };

	if (take_section(&survey, section)) {
		choose_bones(&survey);
		survey.skeleton.events = collect_bones(&survey, section);
	}
	free(survey.bones);
	trace_map_free(&survey.limbs);
	trace_arena_release(survey.arena);
	return survey.skeleton;
}
