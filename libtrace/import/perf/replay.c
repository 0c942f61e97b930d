#include "import/perf/replay.h"

#include <sys/sysmacros.h>

#include "import/perf/chain.h"
#include "import/perf/tracepoints.h"
#include "model/wall.h"

void
trace_perf_replay_start(struct trace_perf_replay *replay, const struct trace_perf_layout *layout,
    struct trace_perf_stacks_opts opts)
{
	*replay = (struct trace_perf_replay){ .layout = layout, .tasks.symbols = opts.symbols };
	opts.builder = &replay->builder;
	replay->stacks = trace_perf_stacks_new(&opts);
}

static struct trace_perf_sample
sample_of(const struct trace_perf_record *record, const struct trace_perf_thread *thread)
{
	struct trace_perf_sample sample = { .event = record->event,
		.ts = record->ts,
		.period = record->period,
		.pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu };

	memcpy(sample.comm, thread->comm, sizeof(sample.comm));
	return sample;
}

/* A group that samples by its leader: each member that has counted on gets a sample. */
static void
add_group_samples(struct trace_perf_replay *replay, const struct trace_perf_record *record,
    struct trace_perf_sample sample, const struct trace_space *space)
{
	/* Each thread that inherits a group counts from 0, under its parent's ids. */
	int32_t counter = record->event->attr.inherit ? record->tid : TRACE_NO_TASK;

	for (size_t at = 0; at < record->counts.len; at += record->count_bytes) {
		struct trace_cursor member = trace_cursor_of(trace_str_after(record->counts, at));
		uint64_t count = trace_perf_u64(&member), id = trace_perf_u64(&member);
		struct trace_map_slot *last =
		    trace_map_put(&replay->last_counts, trace_hash_mix((uint64_t)counter, id));

		/* A lower count is that of a new thread with an old tid. */
		sample.period = (int64_t)(count >= last->number ? count - last->number : count);
		sample.event = trace_perf_event_of(replay->layout, id);
		last->number = count;
		if (sample.event != NULL && sample.period > 0)
			trace_perf_stacks_add(
			    replay->stacks, TRACE_PERF_ADD_SAMPLE, &sample, record, space);
	}
}

static bool
measures_waits(const struct trace_perf_replay *replay)
{
	return replay->layout->has_switch_stacks &&
	    trace_perf_tells_states(replay->layout->coverage);
}

static void
end_wait(struct trace_perf_replay *replay, int32_t tid, int64_t ts)
{
	if (measures_waits(replay) && tid > 0)
		trace_perf_stacks_add(replay->stacks, TRACE_PERF_END_WAIT,
		    &(struct trace_perf_sample){ .ts = ts, .tid = tid }, NULL, NULL);
}

/* The idle thread does not wait, and one that has exited will not run again. */
static bool
can_wait(const struct trace_perf_thread *thread)
{
	return thread->tid > 0 && !thread->has_exited;
}

static void
announce(struct trace_perf_replay *replay, int32_t pid, int32_t tid)
{
	struct trace_perf_thread *thread = trace_perf_thread(&replay->tasks, pid, tid);

	if (!thread->is_announced && thread->comm[0] != ':') {
		trace_perf_name_thread(&replay->builder, pid, tid,
		    thread->forked_ts != 0 ? thread->forked_ts : TRACE_NONE,
		    trace_str_of(thread->comm));
		trace_map_put(&replay->named_tids, trace_key_of_id(tid))->number++;
		thread->forked_ts = 0;
	}
	thread->is_announced = true;
}

static void
add_switch(struct trace_perf_replay *replay, const struct trace_perf_record *record,
    struct trace_switch change)
{
	trace_builder_switch(&replay->builder, record->ts, record->cpu, change);
	trace_map_put(&replay->last_switches, trace_hash_mix(0, (uint64_t)record->cpu))->number =
	    (uint64_t)record->ts;
	announce(replay, record->pid, record->tid);
}

static trace_task_state
state_left_in(const struct trace_perf_record *record)
{
	if (record->event->tracepoint != TRACE_PERF_SWITCH || record->payload.len == 0)
		return TRACE_TASK_WAITING;
	return trace_task_state_of_bits(
	    trace_perf_field_number(record->event->prev_state, record->payload));
}

