/* The two kinds of line that `perf script` prints. Its -F option can remove any of their fields. */
#ifndef TRACE_IMPORT_PERF_SCRIPT_LINE_H
#define TRACE_IMPORT_PERF_SCRIPT_LINE_H

#include "stream/samples.h"

/* perf pads every address to this. */
enum { TRACE_PERF_ADDRESS_COLUMNS = 16 };

/* COMM [PID/]TID [CPU] MISC SECONDS: PERIOD EVENT: REST */
struct trace_perf_header {
	struct trace_span comm, event; /* each may be absent */
	struct trace_span rest;        /* a payload, a frame or a PERF_RECORD_ */
	int32_t pid, tid, cpu;         /* -1 if absent */
	int64_t ts, period;            /* TRACE_NONE if absent */
};

/* The field that shows a line to be a header, as a comm may hold anything. The surest is last. */
enum trace_perf_anchor { TRACE_PERF_NO_ANCHOR, TRACE_PERF_BY_EVENT, TRACE_PERF_BY_TIME };

/* Reads any line as a header, and says how sure that is. */
enum trace_perf_anchor trace_perf_parse_header(struct trace_span line, struct trace_perf_header *);

/* Whether a header's rest shows it to be no sample, but what a --show-*-events option adds. */
bool trace_perf_is_record(struct trace_span text);

/* ADDRESS SYMBOL+0xOFFSET (LIBRARY) */
struct trace_perf_frame {
	struct trace_span symbol;  /* without its offset; empty if unknown */
	struct trace_span library; /* may be absent */
};

/* False if the line starts with no address. */
bool trace_perf_parse_frame(struct trace_span line, struct trace_perf_frame *frame);

#endif
