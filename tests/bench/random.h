/* The generators' random numbers, which are the same in every run. */
#ifndef TRACE_BENCH_RANDOM_H
#define TRACE_BENCH_RANDOM_H

#include <stdint.h>

static inline unsigned
random_below(unsigned limit)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return (unsigned)(state >> 33) % limit;
}

#endif
