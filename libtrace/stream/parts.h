/* How the JSON parts of one split trace say that they belong together. */
#ifndef TRACE_STREAM_PARTS_H
#define TRACE_STREAM_PARTS_H

/* The first top-level member: {"trace": a hash of all the parts, "part": from 1, "of": count}. */
#define TRACE_PART_KEY "tracepipe_part"

/* The first member of an event that several parts hold: a number that its copies share. */
#define TRACE_SHARED_KEY "in_parts"

#endif
