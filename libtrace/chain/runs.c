#include "chain/runs.h"

#include <dirent.h>
#include <errno.h>

#include "base/file.h"
#include "chain/read_file.h"
#include "chain/unpack.h"

static int
is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Whether the path starts with a dot, or with the folder where macOS keeps its notes in a zip. */
static bool
is_hidden(const char *path)
{
	return path[0] == '.' || strncmp(path, "__MACOSX/", strlen("__MACOSX/")) == 0;
}

/* Where the names of the runs start in the paths: `tar cf runs.tar old/` puts a folder first. */
static size_t
find_top_folder(const struct trace_files *members)
{
	size_t start = strlen(members->archive->path) + 1, end = start;
	struct trace_str shared = TRACE_NO_STR;

	for (size_t i = 0; i < members->count; i++) {
		struct trace_str path = trace_str_of(members->items[i].path);

		if (is_hidden(path.bytes + start))
			continue;
		if (shared.bytes == NULL)
			shared = path;
		shared.len = trace_str_shared(shared, path);
	}
	for (size_t at = start; at < shared.len; at++) {
		if (shared.bytes[at] == '/')
			end = at + 1;
	}
	return end;
}

/* The members are sorted, so the files of a run that is a folder lie in a row. */
static void
group_members(struct trace_run_list *runs)
{
	size_t root = strlen(runs->members.archive->path) + 1,
	       top = find_top_folder(&runs->members);
	struct trace_run *run = NULL;

	for (size_t i = 0; i < runs->members.count; i++) {
		struct trace_file *file = &runs->members.items[i];

		if (is_hidden(file->path + root) || is_hidden(file->path + top))
			continue;

		size_t len = top + strcspn(file->path + top, "/");

		if (run == NULL ||
		    !trace_str_is((struct trace_str){ file->path, len }, run->path)) {
			run = TRACE_PUSH(runs->entries);
			*run = (struct trace_run){ trace_asprintf("%.*s", (int)len, file->path),
				{ .items = file } };
		} else {
			file[-1].directory = NULL;
		}
		run->files.count++;
		file->is_found = file->path[len] == '/';
		file->directory = file->is_found ? run->path : NULL;
		if (!file->is_found) {
			file->twin = NULL;
			file->is_copy = false;
		}
	}
}

static int
list_file(struct trace_run_list *runs, char *path, struct trace_diagnostics *diag)
{
	struct trace_chain_opts opts = { .paths = &path, .path_count = 1 };

	if (trace_files_list(&runs->operand, &opts, diag) < 0)
		return -1;

	int is_archive = trace_files_may_be_many(&runs->operand, diag);

	if (is_archive == 0) {
		*TRACE_PUSH(runs->entries) = (struct trace_run){ trace_strdup(path),
			{ .items = runs->operand.items, .count = 1 } };
		return 0;
	}
	if (is_archive < 0 || trace_file_unpack(runs->operand.items, &runs->members, diag) < 0)
		return -1;
	group_members(runs);
	return runs->entries.count > 0 ? 0
				       : trace_fail(diag, "%s: the archive holds no runs", path);
}

int
trace_run_list_fill(
    struct trace_run_list *runs, char *path, bool is_one, struct trace_diagnostics *diag)
{
	struct dirent **entries;

	if (is_one) {
		*TRACE_PUSH(runs->entries) = (struct trace_run){ .path = trace_strdup(path) };
		return 0;
	}
	if (strcmp(path, "-") == 0)
		return list_file(runs, path, diag);

	int count = scandir(path, &entries, is_visible, alphasort);

	if (count < 0)
		return errno == ENOTDIR ? list_file(runs, path, diag)
					: trace_fail_errno(diag, "%s", path);
	for (int i = 0; i < count; i++) {
		*TRACE_PUSH(runs->entries) =
		    (struct trace_run){ .path = trace_join_path(path, entries[i]->d_name) };
		free(entries[i]);
	}
	free((void *)entries);
	return count > 0 ? 0 : trace_fail(diag, "%s: the directory holds no runs", path);
}

void
trace_run_list_free(struct trace_run_list *runs)
{
	for (size_t i = 0; i < runs->entries.count; i++)
		free(runs->entries.items[i].path);
	free(runs->entries.items);
	trace_files_free(&runs->members);
	trace_files_free(&runs->operand);
}
