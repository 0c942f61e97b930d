#include "import/ftrace/systrace.h"

#include "import/ftrace/ftrace.h"

#define SECTION_START TRACE_STR("<script class=\"trace-data\" type=\"application/text\">")
#define SECTION_END TRACE_STR("</script>")

/* Each of systrace's agents has a section. The kernel's is known by its first lines. */
enum place { IN_PAGE, AT_SECTION, IN_FTRACE };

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
	    (holds(head, TRACE_STR("<title>Android System Trace")) || holds(head, SECTION_START));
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
	struct trace_str rest = chunk->text, markup;

	while (rest.len > 0) {
		if (page->place != IN_PAGE)
			read_section(page, chunk, &rest);
		else if (take_until(&rest, SECTION_START, &markup))
			page->place = AT_SECTION;
	}
	return chunk->is_last ? end_page(page, chunk) : 0;
}

/* What a chunk holds depends on those before it, so all is read at the commit. */
static void
parse_nothing(const void *context, struct trace_chunk *chunk)
{
	(void)context;
	(void)chunk;
}

int
trace_systrace_read(struct trace_import *import)
{
	static const struct trace_chunk_format format = {
		.cut = trace_chunk_cut_at_line, .parse = parse_nothing, .commit = commit_chunk
	};
	struct page page = { .import = import };
	int status = trace_chunks_read(import, &format, &page);

	trace_ftrace_free(page.ftrace);
	return status;
}
