/* The stage that nests spans by their stated parents, across all inputs. See model/spans.h. */
#ifndef TRACE_ANALYSIS_JOIN_JOINER_H
#define TRACE_ANALYSIS_JOIN_JOINER_H

#include "stream/stage.h"

/*
 * It holds the spans until the last input has ended, and passes them on in no order of time.
 * With `rejoins` it also takes spans that are already nested, since another input may hold their
 * relatives. That spoils the order of their stream, so a sorter must follow.
 */
struct trace_stage *trace_joiner_new(bool rejoins, size_t max_bytes);

#endif
