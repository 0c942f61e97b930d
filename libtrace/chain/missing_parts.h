/* Finds the files that are missing among the parts of a split trace or a rotated recording. */
#ifndef TRACE_CHAIN_MISSING_PARTS_H
#define TRACE_CHAIN_MISSING_PARTS_H

#include "base/diagnostics.h"
#include "base/map.h"
#include "model/batch.h"

/* All zeros is ready. */
struct trace_parts_seen {
	TRACE_ARRAY(struct trace_series *) series; /* in the order that they were met */
	struct trace_map by_id;
};

/* Parts may come in any order, and more than once. Copies both arguments. */
void trace_parts_seen_add(struct trace_parts_seen *, const struct trace_part *, const char *path);

/* Reports as damage each part that must exist and was not added. */
void trace_parts_seen_check(struct trace_parts_seen *seen, struct trace_diagnostics *diag);

void trace_parts_seen_free(struct trace_parts_seen *seen);

#endif
