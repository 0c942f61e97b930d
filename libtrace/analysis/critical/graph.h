/*
 * What the critical path is walked over. A node is a slice, a thread or a GPU's queue, and has a
 * list of all that may have held it up: its children, the links that arrived at it, and its waits.
 * Those are nodes too. Nodes are numbered from 1. Those of one input are nearly in the order of
 * their starts, and lie together in runs, so a walk stays within a few pages even beside the ranks
 * that ran at the same time. The unused end of a run holds absent nodes.
 */
#ifndef TRACE_ANALYSIS_CRITICAL_GRAPH_H
#define TRACE_ANALYSIS_CRITICAL_GRAPH_H

#include "base/map.h"
#include "model/id_map.h"

enum node_kind {
	NODE_ABSENT, /* a parent that has not come */
	NODE_SLICE,
	NODE_ORPHAN,      /* stands for a slice whose parent has not come. other: that slice. */
	NODE_WORK,        /* a slice that ran on a device. other: its launch. */
	NODE_TRACK,       /* a thread or a queue, whose list holds its roots; or a bare list */
	NODE_TID_OWNER,   /* in the list of a tid, from its start on. other: the thread. */
	NODE_ARRIVAL,     /* of a link. other: its cause. number: when it left. */
	NODE_SLEEP,       /* other: the list of the tid that woke it */
	NODE_RUNNABLE,    /* the thread waited for a CPU */
	NODE_DEVICE_WAIT, /* of a call, for work. other: the list of its input's queues. */
	NODE_EVENT_WAIT,  /* of a queue, for work. start: its own place in the order of launches. */
	NODE_QUEUED,      /* time on the path that no slice owns */
};

struct node {
	int64_t start, end;
	union {
		int64_t owned_ns;     /* by a slice, on the paths */
		int64_t first_launch; /* that a device wait waits for */
		uint64_t device;      /* the key of a queue's GPU */
	};
	/* Work: its place in the order of launches. A wait: the last that it waits for. */
	int64_t number;
	union {
		uint64_t queue; /* the key of a queue, or of what a wait waits for; 0 for any */
		uint64_t thread_key; /* of a slice; 0 if it waits for children on any track */
		int64_t
		    launch_count; /* of work: how many launches its queue has had, with its own */
	};
	int64_t floor; /* of a slice: its start, cut to the slices that the walk came through */

	uint32_t parent, last_child, other;
	uint32_t last_queued; /* of a slice: the time in transit to it; a list through `previous` */

	/* Its place in the list of its parent, which is in the order of starts. */
	uint32_t previous, jump, index;
	uint8_t kind;
	bool is_target, is_on_path;
	union {
		bool is_in_target;    /* of a slice: it ran in one */
		bool has_no_ancestor; /* of an orphan: none had come before it */
	};
	int64_t latest_end; /* of it and all before it */
};

struct node_run {
	uint32_t last_used, last, length;
};

struct graph {
	struct trace_paged_array nodes;
	uint32_t count;                    /* of the nodes in all runs */
	uint32_t input;                    /* that new nodes belong to */
	TRACE_ARRAY(struct node_run) runs; /* the latest of each input */
	struct trace_id_map by_id;         /* slices, and waits by the key of their call */
	struct trace_id_map awaited;       /* those of them that were named before they came; few */
};

/* Borrows diag. */
void trace_graph_open(struct graph *graph, size_t max_bytes, struct trace_diagnostics *diag);
void trace_graph_close(struct graph *graph);

/* If so, the diagnostics have the error, and nodes may read as zeros. */
static inline bool
trace_graph_has_failed(const struct graph *graph)
{
	return graph->nodes.has_failed || trace_id_map_has_failed(&graph->by_id) ||
	    trace_id_map_has_failed(&graph->awaited);
}

static inline struct node
trace_graph_node(struct graph *graph, uint32_t number)
{
	return *(struct node *)trace_paged_array_at(&graph->nodes, number, false);
}

/* The pointer lasts until the graph is next used. */
static inline struct node *
trace_graph_change(struct graph *graph, uint32_t number)
{
	return trace_paged_array_at(&graph->nodes, number, true);
}

/* Gives the number of a new node that is in no list. */
uint32_t trace_graph_add(struct graph *graph, struct node node);

/* Makes the nodes that are added from now on follow all the others. */
void trace_graph_end_runs(struct graph *graph);

/* The node with this id, or 0. */
uint32_t trace_graph_find(struct graph *graph, uint64_t id);

/* The same, but it makes an absent node if need be: an effect or a parent may have yet to come. */
uint32_t trace_graph_node_of(struct graph *graph, uint64_t id);

/* Gives the node for a slice that has come: the absent one that has its id, or a new one. */
uint32_t trace_graph_claim(struct graph *graph, uint64_t id);

/* The track that the map has under this key, which it makes if need be. */
uint32_t trace_graph_track(struct graph *graph, struct trace_map *map, uint64_t key);

/* Puts a node at the end of the parent's list. */
void trace_graph_append(struct graph *graph, uint32_t parent, uint32_t child);

/* The last of a node's list that starts at or before the time, or 0. */
uint32_t trace_graph_seek(struct graph *graph, uint32_t parent, int64_t time);

/* The thread that had a tid at that time. If none had, the tid's list, which is empty until then.
 */
uint32_t trace_graph_tid_owner(struct graph *graph, uint32_t tid, int64_t time);

#endif
