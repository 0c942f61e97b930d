/* What trace-record says about a run as a whole: how its commands ended, and what recording cost.
 */
#ifndef TRACE_ANALYSIS_STAT_COMMANDS_H
#define TRACE_ANALYSIS_STAT_COMMANDS_H

#include "model/event.h"

enum { TRACE_EXIT_STATUSES = 256 };

/* All zeros is a run in which nothing failed and nothing was recorded. */
struct trace_commands {
	int64_t failures[TRACE_EXIT_STATUSES]; /* by exit status; at 0, those that never ended */
	int64_t overhead_ns;                   /* the CPU time that recording events took */
	int64_t cpu_ns;                        /* of the programs that recorded them */
};

bool trace_event_is_command(const struct trace_event *slice);

void trace_commands_add(struct trace_commands *commands, const struct trace_event *command);

/* Adds the cost of recording, if the event states it. */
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
