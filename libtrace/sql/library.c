#include "sql/library.h"

#include "base/embed.h"
#include "base/text.h"
#include "sql/token.h"

TRACE_EMBED(trace_sql_library, TRACE_FILE_TEXT("libtrace/sql/library.sql"));

/* What these define is always there, so to include one only checks its name. */
static const char *const modules[] = { "slices.with_context", "slices.hierarchy", "slices.self_dur",
	"slices.stack", "counters.intervals", "intervals.overlap", "linux.cpu.frequency",
	"sched.thread_level_parallelism", "sched.with_context", "std.metasql.unparenthesize",
	"time.conversion" };

int
trace_sql_check_module(struct trace_str glob, struct trace_diagnostics *diag)
{
	char *name = trace_asprintf("%.*s", (int)glob.len, glob.bytes);
	bool is_foreign = trace_str_starts_with(glob, TRACE_STR("android.")) ||
	    trace_str_starts_with(glob, TRACE_STR("chrome."));
	struct trace_buf known = { 0 };
	int result = -1;

	for (size_t i = 0; i < TRACE_COUNT_OF(modules); i++) {
		if (trace_glob_match(name, trace_str_of(modules[i])))
			result = 0;
		trace_buf_printf(&known, "%s%s", i > 0 ? ", " : "", modules[i]);
	}
	if (is_foreign)
		trace_fail(diag,
		    "query: no module \"%s\"; Android's and Chrome's own modules are not part of "
		    "trace-sql, so run this query in Perfetto's trace processor",
		    name);
	else if (result < 0)
		trace_fail(diag, "query: no module \"%s\"; there are %s", name, known.bytes);
	trace_buf_free(&known);
	free(name);
	return result;
}

static bool
defines(const char *script, struct trace_str name)
{
	static const char *const openers[] = { "TABLE", "VIEW", "FUNCTION", "MACRO", "EXISTS" };
	struct trace_str last = { 0 }, token;

	for (; (token = trace_sql_token(&script)).len > 0; last = token) {
		if (!trace_sql_same_word(trace_sql_unquote(token), name))
			continue;
		for (size_t i = 0; i < TRACE_COUNT_OF(openers); i++) {
			if (trace_sql_token_is(last, openers[i]))
				return true;
		}
	}
	return false;
}

/*
 * A definition uses only those before it. So the later ones are chosen first, and each is then put
 * in front of them.
 */
static void
choose(const char *library, const char *script, struct trace_buf *chosen)
{
	struct trace_str statement = trace_sql_take_until(&library, ";"), name = { 0 };
	const char *opening = statement.bytes;

	if (statement.len == 0)
		return;
	choose(library, script, chosen);
	for (int word = 0; word < 4; word++) /* CREATE PERFETTO KIND NAME */
		name = trace_sql_token(&opening);
	if ((trace_sql_count_word(script, name) > 0 && !defines(script, name)) ||
	    (chosen->len > 0 && trace_sql_count_word(chosen->bytes, name) > 0)) {
		struct trace_buf later = *chosen;

		*chosen = (struct trace_buf){ 0 };
		trace_buf_printf(chosen, "%.*s;%s", (int)statement.len, statement.bytes,
		    later.len > 0 ? later.bytes : "");
		trace_buf_free(&later);
	}
}

void
trace_sql_put_library(struct trace_buf *out, const char *script)
{
	struct trace_buf chosen = { 0 };

	choose(trace_sql_library, script, &chosen);
	trace_buf_put_str(out, trace_buf_str(&chosen));
	trace_buf_free(&chosen);
}
