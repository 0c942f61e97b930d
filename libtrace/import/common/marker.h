/* The text that programs write to ftrace's trace_marker, in the forms of Android's atrace. */
#ifndef TRACE_IMPORT_MARKER_H
#define TRACE_IMPORT_MARKER_H

#include "model/builder.h"

/* Its strings lie in the text that was parsed. */
struct trace_marker {
	char kind;   /* one of "BECSFINGH", or 0 for free text */
	int32_t pid; /* -1 if it states none */
	struct trace_str name, track;
	struct trace_str value; /* a counter's number, or an async cookie */
};

/* Text in no known form is a marker too, with all of it as its name. Drops space at its end. */
struct trace_marker trace_marker_parse(struct trace_str text);

/* Whether its pid is sure to be the writer's. The other kinds may be written for any process. */
static inline bool
trace_marker_is_of_writer(const struct trace_marker *marker)
{
	return marker->kind == 'B' || marker->kind == 'E' || marker->kind == 'I';
}

/* Whether it is a begin or an end. */
bool trace_marker_is_paired(const struct trace_marker *marker);

/*
 * Adds its one event, on the track of the thread that wrote it. An end may state no pid, so the
 * caller must see to it that a thread keeps one pid.
 */
void trace_marker_add(struct trace_builder *, const struct trace_marker *marker, int64_t ts,
    const struct trace_track *track);

#endif
