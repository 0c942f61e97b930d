/* Parses a run of events, from any point between two of them. */
#ifndef TRACE_IMPORT_CHROME_LIST_H
#define TRACE_IMPORT_CHROME_LIST_H

#include "import/chrome/boundary.h"
#include "import/chrome/members.h"
#include "import/common/chunks.h"
#include "import/common/json_mend.h"

enum chrome_stop {
	CHROME_NEEDS_MORE, /* what is left, if anything, is the start of an event */
	CHROME_LIST_CLOSED,
	CHROME_TOO_DEEP,
};

/* A chunk's state. The members above the gap are its result; the others are the parser's own. */
struct chrome_list {
	size_t used; /* how much of the text is dealt with */
	enum chrome_stop stop;
	bool is_lost; /* after damage, until a valid event is found. Set it before parsing, too */

	struct trace_chunk *chunk;
	struct trace_str text;
	uint64_t offset;
	bool is_ascii;
	struct trace_str fed; /* what the parser reads: the text, or one mended event */
	bool has_escapes;     /* the event may have some */
	struct trace_buf mended;
	struct trace_json_mending mending; /* its len is 0 while the text itself is read */
	yajl_handle parser;
	size_t parser_start, depth;
	enum chrome_key key;
	struct trace_buf *value; /* where the current member's value goes; NULL for a plain text */
	struct chrome_members members;
};

/* Adds the events of text, which lies at offset in the input, to the chunk. */
void trace_chrome_list_parse(
    struct trace_chunk *chunk, struct trace_str text, uint64_t offset, bool is_last);

void trace_chrome_list_free(void *state);

#endif
