/* The linker's first pass: it notes the slices and their causes, and then decides every move. */
#ifndef TRACE_ANALYSIS_LINK_SURVEY_H
#define TRACE_ANALYSIS_LINK_SURVEY_H

#include "analysis/link/moves.h"
#include "analysis/link/steps.h"
#include "model/causes.h"

struct link_survey {
	trace_cause_reader *read_causes;
	struct link_table table;
	struct link_moves moves;
	struct link_steps steps;

	struct trace_id_map offers;        /* a key to the latest slice that offered it */
	struct trace_id_map effects;       /* the ids at which a link has arrived, each with a 1 */
	struct trace_paged_array arrivals; /* of all the links */
	uint64_t arrival_count;
	bool has_headers;
};

/* Borrows diag. The survey must stay where it is. */
void trace_link_survey_init(
    struct link_survey *, trace_cause_reader *, size_t max_bytes, struct trace_diagnostics *diag);
void trace_link_survey_free(struct link_survey *survey);

/* If so, the diagnostics have the error. */
bool trace_link_survey_has_failed(const struct link_survey *survey);

/* Whether the event has a record in the table. Summaries have none. */
static inline bool
trace_event_can_be_linked(const struct trace_event *event)
{
	return trace_event_is_nested(event) && trace_event_is_timed(event);
}

/* Takes every event, in the order of their ends. */
void trace_link_survey_add(struct link_survey *survey, const struct trace_event *event);

/*
 * Enters the causes into the moves. Gives how many links have
 * their effect in the trace and not their cause. If no slice has a move, the table has no index.
 */
uint64_t trace_link_survey_finish(struct link_survey *survey);

#endif
