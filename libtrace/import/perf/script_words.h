/* Takes words from either end of a line. perf puts spaces between them, and simpleperf tabs. */
#ifndef TRACE_IMPORT_PERF_SCRIPT_WORDS_H
#define TRACE_IMPORT_PERF_SCRIPT_WORDS_H

#include "import/common/scan.h"

static inline struct trace_str
trace_perf_take_word(struct trace_str *text)
{
	size_t len = 0;

	do
		trace_scan_spaces(text);
	while (trace_scan_char(text, '\t'));
	while (len < text->len && text->bytes[len] != ' ' && text->bytes[len] != '\t')
		len++;
	*text = trace_str_after(*text, len);
	return (struct trace_str){ text->bytes - len, len };
}

static inline struct trace_str
trace_perf_take_last_word(struct trace_str *text)
{
	while (text->len > 0 && trace_is_space(text->bytes[text->len - 1]))
		text->len--;

	const char *end = text->bytes + text->len;

	while (text->len > 0 && !trace_is_space(text->bytes[text->len - 1]))
		text->len--;
	return trace_str_between(text->bytes + text->len, end);
}

#endif
