#include "import/strace/strace.h"

#include <inttypes.h>

#include "import/common/scan.h"
#include "import/strace/calls.h"

enum { MAX_HELD_LINES = 1 << 16, MAX_HELD_BYTES = 32 << 20, MAX_LINES_ABOVE = 100 };

struct parser {
	TRACE_ARRAY(struct strace_parsed) lines;
};

struct reader {
	struct trace_import *import;
	struct strace_calls calls;

	/* Batches whose tracks may still be blank; see tasks.h. */
	struct trace_batch *held, *last_held;
	uint64_t held_lines, held_bytes;
};

/* The traced program's output may lack a newline, and then precedes strace's on its line. */
static void
parse_line(struct trace_str text, struct strace_line *line)
{
	const struct trace_str mark = TRACE_STR("[pid ");

	trace_strace_parse_line(text, line);
	if (line->start != STRACE_NO_START)
		return;

	const char *start = memmem(text.bytes, text.len, mark.bytes, mark.len);
	struct strace_line later;

	if (start == NULL)
		return;
	trace_strace_parse_line(trace_str_between(start, text.bytes + text.len), &later);
	if (later.start != STRACE_NO_START)
		*line = later;
}

static void
parse_chunk(const void *context, struct trace_chunk *chunk)
{
	struct parser *parser = chunk->state;
	struct trace_str rest = chunk->text, text;
	bool has_returns = memchr(rest.bytes, '\r', rest.len) != NULL;

	(void)context;
	parser->lines.count = 0;
	while (trace_str_line(&rest, &text)) {
		struct strace_parsed *parsed = TRACE_PUSH(parser->lines);

		chunk->lines++;
		while (text.len > 0 && trace_is_space(text.bytes[text.len - 1]))
			text.len--;
		/* A program's progress bar has returns too, but strace's lines hold none. */
		if (has_returns && memmem(text.bytes, text.len, ") = ", 4) != NULL &&
		    trace_chunk_refuse_lone_return(chunk, text))
			text.len = 0;
		parse_line(text, &parsed->line);
		trace_strace_prepare(parsed, &chunk->builder);
	}
}

/* Whether a last line that has no newline lacks something that a whole one would have. */
static bool
is_cut(const struct strace_calls *calls, const struct strace_line *line)
{
	if (line->start == STRACE_NO_START && line->end == STRACE_NO_END)
		return line->arguments.len > 0 && calls->broken == NULL;
	return trace_strace_lacks_duration(calls, line) ||
	    (line->end == STRACE_RESULT && line->dur == TRACE_NONE &&
		memmem(line->result.bytes, line->result.len, " <", 2) != NULL);
}

static void
end_input(struct reader *reader, struct trace_chunk *chunk)
{
	struct strace_calls *calls = &reader->calls;

	trace_strace_end_calls(calls, reader->import, chunk);
	if (calls->has_calls && !calls->has_durations)
		trace_note(reader->import->diag,
		    "%s: the calls have no durations; strace -T records them",
		    reader->import->name);
	if (calls->clock == STRACE_EPOCH)
		trace_batch_add_control(
		    trace_builder_batch(&chunk->builder), TRACE_CONTROL_INPUT_END, TRACE_NONE)
		    ->origin = 0;
}

static void
hold(struct reader *reader, struct trace_chunk *chunk)
{
	struct trace_batch *batch = trace_builder_take(&chunk->builder);

	*(reader->held != NULL ? &reader->last_held->next : &reader->held) = batch;
	reader->last_held = batch;
	reader->held_lines += chunk->lines;
	reader->held_bytes += chunk->text.len;
}

/* Passes on the held batches. The chunk's own follows when the commit returns. */
static int
release(struct reader *reader, struct trace_chunk *chunk)
{
	struct trace_batch *held = reader->held;

	trace_strace_fill_tracks(&reader->calls.tasks, &chunk->builder);
	reader->held = NULL;
	reader->held_lines = reader->held_bytes = 0;
	return trace_stage_push_all(reader->import->next, held);
}

static int
commit_chunk(void *context, struct trace_chunk *chunk)
{
	struct reader *reader = context;
	struct strace_calls *calls = &reader->calls;
	struct parser *parser = chunk->state;
	bool lacks_newline = chunk->text.len > 0 && chunk->text.bytes[chunk->text.len - 1] != '\n';

	for (size_t i = 0; i < parser->lines.count; i++) {
		struct strace_parsed *parsed = &parser->lines.items[i];

		if (lacks_newline && i + 1 == parser->lines.count && is_cut(calls, &parsed->line))
			trace_chunk_damage(chunk, TRACE_COUNT_CUT_INPUTS, i + 1,
			    "skipped this line: it is cut short");
		else
			trace_strace_add_line(
			    calls, parsed, chunk->lines_before + i + 1, reader->import, chunk);
	}
	if (chunk->is_last)
		end_input(reader, chunk);
	trace_arena_keep(trace_builder_batch(&chunk->builder)->arena,
	    trace_builder_batch(&calls->tasks.memory)->arena);
	if (chunk->is_last || chunk->is_stalled || !trace_strace_is_unsure(&calls->tasks) ||
	    reader->held_lines >= MAX_HELD_LINES || reader->held_bytes >= MAX_HELD_BYTES)
		return release(reader, chunk);
	hold(reader, chunk);
	return 0;
}

static void
free_parser(void *state)
{
	free(((struct parser *)state)->lines.items);
}

/* strace -ff -o NAME writes NAME.PID for each task, and no pid in it. */
static int32_t
tid_in_name(const char *name)
{
	const char *dot = strrchr(name, '.');
	struct trace_str rest = trace_str_of(dot != NULL ? dot + 1 : "");
	int32_t tid;

	return trace_scan_int(&rest, &tid) && rest.len == 0 && tid > 0 ? tid : 0;
}

int
trace_strace_read(struct trace_import *import)
{
	static const struct trace_chunk_format format = { .cut = trace_chunk_cut_at_line,
		.parse = parse_chunk,
		.commit = commit_chunk,
		.free_state = free_parser,
		.state_bytes = sizeof(struct parser),
		.counts_lines = true };
	struct reader reader = { .import = import,
		.calls.tasks.default_tid = tid_in_name(import->name) };
	int status = trace_chunks_read(import, &format, &reader);

	trace_batch_free(reader.held);
	trace_strace_free_tasks(&reader.calls.tasks);
	return status;
}

/*
 * Source code has lines like `f(x) = 1` too, so one call alone must have a time, a pid or a
 * duration.
 */
bool
trace_strace_recognise(struct trace_str head)
{
	struct strace_line line;
	struct trace_str text;
	size_t own = 0, others = 0;

	while (others < MAX_LINES_ABOVE && trace_str_line(&head, &text)) {
		trace_strace_parse_line(text, &line);

		int columns =
		    (line.tid != 0) + (line.clock != STRACE_NO_CLOCK) + (line.dur != TRACE_NONE);
		bool is_broken = line.start <= STRACE_RESUMED && line.end == STRACE_NO_END;

		/* A first line that is cut after a number would else pass for a folded stack. */
		if (is_broken && head.len == 0 && others == 0 && line.start != STRACE_NO_START &&
		    line.clock != STRACE_NO_CLOCK)
			return true;
		if (line.start == STRACE_NO_START || (is_broken && columns < 2))
			others += trace_str_trim(text).len > 0;
		else if (line.start != STRACE_REMARK && (columns > 0 || ++own > others + 2))
			return true;
	}
	return own > others;
}