static void
replay_tracepoint(struct trace_perf_replay *replay, const struct trace_perf_record *record)
{
	const struct trace_perf_event *event = record->event;
	struct trace_str payload = record->payload;
	int32_t tid = (int32_t)trace_perf_field_number(event->tid, payload);

	if (event->tracepoint == TRACE_PERF_WAKING) {
		trace_builder_waking(&replay->builder, record->ts, record->cpu,
		    (struct trace_waking){ tid, record->tid });
	} else {
		struct trace_switch change = trace_switch_of_tracepoint(
		    (struct trace_switch){
			.prev_tid = (int32_t)trace_perf_field_number(event->prev_tid, payload),
			.next_tid = tid,
			.prev_state = state_left_in(record),
			.next_priority =
			    (int32_t)trace_perf_field_number(event->priority, payload) },
		    replay->layout->coverage);

		add_switch(replay, record, change);
		end_wait(replay, change.next_tid, record->ts);
	}

	const struct trace_perf_thread *other = trace_perf_known_thread(&replay->tasks, tid);

	if (other != NULL)
		announce(replay, other->process->pid, tid);
	else if (trace_map_put(&replay->named_tids, trace_key_of_id(tid))->number++ == 0)
		trace_perf_name_thread(&replay->builder, tid, tid, TRACE_NONE,
		    trace_perf_field_text(event->comm, payload));
}

static void
count_run(struct trace_perf_thread *thread, int64_t ts, bool runs_on)
{
	if (thread->running_since != 0)
		thread->unsampled_ns =
		    trace_add_clamped(thread->unsampled_ns, ts - thread->running_since);
	thread->running_since = runs_on ? ts : 0;
}

/*
 * The kernel's sampling timer also runs for some microseconds of each switch, which count as
 * waiting too. At ten thousand switches a second that is several percent. So a sample costs the
 * time that its thread has run since the last one, and CPU time and waits add up exactly. After
 * lost samples, the few that follow make up for a bounded part of the loss.
 */
static int64_t
take_run_time(struct trace_perf_thread *thread, int64_t ts, int64_t period)
{
	enum { MAX_PERIODS_A_SAMPLE = 2, MAX_PERIODS_OWED = 64 };

	if (thread->running_since == 0)
		return period;
	count_run(thread, ts, true);

	int64_t cost = TRACE_MIN(thread->unsampled_ns, MAX_PERIODS_A_SAMPLE * period);

	thread->unsampled_ns = TRACE_MIN(thread->unsampled_ns - cost, MAX_PERIODS_OWED * period);
	return cost;
}

/* What a sample means for its thread's waits. Sets the kind of one that it begins. */
static unsigned
wait_actions(const struct trace_perf_record *record, const struct trace_perf_thread *thread,
    struct trace_perf_sample *sample)
{
	char letter = (char)state_left_in(record);

	/* If a thread that waits is sampled, the record of its return was lost. */
	if (!trace_perf_has_switch_stacks(record->event))
		return trace_wall_part_of(trace_str_of(record->event->name)) == TRACE_WALL_CPU
		    ? TRACE_PERF_CANCEL_WAIT
		    : 0;
	if (!can_wait(thread) || letter == 'X' || letter == 'Z')
		return 0;
	sample->wait = letter == 'R' ? TRACE_PERF_PREEMPTED : TRACE_PERF_WAITING;
	return TRACE_PERF_BEGIN_WAIT;
}

static void
replay_sample(struct trace_perf_replay *replay, const struct trace_perf_record *record)
{
	const struct trace_perf_event *event = record->event;
	struct trace_perf_thread *thread =
	    trace_perf_thread(&replay->tasks, record->pid, record->tid);

	if (trace_perf_mode(record) == PERF_RECORD_MISC_USER)
		trace_perf_end_exec(&replay->tasks, thread->process);

	const struct trace_space *space = trace_perf_space_of(&replay->tasks, thread->process,
	    thread->process->is_in_exec ? trace_perf_user_address(record) : 0);
	struct trace_perf_sample sample = sample_of(record, thread);
	unsigned actions = measures_waits(replay) ? wait_actions(record, thread, &sample) : 0;

	if (event->is_timed_by_switches)
		sample.period = take_run_time(thread, record->ts, record->period);
	if (record->counts.len > 0)
		add_group_samples(replay, record, sample, space);
	else if (!event->serves_only_waits)
		actions |= TRACE_PERF_ADD_SAMPLE;
	if (actions != 0)
		trace_perf_stacks_add(replay->stacks, actions, &sample, record, space);
	if (!trace_perf_tells_states(replay->layout->coverage))
		replay->has_unusable_switches |=
		    event->tracepoint == TRACE_PERF_SWITCH || trace_perf_has_switch_stacks(event);
	else if (event->tracepoint != TRACE_PERF_OTHER && record->payload.len > 0)
		replay_tracepoint(replay, record);
}

