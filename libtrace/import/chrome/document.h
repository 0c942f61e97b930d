/* What the reader of a JSON trace knows about the text around its events. */
#ifndef TRACE_IMPORT_CHROME_DOCUMENT_H
#define TRACE_IMPORT_CHROME_DOCUMENT_H

#include "import/chrome/list.h"
#include "import/chrome/profiles.h"
#include "import/ftrace/ftrace.h"

enum chrome_place {
	CHROME_OUTSIDE, /* before, between or after documents */
	CHROME_IN_MEMBERS,
	CHROME_IN_EVENTS,
	CHROME_IN_SYSTEM_TEXT,
};

struct chrome_document {
	struct trace_import *import;
	uint64_t first_offset;
	enum chrome_place place;
	bool is_object; /* the events are a member of one, so their list must be closed */
	bool is_lost, has_trace, has_ended_one;

	/* Text that could not be dealt with yet, to be tried again with what follows. */
	struct trace_buf carry;
	size_t carry_tried;
	struct trace_buf key, value;

	struct chrome_profiles profiles;
	struct trace_ftrace *ftrace; /* NULL unless systemTraceEvents holds such text */
	struct trace_map named;      /* the keys of the threads and processes that have names */
};

/* Top-level keys that make an object a trace. */
extern const char *const trace_chrome_document_keys[];

/* Whether text starts as a list of objects or an object does, unlike a log line's "[INFO]". */
bool trace_chrome_starts_json(struct trace_str text);

/* Takes a top-level member other than the events, as a typed value. 0, or -1 on failure. */
int trace_chrome_take_member(struct chrome_document *, struct trace_chunk *chunk,
    struct trace_str key, struct trace_str value);

/* Notes what the batch's meta events name, so that systemTraceEvents does not rename it. */
void trace_chrome_note_names(struct chrome_document *, const struct trace_batch *batch);

/* Takes the next whole lines of the string systemTraceEvents. 0, or -1 on failure. */
int trace_chrome_take_system_text(
    struct chrome_document *, struct trace_chunk *chunk, struct trace_str lines);

#endif
