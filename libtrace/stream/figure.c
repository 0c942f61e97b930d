#include "stream/figure.h"

#include "base/text.h"

void
trace_figure_put_number(struct trace_buf *buf, const struct trace_figure *figure)
{
	if (figure->kind == TRACE_FIGURE_NUMBER)
		trace_buf_put_span(buf, figure->text);
	else if (figure->kind == TRACE_FIGURE_PERCENT)
		trace_buf_printf(buf, "%.2f", figure->percent);
	else
		trace_buf_put_int(buf, figure->integer);
}

void
trace_figure_put_readable(struct trace_buf *buf, const struct trace_figure *figure)
{
	bool is_percent = figure->kind == TRACE_FIGURE_PERCENT;

	if (figure->kind == TRACE_FIGURE_ABSENT) {
		trace_buf_putc(buf, '-');
		return;
	}
	if (figure->is_change && (is_percent ? figure->percent > 0 : figure->integer > 0))
		trace_buf_putc(buf, '+');
	if (is_percent)
		trace_buf_printf(buf, "%.1f%%", figure->percent);
	else if (figure->kind == TRACE_FIGURE_DURATION)
		trace_buf_put_duration(buf, figure->integer);
	else if (figure->kind == TRACE_FIGURE_INTEGER)
		trace_buf_put_int(buf, figure->integer);
	else
		trace_buf_put_escaped(buf, figure->text);
}
