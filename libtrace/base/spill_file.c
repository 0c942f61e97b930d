#include "base/spill_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/temp_name.h"

const char *
trace_temp_directory(void)
{
	const char *directory = getenv("TMPDIR");

	return directory != NULL && directory[0] != '\0' ? directory : "/tmp";
}

int
trace_fail_temp_file(struct trace_diagnostics *diag)
{
	return trace_fail_errno(diag,
	    "%s: cannot use a temporary file there (set TMPDIR to move it)",
	    trace_temp_directory());
}

static int
open_nameless(void)
{
	int fd = open(trace_temp_directory(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;

	/* NFS has no O_TMPFILE, so there the file has a name for a moment. */
	char *path = trace_temp_name_new(trace_temp_directory());

	fd = open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	trace_temp_name_free(path);
	return fd;
}

int
trace_spill_write(struct trace_spill_file *file, const void *bytes, size_t len, uint64_t offset,
    struct trace_diagnostics *diag)
{
	if (!file->is_open) {
		if ((file->fd = open_nameless()) < 0)
			return trace_fail_temp_file(diag);
		file->is_open = true;
	}
	for (size_t done = 0; done < len;) {
		ssize_t wrote = pwrite(
		    file->fd, (const char *)bytes + done, len - done, (off_t)(offset + done));

		if (wrote >= 0)
			done += (size_t)wrote;
		else if (errno != EINTR)
			return trace_fail_temp_file(diag);
	}
	file->len = TRACE_MAX(file->len, offset + len);
	return 0;
}

int
trace_spill_append(
    struct trace_spill_file *file, const void *bytes, size_t len, struct trace_diagnostics *diag)
{
	return trace_spill_write(file, bytes, len, file->len, diag);
}

int
trace_spill_read(const struct trace_spill_file *file, void *bytes, size_t len, uint64_t offset,
    struct trace_diagnostics *diag)
{
	return trace_read_at(file->fd, bytes, len, offset) < 0 ? trace_fail_temp_file(diag) : 0;
}

void
trace_spill_close(struct trace_spill_file *file)
{
	if (file->is_open)
		close(file->fd);
	*file = (struct trace_spill_file){ 0 };
}
