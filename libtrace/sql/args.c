#include "sql/args.h"

#include "model/value.h"

enum { MAX_RECENT_SETS = 1 << 17 };

struct trace_sql_value
trace_sql_number(struct trace_str value)
{
	struct trace_str text = trace_value_text(value);
	int64_t integer;

	if (trace_parse_integer(text, &integer))
		return (struct trace_sql_value){ SQLITE_INTEGER, .integer = integer };
	if (!trace_is_json_number(text))
		return TRACE_SQL_NULL;
	return (struct trace_sql_value){ SQLITE_FLOAT, .real = trace_parse_double(text) };
}

static void
add_row(struct trace_sql_args *args, const char *type, struct trace_sql_value value)
{
	TRACE_SQL_ADD(args->rows, TRACE_SQL_ARGS, trace_sql_int(args->set_count),
	    trace_sql_str(trace_buf_str(&args->flat_key)), trace_sql_str(trace_buf_str(&args->key)),
	    value.type == SQLITE_INTEGER ? value : TRACE_SQL_NULL,
	    value.type == SQLITE_TEXT ? value : TRACE_SQL_NULL,
	    value.type == SQLITE_FLOAT ? value : TRACE_SQL_NULL, trace_sql_str(trace_str_of(type)));
}

/* One too large for 63 bits keeps all 64, as in Perfetto. */
static void
add_number(struct trace_sql_args *args, struct trace_str value)
{
	struct trace_sql_value number = trace_sql_number(value);
	uint64_t bits;

	if (number.type == SQLITE_FLOAT && trace_parse_unsigned(trace_value_text(value), 10, &bits))
		add_row(args, "uint",
		    (struct trace_sql_value){ SQLITE_INTEGER, .integer = (int64_t)bits });
	else
		add_row(args, number.type == SQLITE_FLOAT ? "real" : "int", number);
}

static void
extend_keys(struct trace_sql_args *args, struct trace_str part)
{
	trace_buf_put_str(&args->key, part);
	trace_buf_put_str(&args->flat_key, part);
}

static void
flatten(struct trace_sql_args *args, struct trace_str value)
{
	enum trace_value_tag tag = trace_value_tag(value);
	struct trace_cursor inside = trace_value_enter(value);
	size_t key_len = args->key.len, flat_key_len = args->flat_key.len;
	struct trace_str name;

	if (tag == TRACE_VALUE_OBJECT) {
		while (trace_value_next_member(&inside, &name, &value)) {
			extend_keys(args, TRACE_STR("."));
			extend_keys(args, name);
			flatten(args, value);
			args->key.len = key_len;
			args->flat_key.len = flat_key_len;
		}
	} else if (tag == TRACE_VALUE_ARRAY) {
		for (int64_t index = 0; trace_value_next_item(&inside, &value); index++) {
			trace_buf_putc(&args->key, '[');
			trace_buf_put_int(&args->key, index);
			trace_buf_putc(&args->key, ']');
			flatten(args, value);
			args->key.len = key_len;
		}
	} else if (!trace_sql_needs_arg(args->needs, trace_buf_str(&args->key))) {
		return;
	} else if (tag == TRACE_VALUE_STRING) {
		add_row(args, "string", trace_sql_str(trace_value_text(value)));
	} else if (tag == TRACE_VALUE_NUMBER) {
		add_number(args, value);
	} else if (tag == TRACE_VALUE_NULL) {
		add_row(args, "null", TRACE_SQL_NULL);
	} else {
		add_row(args, "bool", trace_sql_int(tag == TRACE_VALUE_TRUE));
	}
}

/* Gives whether the set is a new one, whose rows must follow. */
static bool
find_set(struct trace_sql_args *args, uint64_t hash, int64_t *id)
{
	if (args->recent.count == MAX_RECENT_SETS)
		trace_map_clear(&args->recent);

	struct trace_map_slot *slot = trace_map_put(&args->recent, hash);
	bool is_new = slot->number == 0;

	if (is_new)
		slot->number = (uint64_t)++args->set_count;
	*id = (int64_t)slot->number;
	return is_new;
}

static void
start_keys(struct trace_sql_args *args, const char *key)
{
	args->key.len = args->flat_key.len = 0;
	extend_keys(args, trace_str_of(key));
}

int64_t
trace_sql_args_add(struct trace_sql_args *args, const struct trace_text *value)
{
	int64_t id = 0;

	if (value != NULL && find_set(args, value->hash, &id)) {
		start_keys(args, "args");
		flatten(args, trace_text_str(value));
	}
	return id;
}

int64_t
trace_sql_args_add_label(struct trace_sql_args *args, const struct trace_label *label)
{
	int64_t id;

	if (find_set(args, label->frame_hash, &id)) {
		start_keys(args, "name");
		add_row(args, "string", trace_sql_text(label->name));
		start_keys(args, "cat");
		add_row(args, "string", trace_sql_text(label->cat));
	}
	return id;
}

void
trace_sql_args_free(struct trace_sql_args *args)
{
	trace_map_free(&args->recent);
	trace_buf_free(&args->key);
	trace_buf_free(&args->flat_key);
}
