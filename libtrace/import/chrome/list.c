#include "import/chrome/list.h"

#include "base/limits.h"
#include "base/text.h"
#include "import/chrome/boundary.h"

/*
 * yajl's callbacks. Depth 0 lies between events, and depth 1 among an event's members. Anything
 * unusual stops yajl, which cannot resume. The loop at the end of this file then looks at what
 * stopped it, and starts another parser.
 */

/* How many valid events in a row show that mending each is no longer worth its time. */
enum { VALID_EVENTS_TO_TRUST = 32 };

static bool
lies_in_text(const struct chrome_list *list, struct trace_str string)
{
	return (uintptr_t)string.bytes - (uintptr_t)list->fed.bytes < list->fed.len;
}

/* One look at the whole text spares one at each string. */
static inline void
put_string(struct chrome_list *list, struct trace_str string)
{
	if (list->is_ascii && lies_in_text(list, string)) {
		trace_value_put_valid(list->value, TRACE_VALUE_STRING, string);
	} else {
		list->has_escapes |= !lies_in_text(list, string);
		trace_value_put_string(list->value, string);
	}
}

static void
start_other_member(struct chrome_list *list, struct trace_str key)
{
	list->value = &list->members.bufs[CHROME_OTHER];
	put_string(list, key);
}

static int
on_key(void *context, const unsigned char *bytes, size_t len)
{
	struct chrome_list *list = context;
	struct trace_str text = { (const char *)bytes, len };

	if (list->depth > 1) {
		put_string(list, text);
		return 1;
	}
	list->key = trace_chrome_key(text);
	if (list->key < CHROME_ARGS) {
		list->value = NULL;
	} else if (list->key == CHROME_OTHER) {
		start_other_member(list, text);
	} else {
		list->value = &list->members.bufs[list->key];
		list->value->len = 0;
		list->members.present |= 1U << list->key;
	}
	return 1;
}

static int
on_number(void *context, const char *bytes, size_t len)
{
	struct chrome_list *list = context;

	if (list->value != NULL) {
		trace_value_put_number(list->value, (struct trace_str){ bytes, len });
		return 1;
	}
	list->members.texts[list->key] = (struct trace_str){ bytes, len };
	list->members.present |= 1U << list->key;
	list->members.quoted &= ~(1U << list->key);
	return list->depth > 0;
}

static int
on_string(void *context, const unsigned char *bytes, size_t len)
{
	struct chrome_list *list = context;
	struct trace_str text = { (const char *)bytes, len };

	if (list->value != NULL) {
		put_string(list, text);
		return 1;
	}
	/* A string with escapes is decoded in a buffer that the next one overwrites. */
	if (TRACE_UNLIKELY(!lies_in_text(list, text))) {
		struct trace_buf *copy = &list->members.bufs[list->key];

		list->has_escapes = true;
		copy->len = 0;
		trace_buf_put_str(copy, text);
		text = trace_buf_str(copy);
	}
	list->members.texts[list->key] = text;
	list->members.present |= 1U << list->key;
	list->members.quoted |= 1U << list->key;
	return list->depth > 0;
}

static int
put_tag(struct chrome_list *list, enum trace_value_tag tag)
{
	if (list->depth == 0)
		return 0;
	if (list->value == NULL)
		start_other_member(list, trace_str_of(trace_chrome_key_names[list->key]));
	trace_value_put_tag(list->value, tag);
	return 1;
}

static int
on_null(void *context)
{
	return put_tag(context, TRACE_VALUE_NULL);
}

static int
on_boolean(void *context, int value)
{
	return put_tag(context, value ? TRACE_VALUE_TRUE : TRACE_VALUE_FALSE);
}

static int
open_value(struct chrome_list *list, enum trace_value_tag tag)
{
	if (list->depth <= TRACE_MAX_ARG_NESTING)
		return put_tag(list, tag) && ++list->depth > 0;
	list->stop = CHROME_TOO_DEEP;
	return 0;
}

