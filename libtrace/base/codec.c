#include "base/codec.h"

#include <limits.h>
#include <stdint.h>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
	GZIP_WINDOW = 15 + 16,         /* the largest window, with a gzip header */
	GZIP_OR_ZLIB_WINDOW = 15 + 32, /* the same, with either header */
	GZIP_LEVEL = 3,                /* traces shrink nearly as much as at 6, in half the time */
};

struct trace_decompressor {
	ZSTD_DStream *zstd; /* NULL for gzip */
	z_stream gzip;
	const char *fault;
	bool whole, needs_long_window;
};

enum trace_compression
trace_compression_of_bytes(struct trace_str head)
{
	if (trace_str_starts_with(head, TRACE_STR("\x1f\x8b")))
		return TRACE_GZIP;

	uint32_t magic = 0;

	if (head.len >= sizeof(magic))
		memcpy(&magic, head.bytes, sizeof(magic));
	/* A file may start with a skippable frame, as pzstd's do. */
	if (magic == ZSTD_MAGICNUMBER ||
	    (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
		return TRACE_ZSTD;
	return TRACE_PLAIN;
}

enum trace_compression
trace_compression_of_path(const char *path)
{
	const char *suffix = strrchr(path, '.');

	if (suffix != NULL && strcmp(suffix, ".gz") == 0)
		return TRACE_GZIP;
	return suffix != NULL && strcmp(suffix, ".zst") == 0 ? TRACE_ZSTD : TRACE_PLAIN;
}

/* With room for the worst case, only an allocation can fail in either library. */
static void
compress_gzip(struct trace_str bytes, struct trace_buf *out)
{
	z_stream gzip = { .next_in = (const Bytef *)bytes.bytes, .avail_in = (uInt)bytes.len };

	if (deflateInit2(&gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) != Z_OK)
		trace_out_of_memory();
	gzip.avail_out = (uInt)deflateBound(&gzip, bytes.len);
	gzip.next_out = (Bytef *)trace_buf_room(out, gzip.avail_out);
	deflate(&gzip, Z_FINISH);
	out->len += gzip.total_out;
	deflateEnd(&gzip);
}

static void
compress_zstd(struct trace_str bytes, struct trace_buf *out)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	size_t room = ZSTD_compressBound(bytes.len);

	if (zstd == NULL)
		trace_out_of_memory();
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);

	size_t len = ZSTD_compress2(zstd, trace_buf_room(out, room), room, bytes.bytes, bytes.len);

	if (ZSTD_isError(len))
		trace_out_of_memory();
	out->len += len;
	ZSTD_freeCCtx(zstd);
}

void
trace_compress(enum trace_compression compression, struct trace_str bytes, struct trace_buf *out)
{
	if (compression == TRACE_GZIP)
		compress_gzip(bytes, out);
	else
		compress_zstd(bytes, out);
}

struct trace_decompressor *
trace_decompressor_new(enum trace_compression compression)
{
	struct trace_decompressor *codec = TRACE_NEW(struct trace_decompressor);

	if (compression == TRACE_ZSTD ? (codec->zstd = ZSTD_createDStream()) == NULL
				      : inflateInit2(&codec->gzip, GZIP_OR_ZLIB_WINDOW) != Z_OK)
		trace_out_of_memory();
	return codec;
}

void
trace_decompressor_free(struct trace_decompressor *codec)
{
	if (codec != NULL && codec->zstd != NULL)
		ZSTD_freeDStream(codec->zstd);
	else if (codec != NULL)
		inflateEnd(&codec->gzip);
	free(codec);
}

static size_t
step_gzip(struct trace_decompressor *codec, struct trace_str *in, char *out, size_t max)
{
	z_stream *gzip = &codec->gzip;

	/* Tapes and some copies pad a file with zeros after its last member. */
	while (codec->whole && in->len > 0 && in->bytes[0] == '\0')
		*in = trace_str_after(*in, 1);
	if (codec->whole && in->len == 0)
		return 0;
	if (codec->whole)
		inflateReset(gzip);
	gzip->next_in = (const Bytef *)in->bytes;
	gzip->avail_in = (uInt)TRACE_MIN(in->len, UINT_MAX);
	gzip->next_out = (Bytef *)out;
	gzip->avail_out = (uInt)TRACE_MIN(max, UINT_MAX);

	int status = inflate(gzip, Z_NO_FLUSH);

	if (status == Z_MEM_ERROR)
		trace_out_of_memory();
	if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
		codec->fault = gzip->msg != NULL ? gzip->msg : zError(status);
	codec->whole = status == Z_STREAM_END;
	*in = trace_str_after(*in, (size_t)((const char *)gzip->next_in - in->bytes));
	return (size_t)((char *)gzip->next_out - out);
}

static size_t
step_zstd(struct trace_decompressor *codec, struct trace_str *in, void *out, size_t max)
{
	if (codec->whole && in->len == 0)
		return 0;

	ZSTD_inBuffer from = { in->bytes, in->len, 0 };
	ZSTD_outBuffer to = { out, max, 0 };
	size_t status = ZSTD_decompressStream(codec->zstd, &to, &from);

	if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
		trace_out_of_memory();
	if (ZSTD_isError(status))
		codec->fault = ZSTD_getErrorName(status);
	codec->needs_long_window =
	    ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge;
	codec->whole = status == 0;
	*in = trace_str_after(*in, from.pos);
	return to.pos;
}

size_t
trace_decompress(struct trace_decompressor *codec, struct trace_str *in, char *out, size_t max)
{
	size_t len = 0;

	for (size_t before = SIZE_MAX; len == 0 && in->len < before && codec->fault == NULL;) {
		before = in->len;
		len = codec->zstd != NULL ? step_zstd(codec, in, out, max)
					  : step_gzip(codec, in, out, max);
	}
	return len;
}

const char *
trace_decompressor_fault(const struct trace_decompressor *codec)
{
	return codec->fault;
}

bool
trace_decompressor_is_whole(const struct trace_decompressor *codec)
{
	return codec->whole;
}

bool
trace_decompressor_needs_long_window(const struct trace_decompressor *codec)
{
	return codec->needs_long_window;
}
