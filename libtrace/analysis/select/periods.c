#include "analysis/select/periods.h"

#include "base/spill_file.h"

enum { PAGE_PERIODS = 4096 };

/* The periods are disjoint and in order. Every page but the last is full. */
struct trace_periods {
	struct trace_diagnostics *diag;
	struct trace_spill_file file;
	size_t count;
	TRACE_ARRAY(int64_t) page_starts;
	size_t page_number;
	bool is_dirty;
	struct trace_period page[PAGE_PERIODS];
};

static int
turn_to_page(struct trace_periods *periods, size_t number)
{
	size_t bytes = sizeof(periods->page);

	if (number == periods->page_number)
		return 0;
	if (periods->is_dirty &&
	    trace_spill_write(&periods->file, periods->page, bytes, periods->page_number * bytes,
		periods->diag) < 0)
		return -1;
	if (number * PAGE_PERIODS < periods->count &&
	    trace_spill_read(&periods->file, periods->page, bytes, number * bytes, periods->diag) <
		0)
		return -1;
	periods->is_dirty = false;
	periods->page_number = number;
	return 0;
}

int
trace_periods_add(struct trace_periods *periods, struct trace_period period)
{
	for (; periods->count > 0; periods->count--) {
		if (turn_to_page(periods, (periods->count - 1) / PAGE_PERIODS) < 0)
			return -1;

		struct trace_period last = periods->page[(periods->count - 1) % PAGE_PERIODS];

		if (last.end < period.start)
			break;
		period.start = TRACE_MIN(period.start, last.start);
		period.end = TRACE_MAX(period.end, last.end);
	}
	if (turn_to_page(periods, periods->count / PAGE_PERIODS) < 0)
		return -1;
	periods->page_starts.count = (periods->count + PAGE_PERIODS - 1) / PAGE_PERIODS;
	if (periods->count % PAGE_PERIODS == 0)
		*TRACE_PUSH(periods->page_starts) = period.start;
	periods->page[periods->count++ % PAGE_PERIODS] = period;
	periods->is_dirty = true;
	return 0;
}

/* How many of the ordered times, which lie stride apart, are at most limit. */
static size_t
count_up_to(const void *times, size_t stride, size_t count, int64_t limit)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(const int64_t *)((const char *)times + middle * stride) <= limit)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* Only the last period that starts in time can reach back to the one asked about. */
int
trace_periods_meet(struct trace_periods *periods, struct trace_period period)
{
	bool is_point = period.start == period.end;
	int64_t latest_start = period.end - !is_point;
	size_t pages = count_up_to(
	    periods->page_starts.items, sizeof(int64_t), periods->page_starts.count, latest_start);

	if (pages == 0)
		return 0;
	if (turn_to_page(periods, pages - 1) < 0)
		return -1;

	size_t held = TRACE_MIN(periods->count - (pages - 1) * PAGE_PERIODS, PAGE_PERIODS);
	size_t started = count_up_to(periods->page, sizeof(*periods->page), held, latest_start);

	return periods->page[started - 1].end >= period.start + !is_point;
}

struct trace_periods *
trace_periods_new(struct trace_diagnostics *diag)
{
	struct trace_periods *periods = TRACE_NEW(struct trace_periods);

	periods->diag = diag;
	return periods;
}

void
trace_periods_free(struct trace_periods *periods)
{
	if (periods == NULL)
		return;
	trace_spill_close(&periods->file);
	free(periods->page_starts.items);
	free(periods);
}
