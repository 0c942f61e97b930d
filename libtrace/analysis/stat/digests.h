/*
 * What a comparison needs of each row of each run. It waits here, most of it in a temporary file,
 * until all runs are read. So the rows of a run and those of the comparison are never in memory
 * together.
 */
#ifndef TRACE_ANALYSIS_STAT_DIGESTS_H
#define TRACE_ANALYSIS_STAT_DIGESTS_H

#include "analysis/stat/keys.h"
#include "base/spill_file.h"

struct trace_digest {
	struct trace_key key;
	double value;  /* NAN if it is not known */
	double count;  /* of its slices or samples */
	double amount; /* how many of those slices finished, or what those samples cost */
	uint32_t side, has_unfinished;
};

/* All zeros is empty. */
struct trace_digests {
	struct trace_buf latest;
	struct trace_spill_file file;
	TRACE_ARRAY(size_t) lengths; /* of the pieces in the file */
};

/* Gives the digest a copy of key. This and the next give 0, or -1 after trace_fail(). */
int trace_digests_add(struct trace_digests *, struct trace_digest digest,
    const struct trace_key *key, struct trace_diagnostics *);

/* Calls take for each, in the order in which they were added. */
int trace_digests_replay(struct trace_digests *,
    void (*take)(void *context, const struct trace_digest *), void *context,
    struct trace_diagnostics *);

void trace_digests_free(struct trace_digests *digests);

#endif
