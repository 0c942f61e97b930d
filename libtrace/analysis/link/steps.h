/* The steps of a training loop, by process and time. All zeros is empty. */
#ifndef TRACE_ANALYSIS_LINK_STEPS_H
#define TRACE_ANALYSIS_LINK_STEPS_H

#include "base/map.h"
#include "model/event.h"

struct link_steps {
	struct trace_map by_process;
};

void trace_link_steps_add(struct link_steps *, const struct trace_event *slice, int64_t number);

/* Call this after the last step is added. */
void trace_link_steps_sort(struct link_steps *steps);

/* The number of the process's step that started last by then, if it still runs; or TRACE_NONE. */
int64_t trace_link_step_at(const struct link_steps *steps, uint64_t process_key, int64_t time);

void trace_link_steps_free(struct link_steps *steps);

#endif
