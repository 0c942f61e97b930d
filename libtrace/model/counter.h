/* A counter event is a reading: each member of its args holds until another reading sets it. */
#ifndef TRACE_MODEL_COUNTER_H
#define TRACE_MODEL_COUNTER_H

#include "model/event.h"

/* Equal for the readings of one counter. */
static inline uint64_t
trace_counter_key(const struct trace_event *reading)
{
	const struct trace_track *track = reading->track;
	bool is_shared =
	    (track->traits & TRACE_TRACK_CPU) == 0 && track->owner != TRACE_OWNER_THREAD;

	return trace_hash_mix(is_shared ? track->process_key : track->key,
	    trace_hash_mix(trace_text_hash(reading->label->name), trace_text_hash(reading->id)));
}

#endif
