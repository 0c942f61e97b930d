#include "import/perf/header.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"
#include "import/perf/chain.h"
#include "import/perf/tracepoints.h"

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_KERNEL_RELEASE = 4,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
};

enum { MISC_BUILD_ID_HAS_SIZE = 1 << 15, UPDATE_OF_NAME = 2 };

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic, size, attr_bytes;
	struct section attrs, data, unused;
	uint64_t features[4];
};

struct file {
	const struct trace_perf_header_reader *reader;
	int fd;
	uint64_t size;
};

static int
refuse(const struct trace_perf_header_reader *reader, const char *why)
{
	const char *name = reader->import->name;

	return trace_fail(reader->import->diag,
	    "%s: %s, which only perf can read; pipe the output of `perf script` in instead", name,
	    why);
}

static int
add_event(
    const struct trace_perf_header_reader *reader, struct trace_str attr, struct trace_str ids)
{
	struct trace_perf_layout *layout = reader->layout;

	trace_perf_layout_add(layout, attr, ids);

	const struct perf_event_attr *added = &layout->events.items[layout->events.count - 1]->attr;

	/* Only a recording of a command waits for its exec. The thread map shows the others. */
	if (layout->events.count == 1)
		layout->coverage.is_of_cpus = true;
	layout->coverage.is_of_cpus &= !added->enable_on_exec;
	if (trace_perf_copies_stacks(added) && !trace_perf_can_unwind(added))
		return refuse(reader,
		    "its stacks are of a processor other than x86-64 and arm64, or lack registers");
	if ((added->sample_type & PERF_SAMPLE_BRANCH_STACK) != 0 &&
	    (added->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0)
		return refuse(reader, "its call chains are branch records (LBR)");
	return 0;
}

static void
read_build_ids(const struct trace_perf_header_reader *reader, struct trace_str entries)
{
	for (struct trace_cursor rest = trace_cursor_of(entries); rest.at != rest.end;) {
		uint64_t header = trace_perf_u64(&rest), misc = header >> 32 & UINT16_MAX;
		struct trace_cursor entry =
		    trace_cursor_of(trace_cursor_bytes(&rest, (header >> 48) - sizeof(header)));
		uint64_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

		trace_perf_u32(&entry); /* the machine */

		struct trace_str id = trace_cursor_bytes(&entry, TRACE_BUILD_ID_BYTES);
		size_t len = trace_perf_u32(&entry) & UINT8_MAX;

		if ((misc & MISC_BUILD_ID_HAS_SIZE) != 0)
			id.len = TRACE_MIN(id.len, len);
		if (!entry.failed && mode < PERF_RECORD_MISC_GUEST_KERNEL)
			trace_symbols_expect(
			    reader->symbols, trace_perf_name(trace_perf_rest(&entry)), id);
	}
}

static void
read_event_names(struct trace_perf_layout *layout, struct trace_str feature)
{
	struct trace_cursor rest = trace_cursor_of(feature);
	uint32_t count = trace_perf_u32(&rest), attr_bytes = trace_perf_u32(&rest);

	for (size_t i = 0; i < TRACE_MIN(count, layout->events.count); i++) {
		trace_cursor_bytes(&rest, attr_bytes);

		uint64_t ids = trace_perf_u32(&rest);
		struct trace_str name = trace_cursor_bytes(&rest, trace_perf_u32(&rest));

		trace_cursor_bytes(&rest, ids * sizeof(uint64_t));
		if (!rest.failed)
			trace_perf_event_rename(layout->events.items[i], trace_perf_name(name));
	}
}

static void
read_feature(
    const struct trace_perf_header_reader *reader, uint64_t feature, struct trace_str bytes)
{
	if (feature == FEATURE_TRACING_DATA)
		trace_perf_describe_tracepoints(reader->layout, bytes);
	else if (feature == FEATURE_BUILD_IDS)
		read_build_ids(reader, bytes);
	else if (feature == FEATURE_KERNEL_RELEASE && bytes.len > sizeof(uint32_t))
		trace_symbols_expect_release(
		    reader->symbols, trace_perf_name(trace_str_after(bytes, sizeof(uint32_t))));
	else if (feature == FEATURE_EVENT_NAMES)
		read_event_names(reader->layout, bytes);
}

static void
read_event_update(struct trace_perf_layout *layout, struct trace_cursor body)
{
	uint64_t kind = trace_perf_u64(&body);
	struct trace_perf_event *event = trace_perf_event_of(layout, trace_perf_u64(&body));

	if (kind == UPDATE_OF_NAME && event != NULL)
		trace_perf_event_rename(event, trace_perf_name(trace_perf_rest(&body)));
}

/* A recording of whole CPUs has the one thread -1. */
static void
read_thread_map(struct trace_perf_layout *layout, struct trace_cursor body)
{
	if (trace_perf_u64(&body) > 0 && (int32_t)trace_perf_u64(&body) != -1)
		layout->coverage.is_of_cpus = false;
}

int
trace_perf_read_header_record(
    const struct trace_perf_header_reader *reader, struct trace_str record)
{
	struct trace_cursor body = trace_cursor_of(record);
	uint32_t type = (uint32_t)trace_perf_u64(&body);

	if (type == TRACE_PERF_DEFERRED_CHAIN)
		return refuse(reader, "the user part of its call chains is deferred");
	if (type == TRACE_PERF_ATTR) {
		struct trace_cursor ahead = body;
		struct trace_str attr = trace_cursor_bytes(&body, trace_perf_u64(&ahead) >> 32);

		return add_event(reader, attr, trace_perf_rest(&body));
	}
	if (type == TRACE_PERF_FEATURE) {
		uint64_t feature = trace_perf_u64(&body);

		read_feature(reader, feature, trace_perf_rest(&body));
	} else if (type == TRACE_PERF_BUILD_ID) {
		read_build_ids(reader, record);
	} else if (type == TRACE_PERF_EVENT_UPDATE) {
		read_event_update(reader->layout, body);
	} else if (type == TRACE_PERF_THREAD_MAP) {
		read_thread_map(reader->layout, body);
	}
	return 0;
}

static bool
holds(const struct file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

/* Replaces the content of buf. 1; 0 if the section is not within the file and the limit; -1. */
static int
read_section(const struct file *file, struct section section, struct trace_buf *buf)
{
	struct trace_import *import = file->reader->import;

	buf->len = 0;
	if (!holds(file, section) || section.size > TRACE_MAX_EVENT_BYTES)
		return 0;
	if (trace_read_at(
		file->fd, trace_buf_room(buf, section.size), section.size, section.offset) < 0)
		return trace_fail_errno(import->diag, "%s: cannot read", import->name);
	buf->len = section.size;
	return 1;
}

/* Each attribute ends in the section of its ids. Gives what read_section() does. */
static int
read_attrs(const struct file *file, const struct file_header *header)
{
	struct trace_buf attrs = { 0 }, ids = { 0 };
	struct section section;
	uint64_t ids_bytes = 0;
	int status =
	    header->attr_bytes > sizeof(section) ? read_section(file, header->attrs, &attrs) : 0;

	for (size_t at = 0; status > 0 && attrs.len - at >= header->attr_bytes;
	     at += header->attr_bytes) {
		struct trace_str attr = { attrs.bytes + at, header->attr_bytes - sizeof(section) };

		memcpy(&section, attr.bytes + attr.len, sizeof(section));
		status = ids_bytes <= file->size ? read_section(file, section, &ids) : 0;
		ids_bytes += ids.len;
		if (status > 0 && add_event(file->reader, attr, trace_buf_str(&ids)) < 0)
			status = -1;
	}
	trace_buf_free(&attrs);
	trace_buf_free(&ids);
	return status;
}

/* A section for each bit that is set follows the records. Gives what read_section() does. */
static int
read_features(const struct file *file, const struct file_header *header)
{
	struct section entry = { header->data.offset + header->data.size, sizeof(entry) }, section;
	struct trace_buf bytes = { 0 };
	int status = 1;

	for (unsigned bit = 0; status > 0 && bit < 64; bit++) {
		if ((header->features[0] >> bit & 1) == 0)
			continue;
		if ((status = read_section(file, entry, &bytes)) <= 0)
			break;
		memcpy(&section, bytes.bytes, sizeof(section));
		entry.offset += sizeof(entry);
		if (bit > FEATURE_EVENT_NAMES)
			status = holds(file, section);
		else if ((status = read_section(file, section, &bytes)) > 0)
			read_feature(file->reader, bit, trace_buf_str(&bytes));
	}
	trace_buf_free(&bytes);
	return status;
}

static void
report_cut(const struct file *file, const char *what)
{
	struct trace_import *import = file->reader->import;

	trace_damage(import->diag, TRACE_COUNT_CUT_INPUTS, "%s:%" PRIu64 ": %s", import->name,
	    file->size, what);
}

static int
find_records(
    const struct file *file, const struct file_header *header, struct trace_perf_extent *records)
{
	*records = (struct trace_perf_extent){ header->data.offset, file->size, true };
	if (header->data.size == 0) {
		report_cut(file, "perf record did not finish; reading what it had written");
		return records->start <= records->end;
	}
	if (!holds(file, header->data)) {
		report_cut(file, "the file ends before its records do");
		return records->start <= records->end;
	}
	records->end = header->data.offset + header->data.size;
	records->is_cut = false;

	int status = read_features(file, header);

	if (status == 0)
		report_cut(
		    file, "the event names and build ids that end the file are cut or damaged");
	return status < 0 ? -1 : 1;
}

int
trace_perf_read_file_header(
    const struct trace_perf_header_reader *reader, int fd, struct trace_perf_extent *records)
{
	struct trace_import *import = reader->import;
	struct file_header header;
	struct stat facts;

	if (fstat(fd, &facts) != 0)
		return trace_fail_errno(import->diag, "%s: cannot read", import->name);

	struct file file = { reader, fd, (uint64_t)facts.st_size };
	int status = file.size >= sizeof(header);

	if (status > 0 && trace_read_at(fd, &header, sizeof(header), 0) < 0)
		return trace_fail_errno(import->diag, "%s: cannot read", import->name);
	if (status > 0 && (header.features[0] >> FEATURE_DIRECTORY & 1) != 0)
		return refuse(reader, "it is one file of a recording with --threads");
	if (status > 0)
		status = read_attrs(&file, &header);
	if (status == 0)
		report_cut(&file, "the header is cut or damaged");
	return status > 0 ? find_records(&file, &header, records) : status;
}
