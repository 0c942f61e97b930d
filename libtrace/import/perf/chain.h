/* Locates the frames of a sample: those of the kernel's call chain, and those in a stack copy. */
#ifndef TRACE_IMPORT_PERF_CHAIN_H
#define TRACE_IMPORT_PERF_CHAIN_H

#include "import/perf/sample.h"
#include "symbols/symbols.h"

/* The mappings as they were when the sample was taken. */
struct trace_perf_spaces {
	const struct trace_symbols *symbols;
	const struct trace_space *kernel, *user;
};

/* Whether the event records the registers of a processor whose stacks can be unwound. */
bool trace_perf_can_unwind(const struct perf_event_attr *attr);

/* Adds the frames, the leaf first. Any thread may call it. */
struct trace_perf_stack trace_perf_read_chain(const struct trace_perf_record *record,
    const struct trace_perf_spaces *, enum trace_inlining, struct trace_places *frames);

/* Where the thread was in its own program, also if it was in the kernel. 0 if not recorded. */
uint64_t trace_perf_user_address(const struct trace_perf_record *record);

#endif
