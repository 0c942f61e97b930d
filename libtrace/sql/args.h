/* Flattens arguments into rows of the args table. */
#ifndef TRACE_SQL_ARGS_H
#define TRACE_SQL_ARGS_H

#include "base/map.h"
#include "sql/rows.h"

/* Set the first two members; the rest start as zeros. */
struct trace_sql_args {
	struct trace_sql_rows *rows;
	const struct trace_sql_needs *needs;
	int64_t set_count;
	struct trace_map recent; /* sets by their hash, since most repeat */
	struct trace_buf key, flat_key;
};

/* The arg_set_id of a typed value, whose keys get the prefix "args."; 0 for none. */
int64_t trace_sql_args_add(struct trace_sql_args *args, const struct trace_text *value);

/* The arg_set_id of the keys "name" and "cat", which is where Perfetto keeps those of a flow. */
int64_t trace_sql_args_add_label(struct trace_sql_args *args, const struct trace_label *label);

void trace_sql_args_free(struct trace_sql_args *args);

/* A typed value as an integer or a real, where it is or spells a number; else NULL. */
struct trace_sql_value trace_sql_number(struct trace_str value);

#endif
