/* The sink of a recording to a named file, or to a series of files of bounded size. */
#ifndef TRACE_COLLECT_PARTS_H
#define TRACE_COLLECT_PARTS_H

#include "collect/rotation.h"
#include "stream/stage.h"

struct trace_parts_opts {
	const char *path;
	int64_t rotate_bytes; /* 0: one file. Else NAME.EXT is written as NAME.001.EXT and so on */
	int64_t keep;         /* how many of the newest files stay; 0: all */
};

struct trace_parts {
	struct trace_stage stage;
	uint64_t number; /* of the part being written, counting from 1 in each recording */

	struct trace_parts_opts opts;
	struct trace_rotation rotation;
	uint64_t recording_id;
	struct trace_output *output;
	struct trace_stage *writer;
	struct trace_diagnostics part_diag;
	uint64_t counts_written[TRACE_COUNT_KINDS];
	uint64_t unflushed_bytes; /* a guess, on the high side */
};

/*
 * Checks that the first file can be written, but changes no file before the first batch.
 * Borrows the path and diag. NULL on failure; free it as a stage.
 */
struct trace_parts *trace_parts_open(
    const struct trace_parts_opts *, struct trace_diagnostics *diag);

#endif
