#include "export/json/members.h"

#include "base/text.h"
#include "model/value.h"

static int64_t
origin_of(const struct trace_text *key, const struct trace_text *value)
{
	return trace_origin_of_member(trace_text_str(key), trace_text_str(value));
}

void
trace_json_members_add(struct trace_json_members *members, const struct trace_event *member)
{
	const struct trace_text *key = member->label->name, *value = member->args;

	if (key == NULL || value == NULL || trace_str_is(trace_text_str(key), "traceEvents") ||
	    trace_map_put(&members->seen, trace_hash_mix(key->hash, value->hash))->number++ > 0)
		return;
	if (members->arena == NULL)
		members->arena = trace_arena_new(0);

	struct trace_map_slot *first = trace_map_put(&members->first_of_key, key->hash);

	if (first->number == 0) {
		first->number = members->list.count + 1;
	} else if (origin_of(key, value) != TRACE_NONE) {
		/* The inputs were aligned on the earliest. */
		struct trace_json_member *origin = &members->list.items[first->number - 1];

		if (origin_of(key, value) < origin_of(key, origin->value))
			origin->value = trace_text_copy(members->arena, value);
		return;
	}
	*TRACE_PUSH(members->list) =
	    (struct trace_json_member){ trace_text_copy(members->arena, key),
		    trace_text_copy(members->arena, value),
		    (uint32_t)++trace_map_put(&members->repeats, key->hash)->number };
}

void
trace_json_members_put(const struct trace_json_members *members, struct trace_buf *out)
{
	for (size_t i = 0; i < members->list.count; i++) {
		const struct trace_json_member *member = &members->list.items[i];

		trace_buf_puts(out, ",\n");
		trace_buf_put_json_string(out, trace_text_str(member->key));
		if (member->repeat > 1) {
			out->len--;
			trace_buf_printf(out, "#%u\"", member->repeat);
		}
		trace_buf_putc(out, ':');
		trace_value_put_json(out, trace_text_str(member->value));
	}
}

void
trace_json_members_free(struct trace_json_members *members)
{
	trace_arena_release(members->arena);
	free(members->list.items);
	trace_map_free(&members->first_of_key);
	trace_map_free(&members->repeats);
	trace_map_free(&members->seen);
}
