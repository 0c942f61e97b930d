/*
 * 64-bit hashes. They stand for their content in every table: two among a million keys agree
 * by chance once in 30 million runs. Stack ids are made from them, so they must never change.
 */
#ifndef TRACE_BASE_HASH_H
#define TRACE_BASE_HASH_H

#include <stdint.h>

#include "base/str.h"

/* XXH3 of the bytes; 0 for an absent string. */
uint64_t trace_hash(struct trace_str str);

/* Adds a value to a hash. The order matters, and all bits of the result are usable. */
static inline uint64_t
trace_hash_mix(uint64_t hash, uint64_t value)
{
	__extension__ unsigned __int128 product =
	    (unsigned __int128)(hash ^ 0x9e3779b97f4a7c15) * (value ^ 0xc2b2ae3d27d4eb4f);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/*
 * A key for a table that lives no longer than the process. Names are a few words long, and for
 * them this takes half the time of trace_hash().
 */
static inline uint64_t
trace_hash_briefly(struct trace_str str)
{
	uint64_t hash = (str.len + (str.bytes != NULL)) * 0xd6e8feb86659fd93;

	for (; str.len > 16; str = trace_str_after(str, 16))
		hash =
		    trace_hash_mix(hash ^ trace_load(str.bytes, 8), trace_load(str.bytes + 8, 8));

	struct trace_words rest = str.len > 0 ? trace_last_words(str) : (struct trace_words){ 0 };

	return trace_hash_mix(rest.first, rest.last ^ hash);
}

#endif
