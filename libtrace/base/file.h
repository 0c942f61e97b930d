/* The few file calls that need care. Each gives -1 with errno set on failure. */
#ifndef TRACE_BASE_FILE_H
#define TRACE_BASE_FILE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Reads once, past interruptions. */
ssize_t trace_read_some(int fd, void *bytes, size_t max);

/* Reads exactly len bytes at offset; a short file is EIO. */
int trace_read_at(int fd, void *bytes, size_t len, uint64_t offset);

int trace_write_all(int fd, const void *bytes, size_t len);

/* The path of a name in a directory. The caller frees it. */
char *trace_join_path(const char *directory, const char *name);

/* Lets a pipe hold a whole block, so that neither end waits for the other. Others are ignored. */
void trace_widen_pipe(int fd);

#endif
