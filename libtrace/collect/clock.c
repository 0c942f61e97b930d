#include "collect/clock.h"

#include <stdio.h>
#include <string.h>

#include "runtime/ring.h"

enum {
	TRIES = 5,
	TIMED_READS = 1000,
	POINT_PERIOD_NS = 1000000,
	BASE_PERIOD_NS = 250000000,
};

bool
trace_clock_trusts_counter(void)
{
	FILE *file =
	    fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
	char source[32];

	if (file == NULL)
		return false;

	bool trusted = fgets(source, sizeof(source), file) != NULL &&
	    (strcmp(source, "tsc\n") == 0 || strcmp(source, "arch_sys_counter\n") == 0);

	(void)fclose(file);
	return trusted;
}

/* The tightest of a few tries, since any one may be interrupted. */
static struct trace_clock_point
read_point(void)
{
	struct trace_clock_point best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = ring_counter();
		uint64_t ns = ring_monotonic_ns();
		uint64_t taken = ring_counter() - before;

		if (taken < least) {
			least = taken;
			best = (struct trace_clock_point){ before + taken / 2, (int64_t)ns };
		}
	}
	return best;
}

void
trace_clock_start(struct trace_clock *clock, bool use_counter)
{
	*clock = (struct trace_clock){ .use_counter = use_counter, .rate = INT64_C(1) << 32 };
	if (use_counter)
		clock->base = clock->next_base = read_point();
}

double
trace_clock_read_cost_ns(const struct trace_clock *clock)
{
	uint64_t least_ns = UINT64_MAX;

	for (int try = 0; try < TRIES; try++) {
		uint64_t start_ns = ring_monotonic_ns();

		for (int i = 0; i < TIMED_READS; i++) {
			uint64_t ticks = clock->use_counter ? ring_counter() : ring_monotonic_ns();

			__asm__ volatile(
			    ""
			    :
			    : "r"(ticks)); /* keeps the read from being optimised out */
		}

		uint64_t taken_ns = ring_monotonic_ns() - start_ns;

		if (taken_ns < least_ns)
			least_ns = taken_ns;
	}
	return (double)least_ns / TIMED_READS;
}

int64_t
trace_clock_update(struct trace_clock *clock)
{
	int64_t now_ns = (int64_t)ring_monotonic_ns();

	/* While the base is young, the rate is too rough to reach past the latest point. */
	if (!clock->use_counter ||
	    (now_ns - clock->latest.ns < POINT_PERIOD_NS &&
		now_ns - clock->latest.ns < (clock->latest.ns - clock->base.ns) / 2))
		return now_ns;

	struct trace_clock_point point = read_point();

	if (point.ticks <= clock->latest.ticks) /* a suspend reset the counter */
		clock->base = clock->next_base = point;
	if (point.ns - clock->next_base.ns > BASE_PERIOD_NS) {
		clock->base = clock->next_base;
		clock->next_base = point;
	}
	if (point.ticks > clock->base.ticks)
		clock->rate = (int64_t)((double)(point.ns - clock->base.ns) * 0x1p32 /
		    (double)(point.ticks - clock->base.ticks));
	clock->latest = point;
	return now_ns;
}
