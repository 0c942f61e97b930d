#include "base/hash.h"

/* Most inputs are a few bytes, for which a call into the shared library costs more than the sum. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t
trace_hash(struct trace_str str)
{
	return str.bytes != NULL ? XXH3_64bits(str.bytes, str.len) : 0;
}
