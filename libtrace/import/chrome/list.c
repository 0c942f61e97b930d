#include "import/chrome/list.h"

#include "base/limits.h"
#include "base/text.h"
#include "import/chrome/boundary.h"

/*
 * yajl's callbacks. Depth 0 lies between events, and depth 1 among an event's members. Anything
 * unusual between events stops yajl, which cannot resume; parse() then looks, and starts another.
 */

static bool
lies_in_text(const struct chrome_list *list, struct trace_str string)
{
	return (uintptr_t)string.bytes - (uintptr_t)list->text.bytes < list->text.len;
}

/* One look at the whole text spares one at each string. */
static inline void
put_string(struct chrome_list *list, struct trace_str string)
{
	if (list->is_ascii && lies_in_text(list, string))
		trace_value_put_valid(list->value, TRACE_VALUE_STRING, string);
	else
		trace_value_put_string(list->value, string);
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

	/* After damage, an object without a phase is more likely a part of the damaged event. */
	bool is_fragment = list->is_lost && !chrome_has(&list->members, CHROME_PH) &&
	    !chrome_has(&list->members, CHROME_GRPC_THD);
	const char *fault =
	    is_fragment ? NULL : trace_chrome_build(&list->members, &list->chunk->builder);

	if (TRACE_UNLIKELY(fault != NULL))
		tell_invalid(list, "an event", fault);
	list->used = list->parser_start + yajl_get_bytes_consumed(list->parser);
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

/* Parses from the brace at list->used. False if it cannot go on without more text. */
static bool
parse_events(struct chrome_list *list, bool expects_commas, bool is_last)
{
	char fault[80];

	start_parser(list, expects_commas);

	yajl_status status = trace_json_feed(list->parser, trace_str_after(list->text, list->used));
	bool goes_on = list->stop != CHROME_TOO_DEEP;

	if (!goes_on || (list->depth > 0 && status == yajl_status_ok && !is_last)) {
		list->used = chrome_skip_separators(list->text, list->used);
		goes_on = false;
	} else if (list->depth > 0 && status == yajl_status_ok) {
		skip_damaged(list, "an event", "the input is cut short inside it");
	} else if (list->depth > 0) {
		trace_json_describe_error(list->parser, fault, sizeof(fault));
		skip_damaged(list, "an event that is not valid JSON", fault);
	}
	yajl_free(list->parser);
	return goes_on;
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
}
