/*
 * Loads a shared library when it is first needed. Linking a library with many dependencies would
 * add milliseconds to the start of every tool, whether or not the tool goes on to use it.
 *
 *	#define ARCHIVE_FUNCTIONS(F) F(archive_read_new) F(archive_read_free)
 *	TRACE_LIBRARY(libarchive, "libarchive.so.13", ARCHIVE_FUNCTIONS);
 *
 *	const char *fault = trace_library_load(&libarchive.library);
 *
 *	if (fault == NULL)
 *		archive = libarchive.archive_read_new();
 *
 * The library's own header gives each function its type. A static tool cannot load anything, so
 * `make static` compiles the sources that use these macros again with TRACE_STATIC, and links
 * the libraries in STATIC_LIBS instead.
 */
#ifndef TRACE_BASE_LIBRARY_H
#define TRACE_BASE_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

struct trace_library {
	const char *soname;
	const char *function_names; /* each ends in NUL, and an empty one ends the list */
	void *functions;            /* the first pointer to fill; the others follow it */
	bool was_tried;
	const char *fault;
};

/* Any thread may call it, any number of times. Returns NULL, or why the library is unusable. */
const char *trace_library_load(struct trace_library *library);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TRACE_LIBRARY_POINTER(function) __typeof__(function) *function;
#define TRACE_LIBRARY_NAME(function) #function "\0"
#define TRACE_LIBRARY_ADDRESS(function) .function = function,
#define TRACE_LIBRARY_TYPE(FUNCTIONS) \
	struct { \
		FUNCTIONS(TRACE_LIBRARY_POINTER) \
		struct trace_library library; \
	}

/* TRACE_SHARED_LIBRARY is for a library without a static form, which static tools then lack. */
#ifdef TRACE_STATIC
#define TRACE_LIBRARY(name, soname, FUNCTIONS) \
	static TRACE_LIBRARY_TYPE(FUNCTIONS) \
	    name = { FUNCTIONS(TRACE_LIBRARY_ADDRESS).library = { .was_tried = true } }
#define TRACE_SHARED_LIBRARY(name, soname, FUNCTIONS) \
	static TRACE_LIBRARY_TYPE(FUNCTIONS) name = { \
		.library = { .was_tried = true, .fault = soname ": a static tool cannot load it" } \
	}
#else
#define TRACE_LIBRARY(name, soname, FUNCTIONS) \
	static TRACE_LIBRARY_TYPE(FUNCTIONS) \
	    name = { .library = { soname, FUNCTIONS(TRACE_LIBRARY_NAME), &name, false, NULL } }
#define TRACE_SHARED_LIBRARY TRACE_LIBRARY
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
