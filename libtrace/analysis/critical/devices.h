/*
 * The part of the graph that is about GPUs. Each input has a node whose list holds its queues, and
 * each queue's list holds its work. A trace seldom says which work something waited for. It gives a
 * range of launches, and the walk looks for the work in that range that ended last.
 */
#ifndef TRACE_ANALYSIS_CRITICAL_DEVICES_H
#define TRACE_ANALYSIS_CRITICAL_DEVICES_H

#include "analysis/critical/graph.h"
#include "model/causes.h"

/* Set the graph; the rest start as zeros. The maps lead to nodes. */
struct devices {
	struct graph *graph;
	struct trace_map inputs;
	struct trace_map queues;      /* by their tracks */
	struct trace_map event_waits; /* by the key of the queue that waited */
};

/* Puts the node of work into its queue. The node has its times and its launch. */
void trace_devices_add_work(
    struct devices *, const struct trace_event *, const struct trace_waits *, uint32_t work);

/* `call` is the node of a call that waits, or 0 for an event that says what one waited for. */
void trace_devices_add_wait(
    struct devices *, const struct trace_event *, const struct trace_waits *, uint32_t call);

/* Notes that a queue was told to wait for an event of another. */
void trace_devices_add_event_wait(struct devices *devices, const struct trace_waits *waits);

/* The last work to end after `floor` and by `now`, of that which a call waited for; or 0. */
uint32_t trace_work_awaited_by(
    struct devices *devices, const struct node *wait, int64_t floor, int64_t now);

/* What held up work that started at `now`: its launch, or other work that ended later. */
uint32_t trace_work_blocker(struct devices *devices, const struct node *work, int64_t now);

void trace_devices_free(struct devices *devices);

#endif
