/* The tests of a selection that an event answers alone, whatever its time. */
#ifndef TRACE_ANALYSIS_MATCH_H
#define TRACE_ANALYSIS_MATCH_H

#include "analysis/select/options.h"
#include "model/event.h"

struct trace_matcher;

/* Borrows opts. */
struct trace_matcher *trace_matcher_new(const struct trace_select_opts *opts);
void trace_matcher_free(struct trace_matcher *matcher);

bool trace_matcher_passes(struct trace_matcher *matcher, const struct trace_event *event);

/* False if the selection can keep no slice with this label; and none that the scheduler makes. */
bool trace_matcher_may_pass_slice(struct trace_matcher *matcher, const struct trace_label *label);
bool trace_matcher_may_pass_scheduler(const struct trace_matcher *matcher);

/* Whether a meta event describes something that the selection may keep. */
bool trace_matcher_needs_meta(const struct trace_matcher *matcher, const struct trace_event *meta);

/* Whether it is one of the slices that opts->during names. */
bool trace_matcher_opens_period(struct trace_matcher *matcher, const struct trace_event *event);

#endif
