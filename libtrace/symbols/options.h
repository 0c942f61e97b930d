/* Where the files of a recording are, and how its frames are named. All zeros is the default. */
#ifndef TRACE_SYMBOLS_OPTIONS_H
#define TRACE_SYMBOLS_OPTIONS_H

#include <stdbool.h>
#include <time.h>

struct trace_symbols_opts {
	const char *symfs;          /* the directory that stands for / */
	const char *kallsyms;       /* in place of /proc/kallsyms */
	bool symfs_is_container;    /* so debug files may also be found outside it */
	bool shows_function_starts; /* "[libc.so.6+0x2a1c0]" for a function without a name */
	time_t started_at;          /* a JIT map that is older was left by another process */
};

#endif
