/* `perf script` text: a header line for each sample, and then its frames, the leaf first. */
#include <stdalign.h>

#include "base/vector.h"
#include "base/workers.h"
#include "import/common/scan.h"
#include "import/common/sched_text.h"
#include "import/common/stack_faults.h"
#include "import/perf/perf.h"
#include "import/perf/script_line.h"
#include "import/perf/switches.h"
#include "model/value.h"
#include "symbols/symbols.h"

enum { MAX_FRAMES_BYTES = 16 << 20, LINES_AT_ONCE = 64 };

/* What the start of the input shows of its fields. */
struct layout {
	bool is_perf;
	enum trace_perf_anchor anchor; /* that every header has */
	uint64_t first_sample;         /* its offset: what precedes it is someone's log */
};

/*
 * A chunk borrows these only while it is parsed. More chunks than threads are under way, and
 * each further copy would have to be filled, and would crowd the processor's cache.
 */
struct shared_frames {
	/* Its shortcuts lead from lines to labels. No two share a cache line. */
	alignas(128) struct trace_frames frames;
	atomic_bool is_lent;
};

struct reader {
	struct trace_import *import;
	struct layout layout;
	struct shared_frames *pool; /* TRACE_MAX_THREADS of them */
};

struct parser {
	const struct layout *layout;
	struct trace_chunk *chunk;
	struct trace_frames *frames;
	struct trace_buf scratch;
	uint64_t too_deep_line;

	/* The sample being read. */
	bool is_open;
	struct trace_perf_header header;
	const struct trace_track *track;
	uint64_t event_hash;
	TRACE_ARRAY(const struct trace_label *) chain;

	bool had_chain; /* the sample before, in this chunk */

	struct trace_perf_recents recents;
	struct trace_map named_threads; /* in this chunk, for scheduler events */
};

/* A frame of a call chain: an indented address. Tabs may have become spaces. */
static bool
parse_chain_line(struct trace_str line, struct trace_perf_frame *frame)
{
	struct trace_perf_header header;

	if (line.len == 0 || !trace_is_space(line.bytes[0]) || !trace_perf_parse_frame(line, frame))
		return false;
	/* Samples with no chain indent their comm, which may look like an address: "dd". */
	return line.bytes[0] == '\t' ||
	    trace_perf_parse_header(line, &header) == TRACE_PERF_NO_ANCHOR ||
	    (header.tid == TRACE_NO_TASK && header.ts == TRACE_NONE);
}

/* Whether the first word is padded as perf pads an address. */
static bool
is_padded(struct trace_str text)
{
	const char *start = text.bytes;

	trace_scan_char(&text, '\t');
	trace_scan_spaces(&text);
	trace_scan_word(&text);
	return text.bytes - start >= TRACE_PERF_ADDRESS_COLUMNS;
}

/* The one frame that ends the header of a sample with no chain, where a payload might be. */
static bool
parse_lone_frame(struct trace_str rest, struct trace_perf_frame *frame)
{
	return rest.len > 0 && trace_perf_parse_frame(rest, frame) &&
	    (frame->library.bytes != NULL || is_padded(rest));
}

/* Any indented text may start with "a" or "1", so this takes two of perf's three habits. */
static bool
is_sure_frame(struct trace_str line, const struct trace_perf_frame *frame)
{
	return (line.bytes[0] == '\t') + is_padded(line) + (frame->library.bytes != NULL) >= 2;
}

static bool
is_comment(struct trace_str line)
{
	return trace_str_is(line, "#") || trace_str_starts_with(line, TRACE_STR("# "));
}

/* Whether a header with no chain below it can only be perf's, and not ftrace's or a log's. */
static bool
stands_alone(enum trace_perf_anchor anchor, const struct trace_perf_header *header)
{
	struct trace_perf_frame frame;

	if (anchor == TRACE_PERF_NO_ANCHOR)
		return false;
	/* ftrace joins the tid to the comm, so its lines have a CPU and seem to have no tid. */
	if (parse_lone_frame(header->rest, &frame))
		return header->tid != TRACE_NO_TASK || (header->cpu < 0 && is_padded(header->rest));
	return anchor == TRACE_PERF_BY_TIME && header->tid != TRACE_NO_TASK &&
	    (header->event.len > 0 || trace_perf_is_record(header->rest));
}

