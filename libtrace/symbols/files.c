#include "symbols/files.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/varint.h"

enum { READ_BYTES = 64 << 10 };

void
trace_file_id_set_build(struct trace_file_id *id, struct trace_str build_id)
{
	id->build_id_len = (uint32_t)TRACE_MIN(build_id.len, sizeof(id->build_id));
	memset(id->build_id, 0, sizeof(id->build_id));
	memcpy(id->build_id, build_id.bytes, id->build_id_len);
}

/* Old versions of perf pad a short id with zeros, so the lengths may differ. */
bool
trace_file_id_same_build(const struct trace_file_id *a, const struct trace_file_id *b)
{
	return memcmp(a->build_id, b->build_id, sizeof(a->build_id)) == 0;
}

static struct trace_str
take_padded(struct trace_cursor *notes, uint32_t len)
{
	struct trace_str bytes = trace_cursor_bytes(notes, len);

	trace_cursor_bytes(notes, -len % 4);
	return bytes;
}

void
trace_file_id_read_notes(struct trace_file_id *id, struct trace_str notes)
{
	struct trace_cursor rest = trace_cursor_of(notes);
	Elf64_Nhdr header;

	while ((size_t)(rest.end - rest.at) > sizeof(header)) {
		memcpy(&header, take_padded(&rest, sizeof(header)).bytes, sizeof(header));

		struct trace_str owner = take_padded(&rest, header.n_namesz);
		struct trace_str content = take_padded(&rest, header.n_descsz);

		if (header.n_type == NT_GNU_BUILD_ID && trace_str_equal(owner, TRACE_STR("GNU\0")))
			trace_file_id_set_build(id, content);
	}
}

bool
trace_file_was_replaced(int fd, const struct trace_file_id *id)
{
	struct stat status;
	long generation = 0;

	if (id->inode == 0 || fstat(fd, &status) != 0 || status.st_dev != id->device)
		return false;
	if (status.st_ino != id->inode)
		return true;
	/* A linker's new output often gets the inode of the old one, but not its generation. */
	return id->generation != 0 && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	    (uint32_t)generation != (uint32_t)id->generation;
}

int
trace_open_regular(const char *format, ...)
{
	char path[PATH_MAX];
	struct stat status;
	va_list args;

	va_start(args, format);
	int len = vsnprintf(path, sizeof(path), format, args);
	va_end(args);

	/* Merely opening a device can act on it, so look before as well as after. */
	if (len < 0 || len >= PATH_MAX || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return -1;

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd >= 0 && (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))) {
		close(fd);
		return -1;
	}
	return fd;
}

static int
open_by_build_id(const char *root, const char *folder, const struct trace_file_id *id, char joint,
    const char *end)
{
	char hex[2 * TRACE_BUILD_ID_BYTES + 1];

	if (id->build_id_len == 0)
		return -1;
	for (size_t i = 0; i < id->build_id_len; i++)
		(void)snprintf(hex + 2 * i, 3, "%02x", id->build_id[i]);
	return trace_open_regular(
	    "%s/%s/.build-id/%.2s/%s%c%s", root, folder, hex, hex + 2, joint, end);
}

int
trace_open_debug_file(const char *root, const struct trace_file_id *id)
{
	return open_by_build_id(root, "usr/lib/debug", id, '.', "debug");
}

int
trace_open_cached(const char *root, const struct trace_file_id *id, const char *kind)
{
	const char *home = root[0] != '\0' ? root : getenv("HOME");

	return home != NULL ? open_by_build_id(home, ".debug", id, '/', kind) : -1;
}

bool
trace_slurp(int fd, struct trace_buf *buf)
{
	ssize_t len;

	if (fd < 0)
		return false;
	while ((len = trace_read_some(fd, trace_buf_room(buf, READ_BYTES), READ_BYTES)) > 0)
		buf->len += (size_t)len;
	close(fd);
	return len == 0;
}
