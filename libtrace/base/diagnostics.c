#include "base/diagnostics.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DAMAGES_TOLD = 10 };

const struct trace_count_kind trace_count_kinds[TRACE_COUNT_KINDS] = {
	[TRACE_COUNT_INVALID_EVENTS] = { "invalid_events", true, "cut or invalid event was skipped",
	    "cut or invalid events were skipped" },
	[TRACE_COUNT_INVALID_LINES] = { "invalid_lines", true, "unreadable line was skipped",
	    "unreadable lines were skipped" },
	[TRACE_COUNT_CUT_INPUTS] = { "cut_inputs", true, "input was cut short",
	    "inputs were cut short" },
	[TRACE_COUNT_DAMAGED_BLOCKS] = { "damaged_blocks", true,
	    "damaged part of an input was skipped", "damaged parts of the input were skipped" },
	[TRACE_COUNT_UNREADABLE_FILES] = { "unreadable_files", true,
	    "file that should be a trace was skipped", "files that should be traces were skipped" },
	[TRACE_COUNT_MISSING_PARTS] = { "missing_parts", true, "part of a trace is missing",
	    "parts of a trace are missing" },
	[TRACE_COUNT_OTHER_DAMAGE] = { "other_damage", true, "other damage was found upstream",
	    "other kinds of damage were found upstream" },
	[TRACE_COUNT_UNMATCHED_ENDS] = { "unmatched_ends", false,
	    "unmatched end was dropped: it matches no open begin",
	    "unmatched ends were dropped: they match no open begin" },
	[TRACE_COUNT_UNFINISHED_SLICES] = { "unfinished_slices", false,
	    "slice has no end and is flagged unfinished",
	    "slices have no end and are flagged unfinished" },
	[TRACE_COUNT_LATE_EVENTS] = { "late_events", false,
	    "event came too late to be put in order and is flagged late",
	    "events came too late to be put in order and are flagged late" },
	[TRACE_COUNT_LOST_EVENTS] = { "lost_events", false, "event was lost by the producer",
	    "events were lost by the producer" },
	[TRACE_COUNT_LOST_SAMPLES] = { "lost_samples", false, "sample was lost by the producer",
	    "samples were lost by the producer" },
	[TRACE_COUNT_DROPPED_EVENTS] = { "dropped_events", false,
	    "event was dropped because a ring was full",
	    "events were dropped because a ring was full" },
	[TRACE_COUNT_RING_WAITS] = { "ring_waits", false, "time a thread waited for a full ring",
	    "times a thread waited for a full ring" },
	[TRACE_COUNT_CUT_STRINGS] = { "cut_strings", false,
	    "string or argument was cut to fit a ring",
	    "strings or arguments were cut to fit a ring" },
	[TRACE_COUNT_MENDED_JSON] = { "mended_json", false,
	    "event or member was not valid JSON and was repaired",
	    "events or members were not valid JSON and were repaired" },
	[TRACE_COUNT_FOREIGN_LINES] = { "foreign_lines", false,
	    "line that is not part of the trace was skipped",
	    "lines that are not part of the trace were skipped" },
	[TRACE_COUNT_UNKNOWN_RECORDS] = { "unknown_records", false,
	    "record of a type that this version does not know was skipped",
	    "records of types that this version does not know were skipped" },
	[TRACE_COUNT_MISSING_NAMES] = { "missing_names", false,
	    "name was left out: the trace refers to it but never defines it",
	    "names were left out: the trace refers to them but never defines them" },
	[TRACE_COUNT_UNKNOWN_ARGS] = { "unknown_args", false,
	    "typed argument that this version cannot decode was left out",
	    "typed arguments that this version cannot decode were left out" },
	[TRACE_COUNT_MISSING_CAUSES] = { "missing_causes", false,
	    "slice stays a root, since its launch is not in the trace",
	    "slices stay roots, since their launches are not in the trace" },
	[TRACE_COUNT_CYCLES] = { "cycles", false, "cycle of parents or links was broken",
	    "cycles of parents or links were broken" },
	[TRACE_COUNT_MISSING_PARENTS] = { "missing_parents", false,
	    "span is a root, since its parent is not in the trace",
	    "spans are roots, since their parents are not in the trace" },
	[TRACE_COUNT_REPEATED_SPANS] = { "repeated_spans", false,
	    "span has the id of another, and both were kept",
	    "spans have the ids of others, and all were kept" },
	[TRACE_COUNT_STRAY_CHILDREN] = { "stray_children", false,
	    "span reaches outside its parent, whose self time counts only the part inside",
	    "spans reach outside their parents, whose self times count only the parts inside" },
	[TRACE_COUNT_OTHER_REPAIRS] = { "other_repairs", false, "other repair was made upstream",
	    "other repairs were made upstream" },
};

#define FORMAT_INTO(array, format) \
	do { \
		va_list values; \
		va_start(values, format); \
		(void)vsnprintf(array, sizeof(array), format, values); \
		va_end(values); \
	} while (0)

