/*
 * The sections of trace-report. Each is a pipeline of the other tools, as text. That one text is
 * both shown to the reader and parsed into the stages that run, so the two cannot differ.
 */
#ifndef TRACE_REPORT_SECTIONS_H
#define TRACE_REPORT_SECTIONS_H

#include "base/buf.h"
#include "report/traits.h"

enum { TRACE_MAX_SECTION_COMMANDS = 5 };

struct trace_section {
	unsigned needs;  /* the traits that the trace must all have */
	unsigned unless; /* and those of which it must have none */
	const char *title;
	const char *hint; /* how to read the table; may be NULL */
	/*
	 * The last is trace-stat. Single spaces part the words, and a word may stand in single
	 * quotes. A {blank} is filled in from struct trace_section_blanks.
	 */
	const char *commands[TRACE_MAX_SECTION_COMMANDS];
	/* Its one row gives the blank {p99}, for a later section that starts with trace-critical.
	 */
	bool gives_p99;
};

/* In the order of the report. The first applies to every trace. */
extern const struct trace_section trace_sections[];
extern const size_t trace_section_count;

struct trace_section_blanks {
	unsigned traits;
	int64_t rows;        /* of a table */
	int64_t duration_ns; /* of the trace */
	int64_t p99_ns;      /* of its requests */
};

bool trace_section_applies(const struct trace_section *section, unsigned traits);

/* Gives one of a section's commands with its blanks filled in. The caller frees it. */
char *trace_section_fill(const char *command, const struct trace_section_blanks *blanks);

#endif
