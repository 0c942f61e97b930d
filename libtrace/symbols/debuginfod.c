#include "symbols/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>

#include "base/library.h"

#define DEBUGINFOD_FUNCTIONS(F) \
	F(debuginfod_begin) \
	F(debuginfod_end) F(debuginfod_find_debuginfo) F(debuginfod_find_executable)
TRACE_SHARED_LIBRARY(libdebuginfod, "libdebuginfod.so.1", DEBUGINFOD_FUNCTIONS);

static bool
has_servers(void)
{
	return trace_str_trim(trace_str_of(getenv(DEBUGINFOD_URLS_ENV_VAR))).len > 0;
}

const char *
trace_debuginfod_fault(void)
{
	return has_servers() ? trace_library_load(&libdebuginfod.library) : NULL;
}

int
trace_debuginfod_open(const struct trace_file_id *id, enum trace_download kind)
{
	if (id->build_id_len == 0 || !has_servers() || trace_debuginfod_fault() != NULL)
		return -1;

	debuginfod_client *client = libdebuginfod.debuginfod_begin();

	if (client == NULL)
		return -1;

	int fd = kind == TRACE_DOWNLOAD_PROGRAM ? libdebuginfod.debuginfod_find_executable(client,
						      id->build_id, (int)id->build_id_len, NULL)
						: libdebuginfod.debuginfod_find_debuginfo(client,
						      id->build_id, (int)id->build_id_len, NULL);

	libdebuginfod.debuginfod_end(client);
	errno = 0;
	return TRACE_MAX(fd, -1);
}
