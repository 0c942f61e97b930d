/*
 * Reads any trace, runs it through stages of your own, and writes it; see tracepipe(3).
 * Link with `pkg-config --static --libs tracepipe`. Use a pipeline from one thread at a time.
 */
#ifndef TRACEPIPE_PIPELINE_H
#define TRACEPIPE_PIPELINE_H

#include <stddef.h>

#include "event.h"

#ifdef __cplusplus
extern "C" {
#endif

struct tracepipe_pipeline;
struct tracepipe_field;

/* What a stage needs of its input. The pipeline sorts and slices when it must. */
enum tracepipe_need {
	TRACEPIPE_SORTED = 1 << 0, /* events come in the order of their starts */
	TRACEPIPE_SLICED = 1 << 1, /* slices come nested, in the order of their ends */
	TRACEPIPE_NAMED = 1 << 2,  /* tracks carry their thread and process names */
};

/* The tools' exit statuses. */
enum tracepipe_status { TRACEPIPE_OK = 0, TRACEPIPE_FAILED = 2, TRACEPIPE_DAMAGED = 3 };

/*
 * Moves the events to keep to the front, in their order, and gives their number. The events and
 * all they point to last until it returns. It runs on the thread that called tracepipe_run().
 */
typedef size_t tracepipe_stage(void *context, struct trace_event *events, size_t count);

/* Hears of each failure, damage and repair, as a line that is safe to show, with no newline. */
typedef void tracepipe_listener(void *context, const char *message);

/* Borrows the paths of files and directories; none, or "-", is standard input. Never NULL. */
struct tracepipe_pipeline *tracepipe_new(char *const *paths, size_t count);
void tracepipe_free(struct tracepipe_pipeline *pipeline); /* accepts NULL */

/* These set a pipeline up. A fault in one of them makes the run fail. */
void tracepipe_listen(struct tracepipe_pipeline *, tracepipe_listener *listener, void *context);
void tracepipe_add_stage(
    struct tracepipe_pipeline *, unsigned needs, tracepipe_stage *stage, void *context);

/*
 * Borrows both. A NULL path is standard output. A NULL format is the binary stream; others are
 * trace-fmt's, such as "json". Without this call nothing is written.
 */
void tracepipe_set_output(struct tracepipe_pipeline *, const char *path, const char *format);

/* One of trace-fmt's fields, such as "args.detail". The pipeline owns it. Never NULL. */
struct tracepipe_field *tracepipe_field(struct tracepipe_pipeline *, const char *name);

/* Runs it, once. Damaged input still gives a valid output of all that could be read. */
enum tracepipe_status tracepipe_run(struct tracepipe_pipeline *pipeline);

/* For stages. The field's text, or NULL if absent; it lasts until the field is next read. */
const char *tracepipe_get(struct tracepipe_field *field, const struct trace_event *event);

/* For stages. Each adds or replaces an argument of an event, and copies its strings. */
void tracepipe_set_string(
    struct tracepipe_pipeline *, struct trace_event *event, const char *key, const char *value);
void tracepipe_set_number(
    struct tracepipe_pipeline *, struct trace_event *event, const char *key, double value);

/* For stages. Makes the run fail once the stage returns. */
void tracepipe_fail(struct tracepipe_pipeline *pipeline, const char *message);

#ifdef __cplusplus
}
#endif

#endif
