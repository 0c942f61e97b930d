#include "import/perf/script_layout.h"

#include "import/common/sched_text.h"
#include "import/perf/perf.h"

/* Lost events break a few pairs of switches in any recording: one in this many at most. */
enum { MAX_BROKEN_SHARE = 20 };

bool
trace_perf_parse_chain_line(struct trace_str line, struct trace_perf_frame *frame)
{
	struct trace_perf_header header;

	if (line.len == 0 || !trace_perf_parse_frame(line, frame) || trace_perf_is_trailer(line))
		return false;
	if (line.bytes[0] == '\t')
		return true;
	/* A header's comm may look like an address: "dd". */
	if (line.bytes[0] != ' ' && frame->library.bytes == NULL && !trace_perf_is_padded(line))
		return false;
	return trace_perf_parse_header(line, &header) == TRACE_PERF_NO_ANCHOR ||
	    (header.tid == TRACE_NO_TASK && header.ts == TRACE_NONE);
}

/* Any indented text may start with "a" or "1", so this takes two of perf's three habits. */
static bool
is_sure_frame(struct trace_str line, const struct trace_perf_frame *frame)
{
	return (line.bytes[0] == '\t') + trace_perf_is_padded(line) +
	    (frame->library.bytes != NULL) >=
	    2;
}

bool
trace_perf_is_comment(struct trace_str line)
{
	return trace_str_is(line, "#") || trace_str_starts_with(line, TRACE_STR("# "));
}

/* Whether a header with no chain below it can only be perf's, and not ftrace's or a log's. */
static bool
stands_alone(enum trace_perf_anchor anchor, const struct trace_perf_header *header)
{
	struct trace_str columns = header->rest;
	struct trace_perf_frame frame;

	if (anchor == TRACE_PERF_NO_ANCHOR)
		return false;
	/* ftrace joins the tid to the comm, so its lines have a CPU and seem to have no tid. */
	if (trace_perf_take_lone_frame(header->event, &columns, &frame))
		return header->tid != TRACE_NO_TASK ||
		    (header->cpu < 0 && trace_perf_is_padded(header->rest));
	return anchor == TRACE_PERF_BY_TIME && header->tid != TRACE_NO_TASK &&
	    (header->event.len > 0 || trace_perf_is_record(header->rest));
}

static struct trace_perf_script_layout
layout_of_samples(struct trace_str head)
{
	struct trace_perf_script_layout layout = { 0 };
	struct trace_perf_header header = { 0 };
	struct trace_perf_frame frame;
	bool follows_frame = false, is_first = true;

	for (struct trace_str rest = head, line; trace_str_line(&rest, &line);) {
		if (trace_perf_parse_chain_line(line, &frame)) {
			/* Below a header with a time and a tid, one habit is enough. */
			layout.is_perf = is_sure_frame(line, &frame) ||
			    (layout.anchor == TRACE_PERF_BY_TIME && header.tid != TRACE_NO_TASK &&
				frame.library.bytes != NULL);
			/* A text that starts within a chain shows its layout by the next. */
			follows_frame |= is_first;
			if (layout.is_perf && !follows_frame)
				break;
		} else if (!trace_perf_is_comment(line)) {
			layout.anchor = trace_perf_parse_header(line, &header);
			layout.first_sample = (uint64_t)(line.bytes - head.bytes);
			follows_frame = is_first = false;
			if (stands_alone(layout.anchor, &header))
				return (struct trace_perf_script_layout){ .is_perf = true,
					.anchor = layout.anchor,
					.first_sample = layout.first_sample };
		}
	}
	return layout.is_perf ? layout
			      : (struct trace_perf_script_layout){ .anchor = TRACE_PERF_BY_TIME };
}

bool
trace_perf_script_recognise(struct trace_str head)
{
	return layout_of_samples(head).is_perf;
}

/*
 * The text does not say what was recorded. But where all of a CPU's switches were, each one stops
 * the thread that the one before it started.
 */
static struct trace_perf_coverage
coverage_of(struct trace_str head)
{
	struct trace_perf_coverage coverage = { 0 };
	struct trace_map running = { 0 }; /* tids plus one, by CPU */
	struct trace_perf_header header;
	struct trace_switch_text text;
	size_t joined = 0, broken = 0;

	for (struct trace_str line; trace_str_line(&head, &line);) {
		if (memmem(line.bytes, line.len, "RECORD_SWITCH", strlen("RECORD_SWITCH")) != NULL)
			coverage.has_switch_records = true;
		if (memmem(line.bytes, line.len, "sched_switch", strlen("sched_switch")) == NULL ||
		    trace_perf_parse_header(line, &header) != TRACE_PERF_BY_TIME ||
		    !trace_parse_switch(trace_str_trim(header.rest), &text))
			continue;

		struct trace_map_slot *cpu = trace_map_put(&running, trace_key_of_id(header.cpu));

		if (cpu->number == (uint64_t)text.change.prev_tid + 1)
			joined++;
		else if (cpu->number != 0)
			broken++;
		cpu->number = (uint64_t)text.change.next_tid + 1;
		/* The idle thread belongs to no process. */
		coverage.is_of_cpus |= text.change.prev_tid == TRACE_TID_IDLE;
	}
	coverage.is_of_cpus |= broken * MAX_BROKEN_SHARE <= joined;
	trace_map_free(&running);
	return coverage;
}

struct trace_perf_script_layout
trace_perf_script_layout_of(struct trace_str head)
{
	struct trace_perf_script_layout layout = layout_of_samples(head);

	layout.coverage = coverage_of(head);
	return layout;
}
