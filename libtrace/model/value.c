#include "model/value.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"

void
trace_value_put_string(struct trace_buf *buf, struct trace_str text)
{
	struct trace_buf mended = { 0 };

	if (TRACE_UNLIKELY(!trace_is_utf8(text))) {
		trace_buf_put_utf8(&mended, text);
		text = trace_buf_str(&mended);
	}
	trace_value_put_valid(buf, TRACE_VALUE_STRING, text);
	if (mended.bytes != NULL)
		trace_buf_free(&mended);
}

void
trace_value_put_int(struct trace_buf *buf, int64_t number)
{
	char text[TRACE_NUMBER_MAX_BYTES];

	trace_value_put_number(buf, trace_str_between(text, trace_write_int(text, number)));
}

void
trace_value_put_double(struct trace_buf *buf, double number)
{
	char text[32];

	if (!isfinite(number)) {
		trace_value_put_string(buf,
		    trace_str_of(isnan(number) ? "NaN"
			    : number > 0       ? "Infinity"
					       : "-Infinity"));
		return;
	}

	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);

	for (int digits = 15; digits <= 17; digits++) {
		(void)snprintf(text, sizeof(text), "%.*g", digits, number);
		if (strtod(text, NULL) == number)
			break;
	}
	uselocale(before);
	freelocale(plain);
	trace_value_put_number(buf, trace_str_of(text));
}

static enum trace_value_tag
take_tag(struct trace_cursor *cursor)
{
	return cursor->at != cursor->end ? (enum trace_value_tag)(*cursor->at++)
					 : TRACE_VALUE_ABSENT;
}

static bool
has_text(enum trace_value_tag tag)
{
	return tag == TRACE_VALUE_STRING || tag == TRACE_VALUE_NUMBER;
}

static bool
is_container(enum trace_value_tag tag)
{
	return tag == TRACE_VALUE_ARRAY || tag == TRACE_VALUE_OBJECT;
}

static bool
at_close(const struct trace_cursor *cursor)
{
	return cursor->at == cursor->end || *cursor->at == TRACE_VALUE_CLOSE;
}

