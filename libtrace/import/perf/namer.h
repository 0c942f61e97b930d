/* Names the frames of samples, and makes their events. Each distinct place is looked up once. */
#ifndef TRACE_IMPORT_PERF_NAMER_H
#define TRACE_IMPORT_PERF_NAMER_H

#include "import/perf/sample.h"
#include "model/samples.h"
#include "symbols/symbols.h"

/* Zeros and the first two, which it borrows, are ready for use. */
struct trace_perf_namer {
	struct trace_symbols *symbols;
	struct trace_builder *builder;

	struct trace_frames frames; /* its shortcuts lead from places to labels */
	TRACE_ARRAY(const struct trace_label *) labels; /* of the sample at hand, the leaf first */
};

void trace_perf_name_sample(
    struct trace_perf_namer *, const struct trace_perf_sample *, const struct trace_place *frames);

/* Starts loading what that call looks up for a sample that comes next. */
void trace_perf_prefetch_names(const struct trace_perf_namer *, const struct trace_perf_sample *,
    const struct trace_place *frames);

/* Has other threads read the files that the call above will need for the sample. */
void trace_perf_prepare_sample(
    struct trace_perf_namer *, const struct trace_perf_sample *, const struct trace_place *frames);

void trace_perf_namer_free(struct trace_perf_namer *namer);

#endif
