#include "import/ninja.h"

#include <stdio.h>

#include "base/heap.h"
#include "base/radix.h"
#include "import/common/chunks.h"
#include "import/common/scan.h"
#include "model/value.h"

enum { NS_PER_MS = 1000000, MAX_LINES_ABOVE = 5, LINES_AHEAD = 16 };

/* A line of the log. A step that has several outputs has a line for each. */
struct entry {
	int64_t start_ns, end_ns;
	uint64_t command;         /* a hash */
	size_t name_at, name_len; /* in the build's names */
};

/* What a worker made of a line. */
struct line {
	struct trace_str text; /* the output's name; all of the line, if it is no entry */
	uint64_t output_hash;
	struct entry entry;
	bool is_entry;
};

struct lines {
	struct line *items;
	size_t count, capacity;
};

/* The latest build so far. */
struct build {
	TRACE_ARRAY(struct entry) entries;
	struct trace_buf names;
	struct trace_map outputs;
	bool has_begun;
};

struct lanes {
	struct trace_heap busy, free; /* by the end of their steps, and by number */
	uint64_t count;
};

static bool
is_heading(struct trace_str line)
{
	return trace_str_starts_with(line, TRACE_STR("# ninja log v"));
}

static bool
scan_time(struct trace_str *rest, int64_t *ns)
{
	return trace_scan_digits(rest, ns) && !__builtin_mul_overflow(*ns, NS_PER_MS, ns) &&
	    trace_scan_char(rest, '\t');
}

/* "START END MTIME OUTPUT HASH", with tabs between them. */
static bool
parse_entry(struct trace_str line, struct entry *entry, struct trace_str *output)
{
	struct trace_str mtime;

	if (!scan_time(&line, &entry->start_ns) || !scan_time(&line, &entry->end_ns) ||
	    !trace_str_split(&line, '\t', &mtime) || !trace_str_split(&line, '\t', output))
		return false;
	entry->command = trace_hash(line);
	return line.len > 0 && entry->start_ns <= entry->end_ns;
}

static void
parse_lines(const void *context, struct trace_chunk *chunk)
{
	struct lines *lines = chunk->state;
	struct trace_str rest = chunk->text, text, output;

	(void)context;
	for (lines->count = 0; trace_str_line(&rest, &text);) {
		struct line *line = TRACE_PUSH(*lines);

		text = trace_str_trim(text);
		line->is_entry = parse_entry(text, &line->entry, &output) &&
		    memchr(text.bytes, '\r', text.len) == NULL;
		line->text = line->is_entry ? output : text;
		line->output_hash = trace_hash(line->text);
	}
}

static void
free_lines(void *lines)
{
	free(((struct lines *)lines)->items);
}

/* Each build counts its time from zero, logs its steps as they end, and makes an output once. */
static void
add_entry(struct build *build, const struct line *line)
{
	struct entry entry = line->entry;
	size_t count = build->entries.count;

	if (count > 0 &&
	    (entry.end_ns < build->entries.items[count - 1].end_ns ||
		trace_map_find(&build->outputs, line->output_hash) != NULL)) {
		build->entries.count = build->names.len = 0;
		trace_map_clear(&build->outputs);
	}
	trace_map_put(&build->outputs, line->output_hash);
	entry.name_at = build->names.len;
	entry.name_len = line->text.len;
	trace_buf_put_str(&build->names, line->text);
	*TRACE_PUSH(build->entries) = entry;
}

static void
skip_line(struct build *build, struct trace_chunk *chunk, struct trace_str line)
{
	if (trace_chunk_refuse_lone_return(chunk, line))
		return;
	if (line.len == 0 || line.bytes[0] == '#')
		build->has_begun |= is_heading(line);
	else if (!build->has_begun && build->entries.count == 0)
		chunk->counts[TRACE_COUNT_FOREIGN_LINES]++;
	else
		trace_chunk_damage(chunk, TRACE_COUNT_INVALID_LINES, chunk->lines,
		    "not a step of a ninja log; skipped");
}

/* Where a build starts depends on all the lines before, so that is left to the commit. */
static int
commit_lines(void *context, struct trace_chunk *chunk)
{
	struct build *build = context;
	const struct lines *lines = chunk->state;

	for (size_t i = 0; i < lines->count; i++) {
		const struct line *line = &lines->items[i];

		if (i + LINES_AHEAD < lines->count)
			trace_map_prefetch(&build->outputs, line[LINES_AHEAD].output_hash);
		chunk->lines++;
		if (line->is_entry)
			add_entry(build, line);
		else
			skip_line(build, chunk, line->text);
	}
	return 0;
}

