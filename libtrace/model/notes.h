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
	TRACE_NOTE_END_TID,  /* of the thread that ended an async slice, if another began it */
	TRACE_NOTE_UNLINKED, /* 1 if it could not be hung under its cause, which has been counted */
	TRACE_NOTES
};

/* TRACE_NONE if the event has no such note. */
int64_t trace_event_note(const struct trace_event *event, enum trace_note note);

struct trace_notes {
	int64_t values[TRACE_NOTES];
};

#define TRACE_NO_NOTES \
	((struct trace_notes){ { TRACE_NONE, TRACE_NONE, TRACE_NONE, TRACE_NONE, TRACE_NONE } })

/* Adds or replaces the notes that have a value. The new extra goes into arena. */
void trace_event_add_notes(struct trace_event *, const struct trace_notes *, struct trace_arena *,
    struct trace_buf *scratch);

#endif
