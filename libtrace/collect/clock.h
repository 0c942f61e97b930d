/* Turns the ticks in the rings into CLOCK_MONOTONIC, following that clock as NTP steers it. */
#ifndef TRACE_COLLECT_CLOCK_H
#define TRACE_COLLECT_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* Both clocks at one moment. */
struct trace_clock_point {
	uint64_t ticks;
	int64_t ns;
};

struct trace_clock {
	struct trace_clock_point latest;
	int64_t rate;                             /* nanoseconds a tick, times 2^32 */
	struct trace_clock_point base, next_base; /* the rate is measured from the first */
	bool use_counter;
};

/* Whether the kernel keeps time by the processor's counter, having found it steady on all CPUs. */
bool trace_clock_trusts_counter(void);

void trace_clock_start(struct trace_clock *clock, bool use_counter);

/* Gives the time. Ticks that were read before this call then convert well. */
int64_t trace_clock_update(struct trace_clock *clock);

/* Measures what it costs to read the clock, which is most of what an event costs a program. */
double trace_clock_read_cost_ns(const struct trace_clock *clock);

static inline int64_t
trace_clock_ns(const struct trace_clock *clock, uint64_t ticks)
{
	__extension__ __int128 since =
	    (__int128)(int64_t)(ticks - clock->latest.ticks) * clock->rate;

	return (int64_t)((uint64_t)clock->latest.ns + (uint64_t)(since >> 32));
}

#endif
