#include "sql/aggregates.h"

#include <math.h>

#include "base/spill_array.h"

#define SIGN_BIT (UINT64_C(1) << 63)

struct percentile {
	double percent;
	struct trace_spill_array keys; /* of the values, as they came */
	uint64_t count, dropped;       /* a window drops its oldest rows */
};

/* An integer that sorts as the number does. */
static uint64_t
key_of(double number)
{
	uint64_t bits;

	memcpy(&bits, &number, sizeof(bits));
	return (bits & SIGN_BIT) != 0 ? ~bits : bits | SIGN_BIT;
}

static double
number_of(uint64_t key)
{
	uint64_t bits = (key & SIGN_BIT) != 0 ? key & ~SIGN_BIT : ~key;
	double number;

	memcpy(&number, &bits, sizeof(number));
	return number;
}

static bool
is_number(sqlite3_value *value)
{
	return sqlite3_value_type(value) == SQLITE_INTEGER ||
	    sqlite3_value_type(value) == SQLITE_FLOAT;
}

static void
add_to_percentile(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct percentile *state = sqlite3_aggregate_context(context, sizeof(*state));
	double percent = count == 1   ? 50
	    : is_number(arguments[1]) ? sqlite3_value_double(arguments[1])
				      : -1;
	uint64_t key = key_of(sqlite3_value_double(arguments[0]));

	if (percent < 0 || percent > 100 || (state->count > 0 && percent != state->percent)) {
		sqlite3_result_error(
		    context, "PERCENTILE takes one percentage from 0 to 100 for all rows", -1);
	} else if (is_number(arguments[0])) {
		struct trace_diagnostics diag = { 0 };

		state->percent = percent;
		state->count++;
		if (trace_spill_array_add(&state->keys, &key, sizeof(key), &diag) < 0)
			sqlite3_result_error(context, diag.error, -1);
	} else if (sqlite3_value_type(arguments[0]) != SQLITE_NULL) {
		sqlite3_result_error(context, "PERCENTILE and MEDIAN take numbers only", -1);
	}
}

static void
drop_from_percentile(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct percentile *state = sqlite3_aggregate_context(context, sizeof(*state));

	(void)count;
	state->dropped += is_number(arguments[0]);
}

/* Counts the keys that start with the bytes found so far, by their next byte. */
struct histogram {
	uint64_t to_skip, found, found_mask;
	int shift;
	uint64_t counts[256];
};

static void
count_key(void *context, const void *record)
{
	struct histogram *histogram = context;
	uint64_t key = *(const uint64_t *)record;

	if (histogram->to_skip > 0)
		histogram->to_skip--;
	else if ((key & histogram->found_mask) == histogram->found)
		histogram->counts[key >> histogram->shift & 0xff]++;
}

/*
 * Finds the value that has `rank` others below it, a byte of its key in each pass. Unlike a sort,
 * this reads the values only in order, so they need not fit in memory.
 */
static int
select_value(
    const struct percentile *state, uint64_t rank, double *value, struct trace_diagnostics *diag)
{
	uint64_t found = 0, found_mask = 0;

	for (int shift = 56; shift >= 0; shift -= 8) {
		struct histogram histogram = { state->dropped, found, found_mask, shift, { 0 } };
		uint64_t byte = 0;

		if (trace_spill_array_visit(
			&state->keys, sizeof(uint64_t), count_key, &histogram, diag) < 0)
			return -1;
		while (rank >= histogram.counts[byte])
			rank -= histogram.counts[byte++];
		found |= byte << shift;
		found_mask |= UINT64_C(0xff) << shift;
	}
	*value = number_of(found);
	return 0;
}

/* Between two ranks it interpolates, as Perfetto does. */
static void
report_percentile(sqlite3_context *context)
{
	const struct percentile *state = sqlite3_aggregate_context(context, sizeof(*state));
	struct trace_diagnostics diag = { 0 };
	double below, above;

	if (state->count == state->dropped)
		return;

	double rank = state->percent * (double)(state->count - state->dropped - 1) / 100;

	if (select_value(state, (uint64_t)floor(rank), &below, &diag) < 0 ||
	    select_value(state, (uint64_t)ceil(rank), &above, &diag) < 0)
		sqlite3_result_error(context, diag.error, -1);
	else
		sqlite3_result_double(context,
		    below == above ? below : below + (above - below) * (rank - floor(rank)));
}

static void
finish_percentile(sqlite3_context *context)
{
	struct percentile *state = sqlite3_aggregate_context(context, sizeof(*state));

	report_percentile(context);
	trace_spill_array_free(&state->keys);
}

struct last_value {
	sqlite3_value *value;
	uint64_t count; /* of the values in the window that are not NULL */
};

static void
add_to_last(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct last_value *last = sqlite3_aggregate_context(context, sizeof(*last));

	(void)count;
	if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
		return;
	sqlite3_value_free(last->value);
	last->value = sqlite3_value_dup(arguments[0]);
	last->count++;
}

static void
drop_from_last(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct last_value *last = sqlite3_aggregate_context(context, sizeof(*last));

	(void)count;
	last->count -= sqlite3_value_type(arguments[0]) != SQLITE_NULL;
}

static void
report_last(sqlite3_context *context)
{
	const struct last_value *last = sqlite3_aggregate_context(context, sizeof(*last));

	if (last->count > 0)
		sqlite3_result_value(context, last->value);
}

static void
finish_last(sqlite3_context *context)
{
	struct last_value *last = sqlite3_aggregate_context(context, sizeof(*last));

	report_last(context);
	sqlite3_value_free(last->value);
}

static int
add_percentile(sqlite3 *db, const char *name, int argument_count)
{
	return sqlite3_create_window_function(db, name, argument_count, SQLITE_UTF8, NULL,
	    add_to_percentile, finish_percentile, report_percentile, drop_from_percentile, NULL);
}

int
trace_sql_add_aggregates(sqlite3 *db)
{
	int status = add_percentile(db, "percentile", 2);

	if (status == SQLITE_OK)
		status = add_percentile(db, "median", 1);
	if (status == SQLITE_OK)
		status = sqlite3_create_window_function(db, "last_non_null", 1, SQLITE_UTF8, NULL,
		    add_to_last, finish_last, report_last, drop_from_last, NULL);
	return status;
}
