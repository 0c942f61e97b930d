/* The part of libarchive that reads tar, zip, xz and bzip2. It never touches the file system. */
#ifndef TRACE_BASE_ARCHIVE_H
#define TRACE_BASE_ARCHIVE_H

#include <sys/types.h>

#include "base/diagnostics.h"

enum trace_archive_kind {
	TRACE_NO_ARCHIVE,
	TRACE_TAR,
	TRACE_ZIP,
	TRACE_XZ_OR_BZIP2, /* read as an archive of one entry */
};

/* tar's magic number ends here. The others lie in the first four bytes. */
enum { TRACE_ARCHIVE_MAGIC_BYTES = 265 };

/* Both tell by the magic number. */
enum trace_archive_kind trace_archive_kind_of(struct trace_str head);
bool trace_archive_holds_files(struct trace_str head);

struct trace_archive_input {
	/* Shows the next bytes, which last until the next call, and none at the end. 0, or -1. */
	int (*read)(void *context, struct trace_str *bytes);
	/* As lseek(). NULL except for zip, whose index is at its end. */
	int64_t (*seek)(void *context, int64_t offset, int whence);
	void *context;
};

/* The texts last until the next entry. */
struct trace_archive_entry {
	const char *name;
	const char *hard_link; /* the name of an earlier entry that holds the data, or NULL */
	bool is_file;
};

enum trace_archive_step {
	TRACE_ARCHIVE_BROKEN = -1, /* nothing more can be read */
	TRACE_ARCHIVE_END,
	TRACE_ARCHIVE_ENTRY,
	TRACE_ARCHIVE_BAD_HEADER, /* the next call looks further */
};

struct trace_archive;

/* Reads nothing yet. NULL after trace_fail(), if libarchive is not installed. */
struct trace_archive *trace_archive_new(enum trace_archive_kind kind,
    const struct trace_archive_input *input, const char *name, struct trace_diagnostics *diag);
void trace_archive_free(struct trace_archive *archive); /* accepts NULL */

enum trace_archive_step trace_archive_next(struct trace_archive *, struct trace_archive_entry *);

/* Reads from the current entry. 0 at its end, or -1 if it is damaged. */
ssize_t trace_archive_read(struct trace_archive *archive, char *out, size_t max);

/* What the last call found wrong. */
const char *trace_archive_fault(struct trace_archive *archive);

#endif
