/* The stage that keeps the events which pass every test. */
#ifndef TRACE_ANALYSIS_SELECT_H
#define TRACE_ANALYSIS_SELECT_H

#include "analysis/select/window.h"
#include "stream/stage.h"

bool trace_select_has_tests(const struct trace_select_opts *opts);

/* Frees the lists, but not their texts. */
void trace_select_opts_free(struct trace_select_opts *opts);

/*
 * Borrows opts. The stage needs sliced input, keeps its order unless it clips, and adds a note if
 * nothing matched.
 */
struct trace_stage *trace_select_new(const struct trace_select_opts *opts);

/* The stage that lets a selection with a context work live, or NULL if it has no use for one. It
 * must see the input before it is sliced, and borrows the selection. */
struct trace_stage *trace_select_watcher_new(struct trace_stage *select);

#endif
