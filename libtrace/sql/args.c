#include "sql/args.h"

#include "model/arg_keys.h"
#include "model/value.h"

/* A set that comes again after it was forgotten only gets a second id. */
enum { MAX_RECENT_SETS = 1 << 17 };

struct trace_sql_args {
	struct trace_sql_rows *rows;
	const struct trace_sql_needs *needs;
	bool numbers_sets;
	int64_t set_count;
	struct trace_map recent; /* set ids by the hash of their values, since most sets repeat */

	/* While a value is flattened: */
	struct trace_buf key, flat_key;
	void (*add_leaf)(struct trace_sql_args *args, struct trace_str value);
	int64_t machine_id;
};

struct trace_sql_args *
trace_sql_args_new(struct trace_sql_rows *rows, const struct trace_sql_needs *needs)
{
	struct trace_sql_args *args = TRACE_NEW(struct trace_sql_args);

	args->rows = rows;
	args->needs = needs;
	args->numbers_sets = needs->tables[TRACE_SQL_ARGS];
	for (enum trace_sql_table table = 0; table < TRACE_SQL_TABLES; table++)
		args->numbers_sets |= trace_sql_needs_column(needs, table, "arg_set_id");
	return args;
}

void
trace_sql_args_free(struct trace_sql_args *args)
{
	trace_map_free(&args->recent);
	trace_buf_free(&args->key);
	trace_buf_free(&args->flat_key);
	free(args);
}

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

/* Sets *type to the name that Perfetto has for the value's type. */
static struct trace_sql_value
leaf_of(struct trace_str value, const char **type)
{
	enum trace_value_tag tag = trace_value_tag(value);
	uint64_t bits;

	if (tag == TRACE_VALUE_STRING) {
		*type = "string";
		return trace_sql_str(trace_value_text(value));
	}
	if (tag != TRACE_VALUE_NUMBER) {
		*type = tag == TRACE_VALUE_NULL ? "null" : "bool";
		return tag == TRACE_VALUE_NULL ? TRACE_SQL_NULL
					       : trace_sql_int(tag == TRACE_VALUE_TRUE);
	}

	struct trace_sql_value number = trace_sql_number(value);

	*type = number.type == SQLITE_FLOAT ? "real" : "int";
	/* A number too large for 63 bits keeps all 64. */
	if (number.type == SQLITE_FLOAT &&
	    trace_parse_unsigned(trace_value_text(value), 10, &bits)) {
		*type = "uint";
		return (struct trace_sql_value){ SQLITE_INTEGER, .integer = (int64_t)bits };
	}
	return number;
}

static struct trace_sql_value
if_of_type(struct trace_sql_value value, int type)
{
	return value.type == type ? value : TRACE_SQL_NULL;
}

static void
add_arg(struct trace_sql_args *args, struct trace_str value)
{
	struct trace_str key = trace_buf_str(&args->key);
	const char *type;

	if (!trace_sql_needs_arg(args->needs, key))
		return;

	struct trace_sql_value leaf = leaf_of(value, &type);

	TRACE_SQL_ADD(args->rows, TRACE_SQL_ARGS, trace_sql_int(args->set_count),
	    trace_sql_str(trace_buf_str(&args->flat_key)), trace_sql_str(key),
	    if_of_type(leaf, SQLITE_INTEGER), if_of_type(leaf, SQLITE_TEXT),
	    if_of_type(leaf, SQLITE_FLOAT), trace_sql_str(trace_str_of(type)));
}

/* The table has no column for reals, so they stay as they were written. */
static void
add_metadata(struct trace_sql_args *args, struct trace_str value)
{
	const char *type;
	struct trace_sql_value leaf = leaf_of(value, &type);

	TRACE_SQL_ADD(args->rows, TRACE_SQL_METADATA, trace_sql_str(trace_buf_str(&args->key)),
	    trace_sql_str(TRACE_STR("single")), if_of_type(leaf, SQLITE_INTEGER),
	    leaf.type != SQLITE_INTEGER ? trace_sql_str(trace_value_text(value)) : TRACE_SQL_NULL,
	    trace_sql_int(args->machine_id));
}

static void
extend_keys(struct trace_sql_args *args, struct trace_str part)
{
	trace_buf_put_str(&args->key, part);
	trace_buf_put_str(&args->flat_key, part);
}

/* Calls add_leaf for each value that is no object or array, with the keys extended by its path. */
static void
flatten(struct trace_sql_args *args, struct trace_str value)
{
	enum trace_value_tag tag = trace_value_tag(value);
	struct trace_cursor inside = trace_value_enter(value);
	size_t key_len = args->key.len, flat_key_len = args->flat_key.len;
	struct trace_str name;

	if (tag == TRACE_VALUE_OBJECT) {
		while (trace_value_next_member(&inside, &name, &value)) {
			if (key_len > 0)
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
	} else {
		args->add_leaf(args, value);
	}
}

static void
flatten_under(struct trace_sql_args *args, struct trace_str key, struct trace_str value)
{
	args->key.len = args->flat_key.len = 0;
	extend_keys(args, key);
	flatten(args, value);
}

/* Returns whether the set is a new one, whose rows must follow. */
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
	args->add_leaf = add_arg;
	return is_new && args->needs->tables[TRACE_SQL_ARGS];
}

static void
flatten_event(struct trace_sql_args *args, const struct trace_event *event)
{
	struct trace_str value = trace_text_str(event->args), member;
	struct trace_cursor members = trace_value_enter(value);

	if (trace_value_tag(value) != TRACE_VALUE_OBJECT) {
		flatten_under(args, TRACE_STR("args"), value);
		return;
	}
	while (trace_value_next_member(&members, &member, &value)) {
		args->key.len = args->flat_key.len = 0;
		trace_put_arg_key(&args->key, event, member);
		trace_buf_put_str(&args->flat_key, trace_buf_str(&args->key));
		flatten(args, value);
	}
}

struct trace_sql_value
trace_sql_args_of_event(struct trace_sql_args *args, const struct trace_event *event)
{
	int64_t id = 0;

	if (args->numbers_sets && event->args != NULL &&
	    find_set(args, trace_hash_mix(event->args->hash, trace_arg_keys_hash(event)), &id))
		flatten_event(args, event);
	return trace_sql_id(id);
}

struct trace_sql_value
trace_sql_args_of_object(struct trace_sql_args *args, struct trace_str object)
{
	struct trace_cursor members = trace_value_enter(object);
	struct trace_str key, value;
	int64_t id = 0;

	if (args->numbers_sets && trace_value_next_member(&members, &key, &value) &&
	    find_set(args, trace_hash(object), &id))
		flatten_under(args, TRACE_STR(""), object);
	return trace_sql_id(id);
}

void
trace_sql_add_metadata(
    struct trace_sql_args *args, const struct trace_event *member, int64_t machine_id)
{
	struct trace_str key = trace_text_str(member->label->name);

	/* These two get the names that Perfetto gives them. */
	if (trace_str_is(key, "perfetto"))
		key = TRACE_STR("");
	else if (trace_str_is(key, "metadata"))
		key = TRACE_STR("json_metadata");
	args->add_leaf = add_metadata;
	args->machine_id = machine_id;
	if (member->args != NULL && args->needs->tables[TRACE_SQL_METADATA])
		flatten_under(args, key, trace_text_str(member->args));
}
