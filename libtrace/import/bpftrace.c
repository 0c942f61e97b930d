/*
 * An entry of `@us[kstack, ustack, comm] = sum(...)` looks like this, with each leaf first:
 *
 *	@us[
 *	    schedule+44
 *	    do_syscall_64+91
 *	,
 *	    read+20
 *	    main+31
 *	, bash]: 1200
 *
 * The lines that start with a comma or a bracket hold the other keys, in the script's order. Frames
 * are not always indented.
 */
#include "import/bpftrace.h"

#include <ctype.h>

#include "import/common/scan.h"
#include "import/common/stack_faults.h"
#include "model/samples.h"
#include "model/unit.h"

enum { MAX_FRAMES_BYTES = 8 << 20, MAX_LINES_ABOVE = 1000 };

struct frame {
	struct trace_str name, file;
	uint32_t line;
	uint64_t address; /* 0 if it is not shown */
	bool starts_stack;
};

struct parser {
	struct trace_frames frames;
	uint64_t too_deep_line;

	/* The entry that is open. */
	uint64_t first_line; /* in the chunk; 0 if none is open */
	struct trace_buf event, keys;
	TRACE_ARRAY(struct frame) stacks; /* the frames of all its stacks */
	bool follows_key, has_empty_stack;
	TRACE_ARRAY(const struct trace_label *) chain;
};

/* Takes "@NAME[". */
static bool
scan_map(struct trace_str *rest, struct trace_str *name)
{
	struct trace_str ahead = *rest;

	trace_scan_spaces(&ahead);
	if (!trace_scan_char(&ahead, '@'))
		return false;
	*name = (struct trace_str){ ahead.bytes, 0 };
	while (name->len < ahead.len &&
	    (isalnum((uint8_t)ahead.bytes[name->len]) || ahead.bytes[name->len] == '_'))
		name->len++;
	ahead = trace_str_after(ahead, name->len);
	if (!trace_scan_char(&ahead, '['))
		return false;
	*rest = ahead;
	return true;
}

/* Takes "]: VALUE" from the end of a line. */
static bool
take_value(struct trace_str *line, struct trace_str *value)
{
	for (size_t len = line->len; len >= 2; len--) {
		if (line->bytes[len - 1] == ':' && line->bytes[len - 2] == ']') {
			*value = trace_str_trim(trace_str_after(*line, len));
			line->len = len - 2;
			return true;
		}
	}
	return false;
}

/* Takes a number, and the separator before it, from the end of text. */
static bool
take_last_number(struct trace_str *text, char separator, uint64_t *number)
{
	const char *at = memrchr(text->bytes, separator, text->len);

	if (at == NULL || at == text->bytes ||
	    !trace_parse_unsigned(trace_str_between(at + 1, text->bytes + text->len), 10, number))
		return false;
	*text = trace_str_between(text->bytes, at);
	return true;
}

/* Takes "@FILE:LINE" from the end of a frame. */
static void
take_source(struct frame *frame)
{
	struct trace_str rest = frame->name;
	uint64_t line;

	if (!take_last_number(&rest, ':', &line))
		return;

	const char *at = memrchr(rest.bytes, '@', rest.len);

	if (at != NULL && at != rest.bytes && line <= UINT32_MAX) {
		frame->name = trace_str_between(rest.bytes, at);
		frame->file = trace_str_between(at + 1, rest.bytes + rest.len);
		frame->line = (uint32_t)line;
	}
}

/* Takes " (MODULE)" from the end of a frame. A parameter list has no space before it. */
static void
take_module(struct trace_str *text)
{
	for (size_t len = text->len; len >= 3 && text->bytes[text->len - 1] == ')'; len--) {
		if (memcmp(text->bytes + len - 3, " (", 2) == 0 &&
		    trace_is_one_of(text->bytes[len - 1], "/[")) {
			text->len = len - 3;
			return;
		}
	}
}

/* "symbol+12", "0x7f12", or in perf mode "\t7f12 symbol+12 (module)"; in raw mode "7f12". */
static struct frame
parse_frame(struct trace_str line)
{
	struct frame frame = { .name = trace_str_trim(line) };
	struct trace_str rest = frame.name, word = trace_scan_word(&rest);
	uint64_t number;

	if ((line.bytes[0] == '\t' || rest.len == 0) && trace_parse_unsigned(word, 16, &number)) {
		frame.address = number;
		if (rest.len > 0)
			frame.name = trace_str_trim(rest);
	}
	trace_scan_text(&frame.name, TRACE_STR("[inlined] "));
	take_module(&frame.name);
	take_source(&frame);
	take_last_number(&frame.name, '+', &number);
	return frame;
}

