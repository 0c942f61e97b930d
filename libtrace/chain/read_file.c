#include "chain/read_file.h"

#include "base/archive.h"
#include "base/text.h"
#include "import/formats.h"

enum { COMPARED_BYTES = 256 << 10 };

/* Each list ends in NULL, and is for a file's own name without the suffix of a compression. */
static const char *const trace_names[] = { "*.json", "*.jsonl", "*.ndjson", "*.trace", "*.tree",
	"*.pftrace", "*.perfetto-trace", "*.cpuprofile", "*.folded", "*.ftrace", "*.ctrace",
	"*.strace", "*.pprof", "*.ninja_log", "*perf.data", "*trace.dat", NULL };
static const char *const archive_names[] = { "*.zip", "*.tar", "*.tgz", "*.txz", "*.tbz", "*.tbz2",
	"*.tzst", NULL };

static bool
is_named_like(const struct trace_file *file, const char *const *patterns)
{
	for (; *patterns != NULL; patterns++) {
		if (trace_glob_match(*patterns, trace_path_stem(basename(file->path))))
			return true;
	}
	return false;
}

static bool
should_hold_trace(const struct trace_file *file)
{
	return is_named_like(file, trace_names) || is_named_like(file, archive_names);
}

static bool
sources_are_equal(struct trace_source *first, struct trace_source *second)
{
	struct trace_str a, b;

	while (trace_source_peek(first, COMPARED_BYTES, &a) == 0 &&
	    trace_source_peek(second, COMPARED_BYTES, &b) == 0) {
		size_t len = TRACE_MIN(a.len, b.len);

		if (len == 0)
			return a.len == b.len && !trace_source_is_damaged(first);
		if (memcmp(a.bytes, b.bytes, len) != 0)
			break;
		trace_source_skip(first, len);
		trace_source_skip(second, len);
	}
	return false;
}

/* Whatever is wrong with either file is told when it is read. */
static bool
repeats_twin(const struct trace_file *file)
{
	struct trace_diagnostics silent = { 0 };
	struct trace_open_file own, twin = { 0 };
	bool are_equal = trace_file_open(file, &own, &silent) == 0 &&
	    trace_file_open(file->twin, &twin, &silent) == 0 &&
	    sources_are_equal(own.source, twin.source);

	trace_file_close(&own);
	trace_file_close(&twin);
	return are_equal;
}

/* Looks through a large JSON object for the events, in a second source that it can use up. */
static bool
has_late_events(const struct trace_file *file)
{
	struct trace_diagnostics silent = { 0 };
	struct trace_open_file opened;
	bool has_events =
	    trace_file_open(file, &opened, &silent) == 0 && trace_format_confirm(opened.source);

	trace_file_close(&opened);
	return has_events;
}

/* Whether a found file is to be read in the format that its start suggests. */
static bool
is_convincing(const struct trace_file *file, const struct trace_format *format)
{
	if (format->name == NULL)
		return has_late_events(file);
	return format->suffix == NULL || strstr(basename(file->path), format->suffix) != NULL;
}

static int
skip_or_count_damage(const struct trace_file *file, struct trace_import *import)
{
	struct trace_str head;

	if (trace_source_peek(import->source, TRACE_HEAD_BYTES, &head) < 0)
		return -1;

	struct trace_verdict verdict = trace_format_judge(head);

	if (verdict.kind == TRACE_OTHER_FORMAT ||
	    (verdict.kind == TRACE_UNKNOWN_FORMAT && !should_hold_trace(file)))
		return 0;
	trace_damage(import->diag, TRACE_COUNT_UNREADABLE_FILES,
	    "%s: cannot be read as a trace: %s", file->path, verdict.reason);
	return 1;
}

static int
read_source(const struct trace_file *file, struct trace_import *import)
{
	const struct trace_format *format;
	struct trace_str head;

	if (trace_format_of(import, &format) < 0 || trace_source_peek(import->source, 0, &head) < 0)
		return -1;
	/* Many other formats are zip files too, such as Java's libraries and PyTorch's models. */
	if (trace_archive_holds_files(head))
		return !file->is_found || should_hold_trace(file) ? TRACE_FILE_IS_ARCHIVE : 0;
	if (format != NULL && (!file->is_found || is_convincing(file, format)))
		return format->read(import) < 0 ? -1 : 1;
	/* Compression that was cut before the format could show is damage, not another format. */
	if (trace_source_is_damaged(import->source))
		return 1;
	return file->is_found ? skip_or_count_damage(file, import) : trace_format_refuse(import);
}

int
trace_file_read(const struct trace_file *file, const struct trace_import_opts *opts,
    struct trace_stage *next, struct trace_diagnostics *diag)
{
	struct trace_open_file opened;

	if (file->is_broken_link) {
		if (!should_hold_trace(file))
			return 0;
		trace_damage(diag, TRACE_COUNT_UNREADABLE_FILES,
		    "%s: cannot be read as a trace: it is a link to a missing file", file->path);
		return 1;
	}
	if (file->is_copy || (file->twin != NULL && repeats_twin(file)))
		return 0;
	if (trace_file_open(file, &opened, diag) < 0)
		return -1;

	struct trace_import import = { .source = opened.source,
		.name = trace_file_name(file),
		.opts = opts,
		.diag = diag,
		.next = next };
	int status = read_source(file, &import);

	if (status == TRACE_FILE_IS_ARCHIVE)
		trace_file_put_back(file, &opened);
	else
		trace_file_close(&opened);
	return status;
}

int
trace_files_may_be_many(const struct trace_files *files, struct trace_diagnostics *diag)
{
	const struct trace_file *file = &files->items[0];
	struct trace_diagnostics silent = { 0 };
	struct trace_open_file opened;
	struct trace_str head = TRACE_NO_STR;

	if (files->count > 1 || file->is_broken_link)
		return files->count > 1;
	if (trace_file_open(file, &opened, diag) < 0)
		return -1;
	/* A file is read again from its start, and its faults are told then. */
	if (file->pipe == NULL)
		trace_source_report_to(opened.source, &silent);

	/* A live producer must not be kept waiting for more than its first bytes. */
	bool has_failed = trace_source_peek(opened.source, 1, &head) < 0 ||
	    trace_source_try_peek(opened.source, TRACE_ARCHIVE_MAGIC_BYTES, &head) < 0 ||
	    trace_source_peek(opened.source, 1, &head) < 0;
	bool is_archive = !has_failed && trace_archive_holds_files(head);

	trace_file_put_back(file, &opened);
	return has_failed && file->pipe != NULL ? -1 : is_archive;
}
