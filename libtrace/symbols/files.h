/* Finding and opening the files that hold symbols. */
#ifndef TRACE_SYMBOLS_FILES_H
#define TRACE_SYMBOLS_FILES_H

#include <stdint.h>

#include "base/buf.h"

enum { TRACE_BUILD_ID_BYTES = 20 };

/* What tells one version of a file from another. All zeros means that nothing is known. */
struct trace_file_id {
	uint8_t build_id[TRACE_BUILD_ID_BYTES];
	uint32_t build_id_len;
	uint64_t device, inode, generation; /* used only where there is no build id */
};

/* Keeps as much of a build id as perf does. */
void trace_file_id_set_build(struct trace_file_id *id, struct trace_str build_id);
bool trace_file_id_same_build(const struct trace_file_id *a, const struct trace_file_id *b);

/* Takes the build id from the bytes of ELF notes, if they hold one. */
void trace_file_id_read_notes(struct trace_file_id *id, struct trace_str notes);

/* Whether fd lies on the device that id names, but is not the file that was there. */
bool trace_file_was_replaced(int fd, const struct trace_file_id *id);

/* Opens the formatted path for reading, if it is a regular file. Else -1. */
TRACE_PRINTF(1) int trace_open_regular(const char *format, ...);

/* The same for ROOT/usr/lib/debug/.build-id/xx/yyyy.debug. */
int trace_open_debug_file(const char *root, const struct trace_file_id *id);

/* The same for the "elf", "debug", "vdso" or "kallsyms" that perf keeps under ~/.debug. */
int trace_open_cached(const char *root, const struct trace_file_id *id, const char *kind);

/* Adds the rest of fd to buf, and closes it. False if fd is -1 or reading fails. */
bool trace_slurp(int fd, struct trace_buf *buf);

#endif
