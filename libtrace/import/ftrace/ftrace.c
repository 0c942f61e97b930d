#include "import/ftrace/ftrace.h"

#include "import/common/chunks.h"
#include "import/common/scan.h"
#include "import/ftrace/events.h"
#include "model/sched.h"

enum { MAX_LINES_ABOVE = 100 };

/* The last time of each CPU, or TRACE_NONE. */
struct cpu_times {
	int64_t *items;
	size_t count, capacity;
};

struct loss {
	int32_t cpu;
	int64_t ts;        /* of the CPU's last event before it, if that is in the chunk */
	int64_t resume_ts; /* of the next event */
};

struct chunk_state {
	struct trace_ftrace_events events;
	struct cpu_times last_times;
	int64_t first_ts;
	TRACE_ARRAY(struct loss) losses;
	size_t losses_resumed;
	/* Unknown lines before the chunk's first event; what they are depends on earlier chunks. */
	TRACE_ARRAY(uint64_t) lines_above;
	uint64_t header_line; /* 0 if the chunk has none */
	bool has_events, had_bare_name;
};

struct trace_ftrace {
	struct trace_ftrace_threads threads;
	struct trace_graph graph;
	struct cpu_times last_times;
	int64_t first_ts;
	struct trace_ftrace_history history;
	bool has_events, ends_in_text, is_converted;
	struct chunk_state embedded; /* for text inside another format */
};

static int64_t *
time_of(struct cpu_times *times, size_t cpu)
{
	while (times->count <= cpu)
		*TRACE_PUSH(*times) = TRACE_NONE;
	return &times->items[cpu];
}

static void
note_event(struct chunk_state *state, int32_t cpu, int64_t ts)
{
	if (!state->has_events)
		state->first_ts = ts;
	state->has_events = true;
	*time_of(&state->last_times, (size_t)cpu) = ts;
	while (state->losses_resumed < state->losses.count)
		state->losses.items[state->losses_resumed++].resume_ts = ts;
}

static void
note_loss(struct chunk_state *state, int32_t cpu)
{
	*TRACE_PUSH(state->losses) =
	    (struct loss){ cpu, *time_of(&state->last_times, (size_t)cpu), TRACE_NONE };
}

/* Comments, the headings of atrace and trace-cmd, and the rules around a task switch. */
static bool
is_decoration(struct trace_str text)
{
	struct trace_str rest = text;
	int32_t number;

	if (trace_scan_text(&rest, TRACE_STR("CPU ")) && trace_scan_int(&rest, &number))
		return trace_str_is(rest, " is empty");
	if (trace_scan_text(&rest, TRACE_STR("cpus=")) ||
	    trace_scan_text(&rest, TRACE_STR("version = ")))
		return trace_scan_int(&rest, &number) && rest.len == 0;
	return text.len == 0 || text.bytes[0] == '#' || trace_str_is(text, "TRACE:") ||
	    trace_str_starts_with(text, TRACE_STR("----------"));
}

/* Reads a line that holds no event. False if it is of no known kind. */
static bool
parse_other_line(struct trace_chunk *chunk, struct trace_str text)
{
	int32_t cpu;
	int64_t count;

	if (trace_ftrace_parse_loss(text, &cpu, &count)) {
		chunk->counts[TRACE_COUNT_LOST_EVENTS] += (uint64_t)TRACE_MAX(count, 1);
		note_loss(chunk->state, cpu);
	} else if (trace_ftrace_parse_late_start(text, &cpu)) {
		note_loss(chunk->state, cpu);
	} else if (trace_ftrace_parse_overwritten(text, &count)) {
		chunk->counts[TRACE_COUNT_LOST_EVENTS] += (uint64_t)count;
	} else {
		return is_decoration(text);
	}
	return true;
}

/* After free text it is more of that, or a frame of a stack; elsewhere it is damage. */
static void
skip_line(struct trace_chunk *chunk, uint64_t place, bool may_be_text)
{
	if (may_be_text)
		chunk->counts[TRACE_COUNT_FOREIGN_LINES]++;
	else
		trace_chunk_damage(
		    chunk, TRACE_COUNT_INVALID_LINES, place, "not a line of ftrace; skipped");
}

