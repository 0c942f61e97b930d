/*
 * A filter of your own: keeps the slices that have args.bytes, and gives each args.mb_per_s.
 *
 *     cc -o throughput throughput.c $(pkg-config --static --cflags --libs tracepipe)
 *     ./throughput trace.json | trace-fmt --fields args.mb_per_s,name | sort -n | head
 */
#include <stdio.h>
#include <stdlib.h>
#include <tracepipe/pipeline.h>

struct throughput {
	struct tracepipe_pipeline *pipeline;
	struct tracepipe_field *bytes;
};

static size_t
add_rates(void *context, struct trace_event *events, size_t count)
{
	const struct throughput *filter = context;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct trace_event *event = &events[i];
		const char *bytes = tracepipe_get(filter->bytes, event);

		if (event->type == TRACE_TYPE_SLICE && event->dur > 0 && bytes != NULL)
			tracepipe_set_number(filter->pipeline, event, "mb_per_s",
			    strtod(bytes, NULL) * 1e3 / (double)event->dur);
		else if (event->type != TRACE_TYPE_META) /* these name the threads */
			continue;
		events[kept++] = *event;
	}
	return kept;
}

static void
complain(void *program, const char *message)
{
	(void)fprintf(stderr, "%s: %s\n", (const char *)program, message);
}

int
main(int argc, char *argv[])
{
	struct tracepipe_pipeline *pipeline = tracepipe_new(argv + 1, (size_t)argc - 1);
	struct throughput filter = { pipeline, tracepipe_field(pipeline, "args.bytes") };

	tracepipe_listen(pipeline, complain, argv[0]);
	tracepipe_add_stage(pipeline, TRACEPIPE_SLICED, add_rates, &filter);
	tracepipe_set_output(pipeline, NULL, NULL);

	enum tracepipe_status status = tracepipe_run(pipeline);

	tracepipe_free(pipeline);
	return (int)status;
}
