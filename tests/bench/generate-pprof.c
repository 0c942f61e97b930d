/*
 * Writes an uncompressed CPU profile in the order that Go does, with its tables last. Its stacks
 * are walks over a call graph of 20,000 functions, and its samples have labels, as those of a
 * continuous profiler do. Usage: generate-pprof SAMPLES
 */
#include <stdio.h>

#include "base/protobuf.h"
#include "random.h"
#include "stream/pprof_fields.h"

enum { FUNCTIONS = 20000, SITES = 4, MAX_DEPTH = 40, STACKS = 16384, REQUESTS = 1000 };
enum { SAMPLES = 1, COUNT, CPU, NANOSECONDS, REQUEST, SOURCE_FILE, FIRST_NAME };

static struct trace_buf out;

/* A message of two numbers, in its fields 1 and 2. */
static void
put_pair(uint32_t field, uint64_t first, uint64_t second)
{
	size_t message = trace_proto_open(&out, field);

	trace_proto_put_varint(&out, 1, first);
	trace_proto_put_varint(&out, 2, second);
	trace_proto_close(&out, message);
}

/* Each bit of the stack's number picks one of two callees, until the bits are used up. */
static void
put_sample(void)
{
	unsigned stack = random_below(STACKS), depth = 20 + stack % (MAX_DEPTH - 20),
		 count = 1 + random_below(3);
	unsigned locations[MAX_DEPTH];

	for (unsigned i = 0, function = 0; i < depth; i++, stack /= 2) {
		locations[i] = 1 + function * SITES + random_below(SITES);
		function = (function * 7 + 1 + stack % 2) % FUNCTIONS;
	}

	size_t sample = trace_proto_open(&out, PPROF_SAMPLE);
	size_t part = trace_proto_open(&out, PPROF_SAMPLE_LOCATIONS);

	while (depth > 0)
		trace_buf_put_varint(&out, locations[--depth]);
	trace_proto_close(&out, part);
	trace_proto_put_varint(&out, PPROF_SAMPLE_VALUES, count);
	trace_proto_put_varint(&out, PPROF_SAMPLE_VALUES, count * 10000000ULL);
	part = trace_proto_open(&out, PPROF_SAMPLE_LABEL);
	trace_proto_put_varint(&out, PPROF_LABEL_KEY, REQUEST);
	trace_proto_put_varint(&out, PPROF_LABEL_NUMBER, 1 + random_below(REQUESTS));
	trace_proto_close(&out, part);
	trace_proto_close(&out, sample);
}

static void
put_function(unsigned function)
{
	size_t message = trace_proto_open(&out, PPROF_FUNCTION);

	trace_proto_put_varint(&out, PPROF_ID, 1 + function);
	trace_proto_put_varint(&out, PPROF_FUNCTION_NAME, FIRST_NAME + function);
	trace_proto_put_varint(&out, PPROF_FUNCTION_FILE, SOURCE_FILE);
	trace_proto_close(&out, message);
	message = trace_proto_open(&out, PPROF_STRING);
	trace_buf_printf(&out, "service.(*Handler).step%u", function);
	trace_proto_close(&out, message);
	for (unsigned site = 0; site < SITES; site++) {
		message = trace_proto_open(&out, PPROF_LOCATION);
		trace_proto_put_varint(&out, PPROF_ID, 1 + function * SITES + site);
		put_pair(PPROF_LOCATION_LINE, 1 + function, 10 + site);
		trace_proto_close(&out, message);
	}
}

int
main(int argc, char *argv[])
{
	static const char *const strings[FIRST_NAME] = { "", "samples", "count", "cpu",
		"nanoseconds", "request", "service/handler.go" };

	if (argc != 2) {
		(void)fputs("usage: generate-pprof SAMPLES\n", stderr);
		return 2;
	}
	put_pair(PPROF_SAMPLE_TYPE, SAMPLES, COUNT);
	put_pair(PPROF_SAMPLE_TYPE, CPU, NANOSECONDS);
	for (int64_t left = strtoll(argv[1], NULL, 10); left > 0; left--)
		put_sample();
	for (size_t i = 0; i < FIRST_NAME; i++)
		trace_proto_put_bytes(&out, PPROF_STRING, trace_str_of(strings[i]));
	for (unsigned function = 0; function < FUNCTIONS; function++)
		put_function(function);
	return fwrite(out.bytes, 1, out.len, stdout) == out.len && fclose(stdout) == 0 ? 0 : 1;
}
