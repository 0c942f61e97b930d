/* Reads one file, or decides that a file found in a directory is to be skipped. */
#ifndef TRACE_CHAIN_READ_FILE_H
#define TRACE_CHAIN_READ_FILE_H

#include "chain/files.h"

enum { TRACE_FILE_IS_ARCHIVE = 2 };

/*
 * Pushes the file's batches to next. Gives 1 for a trace, even a damaged one, 0 for a file that is
 * skipped, or -1. An archive is left unread, for trace_file_unpack().
 */
int trace_file_read(const struct trace_file *file, const struct trace_import_opts *opts,
    struct trace_stage *next, struct trace_diagnostics *diag);

/* Whether there are several files, or an archive that may hold several. -1 if reading failed. */
int trace_files_may_be_many(const struct trace_files *files, struct trace_diagnostics *diag);

#endif
