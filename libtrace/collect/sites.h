/* Labels for the sites and the instrumented functions that records name. */
#ifndef TRACE_COLLECT_SITES_H
#define TRACE_COLLECT_SITES_H

#include "base/diagnostics.h"
#include "model/builder.h"
#include "runtime/ring.h"

struct trace_site {
	const struct trace_label *label; /* NULL until it is met */
	uint16_t flags;
	bool is_mapped; /* it is a module, and the symbols know of it */
};

struct trace_sites {
	int fd;                        /* of the session */
	struct trace_builder *builder; /* owns the labels */
	TRACE_ARRAY(struct trace_site) by_id;
	struct trace_map functions;
	struct trace_symbols *symbols;
};

/* Borrows all that it gets. */
void trace_sites_start(
    struct trace_sites *, int fd, struct trace_builder *, struct trace_diagnostics *);
void trace_sites_free(struct trace_sites *sites);

/* NULL if the session holds no such site. */
const struct trace_site *trace_sites_get(struct trace_sites *sites, uint32_t id);

/* A site that trace_sites_get() has seen; else NULL. */
static inline const struct trace_site *
trace_sites_known(const struct trace_sites *sites, uint32_t id)
{
	return id < sites->by_id.count && sites->by_id.items[id].label != NULL
	    ? &sites->by_id.items[id]
	    : NULL;
}

/* The label of a RING_CALL; NULL if its module is no site. */
const struct trace_label *trace_sites_function(struct trace_sites *sites, uint64_t what);

/* The label of a RING_CALL that trace_sites_function() has seen; else NULL. */
static inline const struct trace_label *
trace_sites_known_function(const struct trace_sites *sites, uint64_t what)
{
	return trace_map_get(&sites->functions, trace_hash_mix(0, what));
}

#endif
