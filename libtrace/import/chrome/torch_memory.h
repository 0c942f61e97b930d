/*
 * PyTorch writes an instant, "[memory]", for each allocation and release. Its arguments hold the
 * allocator's totals for one device, which are a counter in all but name.
 */
#ifndef TRACE_IMPORT_CHROME_TORCH_MEMORY_H
#define TRACE_IMPORT_CHROME_TORCH_MEMORY_H

#include "model/builder.h"

/*
 * Adds a counter after each such instant in the builder's batch. The instant stays, with a mark
 * that keeps the next reader from adding the counter again.
 */
void trace_chrome_add_memory_counters(struct trace_builder *builder);

#endif
