/*
 * The samples of a JSON document. Our own are "P" events that each hold their "stack". Others
 * lie in V8 profiles, or refer to "stackFrames", and their parts come in any order; so those are
 * gathered, and expanded when the document ends. What was expanded passes on as well, with a mark
 * that keeps the next reader from expanding it again.
 */
#ifndef TRACE_IMPORT_CHROME_PROFILES_H
#define TRACE_IMPORT_CHROME_PROFILES_H

#include "base/heap.h"
#include "model/samples.h"
#include "stream/import.h"

/* All zeros is empty. */
struct chrome_profiles {
	struct trace_buf
	    members; /* the top-level ones that bear on samples: an object without its end */
	struct trace_heap events; /* by time; copies in the arena */
	struct trace_arena *arena;
	struct trace_frames frames; /* of our own samples */
	struct trace_buf scratch;
};

/* The name of an event that holds all of a V8 profile. It may have any phase. */
#define CHROME_WHOLE_PROFILE "CpuProfile"

/* The mark: a key of an event, or of the document. */
#define CHROME_EXPANDED_KEY "samplesExpanded"

void trace_chrome_gather_member(
    struct chrome_profiles *profiles, struct trace_str key, struct trace_str value);

/* Deals with the events that hold samples in the builder's batch. False if a stack is too deep. */
bool trace_chrome_gather_events(struct chrome_profiles *profiles, struct trace_builder *builder);

/* Passes on the samples of a document that ends at offset, and empties profiles. 0, or -1. */
int trace_chrome_expand(struct chrome_profiles *profiles, struct trace_import *, uint64_t offset);

void trace_chrome_profiles_free(struct chrome_profiles *profiles); /* leaves them usable */

#endif
