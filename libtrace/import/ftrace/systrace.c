#include "import/ftrace/systrace.h"

#include "import/common/scan.h"
#include "import/ftrace/ftrace.h"

#define SECTION_START TRACE_STR("<script class=\"trace-data\" type=\"application/text\">")
#define STRING_START TRACE_STR("var linuxPerfData = \"\\")
#define SECTION_END TRACE_STR("</script>")

/*
 * Each of systrace's agents has a section. The kernel's is known by its first lines. Older pages
 * have no sections, and hold the text in a JavaScript string.
 */
enum place { IN_PAGE, AT_SECTION, IN_FTRACE, IN_STRING };

struct page {
	struct trace_import *import;
	struct trace_ftrace *ftrace; /* NULL until a section holds such text */
	enum place place;
};

/* Takes from *rest the text before the mark, and the mark; all of it if there is none. */
static bool
take_until(struct trace_str *rest, struct trace_str mark, struct trace_str *before)
{
	const char *found = memmem(rest->bytes, rest->len, mark.bytes, mark.len);

	*before = found != NULL ? trace_str_between(rest->bytes, found) : *rest;
	*rest = trace_str_after(*rest, before->len + (found != NULL ? mark.len : 0));
	return found != NULL;
}

static bool
holds(struct trace_str text, struct trace_str mark)
{
	return take_until(&text, mark, &(struct trace_str){ 0 });
}

/* The viewer takes megabytes, so the head may show no more than the page's title. */
bool
trace_systrace_recognise(struct trace_str head)
{
	return trace_str_starts_with(trace_str_trim(head), TRACE_STR("<")) &&
	    (holds(head, TRACE_STR("<title>Android System Trace")) || holds(head, SECTION_START) ||
		holds(head, STRING_START));
}

static void
read_section(struct page *page, struct trace_chunk *chunk, struct trace_str *rest)
{
	struct trace_str lines;
	bool has_ended = take_until(rest, SECTION_END, &lines);

	if (page->place == AT_SECTION && trace_ftrace_recognise(lines)) {
		page->place = IN_FTRACE;
		if (page->ftrace == NULL)
			page->ftrace = trace_ftrace_new(NULL);
	} else if (page->place == AT_SECTION && trace_str_trim(lines).len > 0) {
		page->place = IN_PAGE;
		chunk->counts[TRACE_COUNT_UNKNOWN_RECORDS]++;
	}
	if (page->place == IN_FTRACE)
		trace_ftrace_take(page->ftrace, chunk, lines, false);
	if (has_ended)
		page->place = IN_PAGE;
}

/* Each line of the string ends in an escaped newline and a backslash, and the last in a quote. */
static void
read_string(struct page *page, struct trace_chunk *chunk, struct trace_str *rest)
{
	struct trace_buf text = { 0 };

	for (struct trace_str line; page->place == IN_STRING && trace_str_line(rest, &line);) {
		bool goes_on = trace_scan_suffix(&line, TRACE_STR("\\"));

		if (!goes_on && trace_scan_suffix(&line, TRACE_STR("\";")))
			page->place = IN_PAGE;

		bool has_newline = trace_scan_suffix(&line, TRACE_STR("\\n"));

		/* systrace itself adds a last event at time 0, for its viewer. */
		if (!trace_str_starts_with(trace_str_trim(line), TRACE_STR("dummy-0000 "))) {
			trace_buf_put_str(&text, line);
			trace_buf_put(&text, "\n", has_newline || page->place == IN_PAGE);
		}
	}
	trace_ftrace_take(page->ftrace, chunk, trace_buf_str(&text), false);
	trace_buf_free(&text);
}

/* Takes the page's own markup and scripts, up to the next trace data. */
static void
skip_markup(struct page *page, struct trace_str *rest)
{
	struct trace_str markup;

	while (page->place == IN_PAGE && trace_str_line(rest, &markup)) {
		struct trace_str before;

		if (take_until(&markup, SECTION_START, &before)) {
			page->place = AT_SECTION;
			*rest = trace_str_between(markup.bytes, rest->bytes + rest->len);
		} else if (trace_str_equal(trace_str_trim(before), STRING_START)) {
			page->place = IN_STRING;
		}
	}
	if (page->place == IN_STRING && page->ftrace == NULL)
		page->ftrace = trace_ftrace_new(NULL);
}

static int
end_page(const struct page *page, struct trace_chunk *chunk)
{
	if (page->ftrace == NULL)
		return trace_fail(
		    page->import->diag, "%s: this page holds no ftrace text", page->import->name);
	if (page->place != IN_PAGE)
		trace_chunk_damage(chunk, TRACE_COUNT_CUT_INPUTS, chunk->offset + chunk->text.len,
		    "the input is cut short: its trace data is never closed");
	trace_ftrace_take(page->ftrace, chunk, TRACE_STR(""), true);
	return 0;
}

static int
commit_chunk(void *context, struct trace_chunk *chunk)
{
	struct page *page = context;
	struct trace_str rest = chunk->text;

	while (rest.len > 0) {
		if (page->place == IN_PAGE)
			skip_markup(page, &rest);
		else if (page->place == IN_STRING)
			read_string(page, chunk, &rest);
		else
			read_section(page, chunk, &rest);
	}
	return chunk->is_last ? end_page(page, chunk) : 0;
}

int
trace_systrace_read(struct trace_import *import)
{
	static const struct trace_chunk_format format = { .cut = trace_chunk_cut_at_line,
		.parse = trace_ftrace_parse_nothing,
		.commit = commit_chunk };
	struct page page = { .import = import };
	int status = trace_chunks_read(import, &format, &page);

	trace_ftrace_free(page.ftrace);
	return status;
}