static struct layout
layout_of(struct trace_str head)
{
	struct layout layout = { 0 };
	struct trace_perf_header header;
	struct trace_perf_frame frame;
	bool follows_frame = false, is_first = true;

	for (struct trace_str rest = head, line; trace_str_line(&rest, &line);) {
		if (parse_chain_line(line, &frame)) {
			layout.is_perf = is_sure_frame(line, &frame);
			/* A text that starts within a chain shows its layout by the next. */
			follows_frame |= is_first;
			if (layout.is_perf && !follows_frame)
				break;
		} else if (!is_comment(line)) {
			layout.anchor = trace_perf_parse_header(line, &header);
			layout.first_sample = (uint64_t)(line.bytes - head.bytes);
			follows_frame = is_first = false;
			if (stands_alone(layout.anchor, &header))
				return (struct layout){ true, layout.anchor, layout.first_sample };
		}
	}
	return layout.is_perf ? layout : (struct layout){ .anchor = TRACE_PERF_BY_TIME };
}

bool
trace_perf_script_recognise(struct trace_str head)
{
	return layout_of(head).is_perf;
}

/* Cuts after the last blank line, or before the last header if that is later. */
static size_t
cut_between_samples(void *context, struct trace_str text)
{
	const struct reader *reader = context;
	struct trace_perf_header header;

	for (size_t end = trace_chunk_cut_at_line(NULL, text); end > 0;) {
		size_t start =
		    trace_chunk_cut_at_line(NULL, (struct trace_str){ text.bytes, end - 1 });
		struct trace_str line = { text.bytes + start, end - start - 1 };

		if (trace_str_trim(line).len == 0)
			return end;
		if (line.bytes[0] != '\t' &&
		    trace_perf_parse_header(line, &header) >=
			TRACE_MAX(reader->layout.anchor, TRACE_PERF_BY_EVENT))
			return start;
		end = start;
	}
	return 0;
}

static const struct trace_label *
label_of(struct parser *parser, struct trace_perf_frame frame)
{
	struct trace_label_spec spec = { .name = frame.symbol, .cat = parser->header.event };

	if (frame.symbol.len == 0) {
		parser->scratch.len = 0;
		trace_buf_put_library(
		    &parser->scratch, frame.library.len > 0 ? frame.library : TRACE_STR("unknown"));
		spec.name = trace_buf_str(&parser->scratch);
	}
	return trace_builder_label(&parser->frames->builder, &spec);
}

static const struct trace_track *
track_of(struct parser *parser, const struct trace_perf_header *header)
{
	return trace_builder_named_thread(
	    &parser->chunk->builder, header->pid, header->tid, header->cpu, header->comm);
}

static const struct trace_text *
args_of_payload(struct parser *parser, struct trace_str payload)
{
	struct trace_buf *args = &parser->scratch;

	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	trace_value_put_string(args, TRACE_STR("payload"));
	trace_value_put_string(args, payload);
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	return trace_builder_value(&parser->chunk->builder, trace_buf_str(args));
}

static void
close_sample(struct parser *parser)
{
	const struct trace_perf_header *header = &parser->header;
	struct trace_perf_frame frame;

	/* Otherwise the header may point into the text of an earlier chunk. */
	if (!parser->is_open)
		return;

	struct trace_str payload = trace_str_trim(header->rest);

	parser->is_open = false;
	parser->had_chain = parser->chain.count > 0;
	if (parser->chain.count > TRACE_MAX_DEPTH) {
		parser->too_deep_line = parser->chunk->lines;
		return;
	}
	if (parser->chain.count == 0 && parse_lone_frame(header->rest, &frame)) {
		*TRACE_PUSH(parser->chain) = label_of(parser, frame);
		payload.len = 0;
	}

	struct trace_event *sample = trace_builder_chain_sample(&parser->chunk->builder,
	    parser->frames, parser->chain.items, parser->chain.count, header->event);

	sample->ts = header->ts != TRACE_NONE ? header->ts : 0;
	sample->self = header->period;
	sample->track = parser->track;
	if (payload.len > 0)
		sample->args = args_of_payload(parser, payload);
}

