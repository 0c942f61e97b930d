/* The columns that ftrace and trace-cmd put before an event's payload. */
#ifndef TRACE_IMPORT_FTRACE_LINE_H
#define TRACE_IMPORT_FTRACE_LINE_H

#include <stdint.h>

#include "base/str.h"

enum { TRACE_FTRACE_MAX_CPUS = 8192 }; /* the most that Linux can be built for */

/* Its strings lie in the text that was parsed. */
struct trace_ftrace_line {
	struct trace_str comm, name, payload;
	int32_t tid, cpu;
	int32_t pid; /* 0 if it is not shown */
	int64_t ts;
};

bool trace_ftrace_parse_line(struct trace_str text, struct trace_ftrace_line *line);

/* Takes a name of an event or a kernel function, which may be empty. */
struct trace_str trace_ftrace_scan_name(struct trace_str *rest);

/* Takes "NAME: " and gives the name, which the options sym-offset and sym-addr add to. */
struct trace_str trace_ftrace_scan_event_name(struct trace_str *rest);

/* Reads a line that says a CPU lost events. *count is 0 if it does not say how many. */
bool trace_ftrace_parse_loss(struct trace_str text, int32_t *cpu, int64_t *count);

/* Reads the comments of a ring that was overwritten: where a CPU starts, and how much is gone. */
bool trace_ftrace_parse_late_start(struct trace_str text, int32_t *cpu);
bool trace_ftrace_parse_overwritten(struct trace_str text, int64_t *count);

#endif
