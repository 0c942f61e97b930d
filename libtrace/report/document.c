#include "report/document.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

/* Of a pipeline that goes to no terminal. */
enum { LINE_COLUMNS = 100 };

enum style { PLAIN = 0, BOLD = 1, CYAN = 36 };

/* NO_COLOR is the convention of no-color.org. */
static void
set_style(struct trace_document *document, enum style style)
{
	const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if (!document->is_markdown && trace_output_terminal_columns(document->output) > 0 &&
	    (no_color == NULL || no_color[0] == '\0') && terminal != NULL &&
	    strcmp(terminal, "dumb") != 0)
		trace_buf_printf(&document->text, "\033[%dm", (int)style);
}

void
trace_document_put_heading(struct trace_document *document, const char *title)
{
	if (document->has_heading)
		trace_buf_putc(&document->text, '\n');
	document->has_heading = true;
	set_style(document, BOLD);
	trace_buf_printf(&document->text, "## %s", title);
	set_style(document, PLAIN);
	trace_buf_putc(&document->text, '\n');
}

void
trace_document_put_paragraph(struct trace_document *document, const char *format, ...)
{
	char line[TRACE_MESSAGE_BYTES];
	va_list values;

	va_start(values, format);
	(void)vsnprintf(line, sizeof(line), format, values);
	va_end(values);
	trace_buf_printf(&document->text, "%s%s\n", document->is_markdown ? "\n" : "", line);
}

/* A line that ends in a bar goes on in the next, so a long pipeline is broken there. */
void
trace_document_put_pipeline(struct trace_document *document, const char *const *commands,
    size_t count, struct trace_str operands)
{
	struct trace_buf *text = &document->text;
	size_t width = trace_output_terminal_columns(document->output), used = strlen("$ ");

	trace_buf_puts(text, document->is_markdown ? "\n```sh\n" : "$ ");
	set_style(document, CYAN);
	for (size_t i = 0; i < count; i++) {
		size_t start = text->len;

		if (i > 0 &&
		    used + strlen(commands[i]) + 2 * strlen(" |") >=
			(width > 0 ? width : LINE_COLUMNS)) {
			trace_buf_puts(text, " |\n");
			start = text->len;
			used = 0;
			trace_buf_puts(text, "    ");
		} else if (i > 0) {
			trace_buf_puts(text, " | ");
		}
		trace_buf_puts(text, commands[i]);
		if (i == 0 && operands.len > 0) {
			trace_buf_putc(text, ' ');
			trace_buf_put_str(text, operands);
		}
		used += text->len - start;
	}
	set_style(document, PLAIN);
	trace_buf_puts(text, document->is_markdown ? "\n```\n\n" : "\n");
}

int
trace_document_flush(struct trace_document *document)
{
	return trace_output_drain(document->output, &document->text);
}

/* The escapes of a message are needed for just the characters that a terminal would act on. */
static bool
is_printable(const char *word)
{
	struct trace_buf shown = { 0 };

	trace_buf_put_message(&shown, word);

	bool is_same = trace_str_is(trace_buf_str(&shown), word);

	trace_buf_free(&shown);
	return is_same && trace_is_utf8(trace_str_of(word));
}

void
trace_buf_put_shell_word(struct trace_buf *buf, const char *word)
{
	static const char plain[] =
	    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";

	if (word[0] != '\0' && word[strspn(word, plain)] == '\0') {
		trace_buf_puts(buf, word);
		return;
	}

	bool needs_escapes = !is_printable(word);

	trace_buf_puts(buf, needs_escapes ? "$'" : "'");
	for (const unsigned char *at = (const unsigned char *)word; *at != '\0'; at++) {
		if (needs_escapes && (*at < ' ' || *at > '~' || *at == '\\' || *at == '\''))
			trace_buf_printf(buf, "\\%03o", *at);
		else if (*at == '\'')
			trace_buf_puts(buf, "'\\''");
		else
			trace_buf_putc(buf, (char)*at);
	}
	trace_buf_putc(buf, '\'');
}
