#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

/* Whether a failed call may be repeated. An inherited descriptor may be non-blocking. */
static int
can_retry(int fd, short event)
{
	if (errno == EAGAIN)
		return poll(&(struct pollfd){ fd, event, 0 }, 1, -1) >= 0 || errno == EINTR;
	return errno == EINTR;
}

ssize_t
trace_read_some(int fd, void *bytes, size_t max)
{
	ssize_t len;

	while ((len = read(fd, bytes, max)) < 0 && can_retry(fd, POLLIN))
		continue;
	return len;
}

int
trace_read_at(int fd, void *bytes, size_t len, uint64_t offset)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = pread(fd, (char *)bytes + done, len - done, (off_t)(offset + done));

		if (got == 0)
			errno = EIO;
		if (got > 0)
			done += (size_t)got;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int
trace_write_all(int fd, const void *bytes, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t wrote = write(fd, (const char *)bytes + done, len - done);

		if (wrote >= 0)
			done += (size_t)wrote;
		else if (!can_retry(fd, POLLOUT))
			return -1;
	}
	return 0;
}

char *
trace_join_path(const char *directory, const char *name)
{
	size_t len = strlen(directory);

	return trace_asprintf(
	    "%s%s%s", directory, len > 0 && directory[len - 1] == '/' ? "" : "/", name);
}

void
trace_widen_pipe(int fd)
{
	(void)fcntl(fd, F_SETPIPE_SZ, 1 << 20);
}
