#include "symbols/demangle.h"

#include <errno.h>
#include <libiberty/demangle.h>

static bool
looks_mangled(struct trace_str name)
{
	return trace_str_starts_with(name, TRACE_STR("_Z")) ||
	    trace_str_starts_with(name, TRACE_STR("_R")) ||
	    trace_str_starts_with(name, TRACE_STR("_GLOBAL_"));
}

void
trace_buf_put_demangled(struct trace_buf *buf, struct trace_str name)
{
	if (!looks_mangled(name)) {
		trace_buf_put_str(buf, name);
		return;
	}

	/* What follows an @, such as a version or "plt", is no part of the mangling. */
	const char *suffix = memchr(name.bytes, '@', name.len);
	size_t len = suffix != NULL ? (size_t)(suffix - name.bytes) : name.len;
	char *terminated = trace_buf_room(buf, len + 1);

	memcpy(terminated, name.bytes, len);
	terminated[len] = '\0';
	errno = 0;

	char *plain = cplus_demangle(terminated, DMGL_AUTO);

	trace_check_library_memory();
	if (plain != NULL) {
		trace_buf_puts(buf, plain);
		name = trace_str_after(name, len);
	}
	trace_buf_put_str(buf, name);
	free(plain);
}
