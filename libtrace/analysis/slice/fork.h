/*
 * A copy of the slicer that nests one section on any thread. It inherits the open slices without
 * the time that their children have covered, since the forks before it are still counting that.
 */
#ifndef TRACE_ANALYSIS_SLICE_FORK_H
#define TRACE_ANALYSIS_SLICE_FORK_H

#include "analysis/slice/serial.h"

/* That time for each open slice, in the order of their starts. */
struct covers {
	int64_t *items;
	size_t count, capacity;
};

/* From a slicer before its first fork, and back to it once the last has joined. */
void trace_covers_save(struct covers *covers, const struct slicer *slicer);
void trace_covers_restore(const struct covers *covers, struct slicer *slicer);

/* About how many things a fork of it has to copy. */
size_t trace_fork_cost(const struct slicer *slicer);

/* The slicer must have been brought to the section's start with trace_slicer_reach(). */
struct fork *trace_fork_new(const struct slicer *slicer);

/* Takes over the section, a list of batches. */
void trace_fork_run(struct fork *fork, struct trace_batch *section, int64_t until);

/* In the order of the sections: passes on its output from the stage, and updates covers. */
int trace_fork_join(struct fork *fork, struct covers *covers, struct trace_stage *stage);

void trace_fork_free(struct fork *fork); /* accepts NULL */

#endif
