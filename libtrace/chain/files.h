/* The files that a tool's operands stand for. */
#ifndef TRACE_CHAIN_FILES_H
#define TRACE_CHAIN_FILES_H

#include "chain/opts.h"

struct trace_file {
	char *path;    /* "-" is standard input */
	bool is_found; /* in a directory, so it is skipped unless it is a trace */
	const char
	    *directory;   /* on the last file found in one: the operand, which must hold a trace */
	int64_t shift_ns; /* from --offset */
	int64_t bytes;    /* -1 unless it is a regular file */
};

struct trace_files {
	struct trace_file *items;
	size_t count, capacity;
};

/* Lists them, each directory's in name order. 0, or -1 if one is missing. Free them either way. */
int trace_files_list(
    struct trace_files *, const struct trace_chain_opts *, struct trace_diagnostics *);
void trace_files_free(struct trace_files *files);

/* Pushes its batches to next. 1, or 0 for a found file that is no trace, or -1 on failure. */
int trace_file_read(const struct trace_file *file, const struct trace_import_opts *opts,
    struct trace_stage *next, struct trace_diagnostics *diag);

#endif
