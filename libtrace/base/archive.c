#include "base/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>

#include "base/library.h"

#define ARCHIVE_FUNCTIONS(F) \
	F(archive_entry_filetype) \
	F(archive_entry_hardlink) \
	F(archive_entry_pathname) \
	F(archive_errno) \
	F(archive_error_string) \
	F(archive_read_data) \
	F(archive_read_free) \
	F(archive_read_new) \
	F(archive_read_next_header) \
	F(archive_read_open1) \
	F(archive_read_set_callback_data) \
	F(archive_read_set_options) \
	F(archive_read_set_read_callback) \
	F(archive_read_set_seek_callback) \
	F(archive_read_support_filter_bzip2) \
	F(archive_read_support_filter_xz) \
	F(archive_read_support_format_empty) \
	F(archive_read_support_format_raw) \
	F(archive_read_support_format_tar) \
	F(archive_read_support_format_zip)
TRACE_LIBRARY(libarchive, "libarchive.so.13", ARCHIVE_FUNCTIONS);

enum { TAR_MAGIC_AT = 257 };

struct trace_archive {
	struct archive *handle;
	struct trace_archive_input input;
	locale_t utf8; /* 0 on a system without that locale */
	bool is_open;
};

enum trace_archive_kind
trace_archive_kind_of(struct trace_str head)
{
	if (trace_str_starts_with(head, TRACE_STR("\3757zX")) ||
	    trace_str_starts_with(head, TRACE_STR("BZh")))
		return TRACE_XZ_OR_BZIP2;
	if (trace_str_starts_with(head, TRACE_STR("PK\3\4")) ||
	    trace_str_starts_with(head, TRACE_STR("PK\5\6")))
		return TRACE_ZIP;
	head = trace_str_after(head, TRACE_MIN(head.len, TAR_MAGIC_AT));
	return trace_str_starts_with(head, TRACE_STR("ustar\0")) ||
		trace_str_starts_with(head, TRACE_STR("ustar  \0"))
	    ? TRACE_TAR
	    : TRACE_NO_ARCHIVE;
}

bool
trace_archive_holds_files(struct trace_str head)
{
	enum trace_archive_kind kind = trace_archive_kind_of(head);

	return kind == TRACE_TAR || kind == TRACE_ZIP;
}

static la_ssize_t
on_read(struct archive *handle, void *context, const void **bytes)
{
	const struct trace_archive_input *input = context;
	struct trace_str next;

	(void)handle;
	if (input->read(input->context, &next) < 0)
		return ARCHIVE_FATAL;
	*bytes = next.bytes;
	return (la_ssize_t)next.len;
}

static la_int64_t
on_seek(struct archive *handle, void *context, la_int64_t offset, int whence)
{
	const struct trace_archive_input *input = context;
	int64_t position = input->seek(input->context, offset, whence);

	(void)handle;
	return position >= 0 ? position : ARCHIVE_FATAL;
}

/* Whether libarchive can do so itself. For a missing filter it would run a program instead. */
static bool
support(struct archive *handle, enum trace_archive_kind kind)
{
	if (kind == TRACE_ZIP)
		return libarchive.archive_read_support_format_zip(handle) == ARCHIVE_OK;
	if (kind == TRACE_TAR) {
		return libarchive.archive_read_support_format_tar(handle) == ARCHIVE_OK &&
		    libarchive.archive_read_set_options(handle, "read_concatenated_archives") ==
		    ARCHIVE_OK;
	}
	return libarchive.archive_read_support_filter_xz(handle) == ARCHIVE_OK &&
	    libarchive.archive_read_support_filter_bzip2(handle) == ARCHIVE_OK &&
	    libarchive.archive_read_support_format_raw(handle) == ARCHIVE_OK &&
	    libarchive.archive_read_support_format_empty(handle) == ARCHIVE_OK;
}

struct trace_archive *
trace_archive_new(enum trace_archive_kind kind, const struct trace_archive_input *input,
    const char *name, struct trace_diagnostics *diag)
{
	const char *fault = trace_library_load(&libarchive.library);

	if (fault != NULL) {
		trace_fail(diag, "%s: reading it needs libarchive: %s", name, fault);
		return NULL;
	}

	struct trace_archive *archive = TRACE_NEW(struct trace_archive);

	archive->handle = trace_allocated(libarchive.archive_read_new());
	archive->input = *input;
	archive->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0);
	if (!support(archive->handle, kind)) {
		trace_fail(
		    diag, "%s: libarchive cannot read it: %s", name, trace_archive_fault(archive));
		trace_archive_free(archive);
		return NULL;
	}
	libarchive.archive_read_set_callback_data(archive->handle, &archive->input);
	libarchive.archive_read_set_read_callback(archive->handle, on_read);
	if (input->seek != NULL)
		libarchive.archive_read_set_seek_callback(archive->handle, on_seek);
	return archive;
}

void
trace_archive_free(struct trace_archive *archive)
{
	if (archive == NULL)
		return;
	libarchive.archive_read_free(archive->handle);
	if (archive->utf8 != 0)
		freelocale(archive->utf8);
	free(archive);
}

static enum trace_archive_step
read_header(struct trace_archive *archive, struct trace_archive_entry *entry)
{
	struct archive_entry *header;

	if (!archive->is_open && libarchive.archive_read_open1(archive->handle) != ARCHIVE_OK)
		return TRACE_ARCHIVE_BROKEN;
	archive->is_open = true;

	int status = libarchive.archive_read_next_header(archive->handle, &header);

	if (status == ARCHIVE_EOF)
		return TRACE_ARCHIVE_END;
	if (status == ARCHIVE_FATAL)
		return TRACE_ARCHIVE_BROKEN;
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return TRACE_ARCHIVE_BAD_HEADER;
	entry->name = libarchive.archive_entry_pathname(header);
	entry->hard_link = libarchive.archive_entry_hardlink(header);
	entry->is_file = libarchive.archive_entry_filetype(header) == AE_IFREG;
	return TRACE_ARCHIVE_ENTRY;
}

/* libarchive converts names to the thread's locale, and drops those that the C locale lacks. */
enum trace_archive_step
trace_archive_next(struct trace_archive *archive, struct trace_archive_entry *entry)
{
	locale_t before = uselocale(archive->utf8);
	enum trace_archive_step step = read_header(archive, entry);

	uselocale(before);
	return step;
}

ssize_t
trace_archive_read(struct trace_archive *archive, char *out, size_t max)
{
	la_ssize_t len = libarchive.archive_read_data(archive->handle, out, max);

	return len >= 0 ? len : -1;
}

const char *
trace_archive_fault(struct trace_archive *archive)
{
	const char *fault = libarchive.archive_error_string(archive->handle);

	if (libarchive.archive_errno(archive->handle) == ENOMEM)
		trace_out_of_memory();
	return fault != NULL ? fault : "the data is cut short";
}
