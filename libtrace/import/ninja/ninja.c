#include "import/ninja/ninja.h"

#include <stdio.h>

#include "base/heap.h"
#include "base/radix.h"
#include "import/common/chunks.h"
#include "import/common/outputs.h"
#include "import/common/scan.h"
#include "import/ninja/last_build.h"
#include "model/value.h"

#define HEADING "# ninja log v"

enum { NS_PER_MS = 1000000, MAX_LINES_ABOVE = 5 };

/* What a worker made of a line. */
struct line {
	struct trace_str text; /* the output's name; all of the line, if it is no entry */
	struct ninja_entry entry;
	bool is_entry;
};

struct lines {
	struct line *items;
	size_t count, capacity;
};

struct lanes {
	struct trace_heap busy, free; /* by the end of their steps, and by number */
	uint64_t count;
};

static bool
is_heading(struct trace_str line)
{
	return trace_str_starts_with(line, TRACE_STR(HEADING));
}

static bool
scan_time(struct trace_str *rest, int64_t *ns)
{
	int64_t ms;

	/* ninja keeps its times in an int. */
	if (!trace_scan_digits(rest, &ms) || ms > INT32_MAX)
		return false;
	*ns = ms * NS_PER_MS;
	return trace_scan_char(rest, '\t');
}

/* "START END MTIME OUTPUT HASH", with tabs between them. */
static bool
parse_entry(struct trace_str line, struct ninja_entry *entry, struct trace_str *output)
{
	struct trace_str mtime;

	if (!scan_time(&line, &entry->start_ns) || !scan_time(&line, &entry->end_ns) ||
	    !trace_str_split(&line, '\t', &mtime) || !trace_str_split(&line, '\t', output))
		return false;
	if (!trace_parse_integer(mtime, &entry->mtime))
		entry->mtime = 0;
	entry->command = trace_hash(line);
	entry->output = trace_hash(*output);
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
	}
}

static void
free_lines(void *lines)
{
	free(((struct lines *)lines)->items);
}

static void
add_entry(struct ninja_log *log, const struct line *line)
{
	struct ninja_entry *entry = TRACE_PUSH(log->entries);

	*entry = line->entry;
	entry->name_at = log->names.len;
	entry->name_len = line->text.len;
	trace_buf_put_str(&log->names, line->text);
}

static void
skip_line(struct ninja_log *log, struct trace_chunk *chunk, struct trace_str line)
{
	if (trace_chunk_refuse_lone_return(chunk, line))
		return;
	if (is_heading(line)) {
		line = trace_str_after(line, sizeof(HEADING) - 1);
		if (!trace_scan_digits(&line, &log->version))
			log->version = 1;
	} else if (line.len == 0 || line.bytes[0] == '#') {
		return;
	} else if (log->version == 0 && log->entries.count == 0) {
		chunk->counts[TRACE_COUNT_FOREIGN_LINES]++;
	} else {
		trace_chunk_damage(chunk, TRACE_COUNT_INVALID_LINES, chunk->lines,
		    "not a step of a ninja log; skipped");
	}
}

static int
commit_lines(void *context, struct trace_chunk *chunk)
{
	struct ninja_log *log = context;
	const struct lines *lines = chunk->state;

	for (size_t i = 0; i < lines->count; i++) {
		const struct line *line = &lines->items[i];

		chunk->lines++;
		if (line->is_entry)
			add_entry(log, line);
		else
			skip_line(log, chunk, line->text);
	}
	return 0;
}

/* The track of the lowest lane that is free when the step starts. */
static const struct trace_track *
take_lane(struct lanes *lanes, const struct ninja_entry *step, struct trace_builder *builder)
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

/* CMake lists each output of a custom command twice, once with an absolute path. */
static struct trace_str
name_of_step(const struct ninja_log *log, const struct trace_ranked *entries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct trace_str name = ninja_output_name(log, entries[i].pointer);

		if (!trace_str_starts_with(name, TRACE_STR("/")))
			return name;
	}
	return ninja_output_name(log, entries[0].pointer);
}

/* Adds the step that count entries describe. */
static void
add_step(const struct ninja_log *log, const struct trace_ranked *entries, size_t count,
    struct lanes *lanes, struct trace_builder *builder)
{
	const struct ninja_entry *step = entries[0].pointer;
	const struct trace_track *track = take_lane(lanes, step, builder);
	struct trace_event *event = trace_builder_event(builder, TRACE_TYPE_SLICE, step->start_ns);
	struct trace_buf *args = &builder->scratch;

