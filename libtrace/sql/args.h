/* Flattens typed values into the rows of the args and metadata tables. */
#ifndef TRACE_SQL_ARGS_H
#define TRACE_SQL_ARGS_H

#include "sql/rows.h"

struct trace_sql_args;

/* Borrows both. */
struct trace_sql_args *trace_sql_args_new(
    struct trace_sql_rows *rows, const struct trace_sql_needs *needs);
void trace_sql_args_free(struct trace_sql_args *args);

/*
 * These two return an arg_set_id. It is NULL if there are no arguments, or if the query reads no
 * such id at all. Call them whichever table the query reads, so that the ids stay the same.
 */
struct trace_sql_value trace_sql_args_of_event(struct trace_sql_args *, const struct trace_event *);

/* For an object whose keys get no prefix. */
struct trace_sql_value trace_sql_args_of_object(struct trace_sql_args *, struct trace_str object);

/* Adds a row of metadata for each value inside a top-level member of the trace. */
void trace_sql_add_metadata(
    struct trace_sql_args *args, const struct trace_event *member, int64_t machine_id);

/* A typed value as an integer or a real, where it is or spells a number; else NULL. */
struct trace_sql_value trace_sql_number(struct trace_str value);

#endif
