/* A temporary file in $TMPDIR. It has no name, so nothing stays behind however the process ends. */
#ifndef TRACE_BASE_SPILL_FILE_H
#define TRACE_BASE_SPILL_FILE_H

#include "base/diagnostics.h"

/* All zeros is empty. The first write creates the file. */
struct trace_spill_file {
	uint64_t len;
	int fd;
	bool is_open;
};

/* These three give 0, or -1 after trace_fail(). */
int trace_spill_append(
    struct trace_spill_file *file, const void *bytes, size_t len, struct trace_diagnostics *diag);
int trace_spill_write(struct trace_spill_file *file, const void *bytes, size_t len, uint64_t offset,
    struct trace_diagnostics *diag);

/* Reads exactly len bytes. Several threads may read at once, each with a diag of its own. */
int trace_spill_read(const struct trace_spill_file *file, void *bytes, size_t len, uint64_t offset,
    struct trace_diagnostics *diag);

/* Gives the disk space back, and leaves the file empty and usable. */
void trace_spill_close(struct trace_spill_file *file);

/* $TMPDIR, or /tmp. */
const char *trace_temp_directory(void);

/* Reports errno as the failure of a temporary file. Gives -1. */
int trace_fail_temp_file(struct trace_diagnostics *diag);

#endif
