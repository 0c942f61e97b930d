/* `perf script` text: a header line for each sample, and then its frames, the leaf first. */
#include <stdalign.h>

#include "base/vector.h"
#include "base/workers.h"
#include "import/common/scan.h"
#include "import/common/sched_text.h"
#include "import/common/stack_faults.h"
#include "import/perf/perf.h"
#include "import/perf/script_layout.h"
#include "model/value.h"
#include "symbols/symbols.h"

enum { MAX_FRAMES_BYTES = 16 << 20, LINES_AT_ONCE = 64 };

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
	struct trace_perf_script_layout layout;
	struct shared_frames *pool; /* TRACE_MAX_THREADS of them */
	int64_t last_ts;            /* of the chunks that are committed */
	struct trace_map
	    deaths; /* from a tid to when its thread was gone, until it is named again */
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
	bool has_samples_at_the_end, has_unusable_switches;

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
	struct trace_map named_threads; /* in this chunk, for scheduler events */
	struct trace_map death_counts;  /* by tid, in this chunk */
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

/* A thread gets the pid that its samples have, even where the text gives them none. */
static void
name_thread(struct parser *parser, int32_t tid, struct trace_str name)
{
	const struct trace_perf_header *header = &parser->header;
	struct trace_builder *builder = &parser->chunk->builder;
	int32_t pid = tid == header->tid || header->pid == TRACE_NO_TASK ? header->pid : tid;
	uint64_t key =
	    trace_hash_mix(trace_hash_mix(trace_hash(name), (uint64_t)pid), (uint64_t)tid);
	const struct trace_map_slot *deaths =
	    trace_map_find(&parser->death_counts, trace_key_of_id(tid));

	if (deaths != NULL)
		key = trace_hash_mix(key, deaths->number);
	if (trace_map_put(&parser->named_threads, key)->number++ == 0)
		trace_perf_name_thread(builder, pid, tid, TRACE_NONE, name);
}

static void
read_sched_tracepoint(struct parser *parser, enum trace_perf_tracepoint kind)
{
	const struct trace_perf_header *header = &parser->header;
	struct trace_builder *builder = &parser->chunk->builder;
	struct trace_str payload = trace_str_trim(header->rest), name;
	struct trace_waking waking = { .waker_tid = header->tid };
	struct trace_switch_text text;

	if (!trace_perf_tells_states(parser->layout->coverage)) {
		parser->has_unusable_switches |= kind == TRACE_PERF_SWITCH;
	} else if (kind == TRACE_PERF_SWITCH && trace_parse_switch(payload, &text)) {
		name_thread(parser, text.change.prev_tid, text.prev_name);
		name_thread(parser, text.change.next_tid, text.next_name);
		trace_builder_switch(builder, header->ts, header->cpu,
		    trace_switch_of_tracepoint(text.change, parser->layout->coverage));
		if (trace_task_is_dead(text.change.prev_state))
			trace_map_put(&parser->death_counts, trace_key_of_id(text.change.prev_tid))
			    ->number++;
	} else if (kind == TRACE_PERF_WAKING && trace_parse_waking(payload, &waking.tid, &name)) {
		trace_builder_waking(builder, header->ts, header->cpu, waking);
		name_thread(parser, waking.tid, name);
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
	name_thread(parser, header->tid, header->comm);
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
	/* -F +metric repeats the start of a header on a line of its own. */
	if (trace_str_is(header->event, "metric"))
		return;
	parser->is_open = true;
	parser->first_label = parser->labels.count;
	parser->line = 0;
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
static inline uint64_t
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
	if (parser->is_open && line.bytes[0] != ' ' && add_frame(parser, line, hash_of_frame(line)))
		return;

	enum trace_perf_anchor anchor = trace_perf_parse_header(line, &header);

	if (needed == TRACE_PERF_NO_ANCHOR && trace_perf_parse_chain_line(line, &frame)) {
		trace_perf_parse_header(TRACE_STR(""), &header);
		open_sample(parser, &header, track_of(parser, &header));
		add_frame(parser, line, hash_of_frame(line));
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
	trace_map_clear(&parser->named_threads);
	trace_map_clear(&parser->death_counts);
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

/* The first name that a tid gets after its thread has died is that of a new thread. */
static void
mark_new_threads(struct reader *reader, struct trace_builder *builder)
{
	for (size_t i = 0; builder->batch != NULL && i < builder->batch->count; i++) {
		struct trace_event *event = &builder->batch->events[i];
		int64_t tid;

		if (trace_event_is_raw_sched(event) && event->phase == TRACE_SCHED_SWITCH) {
			struct trace_switch change = trace_event_switch(event);

			if (trace_task_is_dead(change.prev_state))
				trace_map_put(&reader->deaths, trace_key_of_id(change.prev_tid))
				    ->number = (uint64_t)trace_add_clamped(event->ts, 1);
		} else if (event->type == TRACE_TYPE_META &&
		    trace_parse_integer(trace_text_str(event->track->tid), &tid)) {
			uint64_t key = trace_key_of_id((int32_t)tid);
			const struct trace_map_slot *death = trace_map_find(&reader->deaths, key);

			if (death != NULL)
				trace_builder_mark_new_thread(
				    builder, event, (int64_t)death->number);
			trace_map_remove(&reader->deaths, key);
		}
	}
}

static int
commit_chunk(void *context, struct trace_chunk *chunk)
{
	struct reader *reader = context;
	const struct parser *parser = chunk->state;
	struct trace_batch *batch = chunk->builder.batch;

	reader->has_unusable_switches |= parser->has_unusable_switches;
	reader->last_ts = TRACE_MAX(reader->last_ts, parser->last_ts);
	for (size_t i = 0; parser->has_samples_at_the_end && i < batch->count; i++) {
		if (batch->events[i].ts == TRACE_PERF_AT_THE_END)
			batch->events[i].ts = reader->last_ts;
	}
	if (parser->named_threads.count > 0)
		mark_new_threads(reader, &chunk->builder);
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
	trace_map_free(&parser->death_counts);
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
