/*
 * Writes a Chrome trace with all that makes nesting hard: generate-messy SEED COUNT. It has ties,
 * slices of no length, overlaps, begins and ends among complete events, async slices, ends that are
 * missing or fit nothing, and flows. Each event's argument "i" is unique.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"

/* A process has so few events that its slices stay shallow and its times collide. */
enum { EVENTS_OF_PROCESS = 60 };

static uint64_t state;

static uint64_t
pick(uint64_t bound)
{
	return trace_hash_mix(++state, 7) % bound;
}

static void
write_event(uint64_t index)
{
	static const char phases[] = "BBBEEEXXXXXXXibbbeenCstff";
	uint64_t pid = index / EVENTS_OF_PROCESS, step = index % EVENTS_OF_PROCESS;
	char phase = phases[pick(sizeof(phases) - 1)];
	bool is_flow = phase == 's' || phase == 't' || phase == 'f';

	printf("{\"ph\":\"%c\",\"cat\":\"c\",\"pid\":%" PRIu64, phase, pid);
	printf(",\"tid\":%" PRIu64, pick(2));
	printf(",\"ts\":%" PRIu64, pid % 7 * 5 + step / 2 + pick(3));
	if (is_flow || phase == 'b' || phase == 'e' || phase == 'n')
		printf(",\"id\":%" PRIu64, 2 * pid + pick(2));
	if (phase != 'E' || pick(2) == 0)
		printf(",\"name\":\"%c\"", is_flow ? 'f' : "abc"[pick(3)]);
	if (phase == 'X')
		printf(",\"dur\":%" PRIu64, pick(pick(4) == 0 ? 30 : 5));
	if (phase == 'f' && pick(2) == 0)
		printf(",\"bp\":\"e\"");
	if (phase != 'E' && phase != 'e')
		printf(",\"args\":{\"i\":%" PRIu64 ",\"k\":%" PRIu64 "}", index, pick(3));
	puts("}");
}

int
main(int argc, char *argv[])
{
	if (argc != 3) {
		(void)fputs("usage: generate-messy SEED COUNT\n", stderr);
		return 2;
	}
	state = strtoull(argv[1], NULL, 10) << 32;
	for (uint64_t i = 0, count = strtoull(argv[2], NULL, 10); i < count; i++)
		write_event(i);
	return fflush(stdout) != 0;
}
