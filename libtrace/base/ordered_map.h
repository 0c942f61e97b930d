/*
 * An ordered parallel map. Items are worked on by any thread of the pool, and are collected by
 * their submitter in the order in which they were submitted. A submitter that has to wait works
 * too. The items in flight are bounded in number and in bytes.
 */
#ifndef TRACE_BASE_ORDERED_MAP_H
#define TRACE_BASE_ORDERED_MAP_H

#include <stdbool.h>
#include <stddef.h>

/* An item is zeros at first. It is then used again as collect left it, with its buffers. */
struct trace_map_steps {
	size_t item_bytes;
	/* Runs on any thread. Unless is_serial is set, it may change only the item. */
	void (*work)(void *context, void *item);
	/* Runs inside the submitter's calls. 0, or -1 after trace_fail(). */
	int (*collect)(void *context, void *item);
	/* Frees the members of an item, which may never have been collected. May be NULL. */
	void (*free_item)(void *context, void *item);
	bool is_serial;   /* work runs for one item at a time, in their order */
	size_t slack;     /* how many more items than usual may be in flight, if they are quick */
	size_t min_bytes; /* an item that holds less is not worth a change of threads */
};

/* Set the first two members; the rest start as zeros. */
struct trace_ordered_map {
	const struct trace_map_steps *steps;
	void *context;

	struct trace_job *oldest, *newest; /* in flight: submitted, but not collected */
	size_t count, bytes;
	struct trace_job *spare;

	/* Changed under the pool's lock. */
	struct trace_job *next_serial;
	bool is_working;
};

/* Gives an item to fill, which must then be submitted or pushed. */
void *trace_ordered_map_item(struct trace_ordered_map *map);

/* Starts work on an item that holds about so many bytes. Inside other work, it is done at once. */
void trace_ordered_map_submit(struct trace_ordered_map *map, void *item, size_t bytes);

/* Whether enough is in flight: collect an item before submitting another. */
bool trace_ordered_map_is_full(const struct trace_ordered_map *map);

/* Waits for the oldest item, of which there must be one, and gives what collect gives. */
int trace_ordered_map_collect(struct trace_ordered_map *map);

/* Submits, then collects while the oldest item is done or the map is full. 0, or -1. */
int trace_ordered_map_push(struct trace_ordered_map *map, void *item, size_t bytes);

/* Collects every item. 0, or -1 as soon as a collect fails. */
int trace_ordered_map_drain(struct trace_ordered_map *map);

/* Waits for the work in flight, and collects none of it. Leaves the map empty and usable. */
void trace_ordered_map_free(struct trace_ordered_map *map);

#endif
