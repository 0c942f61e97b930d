/*
 * The bytes of one input, front to back, with gzip, zstd, xz or bzip2 taken off. Damage to the
 * compression is reported and counted here, and then looks like the end of the input.
 */
#ifndef TRACE_BASE_SOURCE_H
#define TRACE_BASE_SOURCE_H

#include "base/buf.h"
#include "base/diagnostics.h"

struct trace_source;

/* Borrows fd, name and diag, and never closes fd. */
struct trace_source *trace_source_new(int fd, const char *name, struct trace_diagnostics *diag);

/* The same over borrowed memory. */
struct trace_source *trace_source_of_bytes(
    struct trace_str, const char *, struct trace_diagnostics *);

/* The same over len bytes of a regular file, whose position it neither uses nor moves. */
struct trace_source *trace_source_of_range(
    int fd, uint64_t offset, uint64_t len, const char *name, struct trace_diagnostics *diag);

/* Takes a byte-order mark, if one is next. After that of UTF-16 the source gives UTF-8. 0, or -1.
 */
int trace_source_take_byte_order_mark(struct trace_source *source);

/* Makes it report to other diagnostics from now on. */
void trace_source_report_to(struct trace_source *source, struct trace_diagnostics *diag);

void trace_source_free(struct trace_source *source); /* accepts NULL */

/*
 * Shows what lies ahead, without taking it: at least want bytes, unless the input ends first.
 * The string lasts until the next peek or read. 0, or -1 if reading failed.
 */
int trace_source_peek(struct trace_source *source, size_t want, struct trace_str *ahead);

/* The same, if it takes no wait for the producer. 1 if so, else 0, or -1 if reading failed. */
int trace_source_try_peek(struct trace_source *source, size_t want, struct trace_str *ahead);

/* Takes bytes that a peek has shown. */
void trace_source_skip(struct trace_source *source, size_t count);

enum trace_fill { TRACE_FILL_FAILED = -1, TRACE_FILL_FULL, TRACE_FILL_ENDED, TRACE_FILL_STALLED };

/*
 * Adds bytes to buf until it holds want. With a patience_ms of 0 or more it gives up, as
 * stalled, once it has waited that long in all for a slow producer.
 */
enum trace_fill trace_source_fill(
    struct trace_source *source, struct trace_buf *buf, size_t want, int patience_ms);

/* Whether more than count bytes lie ahead, or more arrive or the input ends within timeout_ms. */
bool trace_source_wait(struct trace_source *source, size_t count, int timeout_ms);

/* Whether the compression was found to be cut or corrupt. */
bool trace_source_is_damaged(const struct trace_source *source);

/* How many bytes were taken, after decompression. */
uint64_t trace_source_offset(const struct trace_source *source);

/* How many bytes were read, before decompression. */
uint64_t trace_source_file_offset(const struct trace_source *source);

/* The descriptor, if it is an uncompressed regular file that was opened at its start; else -1. */
int trace_source_seekable_fd(const struct trace_source *source);

#endif
