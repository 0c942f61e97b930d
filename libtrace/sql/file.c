#include "sql/file.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/replace.h"
#include "base/spill_file.h"
#include "sql/schema.h"

/* The big-endian start of an SQLite file. We read it, as SQLite may write to what it opens. */
struct header {
	char magic[16];
	uint32_t layout[11];
	uint32_t user_version, vacuum_mode, application_id;
};

static int
read_header(const char *path, struct header *header)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return -1;

	int result = trace_read_at(fd, header, sizeof(*header), 0), cause = errno;

	close(fd);
	errno = cause;
	return result;
}

int
trace_sql_file_check(const char *path, struct trace_diagnostics *diag)
{
	struct header header = { 0 };
	struct stat file;

	if (stat(path, &file) < 0)
		return errno == ENOENT ? 0 : trace_fail_errno(diag, "%s", path);
	if (S_ISREG(file.st_mode) && file.st_size == 0)
		return 0;
	if (S_ISREG(file.st_mode) && file.st_size >= (off_t)sizeof(header) &&
	    read_header(path, &header) < 0)
		return trace_fail_errno(diag, "%s", path);
	if (memcmp(header.magic, "SQLite format 3", sizeof(header.magic)) != 0 ||
	    ntohl(header.application_id) != TRACE_SQL_APPLICATION_ID)
		return trace_fail(diag,
		    "%s: not a database that trace-sql made, so it is left alone; name another file",
		    path);
	if (ntohl(header.user_version) > TRACE_SQL_VERSION)
		return trace_fail(diag,
		    "%s: made by a newer version of tracepipe (schema %u, not %d); upgrade to use it",
		    path, ntohl(header.user_version), TRACE_SQL_VERSION);
	return 1;
}

static int
copy_all(int to, int from)
{
	off_t offset = 0;
	ssize_t copied;

	do
		copied = sendfile(to, from, &offset, 1 << 30);
	while (copied > 0 || (copied < 0 && errno == EINTR));
	return (int)copied;
}

int
trace_sql_file_save(const char *path, int fd, struct trace_diagnostics *diag)
{
	struct trace_replacement file;
	int result = 0;

	if (trace_replacement_open(&file, path) < 0 || copy_all(file.fd, fd) < 0 ||
	    trace_replacement_commit(&file) < 0)
		result = trace_fail_errno(diag, "%s: cannot write", path);
	trace_replacement_free(&file);
	return result;
}

int
trace_sql_fail(sqlite3 *db, const char *what, struct trace_diagnostics *diag)
{
	int code = sqlite3_errcode(db), cause = 0;

	if (code == SQLITE_FULL)
		return trace_fail(diag,
		    "%s: the disk is full under %s; set TMPDIR to a place with room", what,
		    trace_temp_directory());
	/* SQLite reports a failed read as a malformed database. */
	if (code == SQLITE_IOERR || code == SQLITE_CORRUPT)
		sqlite3_file_control(db, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
	if (code == SQLITE_CORRUPT && cause == 0 && sqlite3_db_readonly(db, "main") == 0)
		return trace_fail(diag, "%s: %s, or a temporary file under %s cannot be read", what,
		    sqlite3_errmsg(db), trace_temp_directory());
	errno = cause;
	return cause != 0 ? trace_fail_errno(diag, "%s", what)
			  : trace_fail(diag, "%s: %s", what, sqlite3_errmsg(db));
}
