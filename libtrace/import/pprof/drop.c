#include "import/pprof/drop.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>

#include "import/common/scan.h"

enum { MAX_PATTERN_BYTES = 16 << 10, MAX_GROUPS = 256, MAX_NAME_BYTES = 4096 };

struct matcher {
	regex_t drop, keep;
	bool has_keep;
	struct trace_buf scratch;
	enum verdict { UNTRIED, KEPT, DROPPED } * verdicts; /* by string */
};

/*
 * The patterns are RE2's. This accepts the part of that syntax which POSIX reads the same way and
 * glibc compiles in little time: no escaped letter, counted or nested repetition, or anchor.
 */
static bool
is_plain_pattern(struct trace_str pattern)
{
	size_t groups = 0;
	char last = '(';

	for (size_t i = 0; i < pattern.len; i++) {
		char c = pattern.bytes[i];

		if (c == '\\') {
			if (++i == pattern.len || isalnum((uint8_t)pattern.bytes[i]))
				return false;
		} else if (c == '\0' || c == '{' || c == '$' || (c == '^' && last != '[') ||
		    (trace_is_one_of(c, "*+") && last == ')') ||
		    (trace_is_one_of(c, "*+?") && trace_is_one_of(last, "(*+?"))) {
			return false;
		}
		groups += c == '(';
		last = c;
	}
	return pattern.len <= MAX_PATTERN_BYTES && groups <= MAX_GROUPS;
}

static bool
compile(regex_t *regex, struct trace_str pattern)
{
	if (!is_plain_pattern(pattern))
		return false;

	char *whole = trace_asprintf("^(%.*s)$", (int)pattern.len, pattern.bytes);
	int status = regcomp(regex, whole, REG_EXTENDED | REG_NOSUB);

	free(whole);
	if (status == REG_ESPACE)
		trace_out_of_memory();
	return status == 0;
}

/* As pprof matches it: without a parameter list, or the dot that PowerPC puts first. */
static struct trace_str
bare_name(struct trace_str name)
{
	trace_scan_char(&name, '.');

	struct trace_str rest = name;

	while (rest.len > 0) {
		if (trace_scan_text(&rest, TRACE_STR("(anonymous namespace)")) ||
		    trace_scan_text(&rest, TRACE_STR("operator()")))
			continue;
		if (rest.bytes[0] == '(')
			break;
		rest = trace_str_after(rest, 1);
	}
	name.len = TRACE_MIN(name.len - rest.len, MAX_NAME_BYTES);
	return name;
}

static bool
is_dropped(struct matcher *matcher, struct pprof_profile *profile, const struct pprof_frame *frame)
{
	enum verdict *verdict = &matcher->verdicts[frame->symbol.name];

	if (frame->function_id != 0 && *verdict == UNTRIED) {
		struct trace_buf *name = &matcher->scratch;

		name->len = 0;
		trace_buf_put_str(name, bare_name(trace_pprof_string(profile, frame->symbol.name)));
		trace_buf_putc(name, '\0');
		errno = 0; /* glibc reports a lack of memory as no match */

		bool matches = regexec(&matcher->drop, name->bytes, 0, NULL, 0) == 0 &&
		    !(matcher->has_keep && regexec(&matcher->keep, name->bytes, 0, NULL, 0) == 0);

		trace_check_library_memory();
		*verdict = matches ? DROPPED : KEPT;
	}
	return *verdict == DROPPED;
}

static void
mark_locations(struct matcher *matcher, struct pprof_profile *profile)
{
	matcher->verdicts =
	    trace_alloc_zeroed(profile->string_ends.count, sizeof(*matcher->verdicts));
	for (size_t i = 0; i < profile->locations.count; i++) {
		struct pprof_location *location = &profile->locations.items[i];
		const struct pprof_frame *frames = &profile->frames.items[location->first_frame];
		uint32_t count = location->frame_count;

		while (count > 0 && !is_dropped(matcher, profile, &frames[count - 1]))
			count--;
		location->dropped_frames = count;
	}
	free(matcher->verdicts);
	trace_buf_free(&matcher->scratch);
}

bool
trace_pprof_mark_dropped(struct pprof_profile *profile)
{
	struct matcher matcher = { 0 };

	if (profile->drop_frames == 0)
		return true;
	if (!compile(&matcher.drop, trace_pprof_string(profile, profile->drop_frames)))
		return false;
	matcher.has_keep = profile->keep_frames != 0 &&
	    compile(&matcher.keep, trace_pprof_string(profile, profile->keep_frames));

	bool is_usable = matcher.has_keep || profile->keep_frames == 0;

	if (is_usable)
		mark_locations(&matcher, profile);
	if (matcher.has_keep)
		regfree(&matcher.keep);
	regfree(&matcher.drop);
	return is_usable;
}
