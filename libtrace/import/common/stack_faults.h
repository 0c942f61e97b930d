/* What can be wrong with an input of call stacks, told alike for every format. */
#ifndef TRACE_IMPORT_STACK_FAULTS_H
#define TRACE_IMPORT_STACK_FAULTS_H

#include <inttypes.h>

#include "base/limits.h"
#include "import/common/chunks.h"

/* A line that lies before the offset of the first sample is someone's log; a later one, damage. */
static inline void
trace_chunk_reject_line(
    struct trace_chunk *chunk, struct trace_str line, uint64_t first_sample, const char *why)
{
	if (chunk->offset + (uint64_t)(line.bytes - chunk->text.bytes) < first_sample)
		chunk->counts[TRACE_COUNT_FOREIGN_LINES]++;
	else
		trace_chunk_damage(
		    chunk, TRACE_COUNT_INVALID_LINES, chunk->lines, "skipped this line: %s", why);
}

static inline int
trace_fail_too_deep(struct trace_import *import, uint64_t place)
{
	return trace_fail(import->diag,
	    "%s:%" PRIu64 ": a stack is deeper than the limit of %d frames", import->name, place,
	    TRACE_MAX_DEPTH);
}

#endif
