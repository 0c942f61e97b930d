/* What the fuzz targets share. $FUZZ_TARGET picks one; a broken promise aborts. */
#ifndef TRACE_TESTS_FUZZ_H
#define TRACE_TESTS_FUZZ_H

#include "stream/stage.h"

#define FUZZ_REQUIRE(test) ((test) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #test))

_Noreturn void fuzz_fail(const char *file, int line, const char *test);

/* Whether text is one JSON value, or with is_many any number of them. */
bool fuzz_is_json(struct trace_str text, bool is_many);

/* A file in memory that holds bytes, open at its start. */
int fuzz_file_of(struct trace_str bytes);

/* Adds all of a file to buf. */
void fuzz_read_file(int fd, struct trace_buf *buf);

/* Runs input through one of many pipelines, picked by its length. A NULL format is recognised. */
void fuzz_pipeline(struct trace_str input, const char *format);

/* Takes size bytes from *rest. Past its end come zeros. */
void fuzz_take(struct trace_str *rest, void *out, size_t size);

/*
 * Runs a pipeline on the stream of the events that produce makes from input. To turn a find into a
 * file that the tools read, replay it with FUZZ_STREAM set to a path.
 */
void fuzz_produce(struct trace_str input, void (*produce)(struct trace_str, struct trace_stage *));

void fuzz_craft_events(struct trace_str input, struct trace_stage *sink);
void fuzz_collect_rings(struct trace_str input, struct trace_stage *sink);
void fuzz_symbols(struct trace_str input);
void fuzz_unwind(struct trace_str input);
void fuzz_options(struct trace_str input);

#endif
