/*
 * Writes a trace in the manner of PyTorch's profiler: generate-gpu STEPS [RANK]. Each step has
 * layers of operators that launch kernels, a backward pass on a second thread, and a wait for the
 * GPU.
 */
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

enum { LAYERS = 150, OPERATORS = 3, HOST = 4000, AUTOGRAD = 4001, COMPUTE = 7, COMMUNICATION = 20 };

static long now = 1700000000000000, correlation, free_at[COMMUNICATION + 1];

static void
open_slice(const char *cat, const char *name, unsigned number, int pid, int tid, long ts, long dur)
{
	printf("  {\n    \"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s", cat, name);
	if (number > 0)
		printf("%u", number);
	printf(
	    "\", \"pid\": %d, \"tid\": %d,\n    \"ts\": %ld, \"dur\": %ld,\n    \"args\": {\n      \"External id\": %ld",
	    pid, tid, ts, dur, correlation + 1);
}

static void
host_slice(const char *cat, const char *name, unsigned number, int tid, long start)
{
	open_slice(cat, name, number, HOST, tid, start, ++now - start);
	printf(
	    ", \"Input Dims\": [[%u, 1024], [1024]], \"Input type\": [\"float\", \"float\"]\n    }\n  },\n",
	    64 << random_below(4));
}

static void
flow(char phase, const char *cat, long id, int pid, int tid, long ts)
{
	printf(
	    "  {\n    \"ph\": \"%c\", \"id\": %ld, \"pid\": %d, \"tid\": %d, \"ts\": %ld,\n    \"cat\": \"%s\", \"name\": \"%s\"%s\n  },\n",
	    phase, id, pid, tid, ts, cat, cat, phase == 'f' ? ", \"bp\": \"e\"" : "");
}

static void
call(const char *name, int tid, long dur)
{
	open_slice("cuda_runtime", name, 0, HOST, tid, now, dur);
	printf(", \"cbid\": 211, \"correlation\": %ld\n    }\n  },\n", ++correlation);
	now += dur;
}

static void
launch(int tid, int stream)
{
	long start = ++now + 8 > free_at[stream] ? now + 8 : free_at[stream];

	flow('s', "ac2g", correlation + 1, HOST, tid, now);
	call("cudaLaunchKernel", tid, 5);
	free_at[stream] = start + (stream == COMPUTE ? 2 + random_below(60) : 400);
	open_slice("kernel",
	    stream == COMPUTE ? "void at::native::vectorized_elementwise_kernel_"
			      : "ncclKernel_AllReduce_",
	    1 + random_below(40), 0, stream, start, free_at[stream] - start);
	printf(
	    ", \"queued\": 0, \"device\": 0, \"context\": 1, \"stream\": %d, \"correlation\": %ld,\n"
	    "      \"registers per thread\": 32, \"grid\": [%u, 1, 1], \"block\": [128, 1, 1]\n    }\n  },\n",
	    stream, correlation, 1 + random_below(4096));
	flow('f', "ac2g", correlation, 0, stream, start);
}

static void
run_layer(unsigned layer, long link, int tid)
{
	long layer_start = ++now;

	flow(tid == HOST ? 's' : 'f', "fwdbwd", link, HOST, tid, now);
	for (unsigned i = 1; i <= OPERATORS; i++) {
		long start = ++now;

		for (unsigned helper = 1; helper <= 3; helper++)
			host_slice("cpu_op", "aten::as_strided_", helper, tid, ++now);
		launch(tid, tid == AUTOGRAD && layer % 25 == 0 && i == 1 ? COMMUNICATION : COMPUTE);
		now += random_below(10);
		host_slice("cpu_op", "aten::op_", i + layer % 9, tid, start);
	}
	host_slice("cpu_op",
	    tid == HOST ? "aten::layer_" : "autograd::engine::evaluate_function: Backward",
	    1 + layer % 12, tid, layer_start);
}

int
main(int argc, char *argv[])
{
	if (argc < 2) {
		(void)fputs("usage: generate-gpu STEPS [RANK]\n", stderr);
		return 2;
	}
	printf(
	    "{\"distributedInfo\": {\"rank\": %s}, \"traceEvents\": [\n", argc > 2 ? argv[2] : "0");
	for (unsigned step = 1; step <= strtoul(argv[1], NULL, 10); step++) {
		long start = ++now;

		for (unsigned layer = 0; layer < LAYERS; layer++)
			run_layer(layer, (long)step * LAYERS + layer, HOST);
		for (unsigned layer = LAYERS; layer-- > 0;)
			run_layer(layer, (long)step * LAYERS + layer, AUTOGRAD);
		now++;
		call("cudaDeviceSynchronize", HOST,
		    (free_at[COMPUTE] > now ? free_at[COMPUTE] - now : 0) + 500);
		host_slice("user_annotation", "ProfilerStep#", step, HOST, start);
	}
	puts(
	    "  {\"ph\": \"M\", \"name\": \"process_labels\", \"pid\": 0, \"tid\": 0, \"args\": {\"labels\": \"GPU 0\"}}\n]}");
	return fflush(stdout) != 0;
}
