/* A ninja log in memory, and what is known of its last build. */
#ifndef TRACE_IMPORT_NINJA_LOG_H
#define TRACE_IMPORT_NINJA_LOG_H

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

struct ninja_build {
	int64_t origin; /* in nanoseconds since 1970; TRACE_NONE if the mtimes are too coarse */
	enum ninja_doubt {
		NINJA_SURE,
		NINJA_ORDER_LOST,    /* the log was written again, so only mtimes tell */
		NINJA_START_UNCLEAR, /* the lines before the first member may belong to it too */
		NINJA_UNDATED, /* it may have been written again, and the mtimes tell nothing */
	} doubt;
	const struct ninja_entry *doubted; /* with NINJA_START_UNCLEAR, the last of those lines */
};

#endif
