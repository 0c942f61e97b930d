/* Turns the samples of a profile into events. */
#ifndef TRACE_IMPORT_PPROF_SAMPLES_H
#define TRACE_IMPORT_PPROF_SAMPLES_H

#include "import/pprof/profile.h"

/* A sample type, as the event that it becomes. */
struct pprof_event {
	struct trace_str name;
	size_t cost_type;  /* the value that is a sample's cost */
	int64_t scale;     /* from the unit of that value to nanoseconds or bytes */
	size_t count_type; /* the value that is its count; PPROF_MAX_TYPES if it counts as one */
	bool is_default;
};

/* Passes on the samples of one event of a resolved profile. 0, or -1 after trace_fail(). */
int trace_pprof_push_samples(
    struct trace_import *, struct pprof_profile *, const struct pprof_event *);

#endif
