/*
 * A small record of every slice, in bounded memory. From these the stack and the ancestry of any
 * slice can be made again, long after its batch is gone. Records are numbered from 1, in the order
 * of their slices' ends. Number 0 stands for no slice.
 */
#ifndef TRACE_ANALYSIS_LINK_TABLE_H
#define TRACE_ANALYSIS_LINK_TABLE_H

#include "model/ancestry.h"
#include "model/id_map.h"

struct link_slice {
	int64_t id, parent_id;
	int64_t start, end;     /* TRACE_NONE for an ancestor that never came */
	int64_t children_ns;    /* the time of its children, if a filter may have removed some */
	uint32_t label, thread; /* indices into the table's lists; label 0 is none */
	uint32_t move;          /* see moves.h; 0 if it has none */
	uint32_t next_offer;    /* the slice that offered the same key next */
	int32_t depth;
	enum { UNPLACED, BEING_PLACED, PLACED } state : 2;
	bool has_moved : 1; /* it, or one of its ancestors */
	bool is_fixed : 1;  /* its parent was stated, or an earlier linker gave it */
	bool is_async : 1, is_header : 1, waits : 1;
};

struct link_thread {
	uint64_t process_key;
	bool has_headers;
};

struct link_lineage {
	const struct trace_stack *stack;
	const struct trace_ancestry *ancestry;
};

struct link_table {
	struct trace_paged_array slices;
	uint32_t count;
	struct trace_id_map numbers;     /* by id, once the table is indexed */
	struct trace_map open_ancestors; /* records of ancestors that have yet to come, by id */

	TRACE_ARRAY(const struct trace_label *) labels;
	TRACE_ARRAY(struct link_thread) threads;
	struct trace_map label_indices, thread_indices;
	struct trace_arena *arena; /* of the labels */

	struct trace_map lineages; /* that were made for the current batch */
	TRACE_ARRAY(struct link_frame) frames;
};

void trace_link_table_init(struct link_table *, size_t max_bytes, struct trace_diagnostics *);
void trace_link_table_free(struct link_table *table);

/* If so, the diagnostics have the error, and records may read as zeros. */
bool trace_link_table_has_failed(const struct link_table *table);

/* These two pointers last until the table is next used. */
static inline const struct link_slice *
trace_link_slice(struct link_table *table, uint32_t number)
{
	return trace_paged_array_at(&table->slices, number, false);
}

static inline struct link_slice *
trace_link_change_slice(struct link_table *table, uint32_t number)
{
	return trace_paged_array_at(&table->slices, number, true);
}

/* Takes a nested slice, and gives the number of its record. */
uint32_t trace_link_table_add(struct link_table *table, const struct trace_event *slice);

/* Call this after the last slice, and before the calls below. It adds the missing ancestors. */
void trace_link_table_index(struct link_table *table);

static inline uint32_t
trace_link_table_find(struct link_table *table, int64_t id)
{
	return id != 0 ? trace_id_map_get(&table->numbers, (uint64_t)id) : 0;
}

/*
 * Makes the lineage of the slice with this id in arena, which must be the same until the lineages
 * are cleared. False if the slice can have no child, since it lies too deep or in a cycle.
 */
bool trace_link_table_lineage(
    struct link_table *, int64_t id, struct trace_arena *arena, struct link_lineage *);

#endif
