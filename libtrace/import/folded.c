#include "import/folded.h"

#include <inttypes.h>

#include "base/limits.h"
#include "import/common/scan.h"
#include "import/common/stack_faults.h"
#include "model/samples.h"
#include "stream/folded.h"

enum { MAX_FRAMES_BYTES = 8 << 20 };

enum line_kind { LINE_STACK, LINE_COMMENT, LINE_WITH_COMMA, LINE_INVALID };

struct folded_line {
	struct trace_str stack;
	int64_t count;
	bool is_rounded;
};

/* A frame of the line before. */
struct caller {
	size_t end; /* in its text, past the semicolon */
	const struct trace_stack *stack;
};

struct parser {
	struct trace_frames frames;
	/* Of the chunk: */
	struct trace_str last_stack;
	TRACE_ARRAY(struct caller) callers;
	uint64_t rounded_counts;
	uint64_t too_deep_line;
};

struct reader {
	struct trace_import *import;
	uint64_t rounded_counts;
	uint64_t first_stack; /* its offset: what precedes it is someone's log */
};

static bool
parse_count(struct trace_str text, struct folded_line *parsed)
{
	int64_t millionths;

	parsed->is_rounded = false;
	if (text.len == 0 || text.bytes[0] == '-')
		return false;
	if (trace_parse_integer(text, &parsed->count))
		return true;
	parsed->is_rounded = trace_parse_decimal(text, 6, &millionths) && millionths % 1000000 != 0;
	return trace_parse_decimal(text, 0, &parsed->count);
}

/* 1,500 may be one and a half or fifteen hundred. */
static bool
is_number_with_comma(struct trace_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		if (!trace_is_one_of(text.bytes[i], "0123456789.,"))
			return false;
	}
	return text.len > 2 && memchr(text.bytes + 1, ',', text.len - 2) != NULL;
}

static bool
has_calls(struct trace_str line)
{
	return memchr(line.bytes, ';', line.len) != NULL;
}

static enum line_kind
parse_line(struct trace_str line, struct folded_line *parsed)
{
	struct trace_str text = trace_str_trim(line);
	const char *end = text.bytes + text.len, *count = end;

	while (count > line.bytes && !trace_is_space(count[-1]))
		count--;

	bool has_count = count > line.bytes && parse_count(trace_str_between(count, end), parsed);
	bool has_comment_mark = trace_str_starts_with(text, TRACE_STR("#")) ||
	    trace_str_starts_with(text, TRACE_STR("//"));

	if (text.len == 0 || (has_count ? trace_folded_is_comment(line) : has_comment_mark))
		return LINE_COMMENT;
	parsed->stack = trace_str_trim(trace_str_between(line.bytes, count));
	if (has_count)
		return LINE_STACK;
	return has_calls(text) && is_number_with_comma(trace_str_between(count, end))
	    ? LINE_WITH_COMMA
	    : LINE_INVALID;
}

bool
trace_folded_recognise(struct trace_str head)
{
	size_t counts[LINE_INVALID + 1] = { 0 };
	bool is_cut = head.len >= TRACE_HEAD_BYTES, shows_calls = false;
	struct folded_line parsed;
	struct trace_str line;

	/* JSON that is cut after a number would pass for a stack and its count. */
	if (memchr(head.bytes, '\0', head.len) != NULL ||
	    trace_str_starts_with(head, TRACE_STR("{\"")))
		return false;
	while (trace_str_line(&head, &line)) {
		enum line_kind kind = parse_line(line, &parsed);
		/* The head may end within a line, even the first. JSON has such lines too. */
		bool is_long_stack = is_cut && head.len == 0 && line.len > TRACE_HEAD_BYTES / 2 &&
		    has_calls(line) && trace_str_trim(line).bytes[0] != '{';

		if (kind == LINE_WITH_COMMA || is_long_stack)
			kind = LINE_STACK;
		counts[kind] += kind != LINE_INVALID || head.len > 0;
		shows_calls |= kind == LINE_STACK && has_calls(line);
	}
	/* Any text may end a line in a number, so without a semicolon every line has to. */
	return counts[LINE_STACK] > 0 &&
	    counts[LINE_INVALID] <= (shows_calls ? counts[LINE_STACK] + 2 : 0);
}

/* Lines are usually sorted. Takes from *text the frames that it shares with the line before. */
static const struct trace_stack *
take_shared_frames(struct parser *parser, struct trace_str *text)
{
	size_t shared = trace_str_shared(*text, parser->last_stack);

	parser->last_stack = *text;
	for (; parser->callers.count > 0; parser->callers.count--) {
		const struct caller *caller = &parser->callers.items[parser->callers.count - 1];

		if (caller->end <= shared) {
			*text = trace_str_after(*text, caller->end);
			return caller->stack;
		}
	}
	return NULL;
}

