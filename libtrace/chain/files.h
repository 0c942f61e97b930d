/* The files that a tool's operands, or the contents of an archive, stand for. */
#ifndef TRACE_CHAIN_FILES_H
#define TRACE_CHAIN_FILES_H

#include "base/map.h"
#include "base/spill_file.h"
#include "chain/opts.h"

/* All zeros is closed. */
struct trace_open_file {
	struct trace_source *source;
	int fd;
	bool owns_fd;
};

struct trace_file {
	char *path; /* "-" is standard input */
	struct trace_files *list;
	bool is_found; /* in a directory or an archive, so it is skipped unless it is a trace */
	bool is_broken_link;
	bool is_copy; /* of another found file, by its name alone */
	/* On the last file found in a directory: the operand, which must hold a trace. */
	const char *directory;
	/* Another file with a like name. If their contents are equal too, this one is skipped. */
	const struct trace_file *twin;
	int64_t shift_ns;             /* from --offset */
	int64_t bytes;                /* -1 unless it is a regular file */
	uint64_t offset;              /* in the contents of its list, if that is an archive's */
	struct trace_open_file *pipe; /* for a file that can be opened only once; else NULL */
};

/* All zeros is empty. It must not move once it is filled. */
struct trace_files {
	struct trace_file *items;
	size_t count, capacity;
	struct trace_map by_stem; /* the found files, by their paths less ".gz" and the like */

	const struct trace_file *archive; /* that holds them, or NULL; the rest is for that case */
	struct trace_spill_file contents;
	uint64_t packed_bytes, unpacked_bytes;
};

/* Lists them, each directory's in name order. 0, or -1 if one is missing. Free them either way. */
int trace_files_list(
    struct trace_files *, const struct trace_chain_opts *, struct trace_diagnostics *);
void trace_files_free(struct trace_files *files);

/* What messages call it. */
const char *trace_file_name(const struct trace_file *file);

/* Opens it at its start, or takes over the open pipe. 0, or -1. Close it either way. */
int trace_file_open(
    const struct trace_file *, struct trace_open_file *, struct trace_diagnostics *);
void trace_file_close(struct trace_open_file *opened);

/* Closes a file that was only peeked at, so that the next open finds it at its start. */
void trace_file_put_back(const struct trace_file *file, struct trace_open_file *opened);

/* Prepares a complete list for reading, so that a trace which is there twice counts once. */
void trace_files_find_twins(struct trace_files *files);

/* The order of the files in a directory or an archive; as strcmp(). */
int trace_compare_paths(const char *a, const char *b);

/* The path without the suffix of a compression. */
struct trace_str trace_path_stem(const char *path);

/* CMake tries out each compiler with the build's flags, so the trials leave traces too. */
bool trace_is_cmake_probe(const char *path);

#endif
