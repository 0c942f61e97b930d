/* The keys of an event that mean something to the model. */
#ifndef TRACE_IMPORT_CHROME_KEYS_H
#define TRACE_IMPORT_CHROME_KEYS_H

#include <stdint.h>

#include "base/str.h"

enum chrome_key {
	CHROME_PH,
	CHROME_NAME,
	CHROME_CAT,
	CHROME_TS,
	CHROME_DUR,
	CHROME_PID,
	CHROME_TID,
	CHROME_TTS,
	CHROME_TDUR,
	CHROME_ID,
	CHROME_SCOPE,
	CHROME_FILE,
	CHROME_LINE,
	CHROME_DEPTH,
	CHROME_STACK_ID,
	CHROME_PARENT_STACK_ID,
	CHROME_SLICE_ID,
	CHROME_PARENT_ID,
	CHROME_SELF_DUR,
	CHROME_CAUSE_ID,
	CHROME_TRANSIT,
	CHROME_GRPC_T,
	CHROME_GRPC_THD,
	CHROME_GRPC_TYPE,
	CHROME_GRPC_TAG,
	CHROME_GRPC_IMP,
	/* These three are kept as typed values; those above only if a string or a number. */
	CHROME_ARGS,
	CHROME_ID2,
	CHROME_FLAGS,
	CHROME_OTHER,
};

static const char *const trace_chrome_key_names[CHROME_OTHER] = { "ph", "name", "cat", "ts", "dur",
	"pid", "tid", "tts", "tdur", "id", "scope", "file", "line", "depth", "stack_id",
	"parent_stack_id", "slice_id", "parent_id", "self_dur", "cause_id", "transit", "t", "thd",
	"type", "tag", "imp", "args", "id2", "flags" };

#define WORD(a, b, c, d) \
	((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)

/* The usual keys fit in a word, and a multiplier spreads them over a table without a clash,
 * which the compiler would warn of. */
#define SLOT(word) ((uint32_t)((word)*MULTIPLIER) >> 26)
#define MULTIPLIER 0x1027c4d1U
#define SHORT_KEY(a, b, c, d, key) [SLOT(WORD(a, b, c, d))] = { WORD(a, b, c, d), key }

static const struct {
	uint32_t word;
	enum chrome_key key;
} short_keys[64] = {
	SHORT_KEY('p', 'h', 0, 0, CHROME_PH),
	SHORT_KEY('n', 'a', 'm', 'e', CHROME_NAME),
	SHORT_KEY('c', 'a', 't', 0, CHROME_CAT),
	SHORT_KEY('t', 's', 0, 0, CHROME_TS),
	SHORT_KEY('d', 'u', 'r', 0, CHROME_DUR),
	SHORT_KEY('p', 'i', 'd', 0, CHROME_PID),
	SHORT_KEY('t', 'i', 'd', 0, CHROME_TID),
	SHORT_KEY('t', 't', 's', 0, CHROME_TTS),
	SHORT_KEY('t', 'd', 'u', 'r', CHROME_TDUR),
	SHORT_KEY('i', 'd', 0, 0, CHROME_ID),
	SHORT_KEY('f', 'i', 'l', 'e', CHROME_FILE),
	SHORT_KEY('l', 'i', 'n', 'e', CHROME_LINE),
	SHORT_KEY('t', 0, 0, 0, CHROME_GRPC_T),
	SHORT_KEY('t', 'h', 'd', 0, CHROME_GRPC_THD),
	SHORT_KEY('t', 'y', 'p', 'e', CHROME_GRPC_TYPE),
	SHORT_KEY('t', 'a', 'g', 0, CHROME_GRPC_TAG),
	SHORT_KEY('i', 'm', 'p', 0, CHROME_GRPC_IMP),
	SHORT_KEY('a', 'r', 'g', 's', CHROME_ARGS),
	SHORT_KEY('i', 'd', '2', 0, CHROME_ID2),
};

static inline enum chrome_key
trace_chrome_key(struct trace_str text)
{
	if (text.len - 1 < sizeof(uint32_t)) {
		const uint8_t *bytes = (const uint8_t *)text.bytes;
		size_t last = text.len - 1;
		uint32_t word = bytes[0] | (uint32_t)bytes[last / 2] << 8 * (last / 2) |
		    (uint32_t)bytes[text.len / 2] << 8 * (text.len / 2) |
		    (uint32_t)bytes[last] << 8 * last;

		return short_keys[SLOT(word)].word == word && bytes[last] != 0
		    ? short_keys[SLOT(word)].key
		    : CHROME_OTHER;
	}
	if (trace_str_is(text, "flags"))
		return CHROME_FLAGS;
	if (trace_str_is(text, "scope"))
		return CHROME_SCOPE;
#pragma GCC unroll 8
	for (enum chrome_key key = CHROME_DEPTH; key <= CHROME_TRANSIT; key++) {
		if (trace_str_is(text, trace_chrome_key_names[key]))
			return key;
	}
	return CHROME_OTHER;
}

#endif
