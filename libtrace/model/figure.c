#include "model/figure.h"

#include <math.h>

#include "base/text.h"

/* As printf() rounds, with one or two decimals. A long double holds the product exactly. */
static void
put_decimal(struct trace_buf *buf, double number, int decimals)
{
	int64_t scale = decimals == 1 ? 10 : 100;

	if (!(fabs(number) < 1e15)) {
		trace_buf_printf(buf, "%.*f", decimals, number);
		return;
	}

	int64_t scaled = llrintl(fabsl(number) * scale);

	if (signbit(number))
		trace_buf_putc(buf, '-');
	trace_buf_put_int(buf, scaled / scale);
	trace_buf_putc(buf, '.');
	while ((scale /= 10) > 0)
		trace_buf_putc(buf, (char)('0' + scaled / scale % 10));
}

void
trace_figure_put_number(struct trace_buf *buf, const struct trace_figure *figure)
{
	if (figure->kind == TRACE_FIGURE_NUMBER)
		trace_buf_put_str(buf, figure->text);
	else if (figure->kind == TRACE_FIGURE_PERCENT)
		put_decimal(buf, figure->percent, 2);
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
	if (is_percent) {
		put_decimal(buf, figure->percent, 1);
		trace_buf_putc(buf, '%');
	} else if (figure->kind == TRACE_FIGURE_DURATION) {
		trace_buf_put_duration(buf, figure->integer);
	} else if (figure->kind == TRACE_FIGURE_INTEGER) {
		trace_buf_put_int(buf, figure->integer);
	} else {
		trace_buf_put_escaped(buf, figure->text);
	}
}
