/*
 * Makes events of strace's lines, in their order: gives each its task and time, and joins halves.
 */
#ifndef TRACE_IMPORT_STRACE_CALLS_H
#define TRACE_IMPORT_STRACE_CALLS_H

#include "import/common/chunks.h"
#include "import/strace/tasks.h"

/* A line, with as much of its event as can be made without the lines before it. */
struct strace_parsed {
	struct strace_line line;
	const struct trace_label *label;
	const struct trace_text *args;
	bool changes_tasks;
};

/* All zeros is ready for use. */
struct strace_calls {
	struct strace_tasks tasks;
	enum strace_clock clock; /* of the last line that had a time */
	int64_t now;             /* the time of the last line */
	int64_t midnight;        /* before the last time of day */
	bool has_calls, has_durations;

	/* The task whose line was broken off by other output, and that line's number. */
	struct strace_task *broken;
	uint64_t broken_line;
	struct strace_task *interrupted; /* whose call the last line left unfinished */
	bool is_broken_line_sure; /* it had a pid or a time, so it was not the program's output */
};

/* Under -T, whatever returns has a duration. A result without one is cut, or is not strace's. */
static inline bool
trace_strace_lacks_duration(const struct strace_calls *calls, const struct strace_line *line)
{
	return line->end == STRACE_RESULT && calls->has_durations && line->dur == TRACE_NONE &&
	    !trace_str_is(line->result, "?") && !trace_str_is(line->result, "? <unavailable>");
}

/* Fills in what follows parsed->line. Runs on any thread. */
void trace_strace_prepare(struct strace_parsed *parsed, struct trace_builder *builder);

/* Adds the line's event, if it completes one, to the chunk. number is the line's in the input. */
void trace_strace_add_line(struct strace_calls *, struct strace_parsed *, uint64_t number,
    struct trace_import *, struct trace_chunk *);

/* Adds the calls that never returned. */
void trace_strace_end_calls(struct strace_calls *, struct trace_import *, struct trace_chunk *);

#endif
