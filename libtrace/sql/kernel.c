#include "sql/kernel.h"

#include "model/value.h"

static struct trace_str
arg_of(const struct trace_event *event, const char *key)
{
	return trace_value_member(trace_text_str(event->args), trace_str_of(key));
}

static struct trace_str
text_arg(const struct trace_event *event, const char *key)
{
	return trace_value_text(arg_of(event, key));
}

static struct trace_sql_value
integer_arg(const struct trace_event *event, const char *key)
{
	int64_t integer;

	return trace_parse_integer(text_arg(event, key), &integer) ? trace_sql_int(integer)
								   : TRACE_SQL_NULL;
}

static struct trace_sql_value
ucpu_of(const struct trace_sql_kernel *kernel, const struct trace_event *event)
{
	int64_t first =
	    trace_sql_machine_id(kernel->tasks, event->track->input) * TRACE_SQL_CPUS_PER_MACHINE;

	return event->track->cpu >= 0 ? trace_sql_int(first + event->track->cpu) : TRACE_SQL_NULL;
}

void
trace_sql_add_sched(struct trace_sql_kernel *kernel, const struct trace_event *run)
{
	TRACE_SQL_ADD(kernel->rows, TRACE_SQL_SCHED, trace_sql_int(run->ts), trace_sql_dur(run),
	    trace_sql_cpu(run), trace_sql_id(trace_sql_utid(kernel->tasks, run->track)),
	    trace_sql_str(text_arg(run, "end_state")), integer_arg(run, "priority"),
	    ucpu_of(kernel, run));
}

/* Perfetto has the kernel's letters, and names the waker on the runnable row alone. */
void
trace_sql_add_state(struct trace_sql_kernel *kernel, const struct trace_event *state)
{
	struct trace_str name = trace_text_str(state->label->name);
	struct trace_str letters = text_arg(state, "state"), waker = text_arg(state, "waker");
	bool is_runnable = trace_str_is(name, "runnable"),
	     is_blocked = trace_str_is(name, "blocked");
	int64_t waker_utid = 0;

	if (trace_str_is(name, "running"))
		letters = TRACE_STR("Running");
	else if (letters.bytes == NULL)
		letters = trace_str_of(is_runnable ? "R" : is_blocked ? "D" : "S");
	if (is_runnable && waker.bytes != NULL)
		waker_utid = trace_sql_utid_of_tid(
		    kernel->tasks, state->track, waker, text_arg(state, "waker_name"));

	int64_t utid = trace_sql_utid(kernel->tasks, state->track);

	kernel->state_count++;
	/* The kernel gives the reason for a wait when the thread is runnable again. */
	if (!is_runnable)
		trace_map_put(&kernel->last_waits, trace_hash_mix(0, (uint64_t)utid))->number =
		    is_blocked ? (uint64_t)kernel->state_count : 0;
	TRACE_SQL_ADD(kernel->rows, TRACE_SQL_THREAD_STATE, trace_sql_int(state->ts),
	    trace_sql_dur(state), trace_sql_cpu(state), trace_sql_id(utid), trace_sql_str(letters),
	    trace_sql_id(waker_utid), ucpu_of(kernel, state));
}

/* The name without its offset; NULL for an address that has no name. */
static struct trace_sql_value
function_of(struct trace_str caller)
{
	struct trace_str rest = trace_value_text(caller), name;

	if (trace_value_tag(caller) != TRACE_VALUE_STRING ||
	    trace_str_starts_with(rest, TRACE_STR("0x")) || !trace_str_split(&rest, '+', &name))
		return TRACE_SQL_NULL;
	return trace_sql_str(name);
}

static void
add_blocked_reason(struct trace_sql_kernel *kernel, const struct trace_event *reason, int64_t utid)
{
	struct trace_sql_value io_wait = integer_arg(reason, "io_wait");

	if (io_wait.type == 0)
		io_wait = integer_arg(reason, "iowait"); /* as ftrace's text spells it */

	const struct trace_map_slot *wait =
	    trace_map_find(&kernel->last_waits, trace_hash_mix(0, (uint64_t)utid));

	if (wait == NULL || wait->number == 0 ||
	    !(trace_sql_needs_column(kernel->needs, TRACE_SQL_THREAD_STATE, "io_wait") ||
		trace_sql_needs_column(kernel->needs, TRACE_SQL_THREAD_STATE, "blocked_function")))
		return;
	TRACE_SQL_UPDATE(kernel->rows, TRACE_SQL_THREAD_STATE,
	    "UPDATE main.thread_state SET io_wait = ?, blocked_function = ? WHERE id = ?", io_wait,
	    function_of(arg_of(reason, "caller")), trace_sql_id((int64_t)wait->number));
}

/* Perfetto's traces have these as counters already, but ftrace's text does not. */
static void
add_power_counter(
    struct trace_sql_kernel *kernel, const struct trace_event *event, const char *name)
{
	struct trace_sql_value cpu = integer_arg(event, "cpu_id"),
			       state = integer_arg(event, "state");

	if (cpu.type != 0 && state.type != 0)
		TRACE_SQL_ADD(kernel->rows, TRACE_SQL_COUNTER, trace_sql_int(event->ts),
		    trace_sql_id(trace_sql_cpu_counter_track(
			kernel->tracks, event->track, cpu.integer, name)),
		    state);
}

/* These events are about the thread in their field "pid", not the one that ran. */
static void
add_thread_event(
    struct trace_sql_kernel *kernel, const struct trace_event *event, struct trace_str name)
{
	struct trace_str tid = text_arg(event, "pid");

	if (tid.bytes == NULL)
		return;

	int64_t utid =
	    trace_sql_utid_of_tid(kernel->tasks, event->track, tid, text_arg(event, "comm"));

	if (trace_str_is(name, "task_newtask"))
		trace_sql_thread_started(kernel->tasks, utid, event->ts);
	else if (trace_str_is(name, "sched_process_free"))
		trace_sql_thread_ended(kernel->tasks, utid, event->ts);
	else
		add_blocked_reason(kernel, event, utid);
}

void
trace_sql_add_ftrace_event(struct trace_sql_kernel *kernel, const struct trace_event *instant)
{
	struct trace_str name = trace_text_str(instant->label->name);

	TRACE_SQL_ADD(kernel->rows, TRACE_SQL_FTRACE_EVENT, trace_sql_int(instant->ts),
	    trace_sql_str(name), trace_sql_cpu(instant),
	    trace_sql_id(trace_sql_utid(kernel->tasks, instant->track)),
	    trace_sql_args_of_object(kernel->args, trace_text_str(instant->args)),
	    ucpu_of(kernel, instant));
	if (trace_str_is(name, "sched_blocked_reason") || trace_str_is(name, "task_newtask") ||
	    trace_str_is(name, "sched_process_free"))
		add_thread_event(kernel, instant, name);
	else if (trace_str_is(name, "cpu_frequency"))
		add_power_counter(kernel, instant, "cpufreq");
	else if (trace_str_is(name, "cpu_idle"))
		add_power_counter(kernel, instant, "cpuidle");
}

void
trace_sql_kernel_free(struct trace_sql_kernel *kernel)
{
	trace_map_free(&kernel->last_waits);
}
