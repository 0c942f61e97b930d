/* Sixteen bytes at a time, in whatever vector instructions the target has. */
#ifndef TRACE_BASE_VECTOR_H
#define TRACE_BASE_VECTOR_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

typedef int8_t trace_bytes16 __attribute__((vector_size(16)));
typedef uint64_t trace_words2 __attribute__((vector_size(16)));

static inline trace_bytes16
trace_bytes16_at(const char *bytes)
{
	trace_bytes16 block;

	memcpy(&block, bytes, sizeof(block));
	return block;
}

/* The result of a comparison as a bit for each byte, the first lowest. */
static inline unsigned
trace_bits_of(trace_bytes16 matches)
{
#ifdef __SSE2__
	typedef char chars16 __attribute__((vector_size(16)));

	return (unsigned)__builtin_ia32_pmovmskb128((chars16)matches);
#else
	const uint64_t tops = 0x8080808080808080, gather = 0x0002040810204081;
	trace_words2 words = (trace_words2)matches & tops;

	return (unsigned)(le64toh(words[0]) * gather >> 56 | le64toh(words[1]) * gather >> 56 << 8);
#endif
}

#endif
