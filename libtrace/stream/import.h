/* What a reader of any format is given. */
#ifndef TRACE_STREAM_IMPORT_H
#define TRACE_STREAM_IMPORT_H

#include "base/source.h"
#include "model/samples.h"
#include "stream/stage.h"

/* The same for every input. All zeros is the default. */
struct trace_import_opts {
	const char *format;           /* NULL: recognise it */
	const char *symfs, *kallsyms; /* for addresses; see symbols/options.h */
	struct trace_frame_opts frames;

	/* A reader may leave out the nested slices and other timed events that lie outside it. */
	bool has_period;
	int64_t since, until;
};

/* Small files are read on worker threads, so a reader may keep no state outside its call. */
struct trace_import {
	struct trace_source *source;
	const char *name; /* for messages */
	const struct trace_import_opts *opts;
	struct trace_diagnostics *diag;
	struct trace_stage *next; /* takes the batches */
};

/*
 * Passes on a batch, whose events may come in any order. The chain closes the input. A reader
 * that learns the input's origin adds a TRACE_CONTROL_INPUT_END with no time to say so.
 */
static inline int
trace_import_push(struct trace_import *import, struct trace_batch *batch)
{
	return trace_stage_push(import->next, batch);
}

#endif
