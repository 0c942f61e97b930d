/* Where a tool's bytes go: standard output, or a file that appears whole or not at all. */
#ifndef TRACE_BASE_OUTPUT_H
#define TRACE_BASE_OUTPUT_H

#include "base/codec.h"
#include "base/diagnostics.h"

struct trace_output;

enum trace_output_mode {
	TRACE_OUTPUT_WHOLE,      /* a regular file is replaced by trace_output_commit() */
	TRACE_OUTPUT_AS_IT_GOES, /* it is emptied at once, and can be read while it grows */
};

/*
 * A NULL or "-" path is standard output. One that ends in .gz or .zst is compressed.
 * Copies path and borrows diag. NULL on failure.
 */
struct trace_output *trace_output_open(
    const char *path, enum trace_output_mode mode, struct trace_diagnostics *diag);

/* The name of a numbered part: run.json.gz gives run.001.json.gz. The caller frees it. */
char *trace_part_path(const char *path, uint64_t number);

/* Borrows fd and never closes it. The name is for messages. */
struct trace_output *trace_output_of_fd(int fd, const char *name, struct trace_diagnostics *diag);

/* Compresses what is written from now on, unless the path already asked for that. */
void trace_output_compress(struct trace_output *output, enum trace_compression compression);

/* These give 0, or -1 with the diagnostics' error set. Small writes are gathered. */
int trace_output_write(struct trace_output *output, struct trace_str bytes);
int trace_output_flush(struct trace_output *output);
int trace_output_commit(struct trace_output *output);

/* Writes out what buf holds, and empties it. */
int trace_output_drain(struct trace_output *output, struct trace_buf *buf);

/* Without a commit, a file that was to appear whole is left as it was. Accepts NULL. */
void trace_output_free(struct trace_output *output);

bool trace_output_is_pipe(const struct trace_output *output);
bool trace_output_is_file(const struct trace_output *output);

/* The width of the terminal that it goes to, or 0 if it goes elsewhere. */
unsigned trace_output_terminal_columns(const struct trace_output *output);

/* How many bytes were written, before compression. */
uint64_t trace_output_offset(const struct trace_output *output);

#endif
