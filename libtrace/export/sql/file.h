/* Database files: telling ours from others, and putting a new one in place. */
#ifndef TRACE_EXPORT_SQL_FILE_H
#define TRACE_EXPORT_SQL_FILE_H

#include "base/report.h"

/* 1 for a database of ours, 0 for no file or an empty one; -1 after trace_fail() for all else. */
int trace_sql_file_check(const char *path, struct trace_report *report);

/* Replaces path with all that fd holds, or leaves it as it was. 0, or -1 after trace_fail(). */
int trace_sql_file_save(const char *path, int fd, struct trace_report *report);

#endif
