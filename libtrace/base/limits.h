/* The limits that tracepipe(7) states. Input past one is refused with trace_fail(). */
#ifndef TRACE_BASE_LIMITS_H
#define TRACE_BASE_LIMITS_H

enum {
	TRACE_MAX_EVENT_BYTES = 64 << 20, /* one event, line, packet or top-level JSON member */
	TRACE_MAX_ARG_NESTING = 1000,
	TRACE_MAX_DEPTH = 65536,    /* nested slices, or frames in a stack */
	TRACE_MAX_TRACK_DEPTH = 64, /* a track and those that it lies under */
	TRACE_MAX_INPUTS = 1 << 20,
	/* An archive may expand to so many times its size, or else to so many bytes. */
	TRACE_MAX_EXPANSION = 500,
	TRACE_FREE_EXPANSION_BYTES = 256 << 20,
	TRACE_MAX_ARCHIVE_DEPTH = 4,
};

/* How much of the start of an input decides its format. */
enum { TRACE_HEAD_BYTES = 256 << 10 };

/* What --memory is unless given: the sorter and the slicer share it. */
enum { TRACE_DEFAULT_MAX_BYTES = 256 << 20 };

#endif
