/* The kernel's events, which a trace holds in bundles of one CPU each. */
#ifndef TRACE_IMPORT_PERFETTO_FTRACE_H
#define TRACE_IMPORT_PERFETTO_FTRACE_H

#include "import/perfetto/reader.h"

struct bundle {
	struct reader *reader;
	const struct sequence *sequence;
	int32_t cpu;
	uint32_t clock_id;
	int64_t to_boot_ns;
	int64_t first_ts, last_ts;
	size_t event_count;
};

struct ftrace_event {
	int64_t stated_ts, ts; /* on the boot clock, and on the trace's */
	int32_t tid;
	struct trace_proto_field content;
};

void trace_perfetto_survey_ftrace_event(struct reader *, const struct ftrace_event *);
void trace_perfetto_ftrace_event(const struct bundle *, const struct ftrace_event *);
trace_task_state trace_perfetto_task_state(const struct reader *, uint64_t bits);

#endif
