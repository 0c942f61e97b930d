/* Writes a Chrome trace of a given shape: generate-json SHAPE COUNT. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"

static uint64_t
pick(uint64_t index, uint64_t salt, uint64_t bound)
{
	return trace_hash_mix(index, salt) % bound;
}

/* Every kind of event, with ties, overlaps, and objects in arrays that look like events. */
static void
write_mixed(uint64_t i, uint64_t count)
{
	uint64_t kind = pick(i, 1, 10);

	(void)count;
	printf("{\"name\":\"n%" PRIu64 "\",\"cat\":\"c\",\"ph\":\"%c\",\"pid\":1,\"tid\":%" PRIu64
	       ",\"ts\":%" PRIu64,
	    pick(i, 2, 2), "BEEXXXibeC"[kind], pick(i, 3, 3), i / 4 + pick(i, 4, 6));
	if (kind >= 3 && kind <= 5)
		printf(",\"dur\":%" PRIu64, pick(i, 5, 9));
	if (kind == 7 || kind == 8)
		printf(",\"id\":\"0x%" PRIx64 "\"", i / 50 + pick(i, 6, 2));
	printf(",\"args\":{\"i\":%" PRIu64 "%s}}", i,
	    pick(i, 7, 4) == 0 ? ",\"like\":[{\"ph\":\"X\"},{\"ph\":\"X\",\"ts\":1}]" : "");
}

static void
write_shuffled(uint64_t i, uint64_t count)
{
	printf("{\"name\":\"step %" PRIu64 "\",\"ph\":\"X\",\"pid\":1,\"tid\":%" PRIu64
	       ",\"ts\":%" PRIu64 ",\"dur\":3,\"args\":{\"key\":\"%016" PRIx64 "%016" PRIx64 "\"}}",
	    pick(i, 1, 100), pick(i, 2, 64), pick(i, 3, count * 10), trace_hash_mix(i, 4),
	    trace_hash_mix(i, 5));
}

/* One request in three never ends. */
static void
write_async(uint64_t i, uint64_t count)
{
	(void)count;
	printf(
	    "{\"name\":\"request\",\"cat\":\"net\",\"ph\":\"%c\",\"pid\":1,\"tid\":1,\"ts\":%" PRIu64
	    ",\"id\":%" PRIu64 "}",
	    i % 5 < 3 ? 'b' : 'e', i, i / 5 * 3 + i % 5 % 3 + 1);
}

/* Leaves the object open for more members. */
static void
open_event(char phase, uint64_t name, uint64_t tid, uint64_t ts)
{
	printf("{\"name\":\"n%" PRIu64 "\",\"ph\":\"%c\",\"pid\":1,\"tid\":%" PRIu64
	       ",\"ts\":%" PRIu64,
	    name, phase, tid, ts);
}

static void
write_point(char phase, uint64_t name, uint64_t tid, uint64_t ts)
{
	open_event(phase, name, tid, ts);
	putchar('}');
}

static void
write_complete(uint64_t name, uint64_t tid, uint64_t ts, uint64_t dur)
{
	open_event('X', name, tid, ts);
	printf(",\"dur\":%" PRIu64 "}", dur);
}

static void
write_with_id(char phase, uint64_t name, uint64_t ts, uint64_t id)
{
	open_event(phase, name, 1, ts);
	printf(",\"cat\":\"c\",\"id\":%" PRIu64 "}", id);
}

/* One tower, count deep. */
static void
write_deep(uint64_t i, uint64_t count)
{
	write_complete(i, 1, i, 2 * (count - i));
}

static void
write_recursive(uint64_t i, uint64_t count)
{
	write_point(i < count / 2 ? 'B' : 'E', 0, 1, i);
}

/* A tower of a tenth of the events, with all the rest on its top floor. */
static void
write_top_heavy(uint64_t i, uint64_t count)
{
	if (i < count / 10)
		write_point('B', i, 1, i);
	else
		write_complete(i % 7, 1, i, i % 2);
}

/* A tower, then ends that name none of its floors. */
static void
write_stray_ends(uint64_t i, uint64_t count)
{
	write_point(i < count / 10 ? 'B' : 'E', i, 1, i);
}

static void
write_overlapping(uint64_t i, uint64_t count)
{
	write_complete(i % 7, 1, i, count);
}

static void
write_simultaneous(uint64_t i, uint64_t count)
{
	(void)count;
	if (i % 4 == 3)
		write_complete(i % 7, 1, 5, 0);
	else
		write_point("BiE"[i % 4], i / 4 % 7, 1, 5);
}