static bool
is_same_step(const struct entry *a, const struct entry *b)
{
	return a->start_ns == b->start_ns && a->end_ns == b->end_ns && a->command == b->command;
}

/* The track of the lowest lane that is free when the step starts. */
static const struct trace_track *
take_lane(struct lanes *lanes, const struct entry *step, struct trace_builder *builder)
{
	while (lanes->busy.count > 0 && lanes->busy.items[0].time <= step->start_ns) {
		trace_heap_push(
		    &lanes->free, (struct trace_heap_item){ .rank = lanes->busy.items[0].rank });
		trace_heap_pop(&lanes->busy);
	}

	bool is_new = lanes->free.count == 0;
	uint64_t lane = is_new ? ++lanes->count : lanes->free.items[0].rank;
	const struct trace_track *track = trace_builder_thread(builder, 1, (int64_t)lane, -1);
	char name[32];

	if (is_new) {
		(void)snprintf(name, sizeof(name), "lane %s", track->tid->bytes);
		trace_builder_name(builder, track, "thread_name", trace_str_of(name));
	} else {
		trace_heap_pop(&lanes->free);
	}
	trace_heap_push(
	    &lanes->busy, (struct trace_heap_item){ .time = step->end_ns, .rank = lane });
	return track;
}

static struct trace_str
name_of(const struct build *build, const struct entry *entry)
{
	return (struct trace_str){ trace_buf_str(&build->names).bytes + entry->name_at,
		entry->name_len };
}

/* Adds the step that count entries describe. It is named for its first output. */
static void
add_step(const struct build *build, const struct trace_ranked *entries, size_t count,
    struct lanes *lanes, struct trace_builder *builder)
{
	const struct entry *step = entries[0].pointer;
	const struct trace_track *track = take_lane(lanes, step, builder);
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_SLICE, step->start_ns);
	struct trace_buf *args = &builder->scratch;

	event->dur = step->end_ns - step->start_ns;
	event->track = track;
	event->label = trace_label_new(builder->batch->arena,
	    &(struct trace_label){ .name = trace_builder_rare_text(builder, name_of(build, step)),
		.cat = trace_builder_text(builder, TRACE_STR("ninja")) });
	if (count == 1)
		return;
	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	trace_value_put_string(args, TRACE_STR("outputs"));
	trace_value_put_tag(args, TRACE_VALUE_ARRAY);
	for (size_t i = 0; i < count; i++)
		trace_value_put_string(args, name_of(build, entries[i].pointer));
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	event->args = trace_builder_value(builder, trace_buf_str(args));
}

static int
push_steps(struct trace_import *import, struct build *build)
{
	size_t total = build->entries.count;
	struct trace_ranked *entries = trace_realloc(NULL, total, sizeof(*entries));
	struct trace_builder builder = { 0 };
	struct lanes lanes = { 0 };
	int status = 0;

	for (size_t i = 0; i < total; i++) {
		struct entry *entry = &build->entries.items[i];

		entries[i] =
		    (struct trace_ranked){ (uint64_t)entry->start_ns / NS_PER_MS, { entry } };
	}
	trace_radix_sort(entries, total);
	trace_builder_name(
	    &builder, trace_builder_thread(&builder, 1, 1, -1), "process_name", TRACE_STR("ninja"));
	for (size_t at = 0, count; at < total && status == 0; at += count) {
		for (count = 1; at + count < total &&
		     is_same_step(entries[at].pointer, entries[at + count].pointer);)
			count++;
		add_step(build, &entries[at], count, &lanes, &builder);
		if (builder.batch->count >= TRACE_BATCH_EVENTS || at + count == total)
			status = trace_import_push(import, trace_builder_take(&builder));
	}
	trace_builder_free(&builder);
	free(entries);
	free(lanes.busy.items);
	free(lanes.free.items);
	return status;
}

int
trace_ninja_read(struct trace_import *import)
{
	static const struct trace_chunk_format format = { .cut = trace_chunk_cut_at_line,
		.parse = parse_lines,
		.commit = commit_lines,
		.free_state = free_lines,
		.state_bytes = sizeof(struct lines),
		.counts_lines = true };
	struct build build = { 0 };
	int status = trace_chunks_read(import, &format, &build);

	trace_map_free(&build.outputs);
	if (status == 0 && build.entries.count > 0)
		status = push_steps(import, &build);
	free(build.entries.items);
	trace_buf_free(&build.names);
	return status;
}

bool
trace_ninja_recognise(struct trace_str head)
{
	struct trace_str line;

	for (int i = 0; i <= MAX_LINES_ABOVE && trace_str_line(&head, &line); i++) {
		if (is_heading(trace_str_trim(line)))
			return true;
	}
	return false;
}
