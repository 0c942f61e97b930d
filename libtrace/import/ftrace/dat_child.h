/* The process in which libtracecmd runs. */
#ifndef TRACE_IMPORT_FTRACE_DAT_CHILD_H
#define TRACE_IMPORT_FTRACE_DAT_CHILD_H

#include "base/str.h"

struct trace_dat_files {
	int input;    /* the trace.dat */
	int output;   /* for its records as ftrace text */
	int messages; /* a file for what the library prints */
};

/* Lies in memory that the parent shares, so that it outlives a crash. All zeros at first. */
struct trace_dat_outcome {
	uint64_t offset; /* of the last record that was read */
	uint64_t fault_count, fault_offset;
	char fault[256]; /* the first */
	bool has_finished;
};

/* For a child just forked: converts the input, and exits. */
_Noreturn void trace_dat_convert(struct trace_dat_files files, struct trace_dat_outcome *outcome);

/* Empties the file of messages, and gives its last line, in space. That may be empty. */
struct trace_str trace_dat_take_message(int messages, char *space, size_t size);

#endif
