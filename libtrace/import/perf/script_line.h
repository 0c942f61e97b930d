/* The line with which `perf script` starts a sample. Its -F option can remove any field. */
#ifndef TRACE_IMPORT_PERF_SCRIPT_LINE_H
#define TRACE_IMPORT_PERF_SCRIPT_LINE_H

#include "import/perf/switches.h"
#include "model/samples.h"

/* COMM [PID/]TID [CPU] MISC SECONDS: PERIOD EVENT: REST */
struct trace_perf_header {
	struct trace_str comm, event; /* each may be absent */
	struct trace_str rest;        /* a payload, a frame or a PERF_RECORD_ */
	int32_t pid, tid, cpu;        /* -1 if absent */
	int64_t ts, period;           /* TRACE_NONE if absent */
};

/* The field that shows a line to be a header, as a comm may hold anything. The surest is last. */
enum trace_perf_anchor { TRACE_PERF_NO_ANCHOR, TRACE_PERF_BY_EVENT, TRACE_PERF_BY_TIME };

/* Reads any line as a header, and says how sure that is. */
enum trace_perf_anchor trace_perf_parse_header(struct trace_str line, struct trace_perf_header *);

/* The last header of one thread in one second. The next differs in little but its time. */
struct trace_perf_recent {
	uint64_t hash; /* of the line up to the point in its time */
	int64_t second_ts;
	struct trace_str after_time;
	struct trace_perf_header header;
	const struct trace_track *track; /* for the caller; NULL until it is set */
};

/* They point into the lines that they were given, so zero them when those go. */
struct trace_perf_recents {
	struct trace_perf_recent items[128];
};

/* A faster trace_perf_parse_header() for a line with a tid and a time. NULL for some others. */
struct trace_perf_recent *trace_perf_recall_header(
    struct trace_perf_recents *, struct trace_str line);

/* Whether a header's rest shows it to be no sample, but what a --show-*-events option adds. */
bool trace_perf_is_record(struct trace_str text);

#endif
