#include "import/perf/rounds.h"

#include <inttypes.h>

enum {
	MAX_ROUND_BYTES = 64 << 20, /* a longer round is ended early */
	WATERMARK_STEP_BYTES = 256 << 20,
};

void
trace_perf_report_damage(struct trace_perf_rounds *rounds, enum trace_count kind, const char *what)
{
	trace_damage(rounds->import->diag, kind, "%s:%" PRIu64 ": %s", rounds->import->name,
	    rounds->offset, what);
}

static int
push_batch(struct trace_perf_rounds *rounds, int64_t watermark, bool flush)
{
	struct trace_batch *batch = trace_perf_stacks_take(rounds->replay.stacks, &watermark);

	if (trace_perf_stacks_push_if_full(rounds->replay.stacks) < 0) {
		trace_batch_free(batch);
		return -1;
	}
	batch->watermark = watermark;
	batch->flush = flush;
	return trace_import_push(rounds->import, batch);
}

static int
push_full_batch(void *import, struct trace_batch *batch)
{
	return trace_import_push(import, batch);
}

static int
replay(struct trace_perf_rounds *rounds, const struct trace_perf_record *record)
{
	if (!trace_perf_replay_record(&rounds->replay, record))
		trace_perf_report_damage(rounds, TRACE_COUNT_INVALID_EVENTS,
		    "an earlier record is too short for its type");
	return trace_perf_stacks_push_if_full(rounds->replay.stacks);
}

static int
replay_until(struct trace_perf_rounds *rounds, int64_t ts)
{
	struct trace_perf_record record;

	for (struct trace_str whole; trace_perf_backlog_take(&rounds->waiting, ts, &whole);) {
		if (!trace_perf_record_parse(rounds->layout, whole, &record))
			continue;
		if (record.ts == TRACE_PERF_AT_THE_END)
			record.ts = rounds->replay.last_ts;
		if (replay(rounds, &record) < 0)
			return -1;
	}
	return 0;
}

int
trace_perf_rounds_end(struct trace_perf_rounds *rounds, bool is_marked)
{
	int64_t safe_ts = rounds->last_round.last_ts;

	if (replay_until(rounds, safe_ts) < 0)
		return -1;
	/* A round of stack copies is too short to keep the workers busy, so they run on past it. */
	if (!rounds->records_last ||
	    rounds->offset - rounds->watermark_offset >= WATERMARK_STEP_BYTES) {
		trace_perf_stacks_drain(rounds->replay.stacks);
		rounds->watermark_offset = rounds->offset;
	} else {
		is_marked = false;
	}
	trace_arena_release(rounds->last_round.records);
	rounds->last_round = rounds->round;
	rounds->round.records = trace_arena_new(0);
	rounds->round.bytes = 0;
	return is_marked && safe_ts > 0 ? push_batch(rounds, safe_ts, false) : 0;
}

int
trace_perf_rounds_add(struct trace_perf_rounds *rounds, struct trace_str bytes)
{
	struct trace_perf_record record;

	if (!trace_perf_record_parse(rounds->layout, bytes, &record)) {
		trace_perf_report_damage(rounds, TRACE_COUNT_INVALID_EVENTS,
		    "a record belongs to none of the recorded events");
		return 0;
	}
	if (record.ts == 0 && record.header.type != PERF_RECORD_SAMPLE)
		return replay(rounds, &record);

	bool is_final = record.ts == TRACE_PERF_AT_THE_END;
	struct trace_arena *arena = is_final ? rounds->final_records : rounds->round.records;

	if (!rounds->records_last) {
		char *copy = trace_arena_alloc(arena, bytes.len);

		trace_copy(copy, bytes);
		bytes.bytes = copy;
	}
	if (record.ts == 0) {
		trace_perf_record_parse(rounds->layout, bytes, &record);
		if (replay(rounds, &record) < 0)
			return -1;
	} else {
		trace_perf_backlog_add(&rounds->waiting, arena, record.ts, bytes);
	}
	if (is_final)
		return 0;
	rounds->round.last_ts = TRACE_MAX(rounds->round.last_ts, record.ts);
	rounds->round.bytes += bytes.len;
	return rounds->round.bytes > MAX_ROUND_BYTES ? trace_perf_rounds_end(rounds, false) : 0;
}

void
trace_perf_rounds_start(
    struct trace_perf_rounds *rounds, struct trace_symbols *symbols, bool is_live)
{
	struct trace_import *import = rounds->import;

	rounds->final_records = trace_arena_new(0);
	rounds->round.records = trace_arena_new(0);
	trace_perf_replay_start(&rounds->replay, rounds->layout,
	    (struct trace_perf_stacks_opts){ .symbols = symbols,
		.diag = import->diag,
		.inlining = import->opts->frames.inlining,
		.is_live = is_live,
		.remedies = { .short_copy = "record with `perf record --call-graph dwarf,65528`",
		    .stackless_waits =
			"sample every switch with `perf record -c 1`, and give it larger rings with -m",
		    .no_frame_pointers = "record with `perf record --call-graph dwarf`, or with "
					 "`trace-record --sample`" },
		.push = push_full_batch,
		.context = import });
}

int
trace_perf_rounds_flush(struct trace_perf_rounds *rounds)
{
	return push_batch(rounds, TRACE_NONE, true);
}

int
trace_perf_rounds_finish(struct trace_perf_rounds *rounds)
{
	struct trace_import *import = rounds->import;

	if (replay_until(rounds, INT64_MAX) < 0)
		return -1;
	trace_perf_stacks_finish(rounds->replay.stacks, rounds->replay.last_ts);
	if (rounds->replay.has_unusable_switches)
		trace_perf_report_unusable_switches(import->diag, import->name);
	trace_diagnostics_count(
	    import->diag, TRACE_COUNT_LOST_SAMPLES, trace_perf_replay_lost(&rounds->replay));
	return push_batch(rounds, TRACE_NONE, false);
}

void
trace_perf_rounds_free(struct trace_perf_rounds *rounds)
{
	trace_perf_replay_free(&rounds->replay);
	trace_arena_release(rounds->round.records);
	trace_arena_release(rounds->last_round.records);
	trace_arena_release(rounds->final_records);
	free(rounds->waiting.runs.items);
}
