/* The rules of --rename. */
#ifndef TRACE_ANALYSIS_NAMING_RENAME_H
#define TRACE_ANALYSIS_NAMING_RENAME_H

#include "base/diagnostics.h"

struct trace_rename;

/* Borrows rule, which is "REGEX=TEXT". NULL, after trace_fail(), if it is invalid. */
struct trace_rename *trace_rename_new(const char *rule, struct trace_diagnostics *diag);
void trace_rename_free(struct trace_rename *rename); /* accepts NULL */

/* Replaces every match in name, which stays valid UTF-8. */
void trace_rename_apply(struct trace_rename *rename, struct trace_buf *name);

#endif
