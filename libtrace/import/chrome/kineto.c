#include "import/chrome/kineto.h"

#include "model/ancestry.h"
#include "model/kineto.h"
#include "model/merged_input.h"
#include "model/value.h"

/* -1 if there is none, which is also how Kineto says so. */
static int64_t
number_of(const struct trace_event *event, const char *key)
{
	struct trace_str value = trace_value_member(trace_text_str(event->args), trace_str_of(key));
	int64_t number;

	return trace_parse_integer(trace_value_text(value), &number) ? number : -1;
}

/* Correlation ids and streams are numbered anew in each recording. 0 if the number is absent. */
static uint64_t
hash_of(const struct trace_event *event, int64_t number)
{
	return number >= 0 ? trace_hash_mix(trace_track_recording(event->track), (uint64_t)number) |
		TRACE_ID_HASHED
			   : 0;
}

/* Correlation ids count up. They stay small keys if they can, since those are found faster. */
static uint64_t
launch_key_of(const struct trace_event *event)
{
	int64_t correlation = number_of(event, "correlation");

	if (correlation < 0 || correlation > UINT32_MAX || event->track->merged_input != 0)
		return hash_of(event, correlation);
	return (uint64_t)trace_id_renumbered(correlation + 1, event->track->input);
}

static bool
is_step(const struct trace_event *slice, int64_t *number)
{
	struct trace_str name = trace_text_str(slice->label->name),
			 prefix = TRACE_STR("ProfilerStep#");

	return trace_str_starts_with(name, prefix) &&
	    trace_parse_integer(trace_str_after(name, prefix.len), number);
}

void
trace_kineto_causes(const struct trace_event *slice, struct trace_causes *causes)
{
	if (slice->type != TRACE_TYPE_SLICE)
		return;
	switch (trace_kineto_role(slice->label)) {
	case TRACE_KINETO_CALL:
		causes->offers = launch_key_of(slice);
		break;
	case TRACE_KINETO_KERNEL:
	case TRACE_KINETO_COPY:
		causes->wants = launch_key_of(slice);
		causes->misses_cause = true;
		break;
	case TRACE_KINETO_SYNC:
	case TRACE_KINETO_SHADOW:
		break;
	case TRACE_KINETO_OTHER:
		causes->has_step = is_step(slice, &causes->step);
		break;
	}
}

/* A copy may block until it is done. A synchronisation waits for what was launched before it. */
static void
state_call(const struct trace_event *call, struct trace_waits *waits)
{
	const char *name = call->label->name != NULL ? call->label->name->bytes : "";
	bool is_copy = strstr(name, "Memcpy") != NULL;

	if (!is_copy && strstr(name, "Synchronize") == NULL)
		return;

	int64_t correlation = number_of(call, "correlation");

	waits->device = TRACE_DEVICE_WAIT;
	waits->call = hash_of(call, correlation);
	waits->first_launch = is_copy ? correlation : INT64_MIN;
	waits->last_launch = correlation >= 0 ? correlation : INT64_MAX;
}

/* An event stands for all that was launched into its stream before the call that recorded it. */
static void
state_sync(const struct trace_event *sync, struct trace_waits *waits)
{
	struct trace_str name = trace_text_str(sync->label->name);
	int64_t correlation = number_of(sync, "correlation");
	int64_t recorded = number_of(sync, "wait_on_cuda_event_record_corr_id");
	int64_t stream = number_of(sync, recorded >= 0 ? "wait_on_stream" : "stream");

	waits->awaited_queue = stream != UINT32_MAX ? hash_of(sync, stream) : 0;
	waits->last_launch = recorded >= 0 ? recorded : INT64_MAX;
	if (trace_str_is(name, "Context Sync"))
		waits->awaited_queue = sync->track->process_key;
	if (!trace_str_is(name, "Stream Wait Event")) {
		waits->device = TRACE_DEVICE_WAIT_DETAIL;
		waits->call = hash_of(sync, correlation);
		return;
	}
	waits->queue = hash_of(sync, number_of(sync, "stream"));
	waits->launch = correlation;
	if (recorded >= 0 && waits->queue != 0 && waits->awaited_queue != 0)
		waits->device = TRACE_DEVICE_EVENT_WAIT;
}

void
trace_kineto_waits(const struct trace_event *event, struct trace_waits *waits)
{
	struct trace_str cat = trace_text_str(event->label->cat);

	if (event->type != TRACE_TYPE_SLICE) {
		waits->is_origin =
		    trace_str_is(cat, "fwdbwd") || trace_str_is(cat, "forward_backward");
		return;
	}
	switch (trace_kineto_role(event->label)) {
	case TRACE_KINETO_CALL:
		state_call(event, waits);
		break;
	case TRACE_KINETO_KERNEL:
	case TRACE_KINETO_COPY:
		waits->device = TRACE_DEVICE_WORK;
		waits->launch = number_of(event, "correlation");
		waits->queue = hash_of(event, number_of(event, "stream"));
		break;
	case TRACE_KINETO_SYNC:
		state_sync(event, waits);
		break;
	case TRACE_KINETO_SHADOW:
		break;
	case TRACE_KINETO_OTHER:
		waits->is_step = is_step(event, &(int64_t){ 0 });
		waits->runs_for_caller = trace_str_starts_with(trace_text_str(event->label->name),
		    TRACE_STR("autograd::engine::evaluate_function"));
		break;
	}
}
