#include "import/common/seekable.h"

#include "base/spill_file.h"

enum { COPY_BYTES = 256 << 10 };

static int
copy_source(struct trace_import *import, struct trace_spill_file *copy)
{
	for (struct trace_str bytes;; trace_source_skip(import->source, bytes.len)) {
		if (trace_source_peek(import->source, COPY_BYTES, &bytes) < 0)
			return -1;
		if (bytes.len == 0)
			return 0;
		if (trace_spill_append(copy, bytes.bytes, bytes.len, import->diag) < 0)
			return -1;
	}
}

int
trace_import_as_file(struct trace_import *import, int (*read)(void *context, int fd), void *context)
{
	struct trace_spill_file copy = { 0 };
	int fd = trace_source_seekable_fd(import->source);

	if (fd >= 0)
		return read(context, fd);

	int status =
	    copy_source(import, &copy) < 0 ? -1 : read(context, copy.is_open ? copy.fd : -1);

	trace_spill_close(&copy);
	return status;
}
