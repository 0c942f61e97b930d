/* The metrics of trace-stat and trace-diff, as users name them. */
#ifndef TRACE_ANALYSIS_STAT_METRIC_H
#define TRACE_ANALYSIS_STAT_METRIC_H

#include "base/diagnostics.h"

enum trace_metric_kind {
	TRACE_METRIC_COUNT,
	TRACE_METRIC_OUTERMOST,
	TRACE_METRIC_TOTAL,
	TRACE_METRIC_SELF,
	TRACE_METRIC_MIN,
	TRACE_METRIC_MEAN,
	TRACE_METRIC_MAX,
	TRACE_METRIC_UNFINISHED,
	TRACE_METRIC_CPU,
	TRACE_METRIC_LAST,
	TRACE_METRIC_PERCENTILE, /* the one kind that has many names */
	TRACE_METRIC_KINDS
};

extern const char *const trace_metric_names[TRACE_METRIC_PERCENTILE];

struct trace_metric {
	enum trace_metric_kind kind;
	double percent; /* of a percentile */
	char name[16];
};

struct trace_metrics {
	struct trace_metric *items;
	size_t count, capacity;
};

/* For any kind but a percentile. */
struct trace_metric trace_metric_of(enum trace_metric_kind kind);

/* -1 for an unknown name, with a message that lists the metrics. */
int trace_metric_parse(struct trace_str name, struct trace_metric *, struct trace_diagnostics *);

/* Adds the metrics of a list such as "count,p99.9", each once. Release them with free(items). */
int trace_metrics_parse(struct trace_metrics *, const char *list, struct trace_diagnostics *);

bool trace_metric_is_count(enum trace_metric_kind kind);

/* Whether it adds up over events. A sum of nothing is 0, whereas the others have no value. */
bool trace_metric_is_sum(enum trace_metric_kind kind);

/* A whole number that orders as the value does. NAN comes below all others. */
int64_t trace_rank_of_real(double value);

#endif