/* Only the function tracer may end a line with a name, and then it ends every line so. */
static bool
is_cut_in_name(const struct trace_chunk *chunk, const struct trace_ftrace_line *line)
{
	struct chunk_state *state = chunk->state;
	const char *end = line->name.bytes + line->name.len;

	if (end == chunk->text.bytes + chunk->text.len)
		return !state->had_bare_name;
	state->had_bare_name = *end == '\n' || *end == '\r';
	return false;
}

static void
parse_line(struct trace_chunk *chunk, struct trace_str text)
{
	struct chunk_state *state = chunk->state;
	struct trace_ftrace_line line;
	struct trace_graph_line call;
	bool is_comment = text.len > 0 && text.bytes[0] == '#';

	if (is_comment && trace_chunk_refuse_lone_return(chunk, text))
		return;
	if (is_comment && trace_str_starts_with(text, TRACE_STR("# tracer:")))
		state->header_line = chunk->lines;
	if (!is_comment && trace_ftrace_parse_line(text, &line)) {
		note_event(state, line.cpu, line.ts);
		if (is_cut_in_name(chunk, &line) ||
		    !trace_ftrace_add_event(&state->events, &line, &chunk->builder))
			trace_chunk_damage(chunk, TRACE_COUNT_INVALID_LINES, chunk->lines,
			    "cut or unknown form of %.*s; skipped", TRACE_STR_PRINT(line.name));
	} else if (trace_graph_parse_line(text, &call)) {
		note_event(state, TRACE_MAX(call.cpu, 0), call.ts);
		trace_ftrace_add_graph_line(&state->events, &call, &chunk->builder);
	} else if (parse_other_line(chunk, trace_str_trim(text))) {
		return;
	} else if (text.bytes + text.len == chunk->text.bytes + chunk->text.len) {
		/* A last line with no newline was cut, whatever came before it. */
		skip_line(chunk, chunk->lines, false);
	} else if (!state->has_events) {
		*TRACE_PUSH(state->lines_above) = chunk->lines;
	} else {
		skip_line(chunk, chunk->lines, state->events.ends_in_text);
	}
}

static void
parse_chunk(const void *context, struct trace_chunk *chunk)
{
	struct chunk_state *state = chunk->state;
	struct trace_str rest = chunk->text, text;

	(void)context;
	state->has_events = state->had_bare_name = false;
	state->header_line = 0;
	memset(state->events.recent, 0, sizeof(state->events.recent));
	state->last_times.count = state->lines_above.count = 0;
	state->losses.count = state->losses_resumed = 0;
	while (trace_str_line(&rest, &text)) {
		chunk->lines++;
		parse_line(chunk, text);
	}
}

/* A CPU's events went missing after its last one, or since the trace began. */
static void
add_gaps(struct trace_ftrace *reader, struct chunk_state *state, struct trace_builder *builder)
{
	for (size_t i = 0; i < state->losses.count; i++) {
		struct loss loss = state->losses.items[i];

		if (loss.ts == TRACE_NONE)
			loss.ts = *time_of(&reader->last_times, (size_t)loss.cpu);
		if (loss.ts == TRACE_NONE && reader->has_events)
			loss.ts = reader->first_ts;
		if (loss.ts != TRACE_NONE)
			trace_builder_cpu_gap(builder, loss.ts, loss.resume_ts, loss.cpu);
	}
	for (size_t cpu = 0; cpu < state->last_times.count; cpu++) {
		if (state->last_times.items[cpu] != TRACE_NONE)
			*time_of(&reader->last_times, cpu) = state->last_times.items[cpu];
	}
}

static int
commit_chunk(void *context, struct trace_chunk *chunk)
{
	struct trace_ftrace *reader = context;
	struct chunk_state *state = chunk->state;

	chunk->is_stalled &= !reader->is_converted;
	for (size_t i = 0; i < state->lines_above.count; i++) {
		uint64_t place = state->lines_above.items[i];
		/* If nothing below a header can be read, that is no log: it was the trace. */
		bool is_body =
		    !state->has_events && state->header_line > 0 && place > state->header_line;

		skip_line(chunk, place, reader->has_events ? reader->ends_in_text : !is_body);
	}
	if (state->has_events) {
		if (!reader->has_events)
			reader->first_ts = state->first_ts;
		reader->has_events = true;
		reader->ends_in_text = state->events.ends_in_text;
	}
	trace_ftrace_revise(&reader->history, &state->events.doubts, &chunk->builder);
	add_gaps(reader, state, &chunk->builder);
	trace_ftrace_threads_resolve(&reader->threads, &state->events.mentions, &chunk->builder);
	if (chunk->is_last || chunk->is_stalled)
		trace_ftrace_threads_flush_names(&reader->threads, &chunk->builder);
	trace_graph_lay_out(&reader->graph, &state->events.records, &reader->threads, chunk);
	return 0;
}

