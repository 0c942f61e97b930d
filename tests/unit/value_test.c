#include "model/value.h"
#include "unit.h"

/* A short number is checked in another way if eight bytes can be read, so each is tried both ways.
 */
static const struct {
	const char *text;
	enum trace_value_tag tag;
	bool is_valid;
} scalars[] = {
	{ "0", TRACE_VALUE_NUMBER, true },
	{ "7", TRACE_VALUE_NUMBER, true },
	{ "12345678", TRACE_VALUE_NUMBER, true },
	{ "123456789", TRACE_VALUE_NUMBER, true },
	{ "-0.5e3", TRACE_VALUE_NUMBER, true },
	{ "", TRACE_VALUE_NUMBER, false },
	{ "01", TRACE_VALUE_NUMBER, false },
	{ "1:", TRACE_VALUE_NUMBER, false },
	{ "/1", TRACE_VALUE_NUMBER, false },
	{ "1234567x", TRACE_VALUE_NUMBER, false },
	{ "1\xb1", TRACE_VALUE_NUMBER, false },
	{ "plain", TRACE_VALUE_STRING, true },
	{ "caf\xc3\xa9", TRACE_VALUE_STRING, true },
	{ "caf\xe9", TRACE_VALUE_STRING, false },
};

START_TEST(a_scalar_is_judged_alike_alone_and_in_an_array)
{
	struct trace_str text = trace_str_of(scalars[_i].text);
	struct trace_buf alone = { 0 }, array = { 0 };

	trace_value_put_valid(&alone, scalars[_i].tag, text);
	trace_value_put_tag(&array, TRACE_VALUE_ARRAY);
	trace_buf_put_str(&array, trace_buf_str(&alone));
	trace_value_put_string(&array, TRACE_STR("something after it"));
	trace_value_put_tag(&array, TRACE_VALUE_CLOSE);
	ck_assert_msg(trace_value_is_valid(trace_buf_str(&alone)) == scalars[_i].is_valid,
	    "%s alone", scalars[_i].text);
	ck_assert_msg(trace_value_is_valid(trace_buf_str(&array)) == scalars[_i].is_valid,
	    "%s in an array", scalars[_i].text);
	trace_buf_free(&alone);
	trace_buf_free(&array);
}
END_TEST

static const struct {
	const char *name, *bytes;
	bool is_valid;
} objects[] = {
	{ "a member", "{\"\1kn.", true },
	{ "a key that is a number", "{#\0011n.", false },
	{ "a key that is no UTF-8", "{\"\1\xe9n.", false },
	{ "a key without a value", "{\"\1k.", false },
	{ "no end", "{\"\1kn", false },
};

START_TEST(an_object_has_a_string_before_each_value)
{
	ck_assert_msg(trace_value_is_valid(trace_str_of(objects[_i].bytes)) == objects[_i].is_valid,
	    "%s", objects[_i].name);
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, a_scalar_is_judged_alike_alone_and_in_an_array, scalars);
	ADD_TABLE_TEST(tests, an_object_has_a_string_before_each_value, objects);
}