static int
on_array(void *context)
{
	struct chrome_list *list = context;

	/* Without a parser yet, this is the bracket that start_parser() makes up. */
	return list->parser == NULL || open_value(list, TRACE_VALUE_ARRAY);
}

static int
on_array_end(void *context)
{
	struct chrome_list *list = context;

	return put_tag(list, TRACE_VALUE_CLOSE) && --list->depth > 0;
}

static int
on_object(void *context)
{
	struct chrome_list *list = context;

	if (list->depth > 0)
		return open_value(list, TRACE_VALUE_OBJECT);
	list->depth = 1;
	list->has_escapes = false;
	list->members.present = 0;
	list->members.bufs[CHROME_OTHER].len = 1;
	return 1;
}

static void
tell_invalid(struct chrome_list *list, const char *what, const char *why)
{
	trace_chunk_damage(list->chunk, TRACE_COUNT_INVALID_EVENTS,
	    list->offset + chrome_skip_separators(list->text, list->used), "skipped %s: %s", what,
	    why);
}

static int
on_object_end(void *context)
{
	struct chrome_list *list = context;

	if (list->depth > 1)
		return on_array_end(list);

	size_t end = list->mending.len > 0
	    ? list->used + list->mending.len
	    : list->parser_start + yajl_get_bytes_consumed(list->parser);

	/* yajl accepts half a surrogate pair, but garbles it. Stopping here has the event mended.
	 */
	if (TRACE_UNLIKELY(list->has_escapes) && list->mending.len == 0 &&
	    trace_json_has_lone_surrogate(
		trace_str_between(list->text.bytes + list->used, list->text.bytes + end)))
		return 0;

	/* After damage, an object without a phase is more likely a part of the damaged event. */
	bool is_fragment = list->is_lost && !chrome_has(&list->members, CHROME_PH) &&
	    !chrome_has(&list->members, CHROME_GRPC_THD);
	const char *fault =
	    is_fragment ? NULL : trace_chrome_build(&list->members, &list->chunk->builder);

	if (TRACE_UNLIKELY(fault != NULL))
		tell_invalid(list, "an event", fault);
	else if (TRACE_UNLIKELY(list->mending.is_changed) && !is_fragment)
		list->chunk->counts[TRACE_COUNT_MENDED_JSON]++;
	list->used = end;
	list->depth = 0;
	list->key = CHROME_PH;
	list->value = NULL;
	list->is_lost = is_fragment;
	return !is_fragment;
}

static void
start_parser(struct chrome_list *list, bool expects_commas)
{
	static const yajl_callbacks callbacks = { on_null, on_boolean, NULL, NULL, on_number,
		on_string, on_object, on_key, on_object_end, on_array, on_array_end };
	yajl_handle parser = trace_json_parser_new(&callbacks, list);

	list->parser = NULL;
	list->parser_start = list->used;
	list->depth = 0;
	list->key = CHROME_PH;
	list->value = NULL;
	if (expects_commas)
		trace_json_feed(parser, TRACE_STR("["));
	list->parser = parser;
}

static void
skip_damaged(struct chrome_list *list, const char *what, const char *why)
{
	tell_invalid(list, what, why);
	list->used = chrome_skip_separators(list->text, list->used) + 1;
	list->is_lost = true;
}

/* For an event that the text ends in. False if the rest of it may still come. */
static bool
skip_if_cut(struct chrome_list *list, bool is_last)
{
	if (is_last)
		skip_damaged(list, "an event", "the input is cut short inside it");
	else
		list->used = chrome_skip_separators(list->text, list->used);
	return is_last;
}

