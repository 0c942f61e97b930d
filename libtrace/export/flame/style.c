#include "export/flame/style.h"

#include "base/text.h"
#include "export/tree/tree_formats.h"

enum { FLAMES = 8, GREENS = 4, GREY = FLAMES + GREENS };

const char *const trace_flame_palette[TRACE_FLAME_COLORS] = { "#f4845f", "#f79461", "#f9a464",
	"#fab366", "#fbc16a", "#fccf72", "#f58f76", "#f7a878", "#8fd19e", "#a5d98f", "#7cc9a8",
	"#b9df8c", "#cfc9c1" };

/* V8's and Python's prefixes in perf's maps, and the mark of folded stacks. */
static bool
is_jit(const char *name)
{
	static const char *const prefixes[] = { "JS:", "LazyCompile:", "RegExp:", "py::" };

	for (size_t i = 0; i < TRACE_COUNT_OF(prefixes); i++) {
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	}
	return strstr(name, "_[j]") != NULL;
}

unsigned
trace_flame_color(const struct trace_text *name)
{
	if ((name->bytes[0] == '[' && name->bytes[name->len - 1] == ']') ||
	    strcmp(name->bytes, "all") == 0)
		return GREY;
	return (unsigned)(is_jit(name->bytes) ? FLAMES + name->hash % GREENS : name->hash % FLAMES);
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
