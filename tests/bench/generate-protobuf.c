/*
 * Assembles protobuf from text on standard input, so that a test can spell out its fixture:
 *
 *   8:100  8:-1  47:f5  44:d1.5  23:"text"  11{ fields }  1[ 2 3 ]  50z{ fields }  133Z{ fields }
 *
 * are varints, a fixed64, a double, a string, a message, packed varints, and messages compressed
 * with gzip and zstd.
 */
#include <stdio.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/file.h"
#include "base/protobuf.h"

static char *at;

static _Noreturn void
fail(void)
{
	(void)fprintf(stderr, "generate-protobuf: cannot read this: %.40s\n", at);
	exit(2);
}

/* Skips white space, and then the byte if it is next. */
static bool
take(char byte)
{
	while (trace_is_space(*at))
		at++;
	if (*at != byte)
		return false;
	at += byte != '\0';
	return true;
}

static uint64_t
take_number(void)
{
	const char *start = at;
	uint64_t number = strtoull(start, &at, 0);

	if (at == start)
		fail();
	return number;
}

static void
put_scalar(struct trace_buf *out, uint32_t field)
{
	if (take('"')) {
		char *end = strchr(at, '"');

		if (end == NULL)
			fail();
		trace_proto_put_bytes(out, field, trace_str_between(at, end));
		at = end + 1;
	} else if (take('f')) {
		trace_proto_put_fixed64(out, field, take_number());
	} else if (take('d')) {
		trace_proto_put_double(out, field, strtod(at, &at));
	} else {
		trace_proto_put_varint(out, field, take_number());
	}
}

static void put_fields(struct trace_buf *out, char closer);

static void
put_content(struct trace_buf *out)
{
	struct trace_buf plain = { 0 };
	enum trace_compression compression = take('z') ? TRACE_GZIP
	    : take('Z')                                ? TRACE_ZSTD
						       : TRACE_PLAIN;

	if (take('[')) {
		while (!take(']'))
			trace_buf_put_varint(out, take_number());
	} else if (!take('{')) {
		fail();
	} else if (compression == TRACE_PLAIN) {
		put_fields(out, '}');
	} else {
		put_fields(&plain, '}');
		trace_compress(compression, trace_buf_str(&plain), out);
		trace_buf_free(&plain);
	}
}

static void
put_fields(struct trace_buf *out, char closer)
{
	while (!take(closer)) {
		uint32_t field = (uint32_t)take_number();

		if (take(':')) {
			put_scalar(out, field);
		} else {
			size_t mark = trace_proto_open(out, field);

			put_content(out);
			trace_proto_close(out, mark);
		}
	}
}

int
main(void)
{
	struct trace_buf text = { 0 }, out = { 0 };
	enum { STEP = 1 << 16 };

	for (ssize_t len;
	     (len = trace_read_some(STDIN_FILENO, trace_buf_room(&text, STEP), STEP)) > 0;)
		text.len += (size_t)len;
	trace_buf_putc(&text, '\0');
	at = text.bytes;
	put_fields(&out, '\0');

	int status = trace_write_all(STDOUT_FILENO, out.bytes, out.len) < 0;

	trace_buf_free(&text);
	trace_buf_free(&out);
	return status;
}
