/* What trace-record says about a whole run: how its commands ended, and what recording cost. */
#ifndef TRACE_ANALYSIS_STAT_COMMANDS_H
#define TRACE_ANALYSIS_STAT_COMMANDS_H

#include "model/failures.h"

/* All zeros is a run in which nothing failed and nothing was recorded. */
struct trace_commands {
	/* A filtered recording may have only the second, and one of release 0.1 only the first. */
	struct trace_failures in_slices, in_members;
	int64_t overhead_ns; /* the CPU time that recording events took */
	int64_t cpu_ns;      /* of the programs that recorded them */
};

bool trace_event_is_command(const struct trace_event *slice);

void trace_commands_add(struct trace_commands *commands, const struct trace_event *command);

/* Adds the failures or the cost of recording, if the event states them. */
void trace_commands_add_meta(struct trace_commands *commands, const struct trace_event *meta);

bool trace_commands_ended_alike(const struct trace_commands *, const struct trace_commands *);

/* Writes, for example, "1 command exited with status 139" or "no command failed". */
void trace_commands_put_endings(struct trace_buf *buf, const struct trace_commands *commands);

/* The share of the CPU time, from 0 to 1, that recording took. */
double trace_commands_overhead(const struct trace_commands *commands);

/* Writes them as a JSON object for saved statistics, or nothing if there is nothing to say. */
void trace_commands_put_json(struct trace_buf *buf, const struct trace_commands *commands);

/* Adds such an object, as a typed value. False if it is invalid. */
bool trace_commands_merge(struct trace_commands *commands, struct trace_str object);

#endif
