/*
 * An ordered parallel map. Items are worked on by any thread of the pool, and are collected by
 * their submitter in the order in which they were submitted. Only a few are in flight at a time.
 */
#ifndef TRACE_BASE_ORDERED_MAP_H
#define TRACE_BASE_ORDERED_MAP_H

#include "base/workers.h"

/* An item is zeros at first. It is then used again as collect left it, with its buffers. */
struct trace_map_steps {
	size_t item_bytes;
	/* Runs on any thread. Unless is_serial is set, it may change only the item. */
	void (*work)(void *context, void *item);
	/* Runs in the submitter's calls below. 0, or -1 after trace_fail(). May be NULL. */
	int (*collect)(void *context, void *item);
	/* Frees the members of an item, which may never have been collected. May be NULL. */
	void (*free_item)(void *context, void *item);
	bool is_serial; /* work runs for one item at a time, in their order */
	size_t slack;   /* how many more items than usual may be in flight, if they are short */
};

/* Set the first two members; the rest start as zeros. */
struct trace_ordered_map {
	const struct trace_map_steps *steps;
	void *context;

	struct trace_queue queue;
	struct trace_map_job *spare; /* a list */
};

/* Gives an item to fill, which must then be submitted or pushed. */
void *trace_ordered_map_item(struct trace_ordered_map *map);

/* Starts work on the item. If it is too small to repay a change of threads, it is done at once. */
void trace_ordered_map_submit(struct trace_ordered_map *map, void *item, bool is_small);

/* Submits, collects the items that are ready, and waits while too many are in flight. */
int trace_ordered_map_push(struct trace_ordered_map *map, void *item, bool is_small);

/* Waits for the oldest item and collects it. There must be one. */
int trace_ordered_map_collect(struct trace_ordered_map *map);

/* Collects every item. Like the two calls above, it gives -1 as soon as a collect does. */
int trace_ordered_map_drain(struct trace_ordered_map *map);

/* Waits for the work in flight, and collects none of it. Leaves the map empty and usable. */
void trace_ordered_map_free(struct trace_ordered_map *map);

#endif
