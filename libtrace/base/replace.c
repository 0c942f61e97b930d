#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/temp_name.h"

enum { MAX_LINKS = 40 };

static char *
directory_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? trace_asprintf("%.*s", (int)(slash - path + 1), path)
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
			path = trace_asprintf(
			    "%s%.*s", link[0] == '/' ? "" : directory, (int)len, link);
		free(directory);
	}
	return path;
}

/* A file with no name leaves nothing behind even after SIGKILL, but not every system has them. */
static int
open_beside(struct trace_replacement *file)
{
	char *directory = directory_of(file->target);

	file->temporary = trace_temp_name_new(directory);
	if (access("/proc/self/fd", X_OK) == 0)
		file->fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	else
		errno = EOPNOTSUPP;
	file->is_unnamed = file->fd >= 0;
	if (file->fd < 0 && errno == EOPNOTSUPP)
		file->fd = open(file->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
	free(directory);
	return file->fd < 0 ? -1 : 0;
}

/* Sharing the descriptor keeps a shell's place in a redirected /dev/stdout, and reaches a socket.
 */
static int
open_in_place(const char *path, const struct stat *named)
{
	struct stat own;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && !S_ISCHR(named->st_mode); fd++) {
		if (fstat(fd, &own) == 0 && own.st_dev == named->st_dev &&
		    own.st_ino == named->st_ino)
			return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	}
	return open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
}

int
trace_replacement_open(struct trace_replacement *file, const char *path)
{
	struct stat old = { 0 };
	bool exists = stat(path, &old) == 0;

	*file = (struct trace_replacement){ .fd = -1 };
	if (!exists && errno != ENOENT)
		return -1;
	if (!exists || S_ISREG(old.st_mode))
		file->target = follow_links(path);
	if (file->target == NULL) {
		file->fd = open_in_place(path, &old);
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
	char descriptor[32];

	(void)snprintf(descriptor, sizeof(descriptor), "/proc/self/fd/%d", file->fd);
	return linkat(AT_FDCWD, descriptor, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW);
}

int
trace_replacement_commit(struct trace_replacement *file)
{
	if (file->is_unnamed && give_name(file) < 0)
		return -1;

	int status = close(file->fd);

	file->fd = -1;
	return status < 0 || file->target == NULL ? status : rename(file->temporary, file->target);
}

void
trace_replacement_free(struct trace_replacement *file)
{
	if (file->fd >= 0)
		close(file->fd);
	trace_temp_name_free(file->temporary);
	free(file->target);
	*file = (struct trace_replacement){ .fd = -1 };
}

int
trace_replacement_try(const char *path)
{
	struct trace_replacement file;
	int status = trace_replacement_open(&file, path), cause = errno;

	trace_replacement_free(&file);
	errno = cause;
	return status;
}
