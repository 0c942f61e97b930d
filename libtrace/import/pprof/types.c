#include "import/pprof/types.h"

#include "import/common/scan.h"
#include "import/common/units.h"
#include "model/tree.h"

static struct trace_scaled_unit
unit_of(struct pprof_profile *profile, size_t type)
{
	return trace_unit_named(trace_pprof_string(profile, profile->types[type].unit));
}

static struct trace_str
name_of(struct pprof_profile *profile, size_t type)
{
	struct trace_str name = trace_pprof_string(profile, profile->types[type].name);

	return name.len > 0 ? name : TRACE_STR(TRACE_TREE_OF_SAMPLES);
}

static size_t
default_type(struct pprof_profile *profile)
{
	struct trace_str name = trace_pprof_string(profile, profile->default_type);
	size_t type = 0;

	while (type + 1 < profile->type_count &&
	    (name.len == 0 || !trace_str_equal(name_of(profile, type), name)))
		type++;
	return type;
}

/* The event that the cost of a tree was, if this profile is the writer's; else absent. */
static struct trace_str
written_event(struct pprof_profile *profile)
{
	for (size_t i = 0; i < profile->comments.count && profile->type_count == TRACE_WEIGHTS;
	     i++) {
		struct trace_str comment = trace_pprof_string(profile, profile->comments.items[i]);

		if (trace_scan_text(&comment, TRACE_STR(PPROF_EVENT_COMMENT)) && comment.len > 0)
			return comment;
	}
	return TRACE_NO_STR;
}

/*
 * Types come in pairs of a count and what the counted things cost: samples and cpu, contentions
 * and delay, alloc_objects and alloc_space. A count with no such partner is both to its event.
 */
static size_t
count_type(struct pprof_profile *profile, size_t type)
{
	bool is_count = unit_of(profile, type).unit == TRACE_UNIT_COUNT;

	if (type > 0 && unit_of(profile, type - 1).unit == TRACE_UNIT_COUNT &&
	    !profile->types[type - 1].has_negative_value &&
	    (!is_count || trace_str_is(name_of(profile, type - 1), "samples")))
		return type - 1;
	return is_count ? type : PPROF_MAX_TYPES;
}

static struct pprof_event
event_of(struct pprof_profile *profile, size_t type, struct trace_buf *name)
{
	struct trace_scaled_unit unit = unit_of(profile, type);
	struct trace_str written = type == 1 ? written_event(profile) : TRACE_NO_STR;

	if (written.bytes != NULL)
		trace_buf_put_str(name, written);
	else
		trace_buf_put_event_name(name, name_of(profile, type), unit.unit);
	return (struct pprof_event){ .name = trace_buf_str(name),
		.cost_type = type,
		.scale = unit.scale,
		.count_type = count_type(profile, type) };
}

static bool
is_repeated(const struct trace_buf *names, size_t last)
{
	for (size_t i = 0; i < last; i++) {
		if (trace_str_equal(trace_buf_str(&names[i]), trace_buf_str(&names[last])))
			return true;
	}
	return false;
}

/* Costs are summed into widths and shares, which have no meaning below zero. */
static int
leave_out_negative(struct trace_import *import, const struct pprof_event *event)
{
	if (event->is_default) {
		return trace_fail(import->diag,
		    "%s: %.*s has negative values, so the profile is a difference; "
		    "give trace-diff the two whole profiles",
		    import->name, TRACE_STR_PRINT(event->name));
	}
	trace_note(import->diag, "%s: %.*s is left out, because it has negative values",
	    import->name, TRACE_STR_PRINT(event->name));
	return 0;
}

int
trace_pprof_push_types(struct trace_import *import, struct pprof_profile *profile)
{
	struct trace_buf names[PPROF_MAX_TYPES] = { 0 };
	size_t first = default_type(profile);
	/* In a written tree, the event of the cost has the counts too. */
	size_t count = first == 1 && written_event(profile).bytes != NULL ? 1 : profile->type_count;
	int status = 0;

	for (size_t i = 0; i < count && status == 0; i++) {
		size_t type = i == 0 ? first : i - (i <= first);
		struct pprof_event event = event_of(profile, type, &names[i]);

		event.is_default = i == 0;
		if (profile->types[type].has_negative_value)
			status = leave_out_negative(import, &event);
		else if (!is_repeated(names, i))
			status = trace_pprof_push_samples(import, profile, &event);
	}
	for (size_t i = 0; i < profile->type_count; i++)
		trace_buf_free(&names[i]);
	return status;
}