static void
add_sample(struct trace_chunk *chunk, struct folded_line line)
{
	struct parser *parser = chunk->state;
	const struct trace_stack *stack = take_shared_frames(parser, &line.stack);
	struct trace_str name;

	while (trace_str_split(&line.stack, ';', &name)) {
		if (stack != NULL && stack->depth + 1 == TRACE_MAX_DEPTH) {
			parser->too_deep_line = chunk->lines;
			return;
		}
		stack = trace_frames_call(&parser->frames, stack, name, TRACE_NO_STR);
		*TRACE_PUSH(parser->callers) =
		    (struct caller){ (size_t)(name.bytes - parser->last_stack.bytes) + name.len + 1,
			    stack };
	}

	struct trace_event *sample =
	    trace_builder_sample(&chunk->builder, &parser->frames, stack, TRACE_NO_STR);

	sample->track = trace_builder_thread(&chunk->builder, TRACE_NO_TASK, TRACE_NO_TASK, -1);
	sample->self = sample->count = line.count;
	parser->rounded_counts += line.is_rounded;
}

static void
parse_chunk(const void *context, struct trace_chunk *chunk)
{
	const struct reader *reader = context;
	struct parser *parser = chunk->state;
	struct trace_str rest = chunk->text, line;
	struct folded_line parsed;

	trace_frames_trim(&parser->frames, MAX_FRAMES_BYTES);
	parser->rounded_counts = parser->too_deep_line = 0;
	parser->last_stack = TRACE_NO_STR;
	while (trace_str_line(&rest, &line)) {
		enum line_kind kind = parse_line(line, &parsed);

		chunk->lines++;
		if (trace_chunk_refuse_lone_return(chunk, line))
			continue;
		if (kind == LINE_STACK)
			add_sample(chunk, parsed);
		else if (kind == LINE_WITH_COMMA)
			trace_chunk_reject_line(chunk, line, 0,
			    "its count has a comma; write it in the C locale, with LC_ALL=C");
		else if (kind == LINE_INVALID)
			trace_chunk_reject_line(
			    chunk, line, reader->first_stack, "it does not end in a count");
	}
}

static int
commit_chunk(void *context, struct trace_chunk *chunk)
{
	struct reader *reader = context;
	const struct parser *parser = chunk->state;

	reader->rounded_counts += parser->rounded_counts;
	if (parser->too_deep_line == 0)
		return 0;
	return trace_fail_too_deep(reader->import, chunk->lines_before + parser->too_deep_line);
}

static void
free_parser(void *state)
{
	struct parser *parser = state;

	trace_frames_free(&parser->frames);
	free(parser->callers.items);
}

/* A log line may end in a number too. It gives itself away only by having no kin. */
static void
note_stray_root(struct trace_import *import, struct trace_str root, struct trace_str rest)
{
	if (has_calls(root) || memchr(root.bytes, ' ', root.len) == NULL || !has_calls(rest) ||
	    memmem(rest.bytes, rest.len, root.bytes, root.len) != NULL)
		return;
	trace_note(import->diag,
	    "%s: \"%.*s\" is read as a stack; if it is a log line, put # before it", import->name,
	    TRACE_STR_PRINT(root));
}

/* One that is too long for the head starts where the head's last line does. */
static size_t
find_first_stack(struct trace_import *import, struct trace_str head)
{
	struct folded_line parsed;

	for (struct trace_str rest = head, line; trace_str_line(&rest, &line);) {
		if (parse_line(line, &parsed) == LINE_STACK)
			note_stray_root(import, parsed.stack, rest);
		else if (rest.len > 0 || line.len <= TRACE_HEAD_BYTES / 2)
			continue;
		return (size_t)(line.bytes - head.bytes);
	}
	return 0;
}

int
trace_folded_read(struct trace_import *import)
{
	static const struct trace_chunk_format format = { .cut = trace_chunk_cut_at_line,
		.parse = parse_chunk,
		.commit = commit_chunk,
		.free_state = free_parser,
		.state_bytes = sizeof(struct parser),
		.counts_lines = true };
	struct reader reader = { .import = import };
	struct trace_str head;

	if (trace_source_peek(import->source, 1, &head) < 0)
		return -1;
	reader.first_stack = trace_source_offset(import->source) + find_first_stack(import, head);
	if (trace_chunks_read(import, &format, &reader) < 0)
		return -1;
	if (reader.rounded_counts > 0)
		trace_note(import->diag,
		    "%s: %" PRIu64
		    " fractional counts were rounded; scale them up to keep more digits",
		    import->name, reader.rounded_counts);
	return 0;
}
