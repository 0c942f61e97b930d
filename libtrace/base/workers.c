#include "base/workers.h"

#include <sched.h>

#include "base/memory.h"

static _Atomic unsigned thread_count;

void
trace_workers_set_threads(unsigned threads)
{
	cpu_set_t usable;

	if (threads == 0 && sched_getaffinity(0, sizeof(usable), &usable) == 0)
		threads = (unsigned)CPU_COUNT(&usable);
	thread_count = TRACE_MIN(TRACE_MAX(threads, 1), TRACE_MAX_THREADS);
}

unsigned
trace_workers_threads(void)
{
	if (thread_count == 0)
		trace_workers_set_threads(0);
	return thread_count;
}
