#include "export/flame/style.h"

#include "model/samples.h"

enum { FLAMES = 8, GREENS = 4, GREY = FLAMES + GREENS };

const char *const trace_flame_palette[TRACE_FLAME_COLORS] = { "#f4845f", "#f79461", "#f9a464",
	"#fab366", "#fbc16a", "#fccf72", "#f58f76", "#f7a878", "#8fd19e", "#a5d98f", "#7cc9a8",
	"#b9df8c", "#cfc9c1", "#8db8f2" };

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
	if (strcmp(name->bytes, TRACE_FRAME_WAITING) == 0 ||
	    strcmp(name->bytes, TRACE_FRAME_PREEMPTED) == 0)
		return TRACE_FLAME_WAIT_COLOR;
	if ((name->bytes[0] == '[' && name->bytes[name->len - 1] == ']') ||
	    strcmp(name->bytes, "all") == 0)
		return GREY;
	return (unsigned)(is_jit(name->bytes) ? FLAMES + name->hash % GREENS : name->hash % FLAMES);
}
