#include "model/cell.h"

#include <math.h>

#include "base/number.h"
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
trace_cell_put_number(struct trace_buf *buf, const struct trace_cell *cell)
{
	if (cell->kind == TRACE_CELL_NUMBER)
		trace_buf_put_str(buf, cell->text);
	else if (cell->kind == TRACE_CELL_PERCENT)
		put_decimal(buf, cell->percent, 2);
	else
		trace_buf_put_int(buf, cell->integer);
}

void
trace_cell_put_readable(struct trace_buf *buf, const struct trace_cell *cell)
{
	bool is_percent = cell->kind == TRACE_CELL_PERCENT;

	if (cell->kind == TRACE_CELL_ABSENT) {
		trace_buf_putc(buf, '-');
		return;
	}
	if (cell->is_change && (is_percent ? cell->percent > 0 : cell->integer > 0))
		trace_buf_putc(buf, '+');
	if (is_percent) {
		put_decimal(buf, cell->percent, 1);
		trace_buf_putc(buf, '%');
	} else if (cell->kind == TRACE_CELL_DURATION) {
		trace_buf_put_duration(buf, cell->integer);
	} else if (cell->kind == TRACE_CELL_SIZE) {
		trace_buf_put_amount(buf, cell->integer, TRACE_UNIT_BYTES);
	} else if (cell->kind == TRACE_CELL_INTEGER) {
		trace_buf_put_int(buf, cell->integer);
	} else {
		trace_buf_put_escaped(buf, cell->text);
	}
}
