/*
 * The kind of events that --type and --event choose. Every tool reads the two options with this
 * code. Repeating one means "or", and an event must pass both.
 */
#ifndef TRACE_MODEL_CHOICE_H
#define TRACE_MODEL_CHOICE_H

#include "base/diagnostics.h"
#include "model/event.h"

enum { TRACE_MAX_CHOSEN_EVENTS = 64 };

/* All zeros chooses nothing, so that each tool has its default. It borrows its texts. */
struct trace_choice {
	unsigned types;       /* of --type, a bit for each enum trace_type */
	unsigned event_types; /* the same for --event: slices, samples or both */
	const char *prefixes[TRACE_MAX_CHOSEN_EVENTS]; /* of sampled events; "" stands for any */
	size_t prefix_count;
};

/* These four give 0, or -1 after trace_fail(). The first two take the value of an option. */
int trace_choice_add_types(struct trace_choice *, const char *list, struct trace_diagnostics *);
int trace_choice_add_event(struct trace_choice *, const char *word, struct trace_diagnostics *);

/* Fails if the two options contradict each other. */
int trace_choice_check(const struct trace_choice *choice, struct trace_diagnostics *diag);

/* What a table or a call tree is made of, since those never sum different kinds. */
struct trace_kind {
	enum trace_type type; /* TRACE_TYPES if none was chosen */
	const char *prefix;   /* of the sampled event; NULL for any */
};

/* Also fails if several kinds were chosen. */
int trace_choice_single(
    const struct trace_choice *choice, struct trace_kind *kind, struct trace_diagnostics *diag);

static inline bool
trace_choice_is_made(const struct trace_choice *choice)
{
	return (choice->types | choice->event_types) != 0;
}

/* Whether events of this type can pass. */
static inline bool
trace_choice_allows(const struct trace_choice *choice, enum trace_type type)
{
	return (choice->types == 0 || (choice->types & 1U << type) != 0) &&
	    (choice->event_types == 0 || (choice->event_types & 1U << type) != 0);
}

/* A node of a call tree also passes as the slices or samples that it was folded from. */
bool trace_choice_passes(const struct trace_choice *choice, const struct trace_event *event);

#endif
