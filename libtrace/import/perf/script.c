/* `perf script` text: a header line for each sample, and then its frames, the leaf first. */
#include <stdalign.h>

#include "base/workers.h"
#include "import/common/scan.h"
#include "import/common/stack_faults.h"
#include "import/perf/perf.h"
#include "import/perf/script_layout.h"
#include "import/perf/script_sched.h"
#include "model/value.h"
#include "symbols/symbols.h"

enum { MAX_FRAMES_BYTES = 16 << 20, LINES_AT_ONCE = 64 };

/*
 * A chunk borrows these only while it is parsed. More chunks than threads are under way, and
 * each further copy would have to be filled, and would crowd the processor's cache.
 */
struct shared_frames {
	/* Its shortcuts lead from lines to labels. Aligned, so that threads share no cache line. */
	alignas(128) struct trace_frames frames;
	atomic_bool is_lent;
};

struct reader {
	struct trace_import *import;
	struct trace_perf_script_layout layout;
	struct shared_frames *pool; /* TRACE_MAX_THREADS of them */
	int64_t last_ts;            /* of the chunks that are committed */
	struct trace_map deaths;    /* see script_sched.h */
	bool has_unusable_switches;
};

/* Where the labels of a sample's frames are among those of its chunk. */
struct chain {
	size_t event, first, count;
	uint64_t hash;
};

struct parser {
	const struct trace_perf_script_layout *layout;
	struct trace_chunk *chunk;
	struct trace_frames *frames;
	struct trace_buf scratch;
	uint64_t too_deep_line;
	int64_t last_ts;
	bool has_samples_at_the_end;

	TRACE_ARRAY(const struct trace_label *) labels;
	TRACE_ARRAY(struct chain) chains;

	/* The sample being read. */
	bool is_open;
	struct trace_perf_header header;
	const struct trace_track *track;
	uint64_t event_hash;
	size_t first_label;
	struct trace_str file; /* of its leaf */
	uint32_t line;

	bool had_chain; /* the sample before, in this chunk */

	struct trace_perf_recents recents;
	struct trace_perf_script_sched sched;
};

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
	struct trace_label_spec spec = { .name = frame.symbol,
		.cat = parser->header.event,
		.scope = trace_str_is(frame.library, "inlined") ? TRACE_NO_STR : frame.library };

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

static size_t
frame_count(const struct parser *parser)
{
	return parser->labels.count - parser->first_label;
}

static void
close_sample(struct parser *parser)
{
	const struct trace_perf_header *header = &parser->header;
	struct trace_perf_frame frame;

	/* Otherwise the header may point into the text of an earlier chunk. */
	if (!parser->is_open)
		return;

	struct trace_str payload = header->rest;

	parser->is_open = false;
	parser->had_chain = frame_count(parser) > 0;
	if (frame_count(parser) > TRACE_MAX_DEPTH) {
		parser->too_deep_line = parser->chunk->lines;
		return;
	}
	if (frame_count(parser) == 0 && trace_perf_take_lone_frame(header->event, &payload, &frame))
		*TRACE_PUSH(parser->labels) = label_of(parser, frame);
	payload = trace_str_trim(payload);

	struct trace_builder *builder = &parser->chunk->builder;
	struct trace_event *sample = trace_builder_leaf_sample(builder, parser->frames,
	    frame_count(parser) > 0 ? parser->labels.items[parser->first_label] : NULL,
	    header->event);

	if (frame_count(parser) > 0)
		*TRACE_PUSH(parser->chains) = (struct chain){ builder->batch->count - 1,
			parser->first_label, frame_count(parser),
			trace_call_chain_hash(
			    parser->labels.items + parser->first_label, frame_count(parser)) };
	sample->ts = header->ts != TRACE_NONE ? header->ts : 0;
	sample->self = header->period;
	sample->track = parser->track;
	if (payload.len > 0)
		sample->args = args_of_payload(parser, payload);
	if (parser->line != 0)
		sample->label =
		    trace_builder_label_at(builder, sample->label, parser->file, parser->line);
	if (sample->ts == TRACE_PERF_AT_THE_END)
		parser->has_samples_at_the_end = true;
	else
		parser->last_ts = TRACE_MAX(parser->last_ts, sample->ts);
}

static void
open_sample(
    struct parser *parser, const struct trace_perf_header *header, const struct trace_track *track)
{
	close_sample(parser);
	parser->header = *header;
	parser->track = track;
	if (trace_perf_is_record(header->rest)) {
		trace_perf_script_record(&parser->sched, header);
		return;
	}
	/* -F +metric repeats the start of a header on a line of its own. */
	if (trace_str_is(header->event, "metric"))
		return;
	parser->is_open = true;
	parser->first_label = parser->labels.count;
	parser->line = 0;
	parser->event_hash = trace_hash(header->event);

