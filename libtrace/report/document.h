/* The text around the tables of a report: for a terminal, a plain file or Markdown. */
#ifndef TRACE_REPORT_DOCUMENT_H
#define TRACE_REPORT_DOCUMENT_H

#include "base/output.h"

/* Set output and is_markdown. The text gathers until trace_document_flush(). */
struct trace_document {
	struct trace_output *output;
	bool is_markdown;

	struct trace_buf text;
	bool has_heading;
};

/* These two write their text as it is, so it must not come from a trace. */
void trace_document_put_heading(struct trace_document *document, const char *title);
TRACE_PRINTF(2) void trace_document_put_paragraph(struct trace_document *, const char *format, ...);

/* Shows commands as one pipeline of the shell. The first gets the operands, which may be empty. */
void trace_document_put_pipeline(
    struct trace_document *, const char *const *commands, size_t count, struct trace_str operands);

/* Writes the text, as must be done before a table. 0, or -1. */
int trace_document_flush(struct trace_document *document);

/* Writes a word so that the shell reads it back unchanged, and no terminal acts on it. */
void trace_buf_put_shell_word(struct trace_buf *buf, const char *word);

#endif
