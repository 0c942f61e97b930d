#include "analysis/stat/commands.h"

#include <inttypes.h>

#include "model/overhead.h"
#include "model/value.h"

enum { UNFINISHED = 0 };

bool
trace_event_is_command(const struct trace_event *slice)
{
	return slice->type == TRACE_TYPE_SLICE &&
	    trace_str_is(trace_text_str(slice->label->cat), "command");
}

static bool
read_amount(struct trace_str value, int64_t *amount)
{
	return trace_parse_decimal(trace_value_text(value), 0, amount) && *amount >= 0;
}

void
trace_commands_add(struct trace_commands *commands, const struct trace_event *command)
{
	struct trace_str args = trace_text_str(command->args);
	int64_t status;

	if ((command->flags & TRACE_FLAG_UNFINISHED) != 0)
		commands->failures[UNFINISHED]++;
	else if (read_amount(trace_value_member(args, TRACE_STR("exit")), &status) && status > 0)
		commands->failures[TRACE_MIN(status, TRACE_EXIT_STATUSES - 1)]++;
}

void
trace_commands_add_meta(struct trace_commands *commands, const struct trace_event *meta)
{
	struct trace_overhead overhead;

	if (trace_overhead_read(meta, &overhead)) {
		commands->overhead_ns = trace_add_clamped(commands->overhead_ns, overhead.cost_ns);
		commands->cpu_ns = trace_add_clamped(commands->cpu_ns, overhead.total_ns);
	}
}

bool
trace_commands_ended_alike(const struct trace_commands *a, const struct trace_commands *b)
{
	return memcmp(a->failures, b->failures, sizeof(a->failures)) == 0;
}

void
trace_commands_put_endings(struct trace_buf *buf, const struct trace_commands *commands)
{
	size_t start = buf->len;

	for (int status = 0; status < TRACE_EXIT_STATUSES; status++) {
		int64_t count = commands->failures[status];

		if (count == 0)
			continue;
		trace_buf_printf(buf, "%s%" PRId64 " command%s ", buf->len > start ? " and " : "",
		    count, count > 1 ? "s" : "");
		if (status == UNFINISHED)
			trace_buf_puts(buf, "never ended");
		else
			trace_buf_printf(buf, "exited with status %d", status);
	}
	if (buf->len == start)
		trace_buf_puts(buf, "no command failed");
}

double
trace_commands_overhead(const struct trace_commands *commands)
{
	if (commands->cpu_ns == 0)
		return 0;
	return TRACE_MIN((double)commands->overhead_ns / (double)commands->cpu_ns, 1);
}

void
trace_commands_put_json(struct trace_buf *buf, const struct trace_commands *commands)
{
	static const struct trace_commands none;
	const char *separator = "";

	if (commands->cpu_ns == 0 && trace_commands_ended_alike(commands, &none))
		return;
	trace_buf_printf(buf, "{\"cpu\": %" PRId64 ", \"overhead\": %" PRId64 ", \"failures\": {",
	    commands->cpu_ns, commands->overhead_ns);
	for (int status = 0; status < TRACE_EXIT_STATUSES; status++) {
		if (commands->failures[status] == 0)
			continue;
		if (status == UNFINISHED)
			trace_buf_puts(buf, "\"unfinished\": ");
		else
			trace_buf_printf(buf, "%s\"%d\": ", separator, status);
		trace_buf_put_int(buf, commands->failures[status]);
		separator = ", ";
	}
	trace_buf_puts(buf, "}}");
}

static bool
add_amount(int64_t *sum, struct trace_str value)
{
	int64_t amount;

	if (!read_amount(value, &amount))
		return false;
	*sum = trace_add_clamped(*sum, amount);
	return true;
}

bool
trace_commands_merge(struct trace_commands *commands, struct trace_str object)
{
	struct trace_cursor failures =
	    trace_value_enter(trace_value_member(object, TRACE_STR("failures")));

	for (struct trace_str key, count; trace_value_next_member(&failures, &key, &count);) {
		int64_t status = UNFINISHED;

		if (!trace_str_is(key, "unfinished") &&
		    (!trace_parse_integer(key, &status) || status < 1 ||
			status >= TRACE_EXIT_STATUSES))
			return false;
		if (!add_amount(&commands->failures[status], count))
			return false;
	}
	return add_amount(&commands->cpu_ns, trace_value_member(object, TRACE_STR("cpu"))) &&
	    add_amount(&commands->overhead_ns, trace_value_member(object, TRACE_STR("overhead")));
}
