#include "import/ninja.h"

#include <stdio.h>

#include "base/heap.h"
#include "import/common/chunks.h"
#include "import/common/scan.h"
#include "stream/value.h"

enum { NS_PER_MS = 1000000, MAX_LINES_ABOVE = 5 };

/* A line of the log. A step that has several outputs has a line for each. */
struct entry {
	int64_t start_ns, end_ns;
	uint64_t command;         /* a hash */
	size_t name_at, name_len; /* in the build's names */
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
is_heading(struct trace_span line)
{
	return trace_span_starts_with(line, TRACE_SPAN("# ninja log v"));
}

static bool
scan_time(struct trace_span *rest, int64_t *ns)
{
	return trace_scan_digits(rest, ns) && !__builtin_mul_overflow(*ns, NS_PER_MS, ns) &&
	    trace_scan_char(rest, '\t');
}

/* "START END MTIME OUTPUT HASH", with tabs between them. */
static bool
parse_entry(struct trace_span line, struct entry *entry, struct trace_span *output)
{
	struct trace_span mtime;

	if (!scan_time(&line, &entry->start_ns) || !scan_time(&line, &entry->end_ns) ||
	    !trace_span_split(&line, '\t', &mtime) || !trace_span_split(&line, '\t', output))
		return false;
	entry->command = trace_hash(line);
	return line.len > 0 && entry->start_ns <= entry->end_ns;
}

/* Each build counts its time from zero, logs its steps as they end, and makes an output once. */
static void
add_entry(struct build *build, struct entry entry, struct trace_span output)
{
	uint64_t key = trace_hash(output);
	size_t count = build->entries.count;

	if (count > 0 &&
	    (entry.end_ns < build->entries.items[count - 1].end_ns ||
		trace_map_find(&build->outputs, key) != NULL)) {
		build->entries.count = build->names.len = 0;
		trace_map_free(&build->outputs);
	}
	trace_map_put(&build->outputs, key);
	entry.name_at = build->names.len;
	entry.name_len = output.len;
	trace_buf_put_span(&build->names, output);
	*TRACE_PUSH(build->entries) = entry;
}

/* Where a build starts depends on all the lines before, so the work is done at the commit. */
static void
parse_nothing(const void *context, struct trace_chunk *chunk)
{
	(void)context;
	(void)chunk;
}

static int
read_lines(void *context, struct trace_chunk *chunk)
{
	struct build *build = context;
	struct trace_span rest = chunk->text, line, output;
	struct entry entry;

	while (trace_span_line(&rest, &line)) {
		chunk->lines++;
		line = trace_span_trim(line);
		if (trace_chunk_refuse_lone_return(chunk, line))
			continue;
		if (parse_entry(line, &entry, &output))
			add_entry(build, entry, output);
		else if (line.len == 0 || line.bytes[0] == '#')
			build->has_begun |= is_heading(line);
		else if (!build->has_begun && build->entries.count == 0)
			chunk->counts[TRACE_COUNT_FOREIGN_LINES]++;
		else
			trace_chunk_damage(chunk, TRACE_COUNT_INVALID_LINES, chunk->lines,
			    "not a step of a ninja log; skipped");
	}
	return 0;
}

static int
compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->start_ns != b->start_ns)
		return a->start_ns < b->start_ns ? -1 : 1;
	return (a->name_at > b->name_at) - (a->name_at < b->name_at);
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
		trace_builder_name(builder, track, "thread_name", trace_span_of(name));
	} else {
		trace_heap_pop(&lanes->free);
	}
	trace_heap_push(
	    &lanes->busy, (struct trace_heap_item){ .time = step->end_ns, .rank = lane });
	return track;
}

static struct trace_span
name_of(const struct build *build, const struct entry *entry)
{
	return (struct trace_span){ trace_buf_span(&build->names).bytes + entry->name_at,
		entry->name_len };
}

/* Adds the step that count entries describe. It is named for its first output. */
static void
add_step(const struct build *build, const struct entry *step, size_t count,
    const struct trace_track *track, struct trace_builder *builder)
{
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_SLICE, step->start_ns);
	struct trace_buf *args = &builder->scratch;

	event->dur = step->end_ns - step->start_ns;
	event->track = track;
	event->label = trace_builder_label(builder,
	    &(struct trace_label_spec){ .name = name_of(build, step), .cat = TRACE_SPAN("ninja") });
	if (count == 1)
		return;
	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	trace_value_put_string(args, TRACE_SPAN("outputs"));
	trace_value_put_tag(args, TRACE_VALUE_ARRAY);
	for (size_t i = 0; i < count; i++)
		trace_value_put_string(args, name_of(build, &step[i]));
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	event->args = trace_builder_value(builder, trace_buf_span(args));
}

static int
push_steps(struct trace_import *import, struct build *build)
{
	struct entry *entries = build->entries.items;
	size_t total = build->entries.count;
	struct trace_builder builder = { 0 };
	struct lanes lanes = { 0 };
	int status = 0;

	qsort(entries, total, sizeof(*entries), compare_entries);
	trace_builder_name(&builder, trace_builder_thread(&builder, 1, 1, -1), "process_name",
	    TRACE_SPAN("ninja"));
	for (size_t at = 0, count; at < total && status == 0; at += count) {
		for (count = 1;
		     at + count < total && is_same_step(&entries[at], &entries[at + count]);)
			count++;
		add_step(build, &entries[at], count, take_lane(&lanes, &entries[at], &builder),
		    &builder);
		if (builder.batch->count >= TRACE_BATCH_EVENTS || at + count == total)
			status = trace_import_push(import, trace_builder_take(&builder));
	}
	trace_builder_free(&builder);
	free(lanes.busy.items);
	free(lanes.free.items);
	return status;
}

int
trace_ninja_read(struct trace_import *import)
{
	static const struct trace_chunk_format format = { .cut = trace_chunk_cut_at_line,
		.parse = parse_nothing,
		.commit = read_lines,
		.counts_lines = true };
	struct build build = { 0 };
	int status = trace_chunks_read(import, &format, &build);

	if (status == 0 && build.entries.count > 0)
		status = push_steps(import, &build);
	free(build.entries.items);
	trace_buf_free(&build.names);
	trace_map_free(&build.outputs);
	return status;
}

bool
trace_ninja_recognise(struct trace_span head)
{
	struct trace_span line;

	for (int i = 0; i <= MAX_LINES_ABOVE && trace_span_line(&head, &line); i++) {
		if (is_heading(trace_span_trim(line)))
			return true;
	}
	return false;
}
