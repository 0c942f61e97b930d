/*
 * A traced program of four steps that compute.
 * Usage: generate-steps [PERCENT that "link" grows [PERCENT that every step grows]]
 */
#include <stdint.h>
#include <stdlib.h>
#include <tracepipe/trace.h>

static void
compute(long hundred_thousands, long percent_more)
{
	static volatile uint64_t state = 1;

	for (long i = 0; i < hundred_thousands * 1000 * (100 + percent_more); i++)
		state = state * 6364136223846793005 + 1;
}

int
main(int argc, char *argv[])
{
	long growth = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	long all = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	TRACE_BEGIN("parse");
	compute(150, all);
	TRACE_END();
	TRACE_BEGIN("check");
	compute(50, all);
	TRACE_END();
	TRACE_BEGIN("link");
	compute(100 + growth, all);
	TRACE_END();
	TRACE_BEGIN("write");
	compute(20, all);
	TRACE_END();
	return 0;
}
