/*
 * What a run has to say: why it failed, what it lost or repaired, and how far it has come.
 * The library only fills it in; the program prints. One thread at a time may use it.
 */
#ifndef TRACE_BASE_DIAGNOSTICS_H
#define TRACE_BASE_DIAGNOSTICS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

/* Each has a row in diagnostics.c. The binary stream carries them by name, so any order will do. */
enum trace_count {
	/* Damage: the exit status is 3. */
	TRACE_COUNT_INVALID_EVENTS,
	TRACE_COUNT_INVALID_LINES,
	TRACE_COUNT_CUT_INPUTS,
	TRACE_COUNT_DAMAGED_BLOCKS,
	TRACE_COUNT_UNREADABLE_FILES,
	TRACE_COUNT_MISSING_PARTS,
	TRACE_COUNT_OTHER_DAMAGE,
	/* Repairs: the exit status is 1 under --strict. */
	TRACE_COUNT_UNMATCHED_ENDS,
	TRACE_COUNT_UNFINISHED_SLICES,
	TRACE_COUNT_LATE_EVENTS,
	TRACE_COUNT_LOST_EVENTS,
	TRACE_COUNT_LOST_SAMPLES,
	TRACE_COUNT_DROPPED_EVENTS,
	TRACE_COUNT_RING_WAITS,
	TRACE_COUNT_CUT_STRINGS,
	TRACE_COUNT_MENDED_JSON,
	TRACE_COUNT_FOREIGN_LINES,
	TRACE_COUNT_UNKNOWN_RECORDS,
	TRACE_COUNT_MISSING_NAMES,
	TRACE_COUNT_UNKNOWN_ARGS,
	TRACE_COUNT_MISSING_CAUSES,
	TRACE_COUNT_CYCLES,
	TRACE_COUNT_MISSING_PARENTS,
	TRACE_COUNT_REPEATED_SPANS,
	TRACE_COUNT_STRAY_CHILDREN,
	TRACE_COUNT_OTHER_REPAIRS,
	TRACE_COUNT_KINDS
};

struct trace_count_kind {
	const char *key;
	bool is_damage;
	const char *one, *many; /* what follows the number in a message */
};

extern const struct trace_count_kind trace_count_kinds[TRACE_COUNT_KINDS];

enum { TRACE_MESSAGE_BYTES = 1024 };

/* All zeros is ready for use, and passes no message on. */
struct trace_diagnostics {
	char error[TRACE_MESSAGE_BYTES]; /* the first failure, as "FILE:place: what" */
	bool output_closed;              /* that failure was a closed pipe */
	uint64_t counts[TRACE_COUNT_KINDS];
	unsigned damages_told;

	/* Both may be NULL. A message may hold text from a trace, unescaped. */
	void (*tell)(void *context, bool is_damage, const char *message);
	void (*progress)(void *context, const char *verb, uint64_t done, uint64_t total);
	void *context;

	/* Events come through a pipe from a recorder that is running. on_live may be NULL. */
	bool is_live;
	void (*on_live)(void *context);

	/* After trace_diagnostics_hold(): the messages, and the last progress. */
	struct trace_buf held;
	const char *verb;
	uint64_t done, total;
};

/* Records why there is no result, unless an earlier failure has. Gives -1. */
TRACE_PRINTF(2) int trace_fail(struct trace_diagnostics *diag, const char *format, ...);

/* The same, with ": " and errno's text added. */
TRACE_PRINTF(2) int trace_fail_errno(struct trace_diagnostics *diag, const char *format, ...);

/* Reports something that changes no exit status. */
TRACE_PRINTF(2) void trace_note(struct trace_diagnostics *diag, const char *format, ...);

/* Counts one damaged thing, and reports the places of the first few. */
TRACE_PRINTF(3)
void trace_damage(struct trace_diagnostics *diag, enum trace_count kind, const char *format, ...);

void trace_diagnostics_count(struct trace_diagnostics *diag, enum trace_count kind, uint64_t count);

/* Sets is_live, and calls on_live the first time. */
void trace_diagnostics_go_live(struct trace_diagnostics *diag);

/* Adds one of each kind, and leaves them 0. */
void trace_diagnostics_take_counts(
    struct trace_diagnostics *diag, uint64_t counts[TRACE_COUNT_KINDS]);

/* Makes it keep its messages instead of passing them on, for work that runs ahead of its turn. */
void trace_diagnostics_hold(struct trace_diagnostics *held);

/* Moves those messages and the counts to diag. 0, or -1 if a failure was recorded. */
int trace_diagnostics_deliver(struct trace_diagnostics *diag, struct trace_diagnostics *held);

/* Where the total is not known it is 0, and done counts bytes. */
void trace_progress(
    struct trace_diagnostics *diag, const char *verb, uint64_t done, uint64_t total);

/* Reports each count that is not 0, in a message of its own. */
void trace_diagnostics_tell_counts(const struct trace_diagnostics *diag);

bool trace_diagnostics_is_damaged(const struct trace_diagnostics *diag);
bool trace_diagnostics_is_repaired(const struct trace_diagnostics *diag);

#endif
