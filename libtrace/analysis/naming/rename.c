#include "analysis/naming/rename.h"

#include <errno.h>
#include <locale.h>
#include <regex.h>

#include "base/limits.h"
#include "base/text.h"

enum { GROUPS = 10 };

struct trace_rename {
	regex_t regex;
	const char *text;
	locale_t utf8; /* so that "." is a character; NULL where the system has no such locale */
	struct trace_buf renamed;
};

/* The last one that is not escaped, since names such as "operator=" hold them too. */
static const char *
find_separator(const char *rule)
{
	const char *separator = NULL;

	for (const char *at = rule; *at != '\0'; at++) {
		if (*at == '\\' && at[1] != '\0')
			at++;
		else if (*at == '=')
			separator = at;
	}
	return separator;
}

static bool
has_all_groups(const struct trace_rename *rename)
{
	for (const char *at = rename->text; *at != '\0'; at++) {
		if (*at == '\\' && at[1] != '\0' && trace_is_digit(*++at) &&
		    (size_t)(*at - '0') > rename->regex.re_nsub)
			return false;
	}
	return true;
}

struct trace_rename *
trace_rename_new(const char *rule, struct trace_diagnostics *diag)
{
	const char *separator = find_separator(rule);

	if (separator == NULL || separator == rule) {
		trace_fail(diag, "--rename %s: write REGEX=TEXT, such as '[0-9]+=N'", rule);
		return NULL;
	}

	struct trace_rename *rename = TRACE_NEW(struct trace_rename);
	char *pattern = trace_asprintf("%.*s", (int)(separator - rule), rule);
	char fault[128] = "the text names a group that the expression lacks";

	rename->text = separator + 1;
	errno = 0;
	if ((rename->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)) == NULL)
		trace_check_library_memory();

	locale_t before = uselocale(rename->utf8);
	int error = regcomp(&rename->regex, pattern, REG_EXTENDED);

	uselocale(before);
	free(pattern);
	if (error == 0 && has_all_groups(rename))
		return rename;
	if (error != 0)
		regerror(error, &rename->regex, fault, sizeof(fault));
	trace_fail(diag, "--rename %s: %s", rule, fault);
	trace_rename_free(rename);
	return NULL;
}

void
trace_rename_free(struct trace_rename *rename)
{
	if (rename == NULL)
		return;
	regfree(&rename->regex);
	if (rename->utf8 != NULL)
		freelocale(rename->utf8);
	trace_buf_free(&rename->renamed);
	free(rename);
}

static void
put_text(struct trace_rename *rename, const char *name, const regmatch_t *groups)
{
	for (const char *at = rename->text; *at != '\0'; at++) {
		bool is_escaped = *at == '\\' && at[1] != '\0';

		at += is_escaped;
		if (!is_escaped || !trace_is_digit(*at)) {
			trace_buf_putc(&rename->renamed, *at);
			continue;
		}

		const regmatch_t *group = &groups[*at - '0'];

		if (group->rm_so >= 0)
			trace_buf_put_str(&rename->renamed,
			    trace_str_between(name + group->rm_so, name + group->rm_eo));
	}
}

/* As in sed, an empty match counts unless it directly follows another match. */
static void
replace_matches(struct trace_rename *rename, struct trace_str name)
{
	regoff_t copied = 0, last_end = -1, len = (regoff_t)name.len;

	for (regoff_t from = 0; from <= len && rename->renamed.len < TRACE_MAX_EVENT_BYTES;) {
		regmatch_t groups[GROUPS] = { { from, len } };

		/* glibc reports a lack of memory as no match. */
		errno = 0;
		if (regexec(&rename->regex, name.bytes, GROUPS, groups, REG_STARTEND) != 0) {
			trace_check_library_memory();
			break;
		}
		trace_buf_put_str(&rename->renamed,
		    trace_str_between(name.bytes + copied, name.bytes + groups[0].rm_so));
		if (groups[0].rm_eo > last_end)
			put_text(rename, name.bytes, groups);
		copied = last_end = groups[0].rm_eo;
		from = copied + (groups[0].rm_so == copied);
		while (from < len && (name.bytes[from] & 0xc0) == 0x80)
			from++;
	}
	trace_buf_put_str(&rename->renamed, trace_str_after(name, (size_t)copied));
}

void
trace_rename_apply(struct trace_rename *rename, struct trace_buf *name)
{
	locale_t before = uselocale(rename->utf8);

	/* regexec() is told the length, but sanitizers still look for a NUL. */
	*trace_buf_room(name, 1) = '\0';
	rename->renamed.len = 0;
	replace_matches(rename, trace_buf_str(name));
	uselocale(before);
	name->len = 0;
	trace_buf_put_utf8(name, trace_buf_str(&rename->renamed));
}
