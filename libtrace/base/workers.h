/* How many threads share the work of ordered_map.h and ordered_loop.h. */
#ifndef TRACE_BASE_WORKERS_H
#define TRACE_BASE_WORKERS_H

enum { TRACE_MAX_THREADS = 16 };

/* Threads in all, the caller's among them; 0, the default, is one for each usable CPU. */
void trace_workers_set_threads(unsigned threads);
unsigned trace_workers_threads(void);

#endif
