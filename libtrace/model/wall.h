/*
 * The event "wall" stands for two others together: the samples of the CPU, and those of waits.
 * Call trees and statistics take it by default where a recording has both.
 */
#ifndef TRACE_MODEL_WALL_H
#define TRACE_MODEL_WALL_H

#include "base/str.h"

#define TRACE_EVENT_WALL "wall"
#define TRACE_EVENT_OFF_CPU "off-cpu"

enum trace_wall_part { TRACE_WALL_CPU, TRACE_WALL_WAITS, TRACE_WALL_PARTS };

/* TRACE_WALL_PARTS if the sampled event is no part. Of several for one part, the first counts. */
enum trace_wall_part trace_wall_part_of(struct trace_str event);

/* Whether the event counts context switches. By default it yields to a part, which has times. */
bool trace_event_counts_switches(struct trace_str event);

#endif
