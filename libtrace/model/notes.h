/*
 * Numbers that few slices have, and so have no member of their own. They lie among an event's extra
 * members, and so travel through every format.
 */
#ifndef TRACE_MODEL_NOTES_H
#define TRACE_MODEL_NOTES_H

#include "model/event.h"

enum trace_note {
	TRACE_NOTE_STEP,  /* the field step */
	TRACE_NOTE_DELAY, /* the field delay */
	/*
	 * Its parent is only its cause, and did not wait for it. The value is its own id less that
	 * of the slice that it lay in before it was linked, which no renumbering changes; or 0.
	 */
	TRACE_NOTE_DETACHED,
	TRACE_NOTE_DETACHED_ABOVE, /* of a span: how many levels up its nearest such ancestor is */
	TRACE_NOTE_END_TID,  /* of the thread that ended an async slice, if another began it */
	TRACE_NOTE_UNLINKED, /* 1 if a linker has dealt with it, but did not hang it under a cause
			      */
	TRACE_NOTE_SPARSE,   /* 1 on a counter's reading, if a filter may have removed later ones */
	TRACE_NOTES
};

/* TRACE_NONE if the event has no such note. */
int64_t trace_event_note(const struct trace_event *event, enum trace_note note);

/* Of a nested slice with TRACE_NOTE_DETACHED: the slice that it lay in before. Otherwise 0. */
int64_t trace_former_parent_id(const struct trace_event *slice);

struct trace_notes {
	int64_t values[TRACE_NOTES];
};

static inline struct trace_notes
trace_no_notes(void)
{
	struct trace_notes notes;

	for (int note = 0; note < TRACE_NOTES; note++)
		notes.values[note] = TRACE_NONE;
	return notes;
}

/* Adds or replaces the notes that have a value. The new extra goes into arena. */
void trace_event_add_notes(struct trace_event *, const struct trace_notes *, struct trace_arena *,
    struct trace_buf *scratch);

/* The same for one note. */
void trace_event_add_note(struct trace_event *, enum trace_note, int64_t value,
    struct trace_arena *, struct trace_buf *scratch);

#endif
