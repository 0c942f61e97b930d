/* What a perf.data says of itself: in its file form around the records, in a pipe among them. */
#ifndef TRACE_IMPORT_PERF_HEADER_H
#define TRACE_IMPORT_PERF_HEADER_H

#include "import/perf/layout.h"
#include "stream/import.h"
#include "symbols/symbols.h"

/* The types of perf's own records. The kernel's are all lower. */
enum trace_perf_type {
	TRACE_PERF_DEFERRED_CHAIN = 22, /* the kernel's, and newer than its headers here */
	TRACE_PERF_ATTR = 64,
	TRACE_PERF_TRACING_DATA = 66,
	TRACE_PERF_BUILD_ID = 67,
	TRACE_PERF_FINISHED_ROUND = 68,
	TRACE_PERF_AUXTRACE = 71,
	TRACE_PERF_THREAD_MAP = 73,
	TRACE_PERF_EVENT_UPDATE = 78,
	TRACE_PERF_FEATURE = 80,
	TRACE_PERF_COMPRESSED = 81,
	TRACE_PERF_COMPRESSED_PADDED = 83,
	TRACE_PERF_TYPES = 85,
};

/* All three are borrowed; the header's facts go to the layout and the symbols. */
struct trace_perf_header_reader {
	struct trace_import *import;
	struct trace_perf_layout *layout;
	struct trace_symbols *symbols;
};

/* Where the records of a file lie. */
struct trace_perf_extent {
	uint64_t start, end;
	bool is_cut; /* which has been reported */
};

/*
 * Reads all of a file but its records. 1; 0 if it is too damaged to hold any, which is reported;
 * -1.
 */
int trace_perf_read_file_header(
    const struct trace_perf_header_reader *reader, int fd, struct trace_perf_extent *records);

/* Takes in one of perf's own records, if it stands for part of a header. 0, or -1. */
int trace_perf_read_header_record(const struct trace_perf_header_reader *, struct trace_str record);

#endif
