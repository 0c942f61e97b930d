#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"

enum { MAX_LINKS = 40 };

static char *
directory_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? trace_format("%.*s", (int)(slash - path + 1), path)
			     : trace_strdup("./");
}

/* Follows links, even to a file that is not there yet. NULL for one to an open descriptor. */
static char *
follow_links(const char *start)
{
	char *path = trace_strdup(start), link[PATH_MAX];
	ssize_t len;

	for (int hops = 0;
	     path != NULL && hops < MAX_LINKS && (len = readlink(path, link, sizeof(link))) > 0;
	     hops++) {
		char *directory = directory_of(path);
		struct statfs system;

		free(path);
		if (statfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
			path = NULL;
		else
			path =
			    trace_format("%s%.*s", link[0] == '/' ? "" : directory, (int)len, link);
		free(directory);
	}
	return path;
}

static char *
temporary_name(const char *target)
{
	char *directory = directory_of(target);
	char *name = trace_format("%s.tracepipe-%ld-%lx", directory, (long)getpid(), random());

	free(directory);
	return name;
}

/* A file with no name leaves nothing behind even after SIGKILL, but not every system has them. */
static int
open_beside(struct trace_replacement *file)
{
	char *directory = directory_of(file->target);

	if (access("/proc/self/fd", X_OK) == 0)
		file->fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	else
		errno = EOPNOTSUPP;
	if (file->fd < 0 && errno == EOPNOTSUPP) {
		file->temporary = temporary_name(file->target);
		file->fd = open(file->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
	}
	free(directory);
	return file->fd < 0 ? -1 : 0;
}

int
trace_replacement_open(struct trace_replacement *file, const char *path)
{
	struct stat old;
	bool exists = stat(path, &old) == 0;

	*file = (struct trace_replacement){ .fd = -1 };
	if (!exists && errno != ENOENT)
		return -1;
	if (!exists || S_ISREG(old.st_mode))
		file->target = follow_links(path);
	if (file->target == NULL) {
		/* Appending keeps what a shell has already written to a redirected /dev/stdout. */
		file->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
		return file->fd < 0 ? -1 : 0;
	}
	if ((exists && access(file->target, W_OK) < 0) || open_beside(file) < 0)
		return -1;
	if (!exists)
		return 0;
	if (fchown(file->fd, old.st_uid, old.st_gid) < 0 && errno != EPERM && errno != EINVAL)
		return -1;
	return fchmod(file->fd, old.st_mode & 0777);
}

static int
give_name(struct trace_replacement *file)
{
	char *descriptor = trace_format("/proc/self/fd/%d", file->fd);

	file->temporary = temporary_name(file->target);

	int status = linkat(AT_FDCWD, descriptor, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW);

	free(descriptor);
	return status;
}

int
trace_replacement_commit(struct trace_replacement *file)
{
	if (file->target != NULL && file->temporary == NULL && give_name(file) < 0)
		return -1;

	int status = close(file->fd);

	file->fd = -1;
	if (status < 0 || (file->target != NULL && rename(file->temporary, file->target) < 0))
		return -1;
	free(file->temporary);
	file->temporary = NULL;
	return 0;
}

void
trace_replacement_free(struct trace_replacement *file)
{
	if (file->fd >= 0)
		close(file->fd);
	if (file->temporary != NULL)
		unlink(file->temporary);
	free(file->temporary);
	free(file->target);
	*file = (struct trace_replacement){ .fd = -1 };
}
