#include "import/common/json_value.h"

#include "base/limits.h"
#include "import/common/json_mend.h"
#include "model/value.h"

/* Callbacks give 0 to stop yajl: at the value's end, or past the limit. */
struct value_parser {
	struct trace_buf *out;
	size_t depth;
};

static int
put_tag(void *context, enum trace_value_tag tag)
{
	struct value_parser *parser = context;

	trace_value_put_tag(parser->out, tag);
	if (tag == TRACE_VALUE_ARRAY || tag == TRACE_VALUE_OBJECT)
		parser->depth++;
	else if (tag == TRACE_VALUE_CLOSE)
		parser->depth--;
	return parser->depth > 0 && parser->depth <= TRACE_MAX_ARG_NESTING;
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
on_number(void *context, const char *text, size_t len)
{
	struct value_parser *parser = context;

	trace_value_put_number(parser->out, (struct trace_str){ text, len });
	return parser->depth > 0;
}

static int
on_string(void *context, const unsigned char *text, size_t len)
{
	struct value_parser *parser = context;

	trace_value_put_string(parser->out, (struct trace_str){ (const char *)text, len });
	return parser->depth > 0;
}

static int
on_object(void *context)
{
	return put_tag(context, TRACE_VALUE_OBJECT);
}

static int
on_array(void *context)
{
	return put_tag(context, TRACE_VALUE_ARRAY);
}

static int
on_close(void *context)
{
	return put_tag(context, TRACE_VALUE_CLOSE);
}

struct trace_json_result
trace_json_parse_value(struct trace_str text, struct trace_buf *out)
{
	static const yajl_callbacks callbacks = { on_null, on_boolean, NULL, NULL, on_number,
		on_string, on_object, on_string, on_close, on_array, on_close };
	struct value_parser state = { out, 0 };
	yajl_handle parser = trace_json_parser_new(&callbacks, &state);
	yajl_status status = trace_json_feed(parser, text);
	struct trace_json_result result = { .len = yajl_get_bytes_consumed(parser) };

	if (status == yajl_status_client_canceled) {
		result.status = state.depth == 0 ? TRACE_JSON_WHOLE : TRACE_JSON_TOO_DEEP;
	} else if (status == yajl_status_ok) {
		result.status = TRACE_JSON_CUT;
	} else {
		result.status = TRACE_JSON_INVALID;
		trace_json_describe_error(parser, result.fault, sizeof(result.fault));
	}
	yajl_free(parser);
	return result;
}

struct trace_json_result
trace_json_parse_mended(struct trace_str text, struct trace_buf *out)
{
	size_t len_before = out->len;
	struct trace_json_result result = trace_json_parse_value(text, out);

	if (result.status != TRACE_JSON_INVALID &&
	    (result.status != TRACE_JSON_WHOLE ||
		!trace_json_has_lone_surrogate((struct trace_str){ text.bytes, result.len })))
		return result;

	struct trace_buf mended = { 0 };
	struct trace_json_mending mending = trace_json_mend(text, &mended);

	if (mending.status == TRACE_JSON_CUT) {
		result.status = TRACE_JSON_CUT;
	} else if (mending.status == TRACE_JSON_WHOLE && mending.is_changed) {
		out->len = len_before;
		result = trace_json_parse_value(trace_buf_str(&mended), out);
		result.len = mending.len;
		result.is_mended = true;
	}
	trace_buf_free(&mended);
	return result;
}

struct key_search {
	const char *const *keys, *found;
	size_t depth;
};

static int
search_open(void *context)
{
	return ++((struct key_search *)context)->depth <= TRACE_MAX_ARG_NESTING;
}

static int
search_close(void *context)
{
	return --((struct key_search *)context)->depth > 0;
}

static int
search_key(void *context, const unsigned char *text, size_t len)
{
	struct key_search *search = context;

	for (const char *const *key = search->keys; search->depth == 1 && *key != NULL; key++) {
		if (trace_str_is((struct trace_str){ (const char *)text, len }, *key))
			search->found = *key;
	}
	return search->found == NULL;
}

/* False if the text is invalid before a key is found. */
static bool
search_members(struct trace_str text, struct key_search *search)
{
	static const yajl_callbacks callbacks = { .yajl_start_map = search_open,
		.yajl_map_key = search_key,
		.yajl_end_map = search_close,
		.yajl_start_array = search_open,
		.yajl_end_array = search_close };
	yajl_handle parser = trace_json_parser_new(&callbacks, search);
	yajl_status status = trace_json_feed(parser, text);

	yajl_free(parser);
	return status != yajl_status_error;
}

const char *
trace_json_first_member(struct trace_str text, const char *const *keys)
{
	struct key_search search = { keys, NULL, 0 };
	struct trace_buf mended = { 0 };

	if (!trace_str_starts_with(trace_str_trim(text), TRACE_STR("{")))
		return NULL;
	if (!search_members(text, &search) && trace_json_mend(text, &mended).is_changed) {
		search.depth = 0;
		search_members(trace_buf_str(&mended), &search);
	}
	trace_buf_free(&mended);
	return search.found;
}

bool
trace_json_has_member(struct trace_str text, const char *key)
{
	return trace_json_first_member(text, (const char *const[]){ key, NULL }) != NULL;
}
