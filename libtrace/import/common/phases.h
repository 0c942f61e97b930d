/* What Chrome's phase letters mean, in its JSON and in Perfetto's legacy events. */
#ifndef TRACE_IMPORT_PHASES_H
#define TRACE_IMPORT_PHASES_H

#include <tracepipe/event.h>

/* Sets the event's phase, type and flags. False for a rare phase, which makes an instant. */
static inline bool
trace_event_set_phase(struct trace_event *event, char phase)
{
	static const struct {
		bool is_listed;
		uint8_t type;
		uint16_t flags;
	} phases[UINT8_MAX + 1] = {
		['B'] = { true, TRACE_TYPE_BEGIN, 0 },
		['E'] = { true, TRACE_TYPE_END, 0 },
		['X'] = { true, TRACE_TYPE_SLICE, 0 },
		['i'] = { true, TRACE_TYPE_INSTANT, 0 },
		['I'] = { true, TRACE_TYPE_INSTANT, 0 },
		['R'] = { true, TRACE_TYPE_INSTANT, 0 },
		['b'] = { true, TRACE_TYPE_BEGIN, TRACE_FLAG_ASYNC },
		['S'] = { true, TRACE_TYPE_BEGIN, TRACE_FLAG_ASYNC },
		['e'] = { true, TRACE_TYPE_END, TRACE_FLAG_ASYNC },
		['F'] = { true, TRACE_TYPE_END, TRACE_FLAG_ASYNC },
		['n'] = { true, TRACE_TYPE_INSTANT, TRACE_FLAG_ASYNC },
		['T'] = { true, TRACE_TYPE_INSTANT, TRACE_FLAG_ASYNC },
		['p'] = { true, TRACE_TYPE_INSTANT, TRACE_FLAG_ASYNC },
		['s'] = { true, TRACE_TYPE_FLOW, 0 },
		['t'] = { true, TRACE_TYPE_FLOW, 0 },
		['f'] = { true, TRACE_TYPE_FLOW, 0 },
		['C'] = { true, TRACE_TYPE_COUNTER, 0 },
		[TRACE_META_CHROME] = { true, TRACE_TYPE_META, 0 },
		[TRACE_META_MEMBER] = { true, TRACE_TYPE_INSTANT, 0 },
	};
	uint8_t letter = (uint8_t)phase;

	event->phase = phase;
	event->type = phases[letter].is_listed ? phases[letter].type : TRACE_TYPE_INSTANT;
	event->flags = phases[letter].flags;
	return phases[letter].is_listed;
}

#endif
