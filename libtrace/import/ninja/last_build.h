/* Finds the lines of a ninja log that belong to its last build. */
#ifndef TRACE_IMPORT_NINJA_LAST_BUILD_H
#define TRACE_IMPORT_NINJA_LAST_BUILD_H

#include "base/buf.h"

/* A line of the log. A step that has several outputs has a line for each. */
struct ninja_entry {
	int64_t start_ns, end_ns; /* from the start of its build */
	int64_t mtime;            /* as logged; 0 if the step left no output */
	uint64_t command, output; /* hashes */
	size_t name_at, name_len; /* of the output, in the log's names */
	bool is_member;           /* of the last build */
};

struct ninja_log {
	TRACE_ARRAY(struct ninja_entry) entries;
	struct trace_buf names;
	int64_t version;
};

static inline struct trace_str
ninja_output_name(const struct ninja_log *log, const struct ninja_entry *entry)
{
	return (
	    struct trace_str){ trace_buf_str(&log->names).bytes + entry->name_at, entry->name_len };
}

static inline bool
ninja_is_same_step(const struct ninja_entry *a, const struct ninja_entry *b)
{
	return a->start_ns == b->start_ns && a->end_ns == b->end_ns && a->command == b->command;
}

/*
 * Sets is_member in at least one entry of a log that has any, and overwrites the mtimes. Returns
 * the build's origin in nanoseconds since 1970, or TRACE_NONE if the mtimes are too coarse.
 */
int64_t trace_ninja_mark_last_build(struct ninja_log *log);

#endif
