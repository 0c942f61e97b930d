/* Database files: telling ours from others, and putting a new one in place. */
#ifndef TRACE_SQL_FILE_H
#define TRACE_SQL_FILE_H

#include <sqlite3.h>

#include "base/diagnostics.h"

/* 1 for a database of ours, 0 for no file or an empty one; -1 after trace_fail() for all else. */
int trace_sql_file_check(const char *path, struct trace_diagnostics *diag);

/* Replaces path with all that fd holds, or leaves it as it was. 0, or -1 after trace_fail(). */
int trace_sql_file_save(const char *path, int fd, struct trace_diagnostics *diag);

/* Records SQLite's last error, after what, with the system's cause if it has one. Gives -1. */
int trace_sql_fail(sqlite3 *db, const char *what, struct trace_diagnostics *diag);

#endif
