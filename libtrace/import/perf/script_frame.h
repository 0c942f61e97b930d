/* The frames that `perf script` prints, and the columns that its -F option puts around them. */
#ifndef TRACE_IMPORT_PERF_SCRIPT_FRAME_H
#define TRACE_IMPORT_PERF_SCRIPT_FRAME_H

#include "base/str.h"

/* perf pads every address to this. */
enum { TRACE_PERF_ADDRESS_COLUMNS = 16 };

/* ADDRESS SYMBOL+0xOFFSET (LIBRARY) */
struct trace_perf_frame {
	struct trace_str symbol;  /* without its offset; empty if unknown */
	struct trace_str library; /* may be absent */
};

/* False if the line starts with no address. */
bool trace_perf_parse_frame(struct trace_str line, struct trace_perf_frame *frame);

/*
 * Lines of one hash parse alike. The hash leaves out an address in its usual columns, because
 * stripped code has many addresses and few names.
 */
uint64_t trace_perf_hash_frame_line(struct trace_str line);

/* Whether the first word is padded as perf pads an address. */
bool trace_perf_is_padded(struct trace_str text);

/*
 * A sample without a call chain has its one frame in its header, among the columns that follow
 * the event. Finds that frame, and leaves *columns with those that precede it.
 */
bool trace_perf_take_lone_frame(
    struct trace_str event, struct trace_str *columns, struct trace_perf_frame *frame);

/* Whether the line holds only what perf prints after a sample's frames, such as registers. */
bool trace_perf_is_trailer(struct trace_str line);

/* The line "  FILE:NUMBER" that -F +srcline prints below a frame. False if perf found none. */
bool trace_perf_parse_source_line(struct trace_str line, struct trace_str *file, uint32_t *number);

#endif