	enum trace_perf_tracepoint tracepoint = trace_perf_tracepoint_of(header->event);

	if (tracepoint != TRACE_PERF_OTHER && header->ts != TRACE_NONE)
		trace_perf_script_tracepoint(&parser->sched, header, tracepoint);
}

/* NULL if the line is no frame. */
static const struct trace_label *
learn_frame(struct parser *parser, struct trace_str line, uint64_t key)
{
	struct trace_perf_frame frame;

	if (!trace_perf_parse_chain_line(line, &frame))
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
		*TRACE_PUSH(parser->labels) = label;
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
	if (trace_perf_is_comment(line) || trace_perf_is_record(line) ||
	    trace_str_starts_with(line, TRACE_STR("\t\t")))
		return;
	if (line.bytes[0] != '|' && needed != TRACE_PERF_NO_ANCHOR &&
	    read_usual_header(parser, line))
		return;
	if (trace_perf_is_trailer(line))
		return;
	if (parser->is_open && line.bytes[0] != ' ' &&
	    add_frame(parser, line, trace_perf_hash_frame_line(line)))
		return;

	enum trace_perf_anchor anchor = trace_perf_parse_header(line, &header);

	if (needed == TRACE_PERF_NO_ANCHOR && trace_perf_parse_chain_line(line, &frame)) {
		trace_perf_parse_header(TRACE_STR(""), &header);
		open_sample(parser, &header, track_of(parser, &header));
		add_frame(parser, line, trace_perf_hash_frame_line(line));
	} else if (anchor >= needed && (anchor != TRACE_PERF_NO_ANCHOR || line.bytes[0] != ' ')) {
		open_sample(parser, &header, track_of(parser, &header));
	} else if (line.bytes[0] != ' ' || !parser->is_open) {
		trace_chunk_reject_line(parser->chunk, line, parser->layout->first_sample,
		    "it is not part of a sample");
	} else if (frame_count(parser) <= 1) {
		trace_perf_parse_source_line(line, &parser->file, &parser->line);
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
		hashes[count] = line.len > 0 && trace_is_space(line.bytes[0])
		    ? trace_perf_hash_frame_line(line)
		    : 0;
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

	return parser->had_chain && frame_count(parser) == 0 && start < text.len;
}

/* Each misses the cache. In a loop of their own, the misses overlap. */
static void
find_stacks(struct parser *parser)
{
	for (size_t i = 0; i < parser->chains.count; i++) {
		struct chain chain = parser->chains.items[i];

		parser->chunk->builder.batch->events[chain.event].stack = trace_frames_stack(
		    parser->frames, parser->labels.items + chain.first, chain.count, chain.hash);
	}
	parser->chains.count = parser->labels.count = parser->first_label = 0;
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
	parser->last_ts = 0;
	parser->had_chain = parser->has_samples_at_the_end = false;
	memset(&parser->recents, 0, sizeof(parser->recents));
	trace_perf_script_sched_start(&parser->sched, chunk, reader->layout.coverage);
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
	find_stacks(parser);
	atomic_store(&borrowed->is_lent, false);
}

static int
commit_chunk(void *context, struct trace_chunk *chunk)
{
	struct reader *reader = context;
	const struct parser *parser = chunk->state;
	struct trace_batch *batch = chunk->builder.batch;

	reader->has_unusable_switches |= parser->sched.has_unusable_switches;
	reader->last_ts = TRACE_MAX(reader->last_ts, parser->last_ts);
	for (size_t i = 0; parser->has_samples_at_the_end && i < batch->count; i++) {
		if (batch->events[i].ts == TRACE_PERF_AT_THE_END)
			batch->events[i].ts = reader->last_ts;
	}
	trace_perf_script_mark_new_threads(&parser->sched, &reader->deaths);
	if (parser->too_deep_line == 0)
		return 0;
	return trace_fail_too_deep(reader->import, chunk->lines_before + parser->too_deep_line);
}

static void
free_parser(void *state)
{
	struct parser *parser = state;

	trace_buf_free(&parser->scratch);
	trace_perf_script_sched_free(&parser->sched);
	free((void *)parser->labels.items);
	free(parser->chains.items);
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
	struct reader reader = {
		.import = import, .layout = trace_perf_script_layout_of(head), .pool = pool
	};

	reader.layout.first_sample += trace_source_offset(import->source);

	int status = trace_chunks_read(import, &format, &reader);

	if (reader.has_unusable_switches)
		trace_perf_report_unusable_switches(import->diag, import->name);
	for (size_t i = 0; i < TRACE_COUNT_OF(pool); i++)
		trace_frames_free(&pool[i].frames);
	trace_map_free(&reader.deaths);
	return status;
}
