#include "chain/unpack.h"

#include <stdio.h>

#include "base/archive.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/limits.h"

enum { COPY_BYTES = 256 << 10, TAR_END_BYTES = 1024 };

struct unpacker {
	struct trace_files *members;
	struct trace_source *source;
	struct trace_diagnostics *diag;
	const char *path, *name; /* of the archive: for the files' paths, and for messages */
	struct trace_archive *archive;
	/* The list whose archive is a real file. It keeps the totals. */
	struct trace_files *outermost;
	struct trace_map by_path; /* to an index in the members, plus 1 */
	size_t name_bytes;
	struct trace_buf in, out;
	bool has_failed; /* in a callback */
	bool is_damaged;

	size_t trailing_zeros;       /* of a tar, so far */
	struct trace_spill_file zip; /* a copy in which libarchive can seek */
	uint64_t zip_offset;
};

/* Takes the next bytes of the source into unpacker->in, and leaves that empty at the end. */
static int
read_source(struct unpacker *unpacker)
{
	unpacker->in.len = 0;
	unpacker->has_failed |=
	    trace_source_fill(unpacker->source, &unpacker->in, COPY_BYTES, -1) == TRACE_FILL_FAILED;
	return unpacker->has_failed ? -1 : 0;
}

static int
read_tar(void *context, struct trace_str *bytes)
{
	struct unpacker *unpacker = context;
	size_t zeros = 0;

	if (read_source(unpacker) < 0)
		return -1;
	*bytes = trace_buf_str(&unpacker->in);
	while (zeros < bytes->len && bytes->bytes[bytes->len - 1 - zeros] == '\0')
		zeros++;
	unpacker->trailing_zeros = zeros + (zeros == bytes->len ? unpacker->trailing_zeros : 0);
	return 0;
}

static int
read_zip(void *context, struct trace_str *bytes)
{
	struct unpacker *unpacker = context;
	size_t len = TRACE_MIN(unpacker->zip.len - unpacker->zip_offset, COPY_BYTES / 8);

	unpacker->in.len = 0;
	*bytes = (struct trace_str){ trace_buf_room(&unpacker->in, len), len };
	unpacker->has_failed |= trace_spill_read(&unpacker->zip, unpacker->in.bytes, len,
				    unpacker->zip_offset, unpacker->diag) < 0;
	unpacker->zip_offset += len;
	return unpacker->has_failed ? -1 : 0;
}

static int64_t
seek_zip(void *context, int64_t offset, int whence)
{
	struct unpacker *unpacker = context;
	uint64_t base = whence == SEEK_END ? unpacker->zip.len
	    : whence == SEEK_CUR           ? unpacker->zip_offset
					   : 0;

	if (base + (uint64_t)offset > unpacker->zip.len)
		return -1;
	unpacker->zip_offset = base + (uint64_t)offset;
	return (int64_t)unpacker->zip_offset;
}

static int
copy_zip(struct unpacker *unpacker)
{
	do {
		if (read_source(unpacker) < 0 ||
		    trace_spill_append(
			&unpacker->zip, unpacker->in.bytes, unpacker->in.len, unpacker->diag) < 0)
			return -1;
	} while (unpacker->in.len > 0);
	return 0;
}

/* Archives inside an archive count against the size of the outermost one. */
static int
count_unpacked(struct unpacker *unpacker, uint64_t bytes)
{
	struct trace_files *outermost = unpacker->outermost;

	if (outermost == unpacker->members)
		outermost->packed_bytes = trace_source_file_offset(unpacker->source);
	outermost->unpacked_bytes += bytes;
	if (outermost->unpacked_bytes <= TRACE_FREE_EXPANSION_BYTES ||
	    outermost->unpacked_bytes / TRACE_MAX_EXPANSION <= outermost->packed_bytes)
		return 0;
	return trace_fail(unpacker->diag,
	    "%s: it expands past the limit of %d MiB and %d times its size; if you trust it, unpack "
	    "it first",
	    unpacker->name, TRACE_FREE_EXPANSION_BYTES >> 20, TRACE_MAX_EXPANSION);
}