static void
name_thread(struct parser *parser, int32_t pid, int32_t tid, struct trace_str name)
{
	struct trace_builder *builder = &parser->chunk->builder;
	uint64_t key =
	    trace_hash_mix(trace_hash_mix(trace_hash(name), (uint64_t)pid), (uint64_t)tid);

	if (trace_map_put(&parser->named_threads, key)->number++ == 0)
		trace_perf_name_thread(builder, pid, tid, name);
}

static void
read_sched_tracepoint(struct parser *parser, enum trace_perf_tracepoint kind)
{
	const struct trace_perf_header *header = &parser->header;
	struct trace_builder *builder = &parser->chunk->builder;
	struct trace_str payload = trace_str_trim(header->rest), name;
	struct trace_waking waking = { .waker_tid = header->tid };
	struct trace_switch_text text;

	if (kind == TRACE_PERF_SWITCH && trace_parse_switch(payload, &text)) {
		trace_builder_switch(builder, header->ts, header->cpu, text.change);
		name_thread(parser, header->pid, text.change.prev_tid, text.prev_name);
		name_thread(parser, TRACE_NO_TASK, text.change.next_tid, text.next_name);
	} else if (kind == TRACE_PERF_WAKING && trace_parse_waking(payload, &waking.tid, &name)) {
		trace_builder_waking(builder, header->ts, header->cpu, waking);
		name_thread(parser, TRACE_NO_TASK, waking.tid, name);
	}
}

/* "OUT preempt  next pid/tid: 5/6", or as little as "IN". */
static void
read_switch_record(struct parser *parser, struct trace_str text)
{
	const struct trace_perf_header *header = &parser->header;
	struct trace_perf_switch side = { .tid = header->tid, .other_tid = TRACE_TID_UNKNOWN };
	const char *slash = memrchr(text.bytes, '/', text.len);

	if (slash != NULL) {
		struct trace_str other = trace_str_between(slash + 1, text.bytes + text.len);

		trace_scan_int(&other, &side.other_tid);
	}
	side.is_out = trace_scan_text(&text, TRACE_STR("OUT"));
	side.is_preempted = trace_scan_text(&text, TRACE_STR(" preempt"));
	trace_builder_switch(
	    &parser->chunk->builder, header->ts, header->cpu, trace_switch_of_perf(side));
	name_thread(parser, header->pid, header->tid, header->comm);
}

static void
read_record(struct parser *parser, struct trace_str text)
{
	int64_t lost;

	text = trace_str_after(trace_str_trim(text), strlen("PERF_RECORD_"));

	struct trace_str type = trace_scan_word(&text);

	trace_scan_spaces(&text);
	if (trace_str_is(type, "LOST") && trace_scan_text(&text, TRACE_STR("lost ")) &&
	    trace_scan_digits(&text, &lost))
		parser->chunk->counts[TRACE_COUNT_LOST_SAMPLES] += (uint64_t)lost;
	if (trace_str_starts_with(type, TRACE_STR("SWITCH")) && parser->header.ts != TRACE_NONE)
		read_switch_record(parser, text);
}

static void
open_sample(
    struct parser *parser, const struct trace_perf_header *header, const struct trace_track *track)
{
	close_sample(parser);
	parser->header = *header;
	parser->track = track;
	if (trace_perf_is_record(header->rest)) {
		read_record(parser, header->rest);
		return;
	}
	parser->is_open = true;
	parser->chain.count = 0;
	parser->event_hash = trace_hash(header->event);
	if (header->ts != TRACE_NONE)
		read_sched_tracepoint(parser, trace_perf_tracepoint_of(header->event));
}

