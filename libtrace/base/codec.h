/* gzip and zstd, in either direction, behind one call. */
#ifndef TRACE_BASE_CODEC_H
#define TRACE_BASE_CODEC_H

#include "base/buf.h"

enum trace_compression { TRACE_PLAIN, TRACE_GZIP, TRACE_ZSTD };

enum { TRACE_COMPRESSION_MAGIC_BYTES = 4 };

enum trace_compression trace_compression_of_bytes(struct trace_str head);
enum trace_compression trace_compression_of_path(const char *path);

/* Adds bytes to out as one whole gzip member or zstd frame. Those may be joined end to end. */
void trace_compress(enum trace_compression, struct trace_str bytes, struct trace_buf *out);

struct trace_decompressor;

/* TRACE_GZIP reads zlib streams too. */
struct trace_decompressor *trace_decompressor_new(enum trace_compression compression);
void trace_decompressor_free(struct trace_decompressor *); /* accepts NULL */

/*
 * Moves what it can from *in to out, which has room for max bytes, and gives how many it wrote.
 * It writes none only if it needs more input, or has met a fault.
 */
size_t trace_decompress(struct trace_decompressor *, struct trace_str *in, char *out, size_t max);

/* What is wrong with the input, or NULL. */
const char *trace_decompressor_fault(const struct trace_decompressor *);

/* Whether the input so far ends where a member or frame does. */
bool trace_decompressor_is_whole(const struct trace_decompressor *);

/* Whether the fault is a frame of zstd --long with a window above that library's 128 MiB. */
bool trace_decompressor_needs_long_window(const struct trace_decompressor *codec);

#endif
