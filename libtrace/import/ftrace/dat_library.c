#include "import/ftrace/dat_library.h"

TRACE_SHARED_LIBRARY(libtracecmd, "libtracecmd.so.1", TRACE_DAT_FUNCTIONS);

const char *
trace_dat_load_library(void)
{
	return trace_library_load(&libtracecmd.library);
}

#define LOADED(function) .function = libtracecmd.function,

struct trace_dat_library
trace_dat_library(void)
{
	return (struct trace_dat_library){ TRACE_DAT_FUNCTIONS(LOADED) };
}
