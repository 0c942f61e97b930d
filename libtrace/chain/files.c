#include "chain/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "import/formats.h"

static bool
is_standard_input(const char *path)
{
	return strcmp(path, "-") == 0;
}

/* What messages call it. */
static const char *
name_of(const struct trace_file *file)
{
	return is_standard_input(file->path) ? "standard input" : file->path;
}

static int
compare_names(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

/* CMake tries out each compiler with the build's flags, so the trials leave traces too. */
static bool
is_cmake_probe(const char *path)
{
	return trace_glob_match("*CMakeFiles/*/CompilerId*", trace_str_of(path)) ||
	    trace_glob_match("*CMakeFiles/CMakeScratch/*", trace_str_of(path)) ||
	    trace_glob_match("*CMakeFiles/CMakeTmp/*", trace_str_of(path));
}

static int list_directory(struct trace_files *, const char *path, struct trace_diagnostics *);

/* Links to files count, but not those to directories, which could lead in a circle. */
static int
list_entry(struct trace_files *files, const char *directory, const char *name,
    struct trace_diagnostics *diag)
{
	char *path = trace_join_path(directory, name);
	struct stat status;
	int result = 0;

	if (lstat(path, &status) < 0) {
		result = trace_fail_errno(diag, "%s: cannot open", path);
	} else if (S_ISDIR(status.st_mode)) {
		result = is_cmake_probe(path) ? 0 : list_directory(files, path, diag);
	} else if ((!S_ISLNK(status.st_mode) || stat(path, &status) == 0) &&
	    S_ISREG(status.st_mode)) {
		*TRACE_PUSH(*files) =
		    (struct trace_file){ .path = path, .is_found = true, .bytes = status.st_size };
		return 0;
	}
	free(path);
	return result;
}

static int
list_directory(struct trace_files *files, const char *path, struct trace_diagnostics *diag)
{
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, compare_names), result = 0;

	if (count < 0)
		return trace_fail_errno(diag, "%s: cannot list", path);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (result == 0 && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
			result = list_entry(files, path, name, diag);
		free(entries[i]);
	}
	free(entries);
	return result;
}

static int
list_operand(struct trace_files *files, const char *path, struct trace_diagnostics *diag)
{
	struct stat status = { 0 };
	size_t before = files->count;

	if (!is_standard_input(path) && stat(path, &status) < 0)
		return trace_fail_errno(diag, "%s: cannot open", path);
	if (!S_ISDIR(status.st_mode)) {
		*TRACE_PUSH(*files) = (struct trace_file){ .path = trace_strdup(path),
			.bytes = S_ISREG(status.st_mode) ? status.st_size : -1 };
		return 0;
	}
	if (list_directory(files, path, diag) < 0)
		return -1;
	if (files->count == before)
		return trace_fail(diag, "%s: the directory is empty", path);
	files->items[files->count - 1].directory = path;
	return 0;
}

static bool
is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return strcmp(a, b) == 0 ||
	    (stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
		first.st_ino == second.st_ino);
}

static bool
lies_under(const char *path, const char *directory)
{
	size_t len = strlen(directory);

	return len > 0 && strncmp(path, directory, len) == 0 &&
	    (path[len] == '/' || directory[len - 1] == '/');
}

static int
apply_offset(
    struct trace_files *files, const struct trace_offset *offset, struct trace_diagnostics *diag)
{
	bool is_used = false;

	for (size_t i = 0; i < files->count; i++) {
		struct trace_file *file = &files->items[i];

		if (lies_under(file->path, offset->path) ||
		    is_same_file(file->path, offset->path)) {
			file->shift_ns = trace_add_clamped(file->shift_ns, offset->shift_ns);
			is_used = true;
		}
	}
	return is_used
	    ? 0
	    : trace_fail(diag, "--offset names %s, which is not among the inputs", offset->path);
}

int
trace_files_list(
    struct trace_files *files, const struct trace_chain_opts *opts, struct trace_diagnostics *diag)
{
	if (opts->path_count == 0 && list_operand(files, "-", diag) < 0)
		return -1;
	for (size_t i = 0; i < opts->path_count; i++) {
		if (list_operand(files, opts->paths[i], diag) < 0)
			return -1;
	}
	for (size_t i = 0; i < opts->offsets.count; i++) {
		if (apply_offset(files, &opts->offsets.items[i], diag) < 0)
			return -1;
	}
	return 0;
}

void
trace_files_free(struct trace_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->items[i].path);
	free(files->items);
}

static bool
name_holds(const struct trace_file *file, const char *part)
{
	return strstr(basename(file->path), part) != NULL;
}

static int
read_source(const struct trace_file *file, struct trace_import *import)
{
	const struct trace_format *format;

	if (trace_format_of(import, &format) < 0)
		return -1;
	if (format != NULL &&
	    (!file->is_found || format->suffix == NULL || name_holds(file, format->suffix)))
		return format->read(import) < 0 ? -1 : 1;
	/* Compression that was cut before the format could show is damage, not another format. */
	if (trace_source_is_damaged(import->source))
		return 1;
	if (!file->is_found)
		return trace_format_refuse(import);
	if (file->bytes == 0 && name_holds(file, ".json"))
		trace_note(import->diag, "%s: skipped, as it is empty", file->path);
	return 0;
}

int
trace_file_read(const struct trace_file *file, const struct trace_import_opts *opts,
    struct trace_stage *next, struct trace_diagnostics *diag)
{
	bool is_ours = !is_standard_input(file->path);
	int fd = is_ours ? open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : STDIN_FILENO;

	if (fd < 0)
		return trace_fail_errno(diag, "%s: cannot open", file->path);

	struct trace_import import = { .source = trace_source_new(fd, name_of(file), diag),
		.name = name_of(file),
		.opts = opts,
		.diag = diag,
		.next = next };
	int status = read_source(file, &import);

	trace_source_free(import.source);
	if (is_ours)
		close(fd);
	return status;
}
