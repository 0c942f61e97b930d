#include "chain/missing_parts.h"

#include <inttypes.h>

#include "base/hash.h"

struct trace_series {
	char *path; /* of one part, for messages */
	uint64_t first, last;
	TRACE_ARRAY(uint32_t) numbers;
};

void
trace_parts_seen_add(struct trace_parts_seen *seen, const struct trace_part *part, const char *path)
{
	struct trace_map_slot *slot = trace_map_put(&seen->by_id, trace_hash_mix(0, part->series));
	struct trace_series *series = slot->pointer;

	if (series == NULL) {
		series = slot->pointer = *TRACE_PUSH(seen->series) = TRACE_NEW(struct trace_series);
		series->path = trace_strdup(path);
	}
	/* The newest part knows best, since old parts are removed and new ones added over time. */
	series->first = TRACE_MAX(series->first, part->first);
	series->last = TRACE_MAX(series->last, part->last);
	*TRACE_PUSH(series->numbers) = part->number;
}

static int
compare_numbers(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

/* The gap starts at `first` and stops before `end`. It may be empty. */
static void
report_gap(
    const struct trace_series *series, uint64_t first, uint64_t end, struct trace_diagnostics *diag)
{
	if (first >= end)
		return;
	if (end - first == 1)
		trace_damage(diag, TRACE_COUNT_MISSING_PARTS,
		    "%s: part %" PRIu64 " of this trace is missing", series->path, first);
	else
		trace_damage(diag, TRACE_COUNT_MISSING_PARTS,
		    "%s: parts %" PRIu64 " to %" PRIu64 " of this trace are missing", series->path,
		    first, end - 1);
	trace_diagnostics_count(diag, TRACE_COUNT_MISSING_PARTS, end - first - 1);
}

static void
check_series(struct trace_series *series, struct trace_diagnostics *diag)
{
	uint32_t *numbers = series->numbers.items;

	qsort(numbers, series->numbers.count, sizeof(*numbers), compare_numbers);

	uint64_t expected = series->first != 0 ? series->first : numbers[0];

	for (size_t i = 0; i < series->numbers.count; i++) {
		report_gap(series, expected, numbers[i], diag);
		expected = TRACE_MAX(expected, (uint64_t)numbers[i] + 1);
	}
	report_gap(series, expected, series->last + 1, diag);
}

void
trace_parts_seen_check(struct trace_parts_seen *seen, struct trace_diagnostics *diag)
{
	for (size_t i = 0; i < seen->series.count; i++)
		check_series(seen->series.items[i], diag);
}

void
trace_parts_seen_free(struct trace_parts_seen *seen)
{
	for (size_t i = 0; i < seen->series.count; i++) {
		free(seen->series.items[i]->path);
		free(seen->series.items[i]->numbers.items);
		free(seen->series.items[i]);
	}
	free(seen->series.items);
	trace_map_free(&seen->by_id);
}
