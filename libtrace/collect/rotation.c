#include "collect/rotation.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "base/output.h"
#include "base/source.h"
#include "stream/frame.h"
#include "stream/header.h"

enum { HEADER_FRAME_MAX_BYTES = 128 };

/* The number that makes `name` a part of `path`, or 0. */
static uint32_t
number_in_name(const char *path, const char *name)
{
	uint32_t found = 0;

	for (const char *dot = strchr(name, '.'); dot != NULL && found == 0;
	     dot = strchr(dot + 1, '.')) {
		uint32_t number = (uint32_t)strtoul(dot + 1, NULL, 10);
		char *part_path = trace_part_path(path, number);

		if (strcmp(basename(part_path), name) == 0)
			found = number;
		free(part_path);
	}
	return found;
}

/* All zeros unless the file starts with a stream's header. */
static struct trace_part
read_part(const char *path, uint32_t number)
{
	char *part_path = trace_part_path(path, number);
	int fd = open(part_path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct trace_part part = { 0 };

	if (fd >= 0) {
		struct trace_diagnostics unheard = { 0 };
		struct trace_source *source = trace_source_new(fd, part_path, &unheard);
		struct trace_frame frame;
		struct trace_str start;

		if (trace_source_peek(source, HEADER_FRAME_MAX_BYTES, &start) == 0 &&
		    trace_frame_parse(start, &frame) && frame.kind == TRACE_FRAME_HEADER &&
		    frame.len <= start.len - TRACE_FRAME_HEADER_BYTES)
			part = trace_header_decode(
			    (struct trace_str){ start.bytes + TRACE_FRAME_HEADER_BYTES, frame.len })
				   .part;
		trace_source_free(source);
		close(fd);
	}
	free(part_path);
	return part;
}

/* Puts parts in the order of their numbers, since a number with more digits is larger. */
static int
compare_names(const struct dirent **a, const struct dirent **b)
{
	size_t a_len = strlen((*a)->d_name), b_len = strlen((*b)->d_name);

	return a_len != b_len ? (a_len > b_len) - (a_len < b_len)
			      : strcmp((*a)->d_name, (*b)->d_name);
}

/*
 * A file counts only if its header has the number in its name. Another file with such a name,
 * like run.20270102.trace, is the user's own, and must not be removed.
 */
void
trace_rotation_start(struct trace_rotation *rotation, uint64_t new_id)
{
	char *copy = trace_strdup(rotation->path);
	struct dirent **entries = NULL;
	int count = scandir(dirname(copy), &entries, NULL, compare_names);

	rotation->newest = (struct trace_part){ .series = new_id };
	for (int i = 0; i < count; i++) {
		uint32_t number = number_in_name(rotation->path, entries[i]->d_name);
		struct trace_part part =
		    number != 0 ? read_part(rotation->path, number) : (struct trace_part){ 0 };

		free(entries[i]);
		if (number == 0 || part.number != number)
			continue;
		*TRACE_PUSH(rotation->numbers) = number;
		rotation->newest = part;
	}
	free(entries);
	free(copy);
}

void
trace_rotation_free(struct trace_rotation *rotation)
{
	free(rotation->numbers.items);
}

static void
remove_old_parts(struct trace_rotation *rotation)
{
	uint32_t *numbers = rotation->numbers.items;
	size_t keep = (size_t)rotation->keep;

	if (keep == 0 || rotation->numbers.count <= keep)
		return;

	size_t surplus = rotation->numbers.count - keep;

	for (size_t i = 0; i < surplus; i++) {
		char *path = trace_part_path(rotation->path, numbers[i]);

		unlink(path);
		free(path);
	}
	memmove(numbers, numbers + surplus, keep * sizeof(*numbers));
	rotation->numbers.count = keep;
}

/* A name that is taken is passed over: a recorder that is still ending may have just made it. */
int
trace_rotation_advance(struct trace_rotation *rotation)
{
	int fd;

	do {
		char *path = trace_part_path(rotation->path, ++rotation->newest.number);

		fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		free(path);
	} while (fd < 0 && errno == EEXIST);
	if (fd < 0)
		return -1;
	close(fd);
	*TRACE_PUSH(rotation->numbers) = rotation->newest.number;
	remove_old_parts(rotation);
	rotation->newest.first = rotation->numbers.items[0];
	return 0;
}
