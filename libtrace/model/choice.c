#include "model/choice.h"

#include "model/tree.h"
#include "model/wall.h"

/* Gives TRACE_TYPES for a word that names no type which is left after slicing. */
static enum trace_type
type_named(struct trace_str word)
{
	if (trace_str_is(word, TRACE_TREE_OF_SLICES))
		return TRACE_TYPE_SLICE;
	if (trace_str_is(word, TRACE_TREE_OF_SAMPLES))
		return TRACE_TYPE_SAMPLE;
	for (enum trace_type type = TRACE_TYPE_SLICE; type < TRACE_TYPE_CONTROL; type++) {
		if (trace_str_is(word, trace_type_names[type]))
			return type;
	}
	return TRACE_TYPES;
}

int
trace_choice_add_types(
    struct trace_choice *choice, const char *list, struct trace_diagnostics *diag)
{
	struct trace_str rest = trace_str_of(list), word = rest;

	do {
		trace_str_split(&rest, ',', &word);

		enum trace_type type = type_named(word);

		if (type == TRACE_TYPES)
			return trace_fail(diag,
			    "the types are slice, instant, counter, flow, sample, sched, state, "
			    "meta, node and row; --event names a sampled event");
		choice->types |= 1U << type;
	} while (rest.len > 0);
	return 0;
}

/*
 * "samples" stays a prefix, because pprof has an event of that name. So does "sched", with which
 * the names of perf's tracepoints start.
 */
int
trace_choice_add_event(
    struct trace_choice *choice, const char *word, struct trace_diagnostics *diag)
{
	if (type_named(trace_str_of(word)) == TRACE_TYPE_SLICE) {
		choice->event_types |= 1U << TRACE_TYPE_SLICE;
		return 0;
	}
	choice->event_types |= 1U << TRACE_TYPE_SAMPLE;
	if (strcmp(word, trace_type_names[TRACE_TYPE_SAMPLE]) == 0)
		word = "";
	for (size_t i = 0; i < choice->prefix_count; i++) {
		if (strcmp(choice->prefixes[i], word) == 0)
			return 0;
	}
	if (choice->prefix_count == TRACE_MAX_CHOSEN_EVENTS)
		return trace_fail(diag, "at most %d events can be chosen", TRACE_MAX_CHOSEN_EVENTS);
	choice->prefixes[choice->prefix_count++] = word;
	return 0;
}

int
trace_choice_check(const struct trace_choice *choice, struct trace_diagnostics *diag)
{
	if (choice->types == 0 || choice->event_types == 0 ||
	    (choice->types & choice->event_types) != 0)
		return 0;
	return trace_fail(diag, "--event chooses %s, which --type leaves out; give one of the two",
	    choice->prefix_count > 0 ? "samples" : "slices");
}

int
trace_choice_single(
    const struct trace_choice *choice, struct trace_kind *kind, struct trace_diagnostics *diag)
{
	size_t count = 0;

	*kind = (struct trace_kind){ .type = TRACE_TYPES };
	for (enum trace_type type = 0; trace_choice_is_made(choice) && type < TRACE_TYPES; type++) {
		if (trace_choice_allows(choice, type)) {
			kind->type = type;
			count += type == TRACE_TYPE_SAMPLE ? TRACE_MAX(choice->prefix_count, 1) : 1;
		}
	}
	if (count > 1)
		return trace_fail(diag,
		    "different types and sampled events are never summed; "
		    "choose one with --type or --event");
	if (kind->type == TRACE_TYPE_SAMPLE && trace_str_of(choice->prefixes[0]).len > 0)
		kind->prefix = choice->prefixes[0];
	return trace_choice_check(choice, diag);
}

static bool
sampled_event_passes(const struct trace_choice *choice, struct trace_str event)
{
	if (event.len == 0)
		event = TRACE_STR(TRACE_TREE_OF_SAMPLES);
	for (size_t i = 0; i < choice->prefix_count; i++) {
		if (trace_str_starts_with(event, trace_str_of(choice->prefixes[i])) ||
		    (strcmp(choice->prefixes[i], TRACE_EVENT_WALL) == 0 &&
			trace_wall_part_of(event) != TRACE_WALL_PARTS))
			return true;
	}
	return choice->prefix_count == 0;
}

bool
trace_choice_passes(const struct trace_choice *choice, const struct trace_event *event)
{
	enum trace_type type = event->type;

	if (type == TRACE_TYPE_NODE && !trace_choice_allows(choice, type))
		type = trace_str_is(trace_text_str(event->label->cat), TRACE_TREE_OF_SLICES)
		    ? TRACE_TYPE_SLICE
		    : TRACE_TYPE_SAMPLE;
	return trace_choice_allows(choice, type) &&
	    (type != TRACE_TYPE_SAMPLE ||
		sampled_event_passes(choice, trace_text_str(event->label->cat)));
}