/* Whether the columns hold an address as perf pads it, and a space follows them. */
static bool
is_address(const char *columns)
{
	trace_bytes16 bytes = trace_bytes16_at(columns);
	trace_bytes16 digits =
	    ((bytes >= '0') & (bytes <= '9')) | ((bytes >= 'a') & (bytes <= 'f'));
	unsigned padding = trace_bits_of(bytes == ' ');

	return trace_bits_of(digits) + padding == 0xffff && (padding & (padding + 1)) == 0 &&
	    padding != 0xffff && columns[TRACE_PERF_ADDRESS_COLUMNS] == ' ';
}

/*
 * Leaves out an address in its usual columns: stripped code has few names, but many of those.
 * Lines of one hash must parse alike, or the result would depend on which a thread met first.
 */
static uint64_t
hash_of_frame(struct trace_str line)
{
	enum { ADDRESS_END = 1 + TRACE_PERF_ADDRESS_COLUMNS };

	if (line.len > ADDRESS_END && line.bytes[0] == '\t' && is_address(line.bytes + 1))
		return ~trace_hash(trace_str_after(line, ADDRESS_END));
	return trace_hash(line);
}

/* NULL if the line is no frame. */
static const struct trace_label *
learn_frame(struct parser *parser, struct trace_str line, uint64_t key)
{
	struct trace_perf_frame frame;

	if (!parse_chain_line(line, &frame))
		return NULL;

	const struct trace_label *label = label_of(parser, frame);

	return trace_map_put(&parser->frames->shortcuts, key)->object = label;
}

/* Looks the line up, and parses only one that is new. */
static inline bool
add_frame(struct parser *parser, struct trace_str line, uint64_t hash)
{
	uint64_t key = hash ^ parser->event_hash;
	const struct trace_label *label = trace_map_get(&parser->frames->shortcuts, key);

	if (TRACE_UNLIKELY(label == NULL))
		label = learn_frame(parser, line, key);
	if (label != NULL)
		*TRACE_PUSH(parser->chain) = label;
	return label != NULL;
}

static bool
read_usual_header(struct parser *parser, struct trace_str line)
{
	struct trace_perf_recent *recent = trace_perf_recall_header(&parser->recents, line);

	if (recent == NULL)
		return false;
	if (recent->track == NULL)
		recent->track = track_of(parser, &recent->header);
	open_sample(parser, &recent->header, recent->track);
	return true;
}

static void
read_other_line(struct parser *parser, struct trace_str line)
{
	enum trace_perf_anchor needed = parser->layout->anchor;
	struct trace_perf_header header;
	struct trace_perf_frame frame;

	if (trace_str_trim(line).len == 0) {
		close_sample(parser);
		return;
	}
	if (trace_chunk_refuse_lone_return(parser->chunk, line))
		return;
	/* Two tabs go on with a record, such as that of a process's namespaces. */
	if (is_comment(line) || trace_perf_is_record(line) ||
	    trace_str_starts_with(line, TRACE_STR("\t\t")))
		return;
	if (needed != TRACE_PERF_NO_ANCHOR && read_usual_header(parser, line))
		return;

	enum trace_perf_anchor anchor = trace_perf_parse_header(line, &header);

	if (needed == TRACE_PERF_NO_ANCHOR && parse_chain_line(line, &frame)) {
		trace_perf_parse_header(TRACE_STR(""), &header);
		open_sample(parser, &header, track_of(parser, &header));
		add_frame(parser, line, hash_of_frame(line));
	} else if (anchor >= needed && (anchor != TRACE_PERF_NO_ANCHOR || line.bytes[0] != ' ')) {
		open_sample(parser, &header, track_of(parser, &header));
	} else if (line.bytes[0] != ' ' ||
	    !parser->is_open) { /* else a source line, or registers */
		trace_chunk_reject_line(
		    parser->chunk, line, parser->layout->first_sample, "it is no part of a sample");
	}
}

