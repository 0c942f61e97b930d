/* One value of a field or a table. It knows its unit, so each output can show it its own way. */
#ifndef TRACE_MODEL_CELL_H
#define TRACE_MODEL_CELL_H

#include <tracepipe/event.h>

#include "model/unit.h"

enum trace_cell_kind {
	TRACE_CELL_ABSENT,
	TRACE_CELL_TEXT,   /* valid UTF-8 */
	TRACE_CELL_NUMBER, /* its text is a JSON number */
	TRACE_CELL_JSON,   /* its text is any other JSON, on one line */
	TRACE_CELL_INTEGER,
	TRACE_CELL_DURATION, /* in nanoseconds */
	TRACE_CELL_SIZE,     /* in bytes */
	TRACE_CELL_PERCENT,  /* finite, as are the next two */
	TRACE_CELL_RATIO,    /* shown with two decimals */
	TRACE_CELL_REAL,     /* any other number that is not whole */
};

/* All zeros is absent. */
struct trace_cell {
	enum trace_cell_kind kind;
	bool is_change; /* for people, a positive one has a plus sign */
	union {
		struct trace_str text; /* borrowed, and unescaped */
		int64_t integer;
		double percent, real;
	};
};

/* Each of these gives an absent cell for an absent string, TRACE_NONE or a whole of zero. */
static inline struct trace_cell
trace_cell_text(struct trace_str text)
{
	return (struct trace_cell){
		.kind = text.bytes != NULL ? TRACE_CELL_TEXT : TRACE_CELL_ABSENT, .text = text
	};
}

static inline struct trace_cell
trace_cell_amount(int64_t amount, enum trace_unit unit)
{
	enum trace_cell_kind kind = unit == TRACE_UNIT_NANOSECONDS ? TRACE_CELL_DURATION
	    : unit == TRACE_UNIT_BYTES                             ? TRACE_CELL_SIZE
								   : TRACE_CELL_INTEGER;

	if (amount == TRACE_NONE)
		return (struct trace_cell){ 0 };
	return (struct trace_cell){ .kind = kind, .integer = amount };
}

static inline struct trace_cell
trace_cell_integer(int64_t integer)
{
	return trace_cell_amount(integer, TRACE_UNIT_COUNT);
}

static inline struct trace_cell
trace_cell_duration(int64_t ns)
{
	return trace_cell_amount(ns, TRACE_UNIT_NANOSECONDS);
}

static inline struct trace_cell
trace_cell_share(double part, double whole)
{
	if (whole == 0)
		return (struct trace_cell){ 0 };
	return (struct trace_cell){ .kind = TRACE_CELL_PERCENT, .percent = 100 * part / whole };
}

static inline struct trace_cell
trace_cell_ratio(double part, double whole)
{
	if (whole == 0)
		return (struct trace_cell){ 0 };
	return (struct trace_cell){ .kind = TRACE_CELL_RATIO, .real = part / whole };
}

/* A time or size is rounded to a whole one, and a plain number is not. Absent unless finite. */
struct trace_cell trace_cell_measure(long double value, enum trace_unit unit);

static inline bool
trace_cell_is_numeric(const struct trace_cell *cell)
{
	return cell->kind == TRACE_CELL_NUMBER || cell->kind >= TRACE_CELL_INTEGER;
}

/* Writes it for people, such as "12.3ms" or "+4.5%", with control characters escaped. */
void trace_cell_put_readable(struct trace_buf *buf, const struct trace_cell *cell);

/* Writes a numeric one as a JSON number, with no unit. */
void trace_cell_put_number(struct trace_buf *buf, const struct trace_cell *cell);

#endif