/* Damage to the compression around a tar has been told already, and explains what follows. */
static void
tell_damage(struct unpacker *unpacker, const char *path, const char *what, const char *why)
{
	unpacker->is_damaged = true;
	if (!unpacker->has_failed && !trace_source_is_damaged(unpacker->source))
		trace_damage(
		    unpacker->diag, TRACE_COUNT_DAMAGED_BLOCKS, "%s: %s: %s", path, what, why);
}

/* 1 if the file's contents are whole, 0 if not, or -1 after trace_fail(). */
static int
copy_contents(struct unpacker *unpacker, struct trace_file *file)
{
	struct trace_spill_file *contents = &unpacker->members->contents;
	char *bytes = trace_buf_room(&unpacker->out, COPY_BYTES);
	ssize_t len;

	file->offset = contents->len;
	while ((len = trace_archive_read(unpacker->archive, bytes, COPY_BYTES)) > 0) {
		if (count_unpacked(unpacker, (uint64_t)len) < 0 ||
		    trace_spill_append(contents, bytes, (size_t)len, unpacker->diag) < 0)
			return -1;
		file->bytes += len;
	}
	if (len < 0)
		tell_damage(unpacker, file->path, "cannot unpack the rest",
		    trace_archive_fault(unpacker->archive));
	return len == 0;
}

/* The name only ever appears in messages and in the field "input". */
static char *
path_of(const struct unpacker *unpacker, const char *name)
{
	while (name[0] == '/' || (name[0] == '.' && name[1] == '/'))
		name++;
	return trace_join_path(unpacker->path, name);
}

static struct trace_file *
find_member(const struct unpacker *unpacker, const char *path)
{
	const struct trace_map_slot *slot =
	    trace_map_find(&unpacker->by_path, trace_hash(trace_str_of(path)));

	return slot != NULL ? &unpacker->members->items[slot->number - 1] : NULL;
}

/* Takes over the path. A later file replaces one of its name, as it does when tar unpacks them. */
static int
add_member(struct unpacker *unpacker, const struct trace_file *file)
{
	struct trace_files *members = unpacker->members;
	struct trace_file *earlier = find_member(unpacker, file->path);

	if (earlier != NULL) {
		free(earlier->path);
		*earlier = *file;
		return 0;
	}
	*TRACE_PUSH(*members) = *file;
	trace_map_put(&unpacker->by_path, trace_hash(trace_str_of(file->path)))->number =
	    members->count;
	unpacker->name_bytes += strlen(file->path);
	if (members->count <= TRACE_MAX_INPUTS && unpacker->name_bytes <= TRACE_MAX_EVENT_BYTES)
		return 0;
	return trace_fail(unpacker->diag,
	    "%s: it holds more than the limit of %d files, or of %d MiB of names", unpacker->name,
	    TRACE_MAX_INPUTS, TRACE_MAX_EVENT_BYTES >> 20);
}

/* As copy_contents(). */
static int
take_entry(struct unpacker *unpacker, const struct trace_archive_entry *entry, size_t number)
{
	char unnamed[32];

	(void)snprintf(unnamed, sizeof(unnamed), "[file %zu]", number);

	struct trace_file file = { .path = path_of(
				       unpacker, entry->name != NULL ? entry->name : unnamed),
		.list = unpacker->members,
		.is_found = true,
		.shift_ns = unpacker->members->archive->shift_ns };
	char *linked = entry->hard_link != NULL ? path_of(unpacker, entry->hard_link) : NULL;
	const struct trace_file *target = linked != NULL ? find_member(unpacker, linked) : NULL;
	int status = 1;

	free(linked);
	if (target != NULL) {
		file.offset = target->offset;
		file.bytes = target->bytes;
		status = count_unpacked(unpacker, (uint64_t)file.bytes) < 0 ? -1 : 1;
	} else {
		status = copy_contents(unpacker, &file);
	}
	if (status < 0 || (target == NULL && !entry->is_file) || (status == 0 && file.bytes == 0) ||
	    trace_is_cmake_probe(file.path + strlen(unpacker->path))) {
		free(file.path);
		return status;
	}
	return add_member(unpacker, &file) < 0 ? -1 : status;
}