/* Most numbers are short integers, whose digits can be checked in one word. */
static inline bool
is_number(struct trace_str text, const char *readable_end)
{
	if (text.len - 1 < 8 && readable_end - text.bytes >= 8 &&
	    (text.bytes[0] != '0' || text.len == 1)) {
		uint64_t digits = (trace_load(text.bytes, 8) ^ 0x3030303030303030)
		    << (64 - 8 * text.len);

		if (((digits | (digits + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0) == 0)
			return true;
	}
	return trace_is_json_number(text);
}

/* is_ascii says that the whole value is, which spares a look at each string. */
static inline bool
check_string(struct trace_cursor *cursor, bool is_ascii)
{
	struct trace_str text = trace_cursor_sized(cursor);

	return is_ascii || trace_is_utf8(text);
}

static bool check_items(struct trace_cursor *, bool has_keys, bool is_ascii, int depth);

static inline bool
check_value(struct trace_cursor *cursor, bool is_ascii, int depth)
{
	enum trace_value_tag tag = take_tag(cursor);

	if (tag == TRACE_VALUE_NUMBER)
		return is_number(trace_cursor_sized(cursor), cursor->end);
	if (tag == TRACE_VALUE_STRING)
		return check_string(cursor, is_ascii);
	if (is_container(tag))
		return depth <= TRACE_MAX_ARG_NESTING &&
		    check_items(cursor, tag == TRACE_VALUE_OBJECT, is_ascii, depth + 1);
	return tag == TRACE_VALUE_NULL || tag == TRACE_VALUE_FALSE || tag == TRACE_VALUE_TRUE;
}

static bool
check_items(struct trace_cursor *cursor, bool has_keys, bool is_ascii, int depth)
{
	while (!at_close(cursor)) {
		if (has_keys &&
		    (take_tag(cursor) != TRACE_VALUE_STRING || !check_string(cursor, is_ascii)))
			return false;
		if (!check_value(cursor, is_ascii, depth))
			return false;
	}
	return take_tag(cursor) == TRACE_VALUE_CLOSE;
}

bool
trace_value_is_valid(struct trace_str value)
{
	struct trace_cursor cursor = trace_cursor_of(value);

	return check_value(&cursor, trace_is_ascii(value), 0) && !cursor.failed &&
	    cursor.at == cursor.end;
}

struct trace_str
trace_value_text(struct trace_str value)
{
	struct trace_cursor cursor = trace_cursor_of(value);

	return has_text(take_tag(&cursor)) ? trace_cursor_sized(&cursor) : TRACE_NO_STR;
}

struct trace_cursor
trace_value_enter(struct trace_str value)
{
	return trace_cursor_of(
	    is_container(trace_value_tag(value)) ? trace_str_after(value, 1) : TRACE_NO_STR);
}

bool
trace_value_next_item(struct trace_cursor *array, struct trace_str *value)
{
	const char *start = array->at;
	size_t depth = 0;

	if (at_close(array))
		return false;
	do {
		enum trace_value_tag tag = take_tag(array);

		if (has_text(tag))
			trace_cursor_sized(array);
		else if (is_container(tag))
			depth++;
		else if (tag == TRACE_VALUE_CLOSE)
			depth--;
	} while (depth > 0 && array->at != array->end);
	*value = trace_str_between(start, array->at);
	return true;
}

bool
trace_value_next_member(struct trace_cursor *object, struct trace_str *key, struct trace_str *value)
{
	if (at_close(object) || take_tag(object) != TRACE_VALUE_STRING)
		return false;
	*key = trace_cursor_sized(object);
	return trace_value_next_item(object, value);
}

static struct trace_cursor
enter_object(struct trace_str value)
{
	return trace_value_enter(
	    trace_value_tag(value) == TRACE_VALUE_OBJECT ? value : TRACE_NO_STR);
}

struct trace_str
trace_value_member(struct trace_str object, struct trace_str key)
{
	struct trace_cursor members = enter_object(object);
	struct trace_str name, value, found = TRACE_NO_STR;

	while (trace_value_next_member(&members, &name, &value)) {
		if (trace_str_equal(name, key))
			found = value;
	}
	return found;
}

/* Follows what is left of a path after a key or an index: nothing, ".key" or "[index]". */
static struct trace_str
find_below(struct trace_str value, struct trace_str path)
{
	struct trace_cursor items = trace_value_enter(value);
	struct trace_str digits;
	int64_t index;

	if (path.len == 0)
		return value;

	char kind = path.bytes[0];

	path = trace_str_after(path, 1);
	if (kind == '.')
		return trace_value_find(value, path);
	if (kind != '[' || trace_value_tag(value) != TRACE_VALUE_ARRAY ||
	    !trace_str_split(&path, ']', &digits) || !trace_parse_integer(digits, &index))
		return TRACE_NO_STR;
	while (index >= 0 && trace_value_next_item(&items, &value)) {
		if (index-- == 0)
			return find_below(value, path);
	}
	return TRACE_NO_STR;
}

struct trace_str
trace_value_find(struct trace_str value, struct trace_str path)
{
	struct trace_cursor members = enter_object(value);
	struct trace_str key, member, found = TRACE_NO_STR;

	while (trace_value_next_member(&members, &key, &member)) {
		if (!trace_str_starts_with(path, key))
			continue;
		member = find_below(member, trace_str_after(path, key.len));
		if (member.bytes != NULL)
			found = member;
	}
	return found;
}

static bool
is_object(struct trace_str value)
{
	return trace_value_tag(value) == TRACE_VALUE_OBJECT;
}

/* Searching an object for each key is the fastest way, until the object is large. */
struct member_index {
	struct trace_str object;
	struct trace_map starts; /* a key's hash to where its member starts; empty if not large */
};

static struct member_index
index_members(struct trace_str object)
{
	struct member_index index = { .object = is_object(object) ? object : TRACE_NO_STR };
	struct trace_cursor members = enter_object(object);
	struct trace_str key, value;

	for (const char *start = members.at;
	     object.len > 1024 && trace_value_next_member(&members, &key, &value);
	     start = members.at)
		trace_map_put(&index.starts, trace_hash(key))->object = start;
	return index;
}

static struct trace_str
find_member(const struct member_index *index, struct trace_str key)
{
	if (index->starts.count == 0)
		return trace_value_member(index->object, key);

	const char *start = trace_map_get(&index->starts, trace_hash(key));
	struct trace_str value = TRACE_NO_STR;

	if (start != NULL) {
		struct trace_cursor member = trace_cursor_of(
		    trace_str_between(start, index->object.bytes + index->object.len));

		trace_value_next_member(&member, &key, &value);
	}
	return value;
}

void
trace_value_merge(struct trace_buf *buf, struct trace_str earlier, struct trace_str later)
{
	struct member_index in_earlier = index_members(earlier), in_later = index_members(later);
	struct trace_cursor members = enter_object(earlier);
	struct trace_str key, value, replaced;

	trace_value_put_tag(buf, TRACE_VALUE_OBJECT);
	for (const char *start = members.at; trace_value_next_member(&members, &key, &value);
	     start = members.at) {
		if (find_member(&in_later, key).bytes == NULL)
			trace_buf_put_str(buf, trace_str_between(start, members.at));
	}
	for (members = enter_object(later); trace_value_next_member(&members, &key, &value);) {
		trace_value_put_valid(buf, TRACE_VALUE_STRING, key);
		if (is_object(value) && is_object(replaced = find_member(&in_earlier, key))) {
			trace_value_merge(buf, replaced, value);
			/* A key that is repeated must not repeat the earlier value as well. */
			if (in_earlier.starts.count > 0)
				trace_map_put(&in_earlier.starts, trace_hash(key))->object = NULL;
		} else {
			trace_buf_put_str(buf, value);
		}
	}
	trace_value_put_tag(buf, TRACE_VALUE_CLOSE);
	trace_map_free(&in_earlier.starts);
	trace_map_free(&in_later.starts);
}

static void
put_json(struct trace_buf *buf, struct trace_cursor *cursor)
{
	enum trace_value_tag tag = take_tag(cursor);

	if (tag == TRACE_VALUE_STRING) {
		trace_buf_put_json_string(buf, trace_cursor_sized(cursor));
	} else if (tag == TRACE_VALUE_NUMBER) {
		trace_buf_put_str(buf, trace_cursor_sized(cursor));
	} else if (is_container(tag)) {
		trace_buf_putc(buf, (char)tag);
		for (size_t count = 0; !at_close(cursor); count++) {
			if (count > 0)
				trace_buf_putc(
				    buf, tag == TRACE_VALUE_OBJECT && count % 2 == 1 ? ':' : ',');
			put_json(buf, cursor);
		}
		take_tag(cursor);
		trace_buf_putc(buf, tag == TRACE_VALUE_OBJECT ? '}' : ']');
	} else {
		trace_buf_puts(buf,
		    tag == TRACE_VALUE_TRUE        ? "true"
			: tag == TRACE_VALUE_FALSE ? "false"
						   : "null");
	}
}

void
trace_value_put_json(struct trace_buf *buf, struct trace_str value)
{
	struct trace_cursor cursor = trace_cursor_of(value);

	put_json(buf, &cursor);
}
