/*
 * What an amount measures. The unit of a sample's cost is part of the name of its event, so it
 * survives every format that keeps the name: "cpu" and "alloc_space" are well known, and any other
 * time or size has a name such as "gc_pause/nanoseconds" or "read/bytes".
 */
#ifndef TRACE_MODEL_UNIT_H
#define TRACE_MODEL_UNIT_H

#include "base/buf.h"

enum trace_unit { TRACE_UNIT_COUNT, TRACE_UNIT_NANOSECONDS, TRACE_UNIT_BYTES, TRACE_UNITS };

/* "count", "nanoseconds" and "bytes", as pprof spells them. */
extern const char *const trace_unit_names[TRACE_UNITS];

/* Writes the name of the event that measures quantity in unit. */
void trace_buf_put_event_name(struct trace_buf *, struct trace_str quantity, enum trace_unit unit);

/* The name of an event without the unit that may end it. */
struct trace_str trace_event_quantity(struct trace_str event);

/* Whether the event is a timer that samples running code. */
bool trace_event_is_clock(struct trace_str event);

/* The unit of the event's cost, given the summed cost and count of some of its samples. */
enum trace_unit trace_sampled_unit(struct trace_str event, int64_t cost, int64_t count);

/* Reads an amount that a user gave: "100", "5ms" or "64M". */
bool trace_parse_amount(struct trace_str text, int64_t *amount, enum trace_unit *unit);

/* Why such an amount cannot be compared with a metric in that unit; NULL if it can. */
const char *trace_amount_mismatch(int64_t amount, enum trace_unit given, enum trace_unit metric);

/* For people: "12.3ms", "4.50MiB" or a plain number. */
void trace_buf_put_amount(struct trace_buf *buf, int64_t amount, enum trace_unit unit);

#endif
