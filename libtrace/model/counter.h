/* A counter event is a reading: each member of its args holds until another reading sets it. */
#ifndef TRACE_MODEL_COUNTER_H
#define TRACE_MODEL_COUNTER_H

#include "model/event.h"

/* Whether any thread of the process may set it. */
static inline bool
trace_counter_is_shared(const struct trace_event *reading)
{
	const struct trace_track *track = reading->track;

	return (track->traits & TRACE_TRACK_CPU) == 0 && track->owner != TRACE_OWNER_THREAD;
}

/* Equal for the readings of one counter. */
static inline uint64_t
trace_counter_key(const struct trace_event *reading)
{
	const struct trace_track *track = reading->track;

	return trace_hash_mix(trace_counter_is_shared(reading) ? track->process_key : track->key,
	    trace_hash_mix(trace_text_hash(reading->label->name), trace_text_hash(reading->id)));
}

#endif