static bool
is_frame_line(struct trace_str line)
{
	line = trace_str_trim(line);
	return line.len > 0 && !trace_is_one_of(line.bytes[0], ",])@");
}

/* Nothing marks a stack as the kernel's, but its root is one of the kernel's entry points. */
static bool
is_kernel_root(const struct frame *root)
{
	static const char *const entries[] = { "entry_", "asm_", "ret_from_", "el0", "el1",
		"do_syscall_", "system_call", "secondary_start", "__secondary_switched",
		"common_startup_", "page_fault", "async_page_fault", "apic_timer_interrupt" };

	for (size_t i = 0; i < TRACE_COUNT_OF(entries); i++) {
		if (trace_str_starts_with(root->name, trace_str_of(entries[i])))
			return true;
	}
	return root->address >> 48 == 0xffff;
}

/* Where the chain starts: at the last stack if that is the kernel's, which user code called. */
static size_t
find_leaf(const struct parser *parser)
{
	const struct frame *frames = parser->stacks.items;
	size_t last = parser->stacks.count - 1;

	while (!frames[last].starts_stack)
		last--;
	return last > 0 && is_kernel_root(&frames[parser->stacks.count - 1]) &&
		!is_kernel_root(&frames[last - 1])
	    ? last
	    : 0;
}

static void
add_sample(struct trace_chunk *chunk, int64_t value)
{
	struct parser *parser = chunk->state;
	struct trace_builder *builder = &chunk->builder;
	struct trace_str event =
	    parser->event.len > 0 ? trace_buf_str(&parser->event) : TRACE_NO_STR;
	size_t count = parser->stacks.count, leaf = count > 0 ? find_leaf(parser) : 0;

	parser->chain.count = 0;
	for (size_t i = 0; i < count; i++) {
		*TRACE_PUSH(parser->chain) = trace_builder_label(&parser->frames.builder,
		    &(struct trace_label_spec){
			.name = parser->stacks.items[(leaf + i) % count].name, .cat = event });
	}

	struct trace_event *sample =
	    trace_builder_chain_sample(builder, &parser->frames, parser->chain.items, count, event);

	if (count > 0 && parser->stacks.items[leaf].file.bytes != NULL) {
		const struct frame *frame = &parser->stacks.items[leaf];

		sample->label = trace_builder_label(builder,
		    &(struct trace_label_spec){ .name = frame->name,
			.cat = event,
			.file = frame->file,
			.line = frame->line });
	}
	sample->track = trace_builder_named_thread(
	    builder, TRACE_NO_TASK, TRACE_NO_TASK, -1, trace_buf_str(&parser->keys));
	sample->self = sample->count = value;
}

/* Gathers the keys that are no stacks. On a line of its own entry, an empty key is an empty stack.
 */
static void
add_keys(struct parser *parser, struct trace_str text)
{
	parser->has_empty_stack |= text.len == 0 || trace_str_trim(text).len < text.len;
	for (struct trace_str key; trace_str_split(&text, ',', &key);) {
		/* A tuple has parentheses around its members. */
		key = trace_str_trim(key);
		if (trace_str_is(key, "(") || trace_str_is(key, ")"))
			key.len = 0;
		parser->has_empty_stack |= key.len == 0;
		if (key.len > 0 && parser->keys.len > 0)
			trace_buf_puts(&parser->keys, ", ");
		trace_buf_put_str(&parser->keys, key);
	}
	parser->follows_key = true;
}

static void
end_entry(struct trace_chunk *chunk, struct trace_str value)
{
	struct parser *parser = chunk->state;
	int64_t number;

	if (parser->stacks.count == 0 && !parser->has_empty_stack)
		chunk->counts[TRACE_COUNT_FOREIGN_LINES]++;
	else if (!trace_parse_integer(value, &number) || number < 0)
		trace_chunk_damage(chunk, TRACE_COUNT_INVALID_EVENTS, chunk->lines,
		    "skipped this stack: its value is not a count or sum of 0 or more");
	else if (parser->stacks.count > TRACE_MAX_DEPTH)
		parser->too_deep_line = parser->first_line;
	else
		add_sample(chunk, number);
	parser->first_line = 0;
}