/* A tower whose floors all start at the time of the events on its top. */
static void
write_flat_tower(uint64_t i, uint64_t count)
{
	if (i < count / 10)
		write_point('B', i % 7, 1, 5);
	else if (i == count - 1)
		write_point('E', (count / 10 - 1) % 7, 1, 5);
	else if (i % 2 == 0)
		write_complete(i % 7, 1, 5, 0);
	else
		write_point('i', i % 7, 1, 5);
}

static void
write_reversed(uint64_t i, uint64_t count)
{
	write_complete(i % 7, i % 4, 2 * (count - i), 1);
}

/* Ten events a thread, the first of which names it. */
static void
write_threads(uint64_t i, uint64_t count)
{
	uint64_t threads = count / 10 + 1;

	if (i >= threads)
		write_complete(i % 7, i % threads, i, 3);
	else
		printf("{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":%" PRIu64
		       ",\"args\":{\"name\":\"worker %" PRIu64 "\"}}",
		    i, i);
}

static void
write_unique(uint64_t i, uint64_t count)
{
	(void)count;
	write_complete(i, i % 4, i, 3);
}

static void
write_unended(uint64_t i, uint64_t count)
{
	(void)count;
	write_point('B', i % 7, i % 1000, i);
}

/* All share one id, and end in the order in which they began. */
static void
write_async_queue(uint64_t i, uint64_t count)
{
	write_with_id(i < count / 2 ? 'b' : 'e', i % (count / 2 + count % 2), i, 1);
}

static void
write_flows(uint64_t i, uint64_t count)
{
	(void)count;
	if (i % 2 == 0)
		write_complete(0, 1, i, 2);
	else
		write_with_id(i % 4 == 1 ? 's' : 'f', 0, i, i / 4);
}

static void
write_counters(uint64_t i, uint64_t count)
{
	open_event('C', i % (count / 10 + 1), 1, i);
	printf(",\"args\":{\"value\":%" PRIu64 "}}", i);
}

/* The first begin and end have count arguments each, half of them in common. */
static void
write_wide(uint64_t i, uint64_t count)
{
	open_event("BE"[i % 2], 0, 1, i);
	printf(",\"args\":{\"i\":0");
	for (uint64_t key = 0; i < 2 && key < count; key++)
		printf(",\"k%" PRIu64 "\":1", key + i * count / 2);
	printf("}}");
}

/* One slice in a thousand is long. */
static void
write_sparse(uint64_t i, uint64_t count)
{
	(void)count;
	open_event('X', i % 7, 1, i * 100);
	printf(",\"dur\":%d,\"args\":{\"key\":\"%064" PRIx64 "\"}}", i % 1000 == 0 ? 90 : 1, i);
}

/* Each event has an argument of its own, 20 KB long. */
static void
write_long_arguments(uint64_t i, uint64_t count)
{
	(void)count;
	open_event('X', 0, 1, 2 * i);
	printf(",\"dur\":1,\"args\":{\"a\":\"%-20000" PRIu64 "\"}}", i);
}

/* All slices begin before the first one ends. */
static void
write_all_open(uint64_t i, uint64_t count)
{
	write_with_id(i < count / 2 ? 'b' : 'e', 0, i, i % (count / 2 + count % 2) + 1);
}

static const struct {
	const char *name;
	void (*write)(uint64_t index, uint64_t count);
} shapes[] = {
	{ "mixed", write_mixed },
	{ "shuffled", write_shuffled },
	{ "async", write_async },
	{ "deep", write_deep },
	{ "recursive", write_recursive },
	{ "top-heavy", write_top_heavy },
	{ "stray-ends", write_stray_ends },
	{ "overlapping", write_overlapping },
	{ "simultaneous", write_simultaneous },
	{ "flat-tower", write_flat_tower },
	{ "reversed", write_reversed },
	{ "threads", write_threads },
	{ "unique", write_unique },
	{ "unended", write_unended },
	{ "async-queue", write_async_queue },
	{ "flows", write_flows },
	{ "counters", write_counters },
	{ "wide", write_wide },
	{ "sparse", write_sparse },
	{ "long-arguments", write_long_arguments },
	{ "all-open", write_all_open },
};

int
main(int argc, char *argv[])
{
	for (size_t shape = 0; argc == 3 && shape < TRACE_COUNT_OF(shapes); shape++) {
		uint64_t count = strtoull(argv[2], NULL, 10);

		if (strcmp(argv[1], shapes[shape].name) != 0)
			continue;
		printf("{\"traceEvents\":[");
		for (uint64_t i = 0; i < count; i++) {
			printf("%s\n", i > 0 ? "," : "");
			shapes[shape].write(i, count);
		}
		printf("\n]}\n");
		return fflush(stdout) != 0;
	}
	(void)fprintf(stderr, "usage: generate-json SHAPE COUNT\n");
	return 2;
}
