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
#include "symbols/options.h"
#include "symbols/space.h"

/* The pid of the kernel's mappings and addresses. */
enum { TRACE_KERNEL_PID = -1 };

/*
 * As in /proc/PID/maps. Memory with no path, or "//anon", takes its names from /tmp/perf-PID.map.
 * The kernel's own mapping is optional: its path is "[kernel.kallsyms]" and the name of a symbol,
 * and its offset that symbol's address, by which the names of another boot are made to fit.
 */
struct trace_mapping {
	uint64_t start, len, offset;
	struct trace_str path;
	struct trace_file_id id; /* a file that contradicts it gives a note and no names */
	const char *pinned;      /* a path that leads to this very file; may be NULL */
};

struct trace_symbols;

/* Copies opts, but borrows what they point to, and diag. */
struct trace_symbols *trace_symbols_new(
    const struct trace_symbols_opts *, struct trace_diagnostics *);
void trace_symbols_free(struct trace_symbols *symbols); /* accepts NULL */

/* Has a function called before any space changes, so that other threads can finish with them. */
void trace_symbols_before_change(struct trace_symbols *, void (*)(void *context), void *context);

/* Gives the build id of a path, for later mappings that have none. */
void trace_symbols_expect(struct trace_symbols *, struct trace_str path, struct trace_str build_id);

/* Gives the kernel's `uname -r`, which has to do where its build id is not known. */
void trace_symbols_expect_release(struct trace_symbols *symbols, struct trace_str release);

/* Gives the pid that a process has inside its container, and names its JIT map with. */
void trace_symbols_expect_inner_pid(struct trace_symbols *, int64_t pid, int64_t inner_pid);

/* Copies mapping, which replaces whatever it overlaps. */
void trace_symbols_map(struct trace_symbols *, int64_t pid, const struct trace_mapping *mapping);

/* Names code that the kernel made as it ran, such as a BPF program. */
void trace_symbols_define(struct trace_symbols *, uint64_t start, uint64_t len, struct trace_str);

/* Gives a new process the mappings of its parent. */
void trace_symbols_fork(struct trace_symbols *symbols, int64_t parent, int64_t child);

/* Drops the mappings of a process that has run another program, or is gone. */
void trace_symbols_forget(struct trace_symbols *symbols, int64_t pid);

/* Has other threads read the files that will soon be needed to name a place in the module. */
void trace_symbols_start_reading(
    struct trace_symbols *, struct trace_module *, bool needs_debug_info);

/* Never NULL. Any thread may read it until the next change of any space. */
const struct trace_space *trace_symbols_space(const struct trace_symbols *symbols, int64_t pid);

/* The place of an address that lies in no mapping. Any thread may call this. */
struct trace_place trace_symbols_unmapped(
    const struct trace_symbols *symbols, bool is_in_kernel, uint64_t address);

/*
 * The demangled name of the function there; else "[library]"; else "[unknown]". Equal names are
 * one text, here and below. They last until the symbols are freed.
 */
const struct trace_text *trace_symbols_name_at(struct trace_symbols *, struct trace_place place);

/* The same for an address in a process. */
const struct trace_text *trace_symbols_name(struct trace_symbols *, int64_t pid, uint64_t address);

/* The functions that were inlined there, the outermost first. They last until the next call. */
size_t trace_symbols_inlined_at(
    struct trace_symbols *, struct trace_place place, const struct trace_text *const **names);

/* Returns the source line, or 0 if it is not known. *file lasts until the next call. */
uint32_t trace_symbols_line_at(struct trace_symbols *, struct trace_place, struct trace_str *file);

/* Reads the JIT map of that module anew if it has changed. Returns whether there is one yet. */
bool trace_symbols_read_jit_map(struct trace_symbols *symbols, struct trace_module *module);

/* Adds the name of an unknown function in the file at path to buf: "[libc.so.6]". */
void trace_buf_put_library(struct trace_buf *buf, struct trace_str path);

#endif
