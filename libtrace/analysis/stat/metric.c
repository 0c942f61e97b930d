#include "analysis/stat/metric.h"

#include <math.h>

#include "base/number.h"

const char *const trace_metric_names[TRACE_METRIC_PERCENTILE] = { "count", "outermost", "total",
	"self", "min", "mean", "max", "unfinished", "cpu", "last" };

struct trace_metric
trace_metric_of(enum trace_metric_kind kind)
{
	struct trace_metric metric = { .kind = kind };

	trace_copy(metric.name, trace_str_of(trace_metric_names[kind]));
	return metric;
}

static bool
parse_percentile(struct trace_str name, struct trace_metric *metric)
{
	if (name.len < 2 || name.len >= sizeof(metric->name) || name.bytes[0] != 'p' ||
	    !trace_is_json_number(trace_str_after(name, 1)))
		return false;
	*metric = (struct trace_metric){ .kind = TRACE_METRIC_PERCENTILE,
		.percent = trace_parse_double(trace_str_after(name, 1)) };
	trace_copy(metric->name, name);
	return metric->percent >= 0 && metric->percent <= 100;
}

int
trace_metric_parse(
    struct trace_str name, struct trace_metric *metric, struct trace_diagnostics *diag)
{
	for (enum trace_metric_kind kind = 0; kind < TRACE_METRIC_PERCENTILE; kind++) {
		if (trace_str_is(name, trace_metric_names[kind])) {
			*metric = trace_metric_of(kind);
			return 0;
		}
	}
	if (parse_percentile(name, metric))
		return 0;
	return trace_fail(diag,
	    "unknown metric \"%.*s\"; the metrics are count, outermost, total, self, cpu, min, mean, "
	    "max, last, unfinished, and percentiles from p0 to p100, such as p99.9",
	    TRACE_STR_PRINT(name));
}

static bool
is_listed(const struct trace_metrics *metrics, const char *name)
{
	for (size_t i = 0; i < metrics->count; i++) {
		if (strcmp(metrics->items[i].name, name) == 0)
			return true;
	}
	return false;
}

int
trace_metrics_parse(struct trace_metrics *metrics, const char *list, struct trace_diagnostics *diag)
{
	struct trace_str rest = trace_str_of(list), name = rest;

	do {
		struct trace_metric metric = { 0 };

		trace_str_split(&rest, ',', &name);
		if (trace_metric_parse(trace_str_trim(name), &metric, diag) < 0)
			return -1;
		if (!is_listed(metrics, metric.name))
			*TRACE_PUSH(*metrics) = metric;
	} while (rest.len > 0);
	return 0;
}

bool
trace_metric_is_count(enum trace_metric_kind kind)
{
	return kind == TRACE_METRIC_COUNT || kind == TRACE_METRIC_OUTERMOST ||
	    kind == TRACE_METRIC_UNFINISHED;
}

bool
trace_metric_is_sum(enum trace_metric_kind kind)
{
	return trace_metric_is_count(kind) || kind == TRACE_METRIC_TOTAL ||
	    kind == TRACE_METRIC_SELF || kind == TRACE_METRIC_CPU;
}

/* The bits of a positive double rise with its value, and those of a negative one fall. */
int64_t
trace_rank_of_real(double value)
{
	double size = fabs(value);
	int64_t bits;

	if (isnan(value))
		return INT64_MIN;
	memcpy(&bits, &size, sizeof(bits));
	return value < 0 ? -bits : bits;
}
