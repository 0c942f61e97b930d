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

static const struct {
	const char *name;
	void (*write)(uint64_t index, uint64_t count);
} shapes[] = { { "mixed", write_mixed }, { "shuffled", write_shuffled }, { "async", write_async } };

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
