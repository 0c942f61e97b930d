/* What record.bench times. Each mode prints its figures, in nanoseconds, on one line. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracepipe/trace.h>

#include "runtime/ring.h"

enum { MAX_THREADS = 64, LATENCY_GAP_US = 37000 };

static long count;

static void *
read_counters(void *unused)
{
	for (long i = 0; i < count; i++) {
		__asm__ volatile("" : : "r"(ring_counter()));
		__asm__ volatile("" : : "r"(ring_counter()));
	}
	return unused;
}

static void *
plain_scopes(void *unused)
{
	for (long i = 0; i < count; i++) {
		TRACE_SCOPE("scope");
		__asm__ volatile("");
	}
	return unused;
}

static void *
scopes_with_argument(void *unused)
{
	for (long i = 0; i < count; i++) {
		TRACE_SCOPE("scope");
		TRACE_ARG("index", i);
	}
	return unused;
}

static void *
scopes_with_detail(void *unused)
{
	for (long i = 0; i < count; i++) {
		TRACE_SCOPE("scope");
		TRACE_DETAIL("file %ld", i);
	}
	return unused;
}

static void *
marks(void *unused)
{
	for (long i = 0; i < count; i++) {
		TRACE_MARK("out");
		TRACE_MARK("in");
	}
	return unused;
}

static void *
flows(void *unused)
{
	for (long i = 0; i < count; i++) {
		TRACE_FLOW_OUT("job", i);
		TRACE_FLOW_IN("job", i);
	}
	return unused;
}

static void *
idle_in_scope(void *unused)
{
	TRACE_SCOPE("idle");
	pause();
	return unused;
}

/* The wall time of one round of the loop, over all the threads. */
static double
time_threads(void *(*loop)(void *), int threads)
{
	pthread_t ids[MAX_THREADS];
	uint64_t start = ring_monotonic_ns();

	for (int i = 0; i < threads; i++)
		pthread_create(&ids[i], NULL, loop, NULL);
	for (int i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
	return (double)(ring_monotonic_ns() - start) / (double)count / threads;
}

static double
time_short_threads(long threads)
{
	double sum = 0;

	count = 1;
	for (long i = 0; i < threads; i++)
		sum += time_threads(plain_scopes, 1);
	return sum / (double)threads;
}

static void
emit_slowly(void)
{
	pthread_t idler;

	for (int i = 0; i < 3; i++)
		pthread_create(&idler, NULL, idle_in_scope, NULL);
	for (long i = 0; i < count; i++) {
		TRACE_BEGIN("tick");
		TRACE_END();
		usleep(LATENCY_GAP_US);
	}
}

/* Reads lines of "ts dur name", and gives the longest that a tick took to get here. */
static double
worst_latency(void)
{
	char line[256], *rest;
	uint64_t worst = 0;

	while (fgets(line, sizeof(line), stdin) != NULL) {
		uint64_t ts = strtoull(line, &rest, 10);
		uint64_t latency = ring_monotonic_ns() - ts - strtoull(rest, NULL, 10);

		if (strstr(line, "tick") != NULL && latency > worst)
			worst = latency;
	}
	return (double)worst;
}

int
main(int argc, char *argv[])
{
	if (argc != 3)
		return 2;
	count = strtol(argv[2], NULL, 10);
	if (strcmp(argv[1], "scopes") == 0) {
		double counters = time_threads(read_counters, 1);

		printf("%f %f\n", time_threads(plain_scopes, 1), counters);
	} else if (strcmp(argv[1], "argument") == 0) {
		printf("%f\n", time_threads(scopes_with_argument, 1));
	} else if (strcmp(argv[1], "detail") == 0) {
		printf("%f\n", time_threads(scopes_with_detail, 1));
	} else if (strcmp(argv[1], "marks") == 0) {
		printf("%f\n", time_threads(marks, 1));
	} else if (strcmp(argv[1], "flows") == 0) {
		printf("%f\n", time_threads(flows, 1));
	} else if (strcmp(argv[1], "crowd") == 0) {
		printf("%f\n", time_threads(plain_scopes, MAX_THREADS));
	} else if (strcmp(argv[1], "churn") == 0) {
		printf("%f\n", time_short_threads(count));
	} else if (strcmp(argv[1], "ticks") == 0) {
		emit_slowly();
	} else {
		printf("%f\n", worst_latency());
	}
	return 0;
}
