#include "export/page/page.h"

#include <inttypes.h>

#include "base/embed.h"
#include "base/text.h"
#include "export/tree/tree_formats.h"

#define FILE_TEXT(name) TRACE_FILE_TEXT("libtrace/export/page/" name)

TRACE_EMBED(trace_page_style, FILE_TEXT("page.css"));
TRACE_EMBED(trace_page_scripts,
    FILE_TEXT("text.js") FILE_TEXT("controls.js") FILE_TEXT("notices.js") FILE_TEXT("sheet.js"));

const char *const trace_page_script = trace_page_scripts;

/* The policy keeps the page offline, whatever a name might get past the escaping. */
static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n";

void
trace_page_put_top(
    struct trace_buf *html, struct trace_str title, const char *style, const char *body)
{
	trace_buf_printf(html, "%s<title>", head);
	trace_buf_put_markup_text(html, title);
	trace_buf_printf(
	    html, "</title>\n<style>\n%s%s</style>\n%s", trace_page_style, style, body);
}

/* With no "<" in the string, nothing can end the script element or start a comment. */
void
trace_page_put_string(struct trace_buf *json, struct trace_str text)
{
	struct trace_buf valid = { 0 }, quoted = { 0 };

	trace_buf_put_utf8(&valid, text);
	trace_buf_put_json_string(&quoted, trace_buf_str(&valid));
	text = trace_buf_str(&quoted);
	for (struct trace_str piece; trace_str_split(&text, '<', &piece);) {
		trace_buf_put_str(json, piece);
		trace_buf_puts(json, text.len > 0 ? "\\u003c" : "");
	}
	trace_buf_free(&valid);
	trace_buf_free(&quoted);
}

void
trace_page_put_losses(struct trace_buf *json, const struct trace_diagnostics *diag)
{
	const char *separator = "";

	trace_buf_puts(json, "\"losses\":[");
	for (int i = 0; i < TRACE_COUNT_KINDS; i++) {
		const struct trace_count_kind *kind = &trace_count_kinds[i];

		if (diag->counts[i] == 0)
			continue;
		trace_buf_printf(json,
		    "%s{\"isDamage\":%s,\"count\":%" PRIu64 ",\"what\":", separator,
		    kind->is_damage ? "true" : "false", diag->counts[i]);
		trace_page_put_string(
		    json, trace_str_of(diag->counts[i] == 1 ? kind->one : kind->many));
		trace_buf_putc(json, '}');
		separator = ",";
	}
	trace_buf_putc(json, ']');
}

/* U+FFFE and U+FFFF are UTF-8, but no XML. */
static bool
is_noncharacter(const char *at)
{
	return at[0] == '\xef' && at[1] == '\xbf' && (at[2] == '\xbe' || at[2] == '\xbf');
}

void
trace_buf_put_markup_text(struct trace_buf *buf, struct trace_str text)
{
	struct trace_buf valid = { 0 }, visible = { 0 };

	/* A title comes from the command line, in whatever encoding. */
	trace_buf_put_utf8(&valid, text);
	trace_buf_put_frame_name(&visible, trace_buf_str(&valid));
	trace_buf_free(&valid);
	trace_buf_putc(&visible, '\0');
	for (const char *at = visible.bytes; *at != '\0'; at++) {
		if (is_noncharacter(at)) {
			trace_buf_puts(buf, "&#xfffd;");
			at += 2;
		} else if (*at == '<' || *at == '>' || *at == '&') {
			trace_buf_puts(buf, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
		} else {
			trace_buf_putc(buf, *at);
		}
	}
	trace_buf_free(&visible);
}
