#include "stream/stage.h"

int
trace_stages_finish(struct trace_stage *first)
{
	for (struct trace_stage *stage = first; stage != NULL; stage = stage->next) {
		if (stage->finish != NULL && stage->finish(stage) < 0)
			return -1;
	}
	return 0;
}

void
trace_stages_free(struct trace_stage *first)
{
	while (first != NULL) {
		struct trace_stage *next = first->next;

		first->free(first);
		first = next;
	}
}
