/* The names by which our JSON says what Chrome's format has no place for. */
#ifndef TRACE_STREAM_PARTS_H
#define TRACE_STREAM_PARTS_H

/* The first top-level member: {"trace": a hash of all the parts, "part": from 1, "of": count}. */
#define TRACE_PART_KEY "tracepipe_part"

/* The first member of an event that several parts hold: a number that its copies share. */
#define TRACE_SHARED_KEY "in_parts"

/* The meta event that stands in for a slice that a filter removed. Its args hold the name. */
#define TRACE_STAND_IN_NAME "removed_slice"

#endif
