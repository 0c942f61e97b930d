/* What is mapped where in one process. All zeros is empty; release it with free(space.items). */
#ifndef TRACE_SYMBOLS_SPACE_H
#define TRACE_SYMBOLS_SPACE_H

#include <stddef.h>
#include <stdint.h>

struct trace_region {
	uint64_t start, end;
	uint64_t bias; /* an address less this is a place in the module */
	struct trace_module *module;
};

struct trace_space {
	struct trace_region *items; /* in order, and apart */
	size_t count, capacity;
};

/* Puts region over whatever it overlaps. */
void trace_space_insert(struct trace_space *space, struct trace_region region);

/* The region that holds address, or NULL. It lasts until the space changes. */
const struct trace_region *trace_space_find(const struct trace_space *space, uint64_t address);

#endif
