#include "collect/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "stream/writer.h"

enum { BYTES_PER_EVENT = 16 };

/* The caller frees it. */
static char *
path_of(const struct trace_parts *parts, uint32_t number)
{
	return parts->opts.rotate_bytes > 0 ? trace_part_path(parts->opts.path, number)
					    : trace_strdup(parts->opts.path);
}

/* Leaves the file as it is, or absent. Sets errno if it gives false. */
static bool
is_writable(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	struct stat status;

	if (fd >= 0) {
		close(fd);
		return unlink(path) == 0;
	}
	if (errno != EEXIST)
		return false;
	if (stat(path, &status) < 0)
		return errno == ENOENT; /* a symbolic link to a file that is still to be made */
	errno = EISDIR;
	/* It is not opened, since a FIFO's reader would take the close for the end. */
	return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
}

static int
open_part(struct trace_parts *parts)
{
	int status = parts->opts.rotate_bytes > 0 ? trace_rotation_advance(&parts->rotation) : 0;
	char *path = path_of(parts, parts->rotation.newest.number);

	if (status < 0)
		trace_fail_errno(parts->stage.diag, "%s: cannot write", path);
	else
		parts->output = trace_output_open(path, TRACE_OUTPUT_AS_IT_GOES, parts->stage.diag);
	free(path);
	if (parts->output == NULL)
		return -1;
	parts->writer = trace_writer_new(parts->output,
	    &(struct trace_writer_opts){ .is_live = !trace_output_is_file(parts->output),
		.recording_id = parts->recording_id,
		.part = parts->rotation.newest });
	parts->writer->diag = &parts->part_diag;
	parts->part_diag.is_live = parts->stage.diag->is_live;
	return 0;
}

static void
release_part(struct trace_parts *parts)
{
	trace_stages_free(parts->writer);
	trace_output_free(parts->output);
	parts->writer = NULL;
	parts->output = NULL;
}

/* Readers add up the counts of the parts, so each has only what is new. */
static int
finish(struct trace_stage *stage)
{
	struct trace_parts *parts = (struct trace_parts *)stage;

	if (parts->output == NULL && open_part(parts) < 0)
		return -1;
	for (int kind = 0; kind < TRACE_COUNT_KINDS; kind++) {
		parts->part_diag.counts[kind] =
		    stage->diag->counts[kind] - parts->counts_written[kind];
		parts->counts_written[kind] = stage->diag->counts[kind];
	}
	if (trace_stages_finish(parts->writer) < 0)
		return trace_fail(stage->diag, "%s", parts->part_diag.error);
	return trace_output_commit(parts->output);
}

static int
rotate(struct trace_parts *parts)
{
	if (trace_writer_announce_next_part(parts->writer) < 0)
		return trace_fail(parts->stage.diag, "%s", parts->part_diag.error);
	if (finish(&parts->stage) < 0)
		return -1;
	release_part(parts);
	parts->number++;
	return open_part(parts);
}

static bool
would_fill(const struct trace_parts *parts, uint64_t bytes)
{
	return parts->opts.rotate_bytes > 0 &&
	    trace_output_offset(parts->output) + bytes >= (uint64_t)parts->opts.rotate_bytes;
}

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct trace_parts *parts = (struct trace_parts *)stage;

	if (parts->output == NULL && open_part(parts) < 0) {
		trace_batch_free(batch);
		return -1;
	}
	/* The writer gathers large blocks; near the limit their size must be known sooner. */
	parts->unflushed_bytes += batch->count * BYTES_PER_EVENT + batch->arena->bytes;
	batch->flush |= would_fill(parts, parts->unflushed_bytes);
	if (batch->flush)
		parts->unflushed_bytes = 0;
	if (trace_stage_push(parts->writer, batch) < 0)
		return trace_fail(stage->diag, "%s", parts->part_diag.error);
	return would_fill(parts, 0) ? rotate(parts) : 0;
}

static void
free_parts(struct trace_stage *stage)
{
	struct trace_parts *parts = (struct trace_parts *)stage;

	release_part(parts);
	trace_rotation_free(&parts->rotation);
	free(parts);
}

/* A service in a container may restart within a second, and with the same pid. */
static uint64_t
new_recording_id(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return trace_hash_mix(
		   (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec, (uint64_t)getpid()) |
	    1;
}

struct trace_parts *
trace_parts_open(const struct trace_parts_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_parts *parts = TRACE_NEW(struct trace_parts);

	parts->stage = (struct trace_stage){ push, finish, free_parts, .diag = diag };
	parts->number = 1;
	parts->opts = *opts;
	parts->rotation = (struct trace_rotation){ .path = opts->path, .keep = opts->keep };
	if (opts->rotate_bytes > 0) {
		parts->recording_id = new_recording_id();
		trace_rotation_start(&parts->rotation, parts->recording_id);
	}

	char *path = path_of(parts, parts->rotation.newest.number + 1);

	if (!is_writable(path)) {
		trace_fail_errno(diag, "%s: cannot write", path);
		free_parts(&parts->stage);
		parts = NULL;
	}
	free(path);
	return parts;
}
