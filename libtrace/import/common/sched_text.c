#include "import/common/sched_text.h"

#include "import/common/scan.h"

/* A thread's name may hold anything, but is short. This bounds the search for its end. */
enum { MAX_NAME_BYTES = 64 };

/* Takes "NAME" KEY "TID" AFTER "PRIORITY", at the first place where all of it fits. */
__attribute__((always_inline)) static inline bool
take_task(struct trace_str *rest, struct trace_str key, struct trace_str after,
    struct trace_str *name, int32_t *tid, int32_t *priority)
{
	size_t limit = TRACE_MIN(rest->len, MAX_NAME_BYTES);

	for (size_t len = 0; len < limit; len++) {
		len += trace_find_near(trace_str_after(*rest, len), key.bytes[0]);

		struct trace_str ahead = trace_str_after(*rest, len);

		if (trace_scan_text(&ahead, key) && trace_scan_int(&ahead, tid) && *tid >= 0 &&
		    trace_scan_text(&ahead, after) && trace_scan_int(&ahead, priority)) {
			*name = (struct trace_str){ rest->bytes, len };
			*rest = ahead;
			return true;
		}
	}
	return false;
}

static bool
take_short_task(struct trace_str *rest, struct trace_str *name, int32_t *tid, int32_t *priority)
{
	return take_task(rest, TRACE_STR(":"), TRACE_STR(" ["), name, tid, priority) &&
	    trace_scan_char(rest, ']');
}

/* Where the kernel's format could not be evaluated, the state is its number. */
static trace_task_state
take_state(struct trace_str *rest)
{
	struct trace_str word = trace_scan_word(rest);
	int64_t bits;

	if (trace_scan_digits(&word, &bits))
		return trace_task_state_of_bits((uint64_t)bits);
	return trace_task_state_of_text(word);
}

static bool
parse_kernel_switch(struct trace_str rest, struct trace_switch_text *parsed)
{
	struct trace_switch *change = &parsed->change;
	int32_t priority;

	if (!take_task(&rest, TRACE_STR(" prev_pid="), TRACE_STR(" prev_prio="), &parsed->prev_name,
		&change->prev_tid, &priority) ||
	    !trace_scan_text(&rest, TRACE_STR(" prev_state=")))
		return false;
	change->prev_state = take_state(&rest);
	trace_scan_text(&rest, TRACE_STR(" ==>")); /* trace-cmd report -R has no arrow */
	return trace_scan_text(&rest, TRACE_STR(" next_comm=")) &&
	    take_task(&rest, TRACE_STR(" next_pid="), TRACE_STR(" next_prio="), &parsed->next_name,
		&change->next_tid, &change->next_priority);
}

/*
 * Until 2023 trace-cmd printed the letters of Linux 3, whatever the kernel. Since Linux 4.14 its W
 * means idle, and its x, which was dead, means parked. Only the kernel's own threads for one CPU,
 * such as "cpuhp/1", are ever parked, so any other x is from an older kernel.
 */
static trace_task_state
state_of_short_letters(trace_task_state letters, struct trace_str name)
{
	if (letters == 'W')
		return 'I';
	if (letters == 'x' && memchr(name.bytes, '/', name.len) != NULL &&
	    !trace_str_starts_with(name, TRACE_STR("kworker/")))
		return 'P';
	return letters;
}

static bool
parse_short_switch(struct trace_str rest, struct trace_switch_text *parsed)
{
	struct trace_switch *change = &parsed->change;
	int32_t priority;

	if (!take_short_task(&rest, &parsed->prev_name, &change->prev_tid, &priority) ||
	    !trace_scan_char(&rest, ' '))
		return false;
	parsed->short_letters = take_state(&rest);
	change->prev_state = state_of_short_letters(parsed->short_letters, parsed->prev_name);
	return trace_scan_text(&rest, TRACE_STR(" ==> ")) &&
	    take_short_task(&rest, &parsed->next_name, &change->next_tid, &change->next_priority);
}

__attribute__((flatten)) bool
trace_parse_switch(struct trace_str payload, struct trace_switch_text *parsed)
{
	parsed->short_letters = 0;
	if (trace_scan_text(&payload, TRACE_STR("prev_comm=")))
		return parse_kernel_switch(payload, parsed);
	return parse_short_switch(payload, parsed);
}

bool
trace_parse_waking(struct trace_str payload, int32_t *tid, struct trace_str *name)
{
	int32_t priority;

	if (trace_scan_text(&payload, TRACE_STR("comm=")))
		return take_task(
		    &payload, TRACE_STR(" pid="), TRACE_STR(" prio="), name, tid, &priority);
	return take_short_task(&payload, name, tid, &priority);
}
