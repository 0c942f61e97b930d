/*
 * What a speedscope file holds. Its frames may follow its profiles, and a profile's unit may follow
 * its numbers, so samples and events are kept as they came until the document ends.
 */
#ifndef TRACE_IMPORT_SPEEDSCOPE_DOCUMENT_H
#define TRACE_IMPORT_SPEEDSCOPE_DOCUMENT_H

#include "import/common/deferred.h"
#include "import/common/units.h"
#include "model/builder.h"
#include "stream/import.h"

/* Stands for a frame index that is no whole number. */
#define SPEEDSCOPE_NO_FRAME UINT64_MAX

struct speedscope_frame {
	const struct trace_text *name, *file; /* each may be NULL */
	uint32_t line;
};

struct speedscope_profile {
	const struct trace_text *name;
	struct trace_scaled_unit unit;
	uint64_t offset;                                 /* in the input */
	uint64_t stack_count, weight_count, event_count; /* its share of the document's records */
};

/* All zeros is empty. Every record starts with a varint: its offset in the input. */
struct speedscope_document {
	struct trace_builder texts; /* never taken */
	TRACE_ARRAY(struct speedscope_frame) frames;
	TRACE_ARRAY(struct speedscope_profile) profiles;
	struct trace_deferred stacks;  /* the varint indexes of frames, the root first */
	struct trace_deferred weights; /* the text of a number */
	struct trace_deferred
	    events;  /* varints for the type's letter and the frame, then "at" as text */
	bool is_cut; /* which was reported, and explains whatever is missing */
};

/* Passes on its samples and slices as one input. 0, or -1 after trace_fail(). */
int trace_speedscope_push(struct trace_import *import, struct speedscope_document *document);

void trace_speedscope_free(struct speedscope_document *document); /* leaves it empty and usable */

#endif