/* A line that tells of a loss stays with the next, which tells when the loss ended. */
static size_t
cut_chunk(void *context, struct trace_str text)
{
	size_t len = trace_chunk_cut_at_line(context, text);
	const char *newline = len > 0 ? memrchr(text.bytes, '\n', len - 1) : NULL;
	struct trace_str last =
	    trace_str_between(newline != NULL ? newline + 1 : text.bytes, text.bytes + len);
	int32_t cpu;
	int64_t count;

	if (trace_ftrace_parse_loss(last, &cpu, &count) ||
	    trace_ftrace_parse_late_start(last, &cpu))
		return len - last.len;
	return len;
}

static void
free_state(void *pointer)
{
	struct chunk_state *state = pointer;

	trace_mentions_free(&state->events.mentions);
	free(state->events.records.items);
	free(state->events.doubts.items);
	free(state->last_times.items);
	free(state->losses.items);
	free(state->lines_above.items);
}

static const struct trace_chunk_format format = { .cut = cut_chunk,
	.parse = parse_chunk,
	.commit = commit_chunk,
	.free_state = free_state,
	.state_bytes = sizeof(struct chunk_state),
	.counts_lines = true };

struct trace_ftrace *
trace_ftrace_new(const struct trace_map *named)
{
	struct trace_ftrace *reader = TRACE_NEW(struct trace_ftrace);

	reader->threads.named = named;
	return reader;
}

void
trace_ftrace_free(struct trace_ftrace *reader)
{
	if (reader == NULL)
		return;
	trace_ftrace_threads_free(&reader->threads);
	trace_graph_free(&reader->graph);
	free(reader->last_times.items);
	free_state(&reader->embedded);
	free(reader);
}

static int
read_text(struct trace_import *import, bool is_converted)
{
	struct trace_ftrace *reader = trace_ftrace_new(NULL);

	reader->is_converted = is_converted;

	int status = trace_chunks_read(import, &format, reader);

	trace_ftrace_free(reader);
	return status;
}

int
trace_ftrace_read(struct trace_import *import)
{
	return read_text(import, false);
}

int
trace_ftrace_read_converted(struct trace_import *import)
{
	return read_text(import, true);
}

void
trace_ftrace_parse_nothing(const void *context, struct trace_chunk *chunk)
{
	(void)context;
	(void)chunk;
}

void
trace_ftrace_take(
    struct trace_ftrace *reader, struct trace_chunk *host, struct trace_str lines, bool is_last)
{
	struct trace_chunk embedded = { .text = lines,
		.is_last = is_last,
		.state = &reader->embedded,
		.builder = host->builder };

	parse_chunk(reader, &embedded);
	commit_chunk(reader, &embedded);
	host->builder = embedded.builder;
	for (size_t i = 0; i < embedded.fault_count; i++)
		trace_chunk_damage(host, embedded.faults[i].kind, host->offset,
		    "after this place: %s", embedded.faults[i].what);
	for (enum trace_count kind = 0; kind < TRACE_COUNT_KINDS; kind++)
		host->counts[kind] += embedded.counts[kind];
}

bool
trace_ftrace_recognise(struct trace_str head)
{
	struct trace_ftrace_line line;
	struct trace_graph_line call;
	struct trace_str text;

	for (int above = 0; above < MAX_LINES_ABOVE && trace_str_line(&head, &text);) {
		if (trace_str_starts_with(text, TRACE_STR("# tracer: ")) ||
		    trace_ftrace_parse_line(text, &line) ||
		    (trace_find_near(text, '|') < text.len && trace_graph_parse_line(text, &call)))
			return true;
		above += !is_decoration(trace_str_trim(text));
	}
	return false;
}
