/* Guesses where events start in text that has not been parsed. */
#ifndef TRACE_IMPORT_CHROME_BOUNDARY_H
#define TRACE_IMPORT_CHROME_BOUNDARY_H

#include "base/str.h"

/*
 * After damage: moves *at to the next likely event, or end of their list. If there is none, it
 * gives false and moves *at to where the search should go on once there is more text.
 */
bool trace_chrome_find_boundary(struct trace_str text, bool is_last, size_t *at);

/* Whether the brace at the start of text is followed by a key that events have. */
bool trace_chrome_looks_like_event(struct trace_str text);

/* The start of the last event that can be told from its surroundings, or text.len. */
size_t trace_chrome_cut(void *context, struct trace_str text);

static inline size_t
chrome_skip_space(struct trace_str text, size_t at)
{
	while (at < text.len && trace_is_space(text.bytes[at]))
		at++;
	return at;
}

/* Missing and spare commas are common, and mean nothing. */
static inline size_t
chrome_skip_separators(struct trace_str text, size_t at)
{
	while (at < text.len && (trace_is_space(text.bytes[at]) || text.bytes[at] == ','))
		at++;
	return at;
}

#endif
