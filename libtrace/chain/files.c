#include "chain/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"

static bool
is_standard_input(const char *path)
{
	return strcmp(path, "-") == 0;
}

/* How many digits the number that follows a dot has. Parts are numbered with three at least. */
static size_t
number_width(const char *dot)
{
	return TRACE_MAX(strspn(dot + 1, "0123456789"), 3);
}

/* A slash sorts first, so that all under "a/" precedes "a.json", as in a walk of the folders. */
static int
rank_of_byte(char byte)
{
	return byte == '/' ? 1 : 2 * (unsigned char)byte;
}

int
trace_compare_paths(const char *a, const char *b)
{
	for (; *a != '\0' && *a == *b; a++, b++) {
		/* The parts of a recording come in a row: run.1000.trace after run.999.trace. */
		if (*a == '.' && trace_is_digit(a[1]) && trace_is_digit(b[1]) &&
		    number_width(a) != number_width(b))
			return number_width(a) < number_width(b) ? -1 : 1;
	}
	return rank_of_byte(*a) - rank_of_byte(*b);
}

static int
compare_names(const struct dirent **a, const struct dirent **b)
{
	return trace_compare_paths((*a)->d_name, (*b)->d_name);
}

bool
trace_is_cmake_probe(const char *path)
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
		result = trace_is_cmake_probe(path) ? 0 : list_directory(files, path, diag);
	} else if (S_ISLNK(status.st_mode) && stat(path, &status) < 0) {
		*TRACE_PUSH(*files) = (struct trace_file){
			.path = path, .list = files, .is_found = true, .is_broken_link = true
		};
		return 0;
	} else if (S_ISREG(status.st_mode)) {
		*TRACE_PUSH(*files) = (struct trace_file){
			.path = path, .list = files, .is_found = true, .bytes = status.st_size
		};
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
			.list = files,
			.bytes = S_ISREG(status.st_mode) ? status.st_size : -1,
			.pipe =
			    S_ISREG(status.st_mode) ? NULL : TRACE_NEW(struct trace_open_file) };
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
	trace_files_find_twins(files);
	return 0;
}

void
trace_files_free(struct trace_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		if (files->items[i].pipe != NULL)
			trace_file_close(files->items[i].pipe);
		free(files->items[i].pipe);
		free(files->items[i].path);
	}
	free(files->items);
	trace_map_free(&files->by_stem);
	trace_spill_close(&files->contents);
}

const char *
trace_file_name(const struct trace_file *file)
{
	return is_standard_input(file->path) ? "standard input" : file->path;
}

int
trace_file_open(
    const struct trace_file *file, struct trace_open_file *opened, struct trace_diagnostics *diag)
{
	*opened = (struct trace_open_file){ .fd = STDIN_FILENO };
	if (file->pipe != NULL && file->pipe->source != NULL) {
		*opened = *file->pipe;
		*file->pipe = (struct trace_open_file){ 0 };
		return 0;
	}
	if (file->list->archive != NULL) {
		opened->source = trace_source_of_range(
		    file->list->contents.fd, file->offset, (uint64_t)file->bytes, file->path, diag);
		return 0;
	}
	if (!is_standard_input(file->path)) {
		if ((opened->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY)) < 0)
			return trace_fail_errno(diag, "%s: cannot open", file->path);
		opened->owns_fd = true;
	}
	opened->source = trace_source_new(opened->fd, trace_file_name(file), diag);
	return 0;
}

void
trace_file_close(struct trace_open_file *opened)
{
	trace_source_free(opened->source);
	if (opened->owns_fd)
		close(opened->fd);
	*opened = (struct trace_open_file){ 0 };
}

void
trace_file_put_back(const struct trace_file *file, struct trace_open_file *opened)
{
	if (file->pipe != NULL)
		*file->pipe = *opened;
	else
		trace_file_close(opened);
}

struct trace_str
trace_path_stem(const char *path)
{
	static const char *const suffixes[] = { ".gz", ".zst", ".xz", ".bz2" };
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; dot != NULL && i < TRACE_COUNT_OF(suffixes); i++) {
		if (strcmp(dot, suffixes[i]) == 0)
			return trace_str_between(path, dot);
	}
	return trace_str_of(path);
}

static const struct trace_file *
find_by_stem(const struct trace_files *files, const char *path)
{
	return trace_map_get(&files->by_stem, trace_hash(trace_path_stem(path)));
}

/* The file that a member would be if its archive had been unpacked where it lies. */
static const struct trace_file *
find_unpacked(const struct trace_file *member)
{
	const struct trace_file *archive = member->list->archive, *found;
	const char *own_name = basename(archive->path),
		   *name = member->path + strlen(archive->path);
	int folder_len = (int)(own_name - archive->path);
	char *beside = trace_asprintf("%.*s%s", folder_len, archive->path, name + 1);
	char *in_folder =
	    trace_asprintf("%.*s%s", folder_len + (int)strcspn(own_name, "."), archive->path, name);

	if ((found = find_by_stem(archive->list, beside)) == NULL)
		found = find_by_stem(archive->list, in_folder);
	free(beside);
	free(in_folder);
	return found;
}

/* JAX writes HOST.trace.json.gz again for Perfetto's viewer, without its metadata. */
static void
mark_jax_copy(struct trace_files *files, const char *path)
{
	const char *name = basename(path);

	if (!trace_glob_match("*.trace.json", trace_path_stem(name)))
		return;

	char *copy_path = trace_asprintf("%.*sperfetto_trace.json", (int)(name - path), path);
	struct trace_file *copy =
	    trace_map_get(&files->by_stem, trace_hash(trace_str_of(copy_path)));

	if (copy != NULL)
		copy->is_copy = true;
	free(copy_path);
}

void
trace_files_find_twins(struct trace_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		struct trace_file *file = &files->items[i];

		if (!file->is_found || file->is_broken_link)
			continue;

		struct trace_map_slot *first =
		    trace_map_put(&files->by_stem, trace_hash(trace_path_stem(file->path)));
		const struct trace_file *twin = first->pointer;

		/* A directory that is named twice is read twice, as a file is. */
		if (twin == NULL || strcmp(twin->path, file->path) == 0)
			first->pointer = file;
		else
			file->twin = twin;
		if (file->twin == NULL && files->archive != NULL && files->archive->is_found)
			file->twin = find_unpacked(file);
	}
	for (size_t i = 0; i < files->count; i++) {
		if (files->items[i].is_found)
			mark_jax_copy(files, files->items[i].path);
	}
}
