/* The names by which our JSON says what Chrome's format has no place for. */
#ifndef TRACE_STREAM_PARTS_H
#define TRACE_STREAM_PARTS_H

/* The first top-level member: {"trace": a hash of all the parts, "part": from 1, "of": count}. */
#define TRACE_PART_KEY "tracepipe_part"

/* The first member of an event that several parts hold: a number that its copies share. */
#define TRACE_SHARED_KEY "in_parts"

/* The meta event that stands in for a slice that a filter removed. Its args hold the name. */
#define TRACE_STAND_IN_NAME "removed_slice"

/* The member that holds the tid of a slice that was moved to a row of its own. */
#define TRACE_TRUE_TID_KEY "tracepipe_tid"

/* Starts a bind_id that only repeats hidden flow points for viewers. */
#define TRACE_OWN_BIND_ID "0x7acf"

/*
 * Precedes the phase of a flow point that viewers would bind wrongly. Viewers read only this
 * letter.
 */
#define TRACE_HIDDEN_PHASE 'M'

#endif
