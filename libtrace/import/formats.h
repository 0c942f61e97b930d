/* The formats that can be read, and how an input's is recognised. */
#ifndef TRACE_IMPORT_FORMATS_H
#define TRACE_IMPORT_FORMATS_H

#include "base/limits.h"
#include "stream/import.h"

struct trace_format {
	const char
	    *name; /* for --input-format; NULL for a guess that needs trace_format_confirm() */
	/*
	 * Looks at the start of an input: up to TRACE_HEAD_BYTES, less if it is short or live, cut
	 * anywhere, and without a byte-order mark. The first format of the table to agree wins.
	 */
	bool (*recognise)(struct trace_str head);
	/* Reads the whole source. Damage is counted and passed over; -1 means no result. */
	int (*read)(struct trace_import *import);
	/* If set, a file found in a directory counts only with this in its name. */
	const char *suffix;
};

/* The format that the options name or the content shows, in *format; NULL if none fits. */
int trace_format_of(struct trace_import *import, const struct trace_format **format);

/* Whether a source whose head gave the nameless format is a trace. Uses the source up. */
bool trace_format_confirm(struct trace_source *source);

/* What an input in none of the formats seems to be. */
struct trace_verdict {
	enum { TRACE_UNKNOWN_FORMAT, TRACE_OTHER_FORMAT, TRACE_DAMAGED_TRACE } kind;
	const char *reason;
};

struct trace_verdict trace_format_judge(struct trace_str head);

/* Fails with a message that says what the input seems to be instead. */
int trace_format_refuse(struct trace_import *import);

#endif