/* Takes some lines from *rest. All are hashed first, so that their misses of the cache overlap. */
static void
read_lines(struct parser *parser, struct trace_str *rest)
{
	struct trace_str lines[LINES_AT_ONCE];
	uint64_t hashes[LINES_AT_ONCE];
	size_t count = 0;

	for (struct trace_str line; count < LINES_AT_ONCE && trace_str_line(rest, &line); count++) {
		lines[count] = line;
		hashes[count] =
		    line.len > 0 && trace_is_space(line.bytes[0]) ? hash_of_frame(line) : 0;
		trace_map_prefetch(&parser->frames->shortcuts, hashes[count] ^ parser->event_hash);
	}
	for (size_t i = 0; i < count; i++) {
		parser->chunk->lines++;
		if (!parser->is_open || hashes[i] == 0 || !add_frame(parser, lines[i], hashes[i]))
			read_other_line(parser, lines[i]);
	}
}

/* A last frame that lacks the library that the one before has was cut, and its callers with it. */
static bool
ends_within_frame(struct trace_str text)
{
	size_t start = trace_chunk_cut_at_line(NULL, text);
	struct trace_str last = trace_str_after(text, start);
	struct trace_str before = trace_str_trim((struct trace_str){ text.bytes, start });

	return last.len > 0 && last.bytes[0] == '\t' && last.bytes[last.len - 1] != ')' &&
	    before.len > 0 && strchr("):", before.bytes[before.len - 1]) != NULL;
}

/* Where samples have chains, a last header without even a newline has lost its own. */
static bool
ends_within_header(const struct parser *parser, struct trace_str text)
{
	size_t start = trace_chunk_cut_at_line(NULL, text);

	return parser->had_chain && parser->chain.count == 0 && start < text.len;
}

static struct shared_frames *
borrow_frames(struct shared_frames *pool)
{
	static _Thread_local size_t at; /* the last, which this core may still have in its cache */

	while (atomic_exchange(&pool[at].is_lent, true))
		at = (at + 1) % TRACE_MAX_THREADS;
	return &pool[at];
}

static void
parse_chunk(const void *context, struct trace_chunk *chunk)
{
	const struct reader *reader = context;
	struct shared_frames *borrowed = borrow_frames(reader->pool);
	struct parser *parser = chunk->state;

	parser->layout = &reader->layout;
	parser->frames = &borrowed->frames;
	parser->chunk = chunk;
	parser->too_deep_line = 0;
	parser->had_chain = false;
	memset(&parser->recents, 0, sizeof(parser->recents));
	trace_map_clear(&parser->named_threads);
	trace_frames_trim(parser->frames, MAX_FRAMES_BYTES);
	for (struct trace_str rest = chunk->text; rest.len > 0;)
		read_lines(parser, &rest);
	if (parser->is_open &&
	    (ends_within_frame(chunk->text) || ends_within_header(parser, chunk->text))) {
		parser->is_open = false;
		trace_chunk_damage(chunk, TRACE_COUNT_INVALID_EVENTS, chunk->lines,
		    "the text ends within a call chain");
	}
	close_sample(parser);
	trace_frames_link(parser->frames);
	atomic_store(&borrowed->is_lent, false);
}

static int
commit_chunk(void *context, struct trace_chunk *chunk)
{
	const struct reader *reader = context;
	const struct parser *parser = chunk->state;

	if (parser->too_deep_line == 0)
		return 0;
	return trace_fail_too_deep(reader->import, chunk->lines_before + parser->too_deep_line);
}

static void
free_parser(void *state)
{
	struct parser *parser = state;

	trace_buf_free(&parser->scratch);
	trace_map_free(&parser->named_threads);
	free((void *)parser->chain.items);
}

int
trace_perf_script_read(struct trace_import *import)
{
	static const struct trace_chunk_format format = { .cut = cut_between_samples,
		.parse = parse_chunk,
		.commit = commit_chunk,
		.free_state = free_parser,
		.state_bytes = sizeof(struct parser),
		.counts_lines = true };
	struct trace_str head;

	if (trace_source_peek(import->source, 1, &head) < 0)
		return -1;

	struct shared_frames pool[TRACE_MAX_THREADS] = { 0 };
	struct reader reader = { import, layout_of(head), pool };

	reader.layout.first_sample += trace_source_offset(import->source);

	int status = trace_chunks_read(import, &format, &reader);

	for (size_t i = 0; i < TRACE_COUNT_OF(pool); i++)
		trace_frames_free(&pool[i].frames);
	return status;
}
