/*
 * Slices by their ids, each with its parent and its label, in bounded memory. From these the stack
 * and the ancestry of any of them can be made again, long after its batch is gone.
 */
#ifndef TRACE_ANALYSIS_LINK_TABLE_H
#define TRACE_ANALYSIS_LINK_TABLE_H

#include "base/spill_map.h"
#include "model/ancestry.h"

struct link_entry {
	int64_t parent_id;
	const struct trace_label *label; /* NULL for a missing parent, which has only an id */
	int64_t start, end;              /* TRACE_NONE for an ancestor that has not come */
	int64_t step;
	uint64_t place; /* a hash of the frames since the last link above it */
	uint64_t hop; /* of the link that it hangs by: the place of the cause, and its own; or 0 */
	int32_t depth;
	bool has_moved; /* it, or one of its ancestors */
};

struct link_lineage {
	const struct trace_stack *stack;
	const struct trace_ancestry *ancestry;
};

struct link_frame {
	int64_t id;
	const struct trace_label *label;
};

struct link_table {
	struct trace_spill_map *placed;  /* as they are linked */
	struct trace_spill_map *offered; /* the causes and their ancestors, as they were before */
	struct trace_arena *arena;       /* of the labels */
	struct trace_map labels;

	struct trace_map lineages; /* that were made for the current batch */
	TRACE_ARRAY(struct link_frame) frames;
};

void trace_link_table_init(
    struct link_table *table, size_t max_bytes, struct trace_diagnostics *diag);
void trace_link_table_free(struct link_table *table);

const struct trace_label *trace_link_table_label(
    struct link_table *table, const struct trace_label *label);

/* The calls below give -1 after trace_fail(). This one gives 1 if the slice is known, else 0. */
int trace_link_table_get(struct link_table *table, int64_t id, struct link_entry *entry);

/* Gives the entry of a slice's parent, or zeros. First adds the ancestors that the map lacks. */
int trace_link_table_parent(struct link_table *, struct trace_spill_map *map,
    const struct trace_event *slice, struct link_entry *parent);

/*
 * Makes the lineage of a slice in arena, which must be the same until the lineages are cleared.
 * 1, or 0 if it is deeper than the limit or is its own ancestor.
 */
int trace_link_table_lineage(
    struct link_table *, int64_t id, struct trace_arena *arena, struct link_lineage *);

#endif
