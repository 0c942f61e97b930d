/* One value of a report. It knows its unit, so that each output can show it in its own way. */
#ifndef TRACE_MODEL_FIGURE_H
#define TRACE_MODEL_FIGURE_H

#include "model/fields.h"

enum trace_figure_kind {
	TRACE_FIGURE_ABSENT = TRACE_CELL_ABSENT,
	TRACE_FIGURE_TEXT = TRACE_CELL_TEXT,     /* valid UTF-8 */
	TRACE_FIGURE_NUMBER = TRACE_CELL_NUMBER, /* its text is a JSON number */
	TRACE_FIGURE_JSON = TRACE_CELL_JSON,     /* its text is any other JSON, on one line */
	TRACE_FIGURE_INTEGER,
	TRACE_FIGURE_DURATION, /* in nanoseconds */
	TRACE_FIGURE_PERCENT,  /* finite */
};

/* All zeros is absent. */
struct trace_figure {
	enum trace_figure_kind kind;
	bool is_change; /* for people, a positive one has a plus sign */
	union {
		struct trace_str text; /* borrowed, and unescaped */
		int64_t integer;
		double percent;
	};
};

static inline struct trace_figure
trace_figure_of_cell(struct trace_cell cell)
{
	return (
	    struct trace_figure){ .kind = (enum trace_figure_kind)cell.kind, .text = cell.text };
}

/* Each of these gives an absent figure for an absent string, TRACE_NONE or a whole of zero. */
static inline struct trace_figure
trace_figure_text(struct trace_str text)
{
	return (struct trace_figure){
		.kind = text.bytes != NULL ? TRACE_FIGURE_TEXT : TRACE_FIGURE_ABSENT, .text = text
	};
}

static inline struct trace_figure
trace_figure_amount(int64_t amount, bool is_time)
{
	enum trace_figure_kind kind = is_time ? TRACE_FIGURE_DURATION : TRACE_FIGURE_INTEGER;

	return (struct trace_figure){ .kind = amount != TRACE_NONE ? kind : TRACE_FIGURE_ABSENT,
		.integer = amount };
}

static inline struct trace_figure
trace_figure_integer(int64_t integer)
{
	return trace_figure_amount(integer, false);
}

static inline struct trace_figure
trace_figure_duration(int64_t ns)
{
	return trace_figure_amount(ns, true);
}

static inline struct trace_figure
trace_figure_share(double part, double whole)
{
	if (whole == 0)
		return (struct trace_figure){ 0 };
	return (struct trace_figure){ .kind = TRACE_FIGURE_PERCENT, .percent = 100 * part / whole };
}

static inline bool
trace_figure_is_numeric(const struct trace_figure *figure)
{
	return figure->kind == TRACE_FIGURE_NUMBER || figure->kind >= TRACE_FIGURE_INTEGER;
}

/* Writes it for people, such as "12.3ms" or "+4.5%", with control characters escaped. */
void trace_figure_put_readable(struct trace_buf *buf, const struct trace_figure *figure);

/* Writes a numeric one as a JSON number, with no unit. */
void trace_figure_put_number(struct trace_buf *buf, const struct trace_figure *figure);

#endif