static void
drop_open_entry(struct trace_chunk *chunk)
{
	struct parser *parser = chunk->state;

	if (parser->first_line != 0)
		trace_chunk_damage(chunk, TRACE_COUNT_INVALID_EVENTS, parser->first_line,
		    "skipped this stack: it is cut short before its \"]: value\"");
	parser->first_line = 0;
}

static void
begin_entry(struct trace_chunk *chunk, struct trace_str map)
{
	struct parser *parser = chunk->state;

	drop_open_entry(chunk);
	parser->first_line = chunk->lines;
	parser->event.len = parser->keys.len = parser->stacks.count = 0;
	parser->has_empty_stack = false;
	trace_buf_put_event_name(&parser->event, map, TRACE_UNIT_COUNT);
}

static void
parse_line(struct trace_chunk *chunk, struct trace_str line)
{
	struct parser *parser = chunk->state;
	struct trace_str map, value;

	if (scan_map(&line, &map)) {
		begin_entry(chunk, map);
	} else if (trace_str_trim(line).len == 0) {
		return;
	} else if (parser->first_line == 0) {
		/* Any other text may be the script's own. */
		if (trace_str_starts_with(line, TRACE_STR("]: ")) || trace_str_is(line, "@"))
			trace_chunk_damage(chunk, TRACE_COUNT_INVALID_EVENTS, chunk->lines,
			    "skipped a stack that has no \"@name[\" before it");
		else
			chunk->counts[TRACE_COUNT_FOREIGN_LINES]++;
		return;
	} else if (is_frame_line(line)) {
		struct frame frame = parse_frame(line);

		frame.starts_stack = parser->follows_key;
		parser->follows_key = false;
		if (parser->stacks.count <= TRACE_MAX_DEPTH)
			*TRACE_PUSH(parser->stacks) = frame;
		return;
	}

	bool ends_entry = take_value(&line, &value);

	add_keys(parser, line);
	if (ends_entry)
		end_entry(chunk, value);
}

static void
parse_chunk(const void *context, struct trace_chunk *chunk)
{
	struct parser *parser = chunk->state;
	struct trace_str rest = chunk->text, line;

	(void)context;
	trace_frames_trim(&parser->frames, MAX_FRAMES_BYTES);
	parser->too_deep_line = 0;
	while (trace_str_line(&rest, &line)) {
		chunk->lines++;
		if (!trace_chunk_refuse_lone_return(chunk, line))
			parse_line(chunk, line);
	}
	drop_open_entry(chunk);
}

/* Cuts before the entry that is still open, or else after the last line. */
static size_t
cut_chunk(void *context, struct trace_str text)
{
	size_t whole = trace_chunk_cut_at_line(context, text);

	for (size_t end = whole, start; end > 0; end = start) {
		start = trace_chunk_cut_at_line(context, (struct trace_str){ text.bytes, end - 1 });

		struct trace_str line = { text.bytes + start, end - start }, part;

		if (!is_frame_line(line) && take_value(&line, &part))
			break;
		if (scan_map(&line, &part))
			return start;
	}
	return whole;
}

static int
commit_chunk(void *context, struct trace_chunk *chunk)
{
	const struct parser *parser = chunk->state;

	if (parser->too_deep_line == 0)
		return 0;
	return trace_fail_too_deep(context, chunk->lines_before + parser->too_deep_line);
}

static void
free_parser(void *state)
{
	struct parser *parser = state;

	trace_frames_free(&parser->frames);
	trace_buf_free(&parser->event);
	trace_buf_free(&parser->keys);
	free(parser->stacks.items);
	free((void *)parser->chain.items);
}

int
trace_bpftrace_read(struct trace_import *import)
{
	static const struct trace_chunk_format format = { .cut = cut_chunk,
		.parse = parse_chunk,
		.commit = commit_chunk,
		.free_state = free_parser,
		.state_bytes = sizeof(struct parser),
		.counts_lines = true };

	return trace_chunks_read(import, &format, import);
}

/* An entry that goes on in a frame. Other maps, and the script's own output, may precede it. */
bool
trace_bpftrace_recognise(struct trace_str head)
{
	struct trace_str line, part;
	bool is_open = false;

	if (memchr(head.bytes, '@', head.len) == NULL)
		return false;
	for (int above = 0; above < MAX_LINES_ABOVE && trace_str_line(&head, &line);) {
		if (is_open && is_frame_line(line))
			return true;

		bool is_entry = scan_map(&line, &part);

		is_open = is_entry && !take_value(&line, &part);
		above += !is_entry;
	}
	return false;
}
