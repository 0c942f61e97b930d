/* How a step of a build and the trace of its compiler find each other. */
#ifndef TRACE_IMPORT_COMMON_OUTPUTS_H
#define TRACE_IMPORT_COMMON_OUTPUTS_H

#include "base/hash.h"

/* The key of a file without its ending, as a path in a directory. The directory may be absent. */
static inline uint64_t
trace_key_of_output(struct trace_str directory, struct trace_str stem)
{
	struct trace_str paths[] = { directory, stem }, name;
	uint64_t key = 0;

	for (size_t i = 0; i < 2; i++) {
		while (trace_str_split(&paths[i], '/', &name)) {
			if (name.len > 0 && !trace_str_is(name, "."))
				key = trace_hash_mix(key, trace_hash(name));
		}
	}
	return key | 1;
}

#endif
