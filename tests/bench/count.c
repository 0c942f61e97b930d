/* Slices traces through the public library, and prints how many events that gives. */
#include <stdio.h>

#include <tracepipe/pipeline.h>

static size_t
add_up(void *total, struct trace_event *events, size_t count)
{
	(void)events;
	*(size_t *)total += count;
	return 0;
}

int
main(int argc, char *argv[])
{
	struct tracepipe_pipeline *pipeline = tracepipe_new(argv + 1, (size_t)argc - 1);
	size_t total = 0;

	tracepipe_add_stage(pipeline, TRACEPIPE_SLICED, add_up, &total);

	enum tracepipe_status status = tracepipe_run(pipeline);

	tracepipe_free(pipeline);
	printf("%zu\n", total);
	return (int)status;
}
