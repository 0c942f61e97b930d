#include "analysis/stat/commands.h"

#include <inttypes.h>

#include "model/overhead.h"
#include "model/value.h"

bool
trace_event_is_command(const struct trace_event *slice)
{
	return slice->type == TRACE_TYPE_SLICE &&
	    trace_str_is(trace_text_str(slice->label->cat), "command");
}

void
trace_commands_add(struct trace_commands *commands, const struct trace_event *command)
{
	trace_failures_count(&commands->in_slices, command);
}

void
trace_commands_add_meta(struct trace_commands *commands, const struct trace_event *meta)
{
	struct trace_overhead overhead;

	if (trace_event_states_failures(meta))
		trace_failures_merge(&commands->in_members, trace_text_str(meta->args));
	if (trace_overhead_read(meta, &overhead)) {
		commands->overhead_ns = trace_add_clamped(commands->overhead_ns, overhead.cost_ns);
		commands->cpu_ns = trace_add_clamped(commands->cpu_ns, overhead.total_ns);
	}
}

static struct trace_failures
failures_of(const struct trace_commands *commands)
{
	struct trace_failures all = commands->in_slices;

	for (int status = 0; status < TRACE_EXIT_STATUSES; status++)
		all.counts[status] =
		    TRACE_MAX(all.counts[status], commands->in_members.counts[status]);
	return all;
}

bool
trace_commands_ended_alike(const struct trace_commands *a, const struct trace_commands *b)
{
	struct trace_failures first = failures_of(a), second = failures_of(b);

	return memcmp(&first, &second, sizeof(first)) == 0;
}

void
trace_commands_put_endings(struct trace_buf *buf, const struct trace_commands *commands)
{
	struct trace_failures failures = failures_of(commands);
	size_t start = buf->len;

	for (int status = 0; status < TRACE_EXIT_STATUSES; status++) {
		int64_t count = failures.counts[status];

		if (count == 0)
			continue;
		trace_buf_printf(buf, "%s%" PRId64 " command%s ", buf->len > start ? " and " : "",
		    count, count > 1 ? "s" : "");
		if (status == TRACE_NEVER_ENDED)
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
	struct trace_failures failures = failures_of(commands);
	struct trace_buf value = { 0 };

	if (commands->cpu_ns == 0 && trace_failures_are_none(&failures))
		return;
	trace_buf_printf(buf,
	    "{\"cpu\": %" PRId64 ", \"overhead\": %" PRId64 ", \"failures\": ", commands->cpu_ns,
	    commands->overhead_ns);
	trace_failures_put_value(&value, &failures);
	trace_value_put_json(buf, trace_buf_str(&value));
	trace_buf_putc(buf, '}');
	trace_buf_free(&value);
}

static bool
add_amount(int64_t *sum, struct trace_str value)
{
	int64_t amount;

	if (!trace_parse_decimal(trace_value_text(value), 0, &amount) || amount < 0)
		return false;
	*sum = trace_add_clamped(*sum, amount);
	return true;
}

bool
trace_commands_merge(struct trace_commands *commands, struct trace_str object)
{
	struct trace_str failures = trace_value_member(object, TRACE_STR("failures"));

	return trace_failures_merge(&commands->in_slices, failures) &&
	    trace_failures_merge(&commands->in_members, failures) &&
	    add_amount(&commands->cpu_ns, trace_value_member(object, TRACE_STR("cpu"))) &&
	    add_amount(&commands->overhead_ns, trace_value_member(object, TRACE_STR("overhead")));
}