static void
replay_switch(struct trace_perf_replay *replay, const struct trace_perf_record *record,
    struct trace_cursor *body)
{
	struct trace_perf_switch side = { .tid = record->tid,
		.other_tid = TRACE_TID_UNKNOWN,
		.is_out = (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0,
		.is_preempted = (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 };

	if (record->header.type == PERF_RECORD_SWITCH_CPU_WIDE)
		side.other_tid = (int32_t)(trace_perf_u64(body) >> 32);
	if (body->failed)
		return;

	struct trace_switch change = trace_switch_of_perf(side);
	struct trace_perf_thread *thread =
	    trace_perf_thread(&replay->tasks, record->pid, record->tid);
	struct trace_perf_sample sample = sample_of(record, thread);

	count_run(thread, record->ts, !side.is_out);
	sample.wait = side.is_preempted ? TRACE_PERF_PREEMPTED : TRACE_PERF_WAITING;
	if (side.is_out && thread->has_exited)
		change.prev_state = 'X';
	add_switch(replay, record, change);
	if (!side.is_out)
		end_wait(replay, record->tid, record->ts);
	else if (measures_waits(replay) && can_wait(thread))
		trace_perf_stacks_add(replay->stacks, TRACE_PERF_SWITCH_OUT, &sample, NULL, NULL);
}

static void
replay_fork(struct trace_perf_replay *replay, const struct trace_perf_record *record,
    struct trace_perf_fork ids)
{
	bool is_made_up = (record->header.misc & PERF_RECORD_MISC_FORK_EXEC) != 0;

	trace_perf_fork(&replay->tasks, ids, is_made_up);
	if (!is_made_up && trace_map_find(&replay->named_tids, trace_key_of_id(ids.tid)) != NULL)
		trace_perf_thread(&replay->tasks, ids.pid, ids.tid)->forked_ts = record->ts;
}

static void
replay_exit(struct trace_perf_replay *replay, const struct trace_perf_record *record,
    struct trace_perf_fork ids)
{
	struct trace_perf_coverage coverage = replay->layout->coverage;

