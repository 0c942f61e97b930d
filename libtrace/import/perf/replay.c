#include "import/perf/replay.h"

#include <sys/sysmacros.h>

#include "import/perf/tracepoints.h"

enum { MAX_FRAMES_BYTES = 48 << 20 };

/* Guests and hypervisors have addresses of their own, which no mapping here explains. */
#define FOREIGN_SPACE INT64_MIN

static int64_t
space_of_mode(const struct trace_perf_record *record, unsigned mode)
{
	if (mode == PERF_RECORD_MISC_KERNEL)
		return TRACE_KERNEL_PID;
	return mode == PERF_RECORD_MISC_USER && record->pid >= 0 ? record->pid : FOREIGN_SPACE;
}

static unsigned
mode_of(const struct trace_perf_record *record)
{
	return record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static void
add_step(struct trace_perf_replay *replay, uint64_t address, int64_t space)
{
	*TRACE_PUSH(replay->chain) = (struct trace_perf_step){ address, space };
	*TRACE_PUSH(replay->labels) = NULL;
}

static void
read_chain(struct trace_perf_replay *replay, const struct trace_perf_record *record)
{
	int64_t space = space_of_mode(record, mode_of(record));
	uint64_t address;

	replay->chain.count = replay->labels.count = 0;
	for (size_t at = 0; at < record->chain.len; at += sizeof(address)) {
		memcpy(&address, record->chain.bytes + at, sizeof(address));
		if (address < PERF_CONTEXT_MAX)
			add_step(replay, address, space);
		else if (address == PERF_CONTEXT_USER)
			space = space_of_mode(record, PERF_RECORD_MISC_USER);
		else
			space = address == PERF_CONTEXT_KERNEL ? TRACE_KERNEL_PID : FOREIGN_SPACE;
	}
	if (record->chain.bytes == NULL && (record->event->attr.sample_type & PERF_SAMPLE_IP) != 0)
		add_step(replay, record->ip, space);
}

static const struct trace_label *
label_of(struct trace_frames *frames, const struct trace_text *name,
    const struct trace_perf_event *event)
{
	/* Equal names are one text, so its address will do, and is at hand. */
	struct trace_map_slot *slot =
	    trace_map_put(&frames->shortcuts, trace_hash_mix(event->name_hash, (uintptr_t)name));

	if (slot->object == NULL)
		slot->object = trace_builder_label(&frames->builder,
		    &(struct trace_label_spec){
			.name = trace_text_str(name), .cat = trace_str_of(event->name) });
	return slot->object;
}

/* Naming a frame takes three lookups in large tables, so a small one stands before them. */
static void
label_chain(struct trace_perf_replay *replay, const struct trace_perf_process *process,
    const struct trace_perf_event *event)
{
	uint64_t stamp = trace_hash_mix(event->name_hash, replay->generation);
	uint64_t user_stamp = trace_hash_mix(stamp, process->version);

	for (size_t i = replay->chain.count; i-- > 0;) {
		const struct trace_perf_step *step = &replay->chain.items[i];
		uint64_t space = (step->space >= 0 ? user_stamp : stamp) + (uint64_t)step->space;
		uint64_t key = trace_hash_mix(space, step->address);
		struct trace_map_slot *recent =
		    &replay->recent[key % TRACE_COUNT_OF(replay->recent)];

		if (recent->key != key || recent->object == NULL) {
			recent->key = key;
			recent->object = label_of(&replay->frames,
			    trace_perf_name_at(&replay->tasks, process, step), event);
		}
		replay->labels.items[i] = recent->object;
	}
}

static void
add_sample(struct trace_perf_replay *replay, const struct trace_perf_record *record,
    const struct trace_perf_event *event, int64_t period)
{
	struct trace_perf_thread *thread =
	    trace_perf_thread(&replay->tasks, record->pid, record->tid);

	if (mode_of(record) == PERF_RECORD_MISC_USER)
		trace_perf_settle(&replay->tasks, thread->process);
	replay->generation += trace_frames_trim(&replay->frames, MAX_FRAMES_BYTES);
	label_chain(replay, thread->process, event);

	struct trace_event *sample = trace_builder_chain_sample(&replay->builder, &replay->frames,
	    replay->labels.items, replay->labels.count, trace_str_of(event->name));

	sample->ts = record->ts;
	sample->self = period;
	sample->track = trace_builder_named_thread(
	    &replay->builder, record->pid, record->tid, record->cpu, trace_str_of(thread->comm));
}

/* A group that samples by its leader: each member that has counted on gets a sample. */
static void
add_group_samples(struct trace_perf_replay *replay, const struct trace_perf_record *record)
{
	for (size_t at = 0; at < record->counts.len; at += record->count_bytes) {
		struct trace_cursor member = trace_cursor_of(trace_str_after(record->counts, at));
		uint64_t count = trace_perf_u64(&member), id = trace_perf_u64(&member);
		const struct trace_perf_event *event = trace_perf_event_of(replay->layout, id);
		struct trace_map_slot *last =
		    trace_map_put(&replay->last_counts, trace_hash_mix(0, id));
		int64_t period = (int64_t)(count - last->number);

		last->number = count;
		if (event != NULL && period > 0)
			add_sample(replay, record, event, period);
	}
}

static void
announce(struct trace_perf_replay *replay, int32_t pid, int32_t tid)
{
	struct trace_perf_thread *thread = trace_perf_thread(&replay->tasks, pid, tid);

	if (!thread->is_announced && thread->comm[0] != ':')
		trace_perf_name_thread(&replay->builder, pid, tid, trace_str_of(thread->comm));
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

static void
replay_tracepoint(struct trace_perf_replay *replay, const struct trace_perf_record *record)
{
	const struct trace_perf_event *event = record->event;
	struct trace_str payload = record->payload;
	int32_t tid = (int32_t)trace_perf_field_number(event->tid, payload);
	const struct trace_perf_thread *other = trace_perf_known_thread(&replay->tasks, tid);

	if (event->tracepoint == TRACE_PERF_WAKING)
		trace_builder_waking(&replay->builder, record->ts, record->cpu,
		    (struct trace_waking){ tid, record->tid });
	else
		add_switch(replay, record,
		    (struct trace_switch){
			.prev_tid = (int32_t)trace_perf_field_number(event->prev_tid, payload),
			.next_tid = tid,
			.prev_state = trace_task_state_of_bits(
			    trace_perf_field_number(event->prev_state, payload)),
			.next_priority =
			    (int32_t)trace_perf_field_number(event->priority, payload) });
	if (other != NULL)
		announce(replay, other->process->pid, tid);
	else if (trace_map_put(&replay->foreign_names, trace_hash_mix(0, (uint64_t)tid))
		     ->number++ == 0)
		trace_perf_name_thread(
		    &replay->builder, tid, tid, trace_perf_field_text(event->comm, payload));
}

static void
replay_sample(struct trace_perf_replay *replay, const struct trace_perf_record *record)
{
	read_chain(replay, record);
	if (record->counts.len > 0)
		add_group_samples(replay, record);
	else
		add_sample(replay, record, record->event, record->period);
	if (record->event->tracepoint != TRACE_PERF_OTHER && record->payload.len > 0)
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
	if (!body->failed)
		add_switch(replay, record, trace_switch_of_perf(side));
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
	if (mode_of(record) == PERF_RECORD_MISC_KERNEL) {
		trace_symbols_map(replay->tasks.symbols, TRACE_KERNEL_PID, &mapping);
		replay->generation++;
	} else if (mode_of(record) == PERF_RECORD_MISC_USER && pid >= 0) {
		trace_perf_map(&replay->tasks, pid, &mapping);
	}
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
		trace_perf_exit(&replay->tasks, ids.pid, ids.tid);
	else if (ids.pid >= 0)
		trace_perf_fork(
		    &replay->tasks, ids, (record->header.misc & PERF_RECORD_MISC_FORK_EXEC) != 0);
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
	replay->generation++;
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

struct trace_batch *
trace_perf_replay_take(struct trace_perf_replay *replay)
{
	trace_frames_link(&replay->frames);
	return trace_builder_take(&replay->builder);
}

uint64_t
trace_perf_replay_lost(const struct trace_perf_replay *replay)
{
	return TRACE_MAX(replay->lost_in_rings, replay->lost_in_totals) + replay->lost_elsewhere;
}

void
trace_perf_replay_free(struct trace_perf_replay *replay)
{
	trace_perf_tasks_free(&replay->tasks);
	trace_builder_free(&replay->builder);
	trace_frames_free(&replay->frames);
	free(replay->chain.items);
	free((void *)replay->labels.items);
	trace_map_free(&replay->last_counts);
	trace_map_free(&replay->last_switches);
	trace_map_free(&replay->foreign_names);
}