/* As parse_events(), for one mended event. list->depth stays above 0 if yajl did not take it. */
static bool
parse_mended_event(struct chrome_list *list, bool is_last)
{
	char fault[80] = "invalid char in json text";

	list->mending = trace_json_mend(trace_str_after(list->text, list->used), &list->mended);
	list->fed = trace_buf_str(&list->mended);
	if (list->mending.status == TRACE_JSON_CUT) {
		list->depth = 1;
		return skip_if_cut(list, is_last);
	}

	yajl_status status = trace_json_feed(list->parser, list->fed);

	if (list->stop == CHROME_TOO_DEEP)
		return false;
	if (list->depth == 0)
		return true;
	/* If yajl has no complaint, the mended text stops at a token that cannot be mended. */
	if (status == yajl_status_error)
		trace_json_describe_error(list->parser, fault, sizeof(fault));
	skip_damaged(list, "an event that is not valid JSON", fault);
	return true;
}

/*
 * The way on from an event that yajl refused. A producer that wrote one such event writes more,
 * and a new parser for each would cost far more than mending the next ones in advance.
 */
static bool
parse_mended_events(struct chrome_list *list, bool is_last)
{
	bool goes_on = true;

	start_parser(list, false);
	for (int valid = 0; valid < VALID_EVENTS_TO_TRUST;) {
		list->used = chrome_skip_separators(list->text, list->used);
		if (list->used == list->text.len || list->text.bytes[list->used] != '{')
			break;
		goes_on = parse_mended_event(list, is_last);
		if (list->depth > 0 || list->is_lost)
			break;
		valid = list->mending.is_changed ? 0 : valid + 1;
	}
	yajl_free(list->parser);
	return goes_on;
}

/* Parses from the brace at list->used. False if it cannot go on without more text. */
static bool
parse_events(struct chrome_list *list, bool expects_commas, bool is_last)
{
	list->fed = list->text;
	list->mending = (struct trace_json_mending){ 0 };
	start_parser(list, expects_commas);

	yajl_status status = trace_json_feed(list->parser, trace_str_after(list->text, list->used));

	yajl_free(list->parser);
	if (list->stop == CHROME_TOO_DEEP) {
		list->used = chrome_skip_separators(list->text, list->used);
		return false;
	}
	if (list->depth == 0)
		return true;
	return status == yajl_status_ok ? skip_if_cut(list, is_last)
					: parse_mended_events(list, is_last);
}

void
trace_chrome_list_parse(
    struct trace_chunk *chunk, struct trace_str text, uint64_t offset, bool is_last)
{
	struct chrome_list *list = chunk->state;
	bool expects_commas = true;

	list->chunk = chunk;
	list->text = text;
	list->offset = offset;
	list->is_ascii = trace_is_ascii(text);
	list->used = 0;
	list->stop = CHROME_NEEDS_MORE;
	list->members.last_track = NULL;
	list->members.bufs[CHROME_OTHER].len = 0;
	trace_value_put_tag(&list->members.bufs[CHROME_OTHER], TRACE_VALUE_OBJECT);
	for (bool goes_on = true; goes_on;) {
		if (list->is_lost && !trace_chrome_find_boundary(text, is_last, &list->used))
			return;

		size_t next = chrome_skip_separators(text, list->used);

		if (list->used > 0 && next < text.len && !list->is_lost)
			expects_commas =
			    memchr(text.bytes + list->used, ',', next - list->used) != NULL;
		list->used = next;
		if (next == text.len)
			return;
		if (text.bytes[next] == '{') {
			goes_on = parse_events(list, expects_commas, is_last);
		} else if (text.bytes[next] == ']') {
			list->used++;
			list->stop = CHROME_LIST_CLOSED;
			goes_on = list->is_lost = false;
		} else {
			skip_damaged(list, "text between events", "an event starts with {");
		}
	}
}

void
trace_chrome_list_free(void *state)
{
	struct chrome_list *list = state;

	for (size_t i = 0; i < TRACE_COUNT_OF(list->members.bufs); i++)
		trace_buf_free(&list->members.bufs[i]);
	trace_buf_free(&list->mended);
}
