#include "model/overhead.h"

#include "model/member.h"

#define MEMBER_NAME "tracepipe_overhead"

void
trace_overhead_add(struct trace_builder *builder, const struct trace_overhead *overhead)
{
	const struct trace_member_number amounts[] = { { "events", overhead->events },
		{ "cost_ns", overhead->cost_ns }, { "total_ns", overhead->total_ns } };

	trace_member_add(builder, MEMBER_NAME, amounts, TRACE_COUNT_OF(amounts));
}

static bool
read_amount(const struct trace_event *member, const char *key, int64_t *amount)
{
	return trace_member_read(member, key, amount) && *amount >= 0;
}

bool
trace_overhead_read(const struct trace_event *event, struct trace_overhead *overhead)
{
	return trace_event_is_member(event, MEMBER_NAME) &&
	    read_amount(event, "events", &overhead->events) &&
	    read_amount(event, "cost_ns", &overhead->cost_ns) &&
	    read_amount(event, "total_ns", &overhead->total_ns);
}