	trace_perf_stacks_add(replay->stacks, TRACE_PERF_END_THREAD,
	    &(struct trace_perf_sample){ .pid = ids.pid, .tid = ids.tid }, NULL, NULL);
	/* A recording of some threads loses sight of each here, before its last switch. */
	if (coverage.has_switch_records && !coverage.is_of_cpus && record->ts > 0)
		trace_builder_switch(&replay->builder, record->ts, record->cpu,
		    (struct trace_switch){ .prev_tid = ids.tid,
			.next_tid = TRACE_TID_UNKNOWN,
			.prev_state = 'X',
			.next_priority = TRACE_PRIORITY_UNKNOWN });
	/* The totals of --off-cpu come last, and need the names and mappings of all threads. */
	if (!replay->layout->has_final_totals)
		trace_perf_exit(&replay->tasks, ids.pid, ids.tid);
}

/* The part of PERF_RECORD_MMAP2 that tells which file it was. */
static struct trace_file_id
take_file_id(const struct trace_perf_record *record, struct trace_cursor *body)
{
	struct trace_file_id id = { 0 };

	if ((record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
		size_t len = trace_perf_u32(body) & UINT8_MAX;
		struct trace_str build_id = trace_cursor_bytes(body, TRACE_BUILD_ID_BYTES);

		trace_file_id_set_build(
		    &id, (struct trace_str){ build_id.bytes, TRACE_MIN(len, build_id.len) });
		return id;
	}

	uint32_t major = trace_perf_u32(body), minor = trace_perf_u32(body);

	id.device = makedev(major, minor);
	id.inode = trace_perf_u64(body);
	id.generation = trace_perf_u64(body);
	return id;
}

static void
replay_mmap(struct trace_perf_replay *replay, const struct trace_perf_record *record,
    struct trace_cursor *body)
{
	int32_t pid = (int32_t)trace_perf_u64(body);
	struct trace_mapping mapping = { .start = trace_perf_u64(body) };
	bool is_code = (record->header.misc & PERF_RECORD_MISC_MMAP_DATA) == 0;

	mapping.len = trace_perf_u64(body);
	mapping.offset = trace_perf_u64(body);
	if (record->header.type == PERF_RECORD_MMAP2) {
		mapping.id = take_file_id(record, body);
		trace_perf_u64(body); /* the protection and flags */
	}
	mapping.path = trace_perf_name(trace_perf_rest(body));
	if (body->failed || !is_code)
		return;
	if (trace_perf_mode(record) == PERF_RECORD_MISC_KERNEL)
		trace_symbols_map(replay->tasks.symbols, TRACE_KERNEL_PID, &mapping);
	else if (trace_perf_mode(record) == PERF_RECORD_MISC_USER && pid >= 0)
		trace_perf_map(&replay->tasks, pid, &mapping);
}

static void
replay_comm(struct trace_perf_replay *replay, const struct trace_perf_record *record,
    struct trace_cursor *body)
{
	int32_t pid = (int32_t)trace_perf_u32(body), tid = (int32_t)trace_perf_u32(body);

	if (body->failed || pid < 0)
		return;

	struct trace_perf_thread *thread = trace_perf_thread(&replay->tasks, pid, tid);

	trace_perf_rename(thread, trace_perf_name(trace_perf_rest(body)));
	/* A thread that runs a program takes over the tid of the first, which has exited. */
	thread->has_exited = false;
	if ((record->header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0)
		trace_perf_exec(&replay->tasks, thread->process);
}

static void
replay_fork_or_exit(struct trace_perf_replay *replay, const struct trace_perf_record *record,
    struct trace_cursor *body)
{
	struct trace_perf_fork ids;
	struct trace_str bytes = trace_cursor_bytes(body, sizeof(ids));

	if (body->failed)
		return;
	memcpy(&ids, bytes.bytes, sizeof(ids));
	if (record->header.type == PERF_RECORD_EXIT)
		replay_exit(replay, record, ids);
	else if (ids.pid >= 0)
		replay_fork(replay, record, ids);
}

static void
replay_ksymbol(struct trace_perf_replay *replay, struct trace_cursor *body)
{
	uint64_t start = trace_perf_u64(body), len = trace_perf_u32(body);
	uint32_t flags = trace_perf_u32(body) >> 16;

	if (body->failed || (flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0)
		return;
	trace_symbols_define(
	    replay->tasks.symbols, start, len, trace_perf_name(trace_perf_rest(body)));
}

static void
replay_lost(struct trace_perf_replay *replay, const struct trace_perf_record *record,
    struct trace_cursor *body)
{
	const struct trace_map_slot *last_switch =
	    trace_map_find(&replay->last_switches, trace_hash_mix(0, (uint64_t)record->cpu));

	trace_perf_u64(body); /* the id */
	replay->lost_in_rings += trace_perf_u64(body);
	if (last_switch != NULL && record->cpu >= 0)
		trace_builder_cpu_gap(
		    &replay->builder, (int64_t)last_switch->number, record->ts, record->cpu);
}

bool
trace_perf_replay_record(struct trace_perf_replay *replay, const struct trace_perf_record *record)
{
	struct trace_cursor body = trace_cursor_of(record->body);

	replay->last_ts = TRACE_MAX(replay->last_ts, record->ts);
	switch (record->header.type) {
	case PERF_RECORD_SAMPLE:
		replay_sample(replay, record);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		replay_mmap(replay, record, &body);
		break;
	case PERF_RECORD_COMM:
		replay_comm(replay, record, &body);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		replay_fork_or_exit(replay, record, &body);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		replay_switch(replay, record, &body);
		break;
	case PERF_RECORD_KSYMBOL:
		replay_ksymbol(replay, &body);
		break;
	case PERF_RECORD_LOST:
		replay_lost(replay, record, &body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		*(record->ts == 0 ? &replay->lost_in_totals : &replay->lost_elsewhere) +=
		    trace_perf_u64(&body);
		break;
	default:
		break;
	}
	return !body.failed;
}

uint64_t
trace_perf_replay_lost(const struct trace_perf_replay *replay)
{
	return TRACE_MAX(replay->lost_in_rings, replay->lost_in_totals) + replay->lost_elsewhere;
}

void
trace_perf_replay_free(struct trace_perf_replay *replay)
{
	trace_perf_stacks_free(replay->stacks);
	trace_perf_tasks_free(&replay->tasks);
	trace_builder_free(&replay->builder);
	trace_map_free(&replay->last_counts);
	trace_map_free(&replay->last_switches);
	trace_map_free(&replay->named_tids);
}
