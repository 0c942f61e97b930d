/*
 * What a producer's conventions say about the causes of an event. Each producer's own file in
 * import/ states them, and trace-link and trace-critical follow them without knowing any producer.
 */
#ifndef TRACE_MODEL_CAUSES_H
#define TRACE_MODEL_CAUSES_H

#include "model/event.h"

/* For trace-link. A key is a hash or a small number, but not 0. All zeros says nothing. */
struct trace_causes {
	uint64_t offers;   /* the key by which its effects find it */
	uint64_t wants;    /* the key of its cause, which outranks any link */
	bool waits;        /* for the effects that find it, so that they count against its self */
	bool misses_cause; /* if that is not found, so the trace is repaired */
	bool nests_in_thread; /* it is async, but nests by time among the slices of its thread */
	bool has_step;
	int64_t step; /* it is the step of this number, in its process */
};

enum trace_device_role {
	TRACE_NO_DEVICE,
	TRACE_DEVICE_WORK,
	TRACE_DEVICE_WAIT,        /* a call that waits for work */
	TRACE_DEVICE_WAIT_DETAIL, /* says which work such a call waited for */
	TRACE_DEVICE_EVENT_WAIT,  /* a queue's later work waits for that of another queue */
};

/* For trace-critical. All zeros says nothing. */
struct trace_waits {
	bool is_origin;         /* a flow that names where work came from, and no wait for it */
	bool is_step;           /* so its thread is the main one of its process */
	bool runs_for_caller;   /* a root that the process's main thread waits for */
	bool waits_for_effects; /* as trace_causes.waits */

	enum trace_device_role device;
	uint64_t call;  /* a hash that a wait shares with its detail */
	uint64_t queue; /* the key of the queue that it is in */
	int64_t launch; /* its place in the order of launches */

	/* What is waited for: a range of launches, in one queue, one GPU's process or, if 0, any.
	 */
	uint64_t awaited_queue;
	int64_t first_launch, last_launch;
};

/* Each fills in a struct that starts as zeros, and reads nothing but the event. */
typedef void trace_cause_reader(const struct trace_event *slice, struct trace_causes *causes);
typedef void trace_wait_reader(const struct trace_event *event, struct trace_waits *waits);

#endif
