/*
 * What a producer's conventions say about the causes of an event. Each producer's own file in
 * import/ states them, and trace-link and trace-critical follow them without knowing any producer.
 */
#ifndef TRACE_MODEL_CAUSES_H
#define TRACE_MODEL_CAUSES_H

#include "model/event.h"

/* A key is any hash but 0. All zeros says nothing. */
struct trace_causes {
	uint64_t offers;   /* the key by which its effects find it */
	uint64_t wants;    /* the key of its cause, which outranks any link */
	bool waits;        /* for the effects that find it, so that they count against its self */
	bool misses_cause; /* if that is not found, so the trace is repaired */
	bool joins_thread; /* it is async, but nests by time among the slices of its thread */
	bool has_step;
	int64_t step; /* it is the step of this number, in its process */

	/* For the critical path. */
	bool is_origin;       /* a flow that names where work came from, and no wait for it */
	bool runs_for_caller; /* a root that the process's main thread waits for */
	enum {
		TRACE_NO_DEVICE,
		TRACE_DEVICE_WORK,
		TRACE_DEVICE_WAIT,
		TRACE_DEVICE_WAIT_DETAIL
	} device;
	uint64_t call;  /* a key that a wait shares with its detail */
	uint64_t queue; /* of the work, or that is waited for; 0 for any */
	/* In the order of launches: the number of the work, or the range that a call waits for. */
	int64_t first, last;
};

/* Fills in causes, which start as zeros. It reads nothing but the event. */
typedef void trace_cause_reader(const struct trace_event *event, struct trace_causes *causes);

#endif