int
trace_fail(struct trace_diagnostics *diag, const char *format, ...)
{
	if (diag->error[0] == '\0')
		FORMAT_INTO(diag->error, format);
	return -1;
}

int
trace_fail_errno(struct trace_diagnostics *diag, const char *format, ...)
{
	int cause = errno;
	char what[TRACE_MESSAGE_BYTES], cause_text[128];

	FORMAT_INTO(what, format);
	return trace_fail(diag, "%s: %s", what, strerror_r(cause, cause_text, sizeof(cause_text)));
}

static void
tell(struct trace_diagnostics *diag, bool is_damage, const char *message)
{
	if (diag->tell == NULL || (is_damage && diag->damages_told == MAX_DAMAGES_TOLD))
		return;
	diag->damages_told += is_damage;
	diag->tell(diag->context, is_damage, message);
}

void
trace_note(struct trace_diagnostics *diag, const char *format, ...)
{
	char message[TRACE_MESSAGE_BYTES];

	FORMAT_INTO(message, format);
	tell(diag, false, message);
}

void
trace_damage(struct trace_diagnostics *diag, enum trace_count kind, const char *format, ...)
{
	char message[TRACE_MESSAGE_BYTES];

	trace_diagnostics_count(diag, kind, 1);
	if (diag->damages_told == MAX_DAMAGES_TOLD)
		return;
	FORMAT_INTO(message, format);
	tell(diag, true, message);
}

void
trace_diagnostics_count(struct trace_diagnostics *diag, enum trace_count kind, uint64_t count)
{
	if (__builtin_add_overflow(diag->counts[kind], count, &diag->counts[kind]))
		diag->counts[kind] = UINT64_MAX;
}

void
trace_diagnostics_go_live(struct trace_diagnostics *diag)
{
	bool was_live = diag->is_live;

	diag->is_live = true;
	if (!was_live && diag->on_live != NULL)
		diag->on_live(diag->context);
}

void
trace_diagnostics_take_counts(struct trace_diagnostics *diag, uint64_t counts[TRACE_COUNT_KINDS])
{
	for (enum trace_count kind = 0; kind < TRACE_COUNT_KINDS; kind++) {
		trace_diagnostics_count(diag, kind, counts[kind]);
		counts[kind] = 0;
	}
}

static void
hold_message(void *context, bool is_damage, const char *message)
{
	struct trace_diagnostics *held = context;

	trace_buf_putc(&held->held, (char)is_damage);
	trace_buf_put(&held->held, message, strlen(message) + 1);
}

static void
hold_progress(void *context, const char *verb, uint64_t done, uint64_t total)
{
	struct trace_diagnostics *held = context;

	held->verb = verb;
	held->done = done;
	held->total = total;
}

void
trace_diagnostics_hold(struct trace_diagnostics *held)
{
	held->tell = hold_message;
	held->progress = hold_progress;
	held->context = held;
}

int
trace_diagnostics_deliver(struct trace_diagnostics *diag, struct trace_diagnostics *held)
{
	for (size_t at = 0; at < held->held.len; at += strlen(held->held.bytes + at + 1) + 2)
		tell(diag, held->held.bytes[at] != 0, held->held.bytes + at + 1);
	trace_buf_free(&held->held);
	if (held->verb != NULL)
		trace_progress(diag, held->verb, held->done, held->total);
	held->verb = NULL;
	trace_diagnostics_take_counts(diag, held->counts);
	return held->error[0] != '\0' ? trace_fail(diag, "%s", held->error) : 0;
}

void
trace_progress(struct trace_diagnostics *diag, const char *verb, uint64_t done, uint64_t total)
{
	if (diag->progress != NULL)
		diag->progress(diag->context, verb, done, total);
}

void
trace_diagnostics_tell_counts(const struct trace_diagnostics *diag)
{
	for (int i = 0; diag->tell != NULL && i < TRACE_COUNT_KINDS; i++) {
		const struct trace_count_kind *kind = &trace_count_kinds[i];
		uint64_t count = diag->counts[i];
		char message[TRACE_MESSAGE_BYTES];

		if (count == 0)
			continue;
		(void)snprintf(message, sizeof(message), "%" PRIu64 " %s", count,
		    count == 1 ? kind->one : kind->many);
		diag->tell(diag->context, kind->is_damage, message);
	}
}

static bool
has_count(const struct trace_diagnostics *diag, bool is_damage)
{
	for (int kind = 0; kind < TRACE_COUNT_KINDS; kind++) {
		if (diag->counts[kind] > 0 && trace_count_kinds[kind].is_damage == is_damage)
			return true;
	}
	return false;
}

bool
trace_diagnostics_is_damaged(const struct trace_diagnostics *diag)
{
	return has_count(diag, true);
}

bool
trace_diagnostics_is_repaired(const struct trace_diagnostics *diag)
{
	return has_count(diag, false);
}
