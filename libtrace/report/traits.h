/* What kind of trace an input is, which decides the sections of its report. */
#ifndef TRACE_REPORT_TRAITS_H
#define TRACE_REPORT_TRAITS_H

#include "stream/stage.h"

enum trace_trait {
	TRACE_HAS_SLICES = 1 << 0,
	TRACE_HAS_INSTANTS = 1 << 1,
	TRACE_HAS_COUNTERS = 1 << 2,
	TRACE_HAS_SAMPLES = 1 << 3, /* of anything but waits */
	TRACE_HAS_WAIT_SAMPLES = 1 << 4,
	TRACE_HAS_SCHEDULER = 1 << 5,
	TRACE_HAS_TREE = 1 << 6,
	TRACE_HAS_STATISTICS = 1 << 7,
	TRACE_HAS_MANY_INPUTS = 1 << 8,

	TRACE_HAS_BUILD_STEPS = 1 << 9,
	TRACE_HAS_COMPILER = 1 << 10,

	TRACE_HAS_GPU_WORK = 1 << 11,
	TRACE_HAS_GPU_COMM = 1 << 12,
	TRACE_HAS_TRAINING_STEPS = 1 << 13,
	TRACE_HAS_MODULES = 1 << 14,
	TRACE_HAS_RANKS = 1 << 15,
	TRACE_HAS_GPUS_IN_ONE_INPUT = 1 << 16,

	TRACE_HAS_SPANS = 1 << 17,
};

/* A stage that passes on events of any order unchanged, and adds their traits to *traits. */
struct trace_stage *trace_trait_finder_new(unsigned *traits);

#endif
