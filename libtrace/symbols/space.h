/* What is mapped where in one process. All zeros is empty; release it with free(space.items). */
#ifndef TRACE_SYMBOLS_SPACE_H
#define TRACE_SYMBOLS_SPACE_H

#include <stddef.h>
#include <stdint.h>

/* Where some code is. It keeps its meaning after the process has unmapped the code, or is gone. */
struct trace_place {
	struct trace_module *module;
	uint64_t offset; /* in a file; other modules count in addresses */
};

/* All zeros is empty; release it with free(places.items). */
struct trace_places {
	struct trace_place *items;
	size_t count, capacity;
};

struct trace_region {
	uint64_t start, end;
	uint64_t bias; /* an address less this is an offset in the module */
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

/* The same, trying a likely region of that space first. It may be NULL. */
static inline const struct trace_region *
trace_space_find_near(
    const struct trace_space *space, const struct trace_region *likely, uint64_t address)
{
	if (likely != NULL && address >= likely->start && address < likely->end)
		return likely;
	return trace_space_find(space, address);
}

static inline struct trace_place
trace_region_place(const struct trace_region *region, uint64_t address)
{
	return (struct trace_place){ region->module, address - region->bias };
}

#endif
