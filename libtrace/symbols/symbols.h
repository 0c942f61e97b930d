/*
 * Addresses to names, for all the processes of one recording. Tell it of mappings, forks and
 * execs in the order in which they happened. A file is read when an address first falls in it,
 * and only ever read-only, as a regular file. For one thread at a time.
 */
#ifndef TRACE_SYMBOLS_SYMBOLS_H
#define TRACE_SYMBOLS_SYMBOLS_H

#include "base/diagnostics.h"
#include "model/event.h"
#include "symbols/files.h"

/* The pid of the kernel's mappings and addresses. */
enum { TRACE_KERNEL_PID = -1 };

/* All zeros is this machine's own files. */
struct trace_symbols_opts {
	const char *symfs;    /* the directory that stands for / */
	const char *kallsyms; /* in place of /proc/kallsyms */
};

/*
 * As in /proc/PID/maps. Memory with no path, or "//anon", takes its names from /tmp/perf-PID.map.
 * The kernel's own mapping is optional: its path is "[kernel.kallsyms]" and the name of a symbol,
 * and its offset that symbol's address, by which the names of another boot are made to fit.
 */
struct trace_mapping {
	uint64_t start, len, offset;
	struct trace_str path;
	struct trace_file_id id; /* a file that contradicts it gives a note and no names */
};

struct trace_symbols;

/* Copies opts, but borrows what they point to, and diag. */
struct trace_symbols *trace_symbols_new(
    const struct trace_symbols_opts *, struct trace_diagnostics *);
void trace_symbols_free(struct trace_symbols *symbols); /* accepts NULL */

/* Gives the build id of a path, for later mappings that have none. */
void trace_symbols_expect(struct trace_symbols *, struct trace_str path, struct trace_str build_id);

/* Gives the kernel's `uname -r`, which has to do where its build id is not known. */
void trace_symbols_expect_release(struct trace_symbols *symbols, struct trace_str release);

/* Copies mapping, which replaces whatever it overlaps. */
void trace_symbols_map(struct trace_symbols *, int64_t pid, const struct trace_mapping *mapping);

/* Names code that the kernel made as it ran, such as a BPF program. */
void trace_symbols_define(struct trace_symbols *, uint64_t start, uint64_t len, struct trace_str);

/* Gives a new process the mappings of its parent. */
void trace_symbols_fork(struct trace_symbols *symbols, int64_t parent, int64_t child);

/* Drops the mappings of a process that has run another program, or is gone. */
void trace_symbols_forget(struct trace_symbols *symbols, int64_t pid);

/*
 * The demangled name of the function at address; else "[library]"; else "[unknown]". Equal names
 * are one text. It lasts until the symbols are freed.
 */
const struct trace_text *trace_symbols_name(struct trace_symbols *, int64_t pid, uint64_t address);

/* Adds the name of an unknown function in the file at path to buf: "[libc.so.6]". */
void trace_buf_put_library(struct trace_buf *buf, struct trace_str path);

#endif
