/* A file that takes a path's place whole, or not at all. Calls give -1 with errno on failure. */
#ifndef TRACE_BASE_REPLACE_H
#define TRACE_BASE_REPLACE_H

#include <stdbool.h>

struct trace_replacement {
	int fd;          /* where to write */
	char *target;    /* the path with symbolic links followed; NULL if fd is the path itself */
	char *temporary; /* the new file's name until the commit */
	bool is_unnamed; /* it gets even that name only in the commit */
};

/* What is no regular file, such as a device, a FIFO or /dev/stdout, is opened in place. */
int trace_replacement_open(struct trace_replacement *file, const char *path);
int trace_replacement_commit(struct trace_replacement *file);

/* Needed after a failed open and after a commit too. */
void trace_replacement_free(struct trace_replacement *file);

/* Whether a replacement could be opened: to fail before long work, and not after it. */
int trace_replacement_try(const char *path);

#endif
