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

#endif
