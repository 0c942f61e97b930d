/* Plain lists of events, to feed stages with and to compare with slow, obvious models. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "model/builder.h"
#include "stream/stage.h"

/* A seeded generator, so that a failure can be repeated. Gives 0 to bound - 1. */
int64_t model_random(uint64_t *state, int64_t bound);

/* Adds an event by Chrome's letter (B, E, X, i, b or e) on thread tid. An async id is the tid. */
struct trace_event *model_add(
    struct trace_builder *, char phase, int64_t tid, int64_t ts, int64_t dur, const char *name);

/* Events from text such as "B 1 a, X 2+3 b, E 9". */
struct trace_batch *model_parse(const char *text);

/* A sink that copies all it gets, control events aside, into *all, which it makes. */
struct trace_stage *model_sink(struct trace_batch **all);

/*
 * Links the stages, up to a NULL, and runs the events through them in batches of random sizes up
 * to max_batch. Frees the stages, and gives what the run gave.
 */
int model_run(const struct trace_batch *events, uint64_t seed, int64_t max_batch,
    struct trace_diagnostics *diag, struct trace_stage *const *stages);

/* The fields that each event has, with commas between events. The caller frees it. */
char *model_dump(const struct trace_batch *events, const char *fields);

#endif
