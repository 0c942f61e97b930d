/* Reads text in chunks that the threads of the pool parse side by side. */
#ifndef TRACE_IMPORT_CHUNKS_H
#define TRACE_IMPORT_CHUNKS_H

#include "model/builder.h"
#include "stream/import.h"

enum { TRACE_CHUNK_MAX_FAULTS = 10 };

/* What a parser found wrong, kept until the chunk's turn comes. */
struct trace_chunk_fault {
	enum trace_count kind;
	uint64_t place;
	char what[160];
};

struct trace_chunk {
	struct trace_str text;
	uint64_t offset; /* of the text in the input */
	bool is_last;    /* it ends the input, and may be empty */
	bool is_stalled; /* the producer pauses after it */

	/* The parser's own: zeros at first, then as it was left by an earlier chunk. */
	void *state;
	/* Whatever it holds after the commit is passed on as a batch. */
	struct trace_builder builder;
	/* For formats that count lines: the parser adds one for each, before it looks at it. */
	uint64_t lines;
	uint64_t lines_before; /* known at the commit */

	uint64_t counts[TRACE_COUNT_KINDS]; /* go to the diagnostics at the commit */
	struct trace_chunk_fault faults[TRACE_CHUNK_MAX_FAULTS];
	size_t fault_count;
};

struct trace_chunk_format {
	/*
	 * How much of text can be parsed apart from the rest; 0 if more is needed first. It runs
	 * ahead of the commits, so it may not depend on what they change.
	 */
	size_t (*cut)(void *context, struct trace_str text);
	/* Runs on any thread, so it may change the chunk alone. */
	void (*parse)(const void *context, struct trace_chunk *chunk);
	/* Runs in the order of the input. 0, or -1 after trace_fail(). May be NULL. */
	int (*commit)(void *context, struct trace_chunk *chunk);
	void (*free_state)(void *state); /* its members only; may be NULL */
	size_t state_bytes;
	bool counts_lines; /* places are lines in the chunk, not bytes in the input */
};

/* Reads the rest of the source. A piece that cannot be cut within the event limit is refused. */
int trace_chunks_read(struct trace_import *, const struct trace_chunk_format *, void *context);

/* A cut after the last whole line. */
size_t trace_chunk_cut_at_line(void *context, struct trace_str text);

/* Counts damage at a place, to be told as "FILE:place: what". */
TRACE_PRINTF(4)
void trace_chunk_damage(
    struct trace_chunk *chunk, enum trace_count kind, uint64_t place, const char *format, ...);

/* Counts the line as damage if it is several that end in a bare CR, and gives whether it is. */
bool trace_chunk_refuse_lone_return(struct trace_chunk *chunk, struct trace_str line);

/* Forgets all that was parsed from the chunk. */
void trace_chunk_reset(struct trace_chunk *chunk);

#endif
