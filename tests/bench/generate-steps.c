/* A traced program of four steps that compute. Usage: generate-steps [PERCENT that "link" grows] */
#include <stdint.h>
#include <stdlib.h>
#include <tracepipe/trace.h>

static void
compute(long hundred_thousands)
{
	static volatile uint64_t state = 1;

	for (long i = 0; i < hundred_thousands * 100000; i++)
		state = state * 6364136223846793005 + 1;
}

int
main(int argc, char *argv[])
{
	long growth = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	TRACE_BEGIN("parse");
	compute(150);
	TRACE_END();
	TRACE_BEGIN("check");
	compute(50);
	TRACE_END();
	TRACE_BEGIN("link");
	compute(100 + growth);
	TRACE_END();
	TRACE_BEGIN("write");
	compute(20);
	TRACE_END();
	return 0;
}
