#include "import/perf/script_sched.h"

#include "import/common/scan.h"
#include "import/common/sched_text.h"

void
trace_perf_script_sched_start(struct trace_perf_script_sched *sched, struct trace_chunk *chunk,
    struct trace_perf_coverage coverage)
{
	sched->chunk = chunk;
	sched->coverage = coverage;
	trace_map_clear(&sched->named_threads);
	trace_map_clear(&sched->death_counts);
}

/* A thread gets the pid that its samples have, even where the text gives them none. */
static void
name_thread(struct trace_perf_script_sched *sched, const struct trace_perf_header *header,
    int32_t tid, struct trace_str name)
{
	struct trace_builder *builder = &sched->chunk->builder;
	int32_t pid = tid == header->tid || header->pid == TRACE_NO_TASK ? header->pid : tid;
	uint64_t key =
	    trace_hash_mix(trace_hash_mix(trace_hash(name), (uint64_t)pid), (uint64_t)tid);
	const struct trace_map_slot *deaths =
	    trace_map_find(&sched->death_counts, trace_key_of_id(tid));

	if (deaths != NULL)
		key = trace_hash_mix(key, deaths->number);
	if (trace_map_put(&sched->named_threads, key)->number++ == 0)
		trace_perf_name_thread(builder, pid, tid, TRACE_NONE, name);
}

void
trace_perf_script_tracepoint(struct trace_perf_script_sched *sched,
    const struct trace_perf_header *header, enum trace_perf_tracepoint kind)
{
	struct trace_builder *builder = &sched->chunk->builder;
	struct trace_str payload = trace_str_trim(header->rest), name;
	struct trace_waking waking = { .waker_tid = header->tid };
	struct trace_switch_text text;

	if (!trace_perf_tells_states(sched->coverage)) {
		sched->has_unusable_switches |= kind == TRACE_PERF_SWITCH;
	} else if (kind == TRACE_PERF_SWITCH && trace_parse_switch(payload, &text)) {
		name_thread(sched, header, text.change.prev_tid, text.prev_name);
		name_thread(sched, header, text.change.next_tid, text.next_name);
		trace_builder_switch(builder, header->ts, header->cpu,
		    trace_switch_of_tracepoint(text.change, sched->coverage));
		if (trace_task_is_dead(text.change.prev_state))
			trace_map_put(&sched->death_counts, trace_key_of_id(text.change.prev_tid))
			    ->number++;
	} else if (kind == TRACE_PERF_WAKING && trace_parse_waking(payload, &waking.tid, &name)) {
		trace_builder_waking(builder, header->ts, header->cpu, waking);
		name_thread(sched, header, waking.tid, name);
	}
}

/* "OUT preempt  next pid/tid: 5/6", or as little as "IN". */
static void
read_switch_record(struct trace_perf_script_sched *sched, const struct trace_perf_header *header,
    struct trace_str text)
{
	struct trace_perf_switch side = { .tid = header->tid, .other_tid = TRACE_TID_UNKNOWN };
	const char *slash = memrchr(text.bytes, '/', text.len);

	if (slash != NULL) {
		struct trace_str other = trace_str_between(slash + 1, text.bytes + text.len);

		trace_scan_int(&other, &side.other_tid);
	}
	side.is_out = trace_scan_text(&text, TRACE_STR("OUT"));
	side.is_preempted = trace_scan_text(&text, TRACE_STR(" preempt"));
	trace_builder_switch(
	    &sched->chunk->builder, header->ts, header->cpu, trace_switch_of_perf(side));
	name_thread(sched, header, header->tid, header->comm);
}

void
trace_perf_script_record(
    struct trace_perf_script_sched *sched, const struct trace_perf_header *header)
{
	struct trace_str text =
	    trace_str_after(trace_str_trim(header->rest), strlen("PERF_RECORD_"));
	struct trace_str type = trace_scan_word(&text);
	int64_t lost;

	trace_scan_spaces(&text);
	if (trace_str_is(type, "LOST") && trace_scan_text(&text, TRACE_STR("lost ")) &&
	    trace_scan_digits(&text, &lost))
		sched->chunk->counts[TRACE_COUNT_LOST_SAMPLES] += (uint64_t)lost;
	if (trace_str_starts_with(type, TRACE_STR("SWITCH")) && header->ts != TRACE_NONE)
		read_switch_record(sched, header, text);
}

void
trace_perf_script_mark_new_threads(
    const struct trace_perf_script_sched *sched, struct trace_map *deaths)
{
	struct trace_builder *builder = &sched->chunk->builder;

	if (sched->named_threads.count == 0)
		return;
	for (size_t i = 0; builder->batch != NULL && i < builder->batch->count; i++) {
		struct trace_event *event = &builder->batch->events[i];
		int64_t tid;

		if (trace_event_is_raw_sched(event) && event->phase == TRACE_SCHED_SWITCH) {
			struct trace_switch change = trace_event_switch(event);

			if (trace_task_is_dead(change.prev_state))
				trace_map_put(deaths, trace_key_of_id(change.prev_tid))->number =
				    (uint64_t)trace_add_clamped(event->ts, 1);
		} else if (event->type == TRACE_TYPE_META &&
		    trace_parse_integer(trace_text_str(event->track->tid), &tid)) {
			uint64_t key = trace_key_of_id((int32_t)tid);
			const struct trace_map_slot *death = trace_map_find(deaths, key);

			if (death != NULL)
				trace_builder_mark_new_thread(
				    builder, event, (int64_t)death->number);
			trace_map_remove(deaths, key);
		}
	}
}

void
trace_perf_script_sched_free(struct trace_perf_script_sched *sched)
{
	trace_map_free(&sched->named_threads);
	trace_map_free(&sched->death_counts);
}