static int
take_entries(struct unpacker *unpacker, enum trace_archive_kind kind)
{
	struct trace_archive_entry entry;
	enum trace_archive_step step;
	bool follows_damage = false;

	for (size_t number = 1;
	     (step = trace_archive_next(unpacker->archive, &entry)) != TRACE_ARCHIVE_END;
	     number++) {
		int status = 0;

		if (step == TRACE_ARCHIVE_ENTRY)
			status = take_entry(unpacker, &entry, number);
		else if (!follows_damage)
			tell_damage(unpacker, unpacker->name, "cannot find its next file",
			    trace_archive_fault(unpacker->archive));
		/* Each header counts too, or an archive of nothing else would have no limit. */
		if (status < 0 || unpacker->has_failed || count_unpacked(unpacker, 512) < 0)
			return -1;
		if (step == TRACE_ARCHIVE_BROKEN)
			return 0;
		follows_damage = status == 0;
	}
	/* libarchive accepts a tar that is cut between two files. */
	if (kind == TRACE_TAR && unpacker->trailing_zeros < TAR_END_BYTES && !follows_damage)
		tell_damage(unpacker, unpacker->name, "the archive is cut short",
		    "it lacks tar's end marker");
	return unpacker->has_failed ? -1 : 0;
}

static int
compare_paths(const void *a, const void *b)
{
	return trace_compare_paths(
	    ((const struct trace_file *)a)->path, ((const struct trace_file *)b)->path);
}

static int
unpack(struct unpacker *unpacker)
{
	struct trace_archive_input input = { read_tar, NULL, unpacker };
	struct trace_str head;
	int status = -1;

	if (trace_source_peek(unpacker->source, TRACE_ARCHIVE_MAGIC_BYTES, &head) < 0)
		return -1;

	enum trace_archive_kind kind =
	    trace_archive_kind_of(head) == TRACE_ZIP ? TRACE_ZIP : TRACE_TAR;

	if (kind == TRACE_ZIP)
		input = (struct trace_archive_input){ read_zip, seek_zip, unpacker };
	unpacker->archive = trace_archive_new(kind, &input, unpacker->name, unpacker->diag);
	if (unpacker->archive != NULL && (kind != TRACE_ZIP || copy_zip(unpacker) == 0))
		status = take_entries(unpacker, kind);
	trace_archive_free(unpacker->archive);
	trace_spill_close(&unpacker->zip);
	trace_map_free(&unpacker->by_path);
	trace_buf_free(&unpacker->in);
	trace_buf_free(&unpacker->out);
	return status < 0 ? -1 : unpacker->is_damaged || trace_source_is_damaged(unpacker->source);
}

static void
arrange(struct trace_files *members, bool must_hold_trace)
{
	qsort(members->items, members->count, sizeof(*members->items), compare_paths);
	/* Whoever names an archive of one file means that file. */
	if (members->count == 1)
		members->items[0].is_found = !must_hold_trace;
	else if (must_hold_trace)
		members->items[members->count - 1].directory = trace_file_name(members->archive);
	trace_files_find_twins(members);
}

int
trace_file_unpack(
    const struct trace_file *file, struct trace_files *members, struct trace_diagnostics *diag)
{
	struct unpacker unpacker = { .members = members,
		.diag = diag,
		.path = file->path,
		.name = trace_file_name(file),
		.outermost = members };
	struct trace_open_file opened;
	int depth = 1;

	members->archive = file;
	for (; unpacker.outermost->archive->list->archive != NULL; depth++)
		unpacker.outermost = unpacker.outermost->archive->list;
	if (depth > TRACE_MAX_ARCHIVE_DEPTH) {
		return trace_fail(diag, "%s: archives nest deeper than the limit of %d",
		    unpacker.name, TRACE_MAX_ARCHIVE_DEPTH);
	}
	if (trace_file_open(file, &opened, diag) < 0)
		return -1;
	unpacker.source = opened.source;

	int status = unpack(&unpacker);
	bool must_hold_trace = status == 0 && !file->is_found;

	trace_file_close(&opened);
	if (must_hold_trace && members->count == 0)
		return trace_fail(diag, "%s: the archive is empty", unpacker.name);
	if (status >= 0 && members->count > 0)
		arrange(members, must_hold_trace);
	return status;
}
