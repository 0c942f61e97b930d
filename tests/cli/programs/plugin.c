/* A library to load and unload. Built with different values of WORK, its copies differ only in
 * that. */
#include <tracepipe/trace.h>

#ifndef WORK
#define WORK work
#endif

void run(void);

static void
WORK(void)
{
	TRACE_SCOPE("plugin");
}

void
run(void)
{
	WORK();
}
