/* The value of one column in a row that is being loaded. */
#ifndef TRACE_SQL_VALUE_H
#define TRACE_SQL_VALUE_H

#include <sqlite3.h>

#include "model/event.h"

/* All zeros is NULL. */
struct trace_sql_value {
	int type; /* SQLITE_INTEGER, SQLITE_FLOAT or SQLITE_TEXT */
	uint32_t len;
	union {
		int64_t integer;
		double real;
		const char *text;
	};
};

#define TRACE_SQL_NULL ((struct trace_sql_value){ 0 })

/* NULL for TRACE_NONE. */
static inline struct trace_sql_value
trace_sql_int(int64_t integer)
{
	return (struct trace_sql_value){ integer != TRACE_NONE ? SQLITE_INTEGER : 0,
		.integer = integer };
}

/* Ids count from 1; 0 gives NULL. */
static inline struct trace_sql_value
trace_sql_id(int64_t id)
{
	return trace_sql_int(id != 0 ? id : TRACE_NONE);
}

static inline struct trace_sql_value
trace_sql_str(struct trace_str str)
{
	return (struct trace_sql_value){ str.bytes != NULL ? SQLITE_TEXT : 0, (uint32_t)str.len,
		.text = str.bytes };
}

static inline struct trace_sql_value
trace_sql_text(const struct trace_text *text)
{
	return trace_sql_str(trace_text_str(text));
}

/* Perfetto's dur: -1 if the end was not seen. */
static inline struct trace_sql_value
trace_sql_dur(const struct trace_event *event)
{
	if (event->type == TRACE_TYPE_INSTANT)
		return trace_sql_int(0);
	return trace_sql_int(
	    (event->flags & TRACE_FLAG_UNFINISHED) != 0 ? -1 : TRACE_MAX(event->dur, 0));
}

static inline struct trace_sql_value
trace_sql_cpu(const struct trace_event *event)
{
	return trace_sql_int(event->track->cpu >= 0 ? event->track->cpu : TRACE_NONE);
}

static inline struct trace_sql_value
trace_sql_parent_stack_id(const struct trace_event *event)
{
	return trace_sql_int(event->stack != NULL ? trace_stack_id(event->stack->parent) : 0);
}

#endif
