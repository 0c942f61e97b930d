#include "analysis/stat/noise.h"

#include <math.h>

#include "base/memory.h"

/*
 * In standard deviations. Chance goes this far, in one direction, about once in 160 times. A gate
 * looks at several keys, and may look again after more runs, so the usual 1 in 20 would not do.
 * For five runs a side it means that no run overlaps the other side.
 */
static const double significant = 2.5;

double
trace_runs_median(struct trace_runs runs)
{
	return runs.values[(runs.count - 1) / 2] / 2 + runs.values[runs.count / 2] / 2;
}

static double
lowest(struct trace_runs runs)
{
	return runs.values[0];
}

static double
highest(struct trace_runs runs)
{
	return runs.values[runs.count - 1];
}

/* The oddest run is the fastest or the slowest, whichever is farther from its neighbour. */
static struct trace_runs
without_oddest(struct trace_runs runs)
{
	if (runs.count < 3)
		return runs;

	bool is_lowest =
	    runs.values[1] - lowest(runs) > highest(runs) - runs.values[runs.count - 2];

	return (struct trace_runs){ runs.values + is_lowest, runs.count - 1 };
}

double
trace_runs_spread(struct trace_runs runs)
{
	runs = without_oddest(runs);
	return highest(runs) - lowest(runs);
}

/* The test of Mann and Whitney, which assumes nothing about the shape of the noise. */
bool
trace_runs_rank_higher(struct trace_runs before, struct trace_runs after)
{
	double pairs = (double)before.count * (double)after.count;
	double rises = 0; /* pairs of runs in which after is the higher; a tie is half of one */
	size_t lower = 0, not_higher = 0;

	for (size_t i = 0; i < after.count; i++) {
		while (lower < before.count && before.values[lower] < after.values[i])
			lower++;
		while (not_higher < before.count && before.values[not_higher] <= after.values[i])
			not_higher++;
		rises += (double)(lower + not_higher) / 2;
	}

	double deviation = sqrt(pairs * (double)(before.count + after.count + 1) / 12);

	return rises - 0.5 - pairs / 2 >= significant * deviation;
}

/* Whether the oddest run looks like a run of the other side. */
static bool
strays(struct trace_runs runs, struct trace_runs others)
{
	if (runs.count < 3)
		return false;

	double odd = without_oddest(runs).values == runs.values ? highest(runs) : lowest(runs);
	double theirs = trace_runs_median(others);

	return fabs(odd - theirs) < fabs(trace_runs_median(runs) - theirs) / 2;
}

/*
 * Ranks cannot show a change in fewer than five runs a side, nor in five of which one is odd.
 * Then the sides count as apart if, without the oddest run of each, the gap between them is wider
 * than their mean spread:
 *
 *	before   x xx x                       (x)
 *	after  (x)              x x x  x
 *	         |----|<- gap ->|------|
 *
 * Noise often has two levels, such as a step that was preempted or not. A run that strays to the
 * other side's level hints at that. One such run among four or more is taken for an accident.
 * One on each side, or one of just three, is not.
 */
bool
trace_runs_lie_higher(struct trace_runs before, struct trace_runs after)
{
	double gap = lowest(without_oddest(after)) - highest(without_oddest(before));
	bool before_strays = strays(before, after), after_strays = strays(after, before);

	if ((before_strays && (after_strays || before.count == 3)) ||
	    (after_strays && after.count == 3))
		return false;
	return gap > (trace_runs_spread(before) + trace_runs_spread(after)) / 2;
}

/*
 * A count of n samples varies by the square root of n. If nothing changed, both sides estimate one
 * value, and the side with the finer samples knows it better. That value gives the variance.
 */
bool
trace_estimate_is_higher(struct trace_estimate before, struct trace_estimate after, bool are_shares)
{
	double steps = before.per_sample + after.per_sample;

	if (steps == 0)
		return after.value > before.value;

	double pooled = (before.value * after.per_sample + after.value * before.per_sample) / steps;
	double variance = pooled * steps * (are_shares ? TRACE_MAX(1 - pooled, 0) : 1);

	return after.value - before.value > significant * sqrt(variance);
}