	event->dur = step->end_ns - step->start_ns;
	event->track = track;
	event->label = trace_label_new(builder->batch->arena,
	    &(struct trace_label){
		.name = trace_builder_rare_text(builder, name_of_step(log, entries, count)),
		.cat = trace_builder_text(builder, TRACE_STR("ninja")) });
	if (count == 1)
		return;
	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	trace_value_put_string(args, TRACE_STR("outputs"));
	trace_value_put_tag(args, TRACE_VALUE_ARRAY);
	for (size_t i = 0; i < count; i++)
		trace_value_put_string(args, ninja_output_name(log, entries[i].pointer));
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	event->args = trace_builder_value(builder, trace_buf_str(args));
}

/* By start, then by end. A rewritten log scatters a step's lines, so the command gathers them. */
static size_t
sort_members(struct ninja_log *log, struct trace_ranked *members)
{
	size_t count = 0;

	for (size_t i = 0; i < log->entries.count; i++) {
		struct ninja_entry *entry = &log->entries.items[i];
		uint64_t end_ms = (uint64_t)entry->end_ns / NS_PER_MS;

		if (entry->is_member)
			members[count++] =
			    (struct trace_ranked){ end_ms << 32 | entry->command >> 32, { entry } };
	}
	trace_radix_sort(members, count);
	for (size_t i = 0; i < count; i++)
		members[i].rank =
		    (uint64_t)((struct ninja_entry *)members[i].pointer)->start_ns / NS_PER_MS;
	trace_radix_sort(members, count);
	return count;
}

static void
report_doubt(
    struct trace_import *import, const struct ninja_log *log, const struct ninja_build *build)
{
	if (build->doubt == NINJA_ORDER_LOST) {
		trace_note(import->diag,
		    "%s: the order of the lines does not show the last build, as after cmake or `ninja -t restat`, so steps "
		    "were chosen by their mtimes; one that gave its output no new mtime may be put in the "
		    "wrong build; read the log directly after a build to be sure",
		    import->name);
	} else if (build->doubt == NINJA_UNDATED) {
		trace_note(import->diag,
		    "%s: the mtimes tell no builds apart, so the last lines that are in order were chosen; "
		    "if cmake or `ninja -t restat` has run since the build, steps are missing",
		    import->name);
	} else if (build->doubt == NINJA_START_UNCLEAR) {
		trace_note(import->diag,
		    "%s: the start of the last build is unclear: %.*s is left out as an earlier build, "
		    "but may be a step that gave its output no new mtime",
		    import->name, TRACE_STR_PRINT(ninja_output_name(log, build->doubted)));
	}
}

static int
push_last_build(struct trace_import *import, struct ninja_log *log)
{
	struct ninja_build build = trace_ninja_mark_last_build(log);
	struct trace_ranked *entries = trace_realloc(NULL, log->entries.count, sizeof(*entries));
	size_t total = sort_members(log, entries);
	struct trace_builder builder = { 0 };
	struct lanes lanes = { 0 };
	int status = 0;

	report_doubt(import, log, &build);
	if (build.origin != TRACE_NONE) {
		trace_batch_add_control(
		    trace_builder_batch(&builder), TRACE_CONTROL_INPUT_END, TRACE_NONE)
		    ->origin = build.origin;
	}
	trace_builder_name(
	    &builder, trace_builder_thread(&builder, 1, 1, -1), "process_name", TRACE_STR("ninja"));
	for (size_t at = 0, count; at < total && status == 0; at += count) {
		for (count = 1; at + count < total &&
		     ninja_is_same_step(entries[at].pointer, entries[at + count].pointer);)
			count++;
		add_step(log, &entries[at], count, &lanes, &builder);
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
	struct ninja_log log = { 0 };
	int status = trace_chunks_read(import, &format, &log);

	if (status == 0 && log.entries.count > 0)
		status = push_last_build(import, &log);
	free(log.entries.items);
	trace_buf_free(&log.names);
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

/* A step is named for its output, as a path from the directory of the log. */
void
trace_ninja_causes(const struct trace_event *event, struct trace_causes *causes)
{
	struct trace_str log = trace_text_str(event->track->input_name),
			 output = trace_text_str(event->label->name);

	if (event->type != TRACE_TYPE_SLICE || log.len == 0 || output.len == 0 ||
	    !trace_str_is(trace_text_str(event->label->cat), "ninja"))
		return;

	const char *slash = memrchr(log.bytes, '/', log.len),
		   *dot = memrchr(output.bytes, '.', output.len);

	if (dot == NULL ||
	    !(strcmp(dot, ".o") == 0 || strcmp(dot, ".obj") == 0 || strcmp(dot, ".pch") == 0 ||
		strcmp(dot, ".pcm") == 0))
		return;
	causes->waits = true;
	causes->offers = trace_key_of_output(slash != NULL && output.bytes[0] != '/'
		? trace_str_between(log.bytes, slash)
		: TRACE_NO_STR,
	    trace_str_between(output.bytes, dot));
}
