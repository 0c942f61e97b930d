#include "import/chrome/kineto.h"

#include "model/kineto.h"
#include "model/value.h"

/* -1 if there is none, which is also how Kineto says so. */
static int64_t
number_of(const struct trace_event *event, const char *key)
{
	struct trace_str value = trace_value_member(trace_text_str(event->args), trace_str_of(key));
	int64_t number;

	return trace_parse_integer(trace_value_text(value), &number) ? number : -1;
}

/* Correlation ids and streams are numbered anew in each input. */
static uint64_t
key_of(const struct trace_event *event, int64_t number)
{
	return number >= 0 ? trace_hash_mix(event->track->input, (uint64_t)number) | 1 : 0;
}

static bool
contains(struct trace_str name, const char *word)
{
	return name.len > 0 && memmem(name.bytes, name.len, word, strlen(word)) != NULL;
}

/* A copy may block until it is done. A synchronisation waits for what was launched before it. */
static void
state_call(const struct trace_event *call, struct trace_causes *causes)
{
	struct trace_str name = trace_text_str(call->label->name);
	int64_t correlation = number_of(call, "correlation");
	bool is_copy = contains(name, "Memcpy");

	causes->offers = causes->call = key_of(call, correlation);
	if (is_copy || contains(name, "Synchronize")) {
		causes->device = TRACE_DEVICE_WAIT;
		causes->first = is_copy ? correlation : INT64_MIN;
		causes->last = correlation >= 0 ? correlation : INT64_MAX;
	}
}

static void
state_sync(const struct trace_event *sync, struct trace_causes *causes)
{
	int64_t recorded = number_of(sync, "wait_on_cuda_event_record_corr_id");
	int64_t stream = number_of(sync, recorded >= 0 ? "wait_on_stream" : "stream");

	causes->device = TRACE_DEVICE_WAIT_DETAIL;
	causes->call = key_of(sync, number_of(sync, "correlation"));
	causes->queue = stream != UINT32_MAX ? key_of(sync, stream) : 0;
	causes->last = recorded >= 0 ? recorded : INT64_MAX;
}

void
trace_kineto_causes(const struct trace_event *event, struct trace_causes *causes)
{
	static const struct trace_str step = { "ProfilerStep#", sizeof("ProfilerStep#") - 1 };
	struct trace_str name = trace_text_str(event->label->name);

	if (event->type != TRACE_TYPE_SLICE) {
		causes->is_origin = trace_str_is(trace_text_str(event->label->cat), "fwdbwd") ||
		    trace_str_is(trace_text_str(event->label->cat), "forward_backward");
		return;
	}
	switch (trace_kineto_role(event->label)) {
	case TRACE_KINETO_CALL:
		state_call(event, causes);
		break;
	case TRACE_KINETO_KERNEL:
	case TRACE_KINETO_COPY:
		causes->device = TRACE_DEVICE_WORK;
		causes->first = causes->last = number_of(event, "correlation");
		causes->wants = key_of(event, causes->first);
		causes->misses_cause = true;
		causes->queue = key_of(event, number_of(event, "stream"));
		break;
	case TRACE_KINETO_SYNC:
		state_sync(event, causes);
		break;
	case TRACE_KINETO_SHADOW:
		break;
	case TRACE_KINETO_OTHER:
		causes->has_step = trace_str_starts_with(name, step) &&
		    trace_parse_integer(trace_str_after(name, step.len), &causes->step);
		causes->runs_for_caller =
		    trace_str_starts_with(name, TRACE_STR("autograd::engine::evaluate_function"));
		break;
	}
}
