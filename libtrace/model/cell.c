#include "model/cell.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "model/value.h"

struct trace_cell
trace_cell_measure(long double value, enum trace_unit unit)
{
	double near = (double)value;

	/* Nearly all values are small whole numbers, and rounding a long double is slow. */
	if (fabs(near) < 0x1p52 && near == (double)(int64_t)near)
		return trace_cell_amount((int64_t)near, unit);
	if (!isfinite(near))
		return (struct trace_cell){ 0 };
	if (fabsl(value) <= INT64_MAX && (unit != TRACE_UNIT_COUNT || value == (int64_t)value))
		return trace_cell_amount(llroundl(value), unit);
	return (struct trace_cell){ .kind = TRACE_CELL_REAL, .real = (double)value };
}

/* In the fewest digits that read back the same. */
static void
put_real(struct trace_buf *buf, double real)
{
	struct trace_buf value = { 0 };

	trace_value_put_double(&value, real);
	trace_buf_put_str(buf, trace_value_text(trace_buf_str(&value)));
	trace_buf_free(&value);
}

/* Four digits are enough for people, but a whole part is never cut. */
static double
round_for_people(double real)
{
	if (fabs(real) >= 1000 || fabs(real) < 1e-15)
		return fabs(real) >= 1000 ? round(real) : real;

	double scale = pow(10, 3 - floor(log10(fabs(real))));

	return round(real * scale) / scale;
}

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
	else if (cell->kind == TRACE_CELL_PERCENT || cell->kind == TRACE_CELL_RATIO)
		put_decimal(buf, cell->real, 2);
	else if (cell->kind == TRACE_CELL_REAL)
		put_real(buf, cell->real);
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
	if (cell->is_change &&
	    (cell->kind >= TRACE_CELL_PERCENT ? cell->real > 0 : cell->integer > 0))
		trace_buf_putc(buf, '+');
	if (is_percent) {
		put_decimal(buf, cell->percent, 1);
		trace_buf_putc(buf, '%');
	} else if (cell->kind == TRACE_CELL_DURATION) {
		trace_buf_put_duration(buf, cell->integer);
	} else if (cell->kind == TRACE_CELL_SIZE) {
		trace_buf_put_amount(buf, cell->integer, TRACE_UNIT_BYTES);
	} else if (cell->kind == TRACE_CELL_REAL) {
		put_real(buf, round_for_people(cell->real));
	} else if (cell->kind == TRACE_CELL_INTEGER || cell->kind == TRACE_CELL_RATIO) {
		trace_cell_put_number(buf, cell);
	} else {
		trace_buf_put_escaped(buf, cell->text);
	}
}
