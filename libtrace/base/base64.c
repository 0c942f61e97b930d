#include "base/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void
trace_buf_put_base64(struct trace_buf *buf, struct trace_str bytes)
{
	for (size_t at = 0; at < bytes.len; at += 3) {
		size_t count = TRACE_MIN(bytes.len - at, 3);
		uint32_t bits = 0;

		for (size_t i = 0; i < count; i++)
			bits |= (uint32_t)(uint8_t)bytes.bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			trace_buf_putc(
			    buf, (char)(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '='));
	}
}

bool
trace_base64_decode(struct trace_str text, struct trace_buf *bytes)
{
	uint32_t bits = 0, bit_count = 0;

	while (text.len > 0 && text.bytes[text.len - 1] == '=')
		text.len--;
	for (size_t i = 0; i < text.len; i++) {
		int letter = text.bytes[i] == '-' ? '+'
		    : text.bytes[i] == '_'        ? '/'
						  : text.bytes[i];
		const char *digit = memchr(digits, letter, sizeof(digits) - 1);

		if (digit == NULL)
			return false;
		bits = (bits & 0xff) << 6 | (uint32_t)(digit - digits);
		bit_count += 6;
		if (bit_count >= 8) {
			bit_count -= 8;
			trace_buf_putc(bytes, (char)(bits >> bit_count));
		}
	}
	return true;
}
