/*
 * A log does not mark where a build starts, and each build counts its times from zero. Three
 * kinds of evidence tell builds apart:
 *
 * Order. ninja appends a step's lines when the step ends, and a build makes each output once. But
 * `ninja -t restat`, which CMake runs, and recompaction write the log again in hash order, with
 * only the latest line of each output.
 *
 * The mtime. It is a wall-clock time within the step: that of the output, or from log version 6
 * on mostly that of the step's start. So each line bounds the origin of its build:
 *
 *	origin          start      mtime      end
 *	  |---------------[==========x==========]      mtime - end <= origin <= mtime - start
 *
 * Some lines lie: a step may leave no output, keep an old one, or copy a file with its mtime.
 *
 * Handovers. After its first few launches, ninja starts a step only when another has just ended.
 * This places the steps whose mtime lies.
 */
#ifndef TRACE_IMPORT_NINJA_EVIDENCE_H
#define TRACE_IMPORT_NINJA_EVIDENCE_H

#include "base/map.h"
#include "import/ninja/log.h"
#include "model/event.h"

enum {
	MS = 1000000,
	SECOND = 1000 * MS,
	KERNEL_TICK = 10 * MS, /* an mtime may be early by this much */
	EXIT_TIME = 70 * MS,   /* from a command's last write to its end, usually less */
	LAUNCH_TIME = 20 * MS, /* in which ninja starts its first steps */
	HANDOVER_MS = 2,
	FEW_LINES = 5,   /* this many in hash order may look like a build by chance */
	MAX_ROUNDS = 16, /* of a search that repeats, which keeps it linear */
};

#define UNDATED 0

struct search {
	struct ninja_log *log;
	struct ninja_entry *entries;
	size_t count;
	int64_t tick; /* of the mtimes */
	size_t tail;  /* the entries from here on are in an order that one build could log */
	size_t
	    repeat; /* the entry in the tail whose output the build before made too; or the tail */
	bool was_appended_to;
	const struct ninja_entry *generator; /* the step that wrote build.ninja, or NULL */
	struct trace_map starts, ends;       /* milliseconds at which steps start and end */
};

static inline int64_t
earliest_origin(const struct ninja_entry *entry)
{
	return entry->mtime - entry->end_ns;
}

static inline int64_t
latest_origin(const struct ninja_entry *entry)
{
	return entry->mtime - entry->start_ns;
}

static inline bool
is_generator(const struct search *search, const struct ninja_entry *entry)
{
	return search->generator != NULL && ninja_is_same_step(entry, search->generator);
}

/* Turns the mtimes into nanoseconds since 1970, and finds their tick. */
void trace_ninja_convert_mtimes(struct search *search);

/*
 * Finds the tail. A build starts where the ends fall back, and somewhere between two lines of one
 * output. Also undates each line that was appended with an mtime that cannot be its own.
 */
void trace_ninja_follow_order(struct search *search);

/* The latest origin of the entries from first on, or TRACE_NONE if none has a date. */
int64_t trace_ninja_find_origin(const struct search *search, size_t first);

/* Whether the mtime is where ninja usually has it in a step of that build, or well inside it. */
bool trace_ninja_is_dated_in(
    const struct search *search, const struct ninja_entry *entry, int64_t origin);

/*
 * Finds the other steps that agree on an origin with no other. Such a step may be an earlier build
 * by itself, but its mtime may as well lie, so the handovers must decide.
 */
void trace_ninja_find_lone_steps(const struct search *search, bool *is_lone);

#endif
