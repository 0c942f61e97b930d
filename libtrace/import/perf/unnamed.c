#include "import/perf/unnamed.h"

#include "symbols/module.h"

enum { MAX_MEMORY_BYTES = 1 << 20, READ_PERIOD_NS = 1000000000 };

struct trace_perf_jit_user {
	struct trace_module *map;
	int32_t pid; /* the last that ran code of the map; a child of a fork shares its parent's */
	bool has_ended;
};

static void
add_user(struct trace_perf_unnamed *unnamed, struct trace_module *map, int32_t pid)
{
	struct trace_map_slot *slot =
	    trace_map_put(&unnamed->user_numbers, trace_hash_mix(0, (uintptr_t)map));

	if (slot->number == 0) {
		*TRACE_PUSH(unnamed->users) = (struct trace_perf_jit_user){ .map = map };
		slot->number = unnamed->users.count;
	}
	unnamed->users.items[slot->number - 1].pid = pid;
}

static int
spill(struct trace_perf_unnamed *unnamed, struct trace_diagnostics *diag)
{
	size_t len = unnamed->newer.len;

	/* A block is its length and its samples. */
	unnamed->newer.len = 0;
	if (trace_spill_append(&unnamed->older, &len, sizeof(len), diag) < 0)
		return -1;
	return trace_spill_append(&unnamed->older, unnamed->newer.bytes, len, diag);
}

int
trace_perf_unnamed_hold(struct trace_perf_unnamed *unnamed, const struct trace_perf_sample *sample,
    const struct trace_place *frames, struct trace_diagnostics *diag)
{
	bool was_empty = unnamed->users.count == 0;
	const struct trace_module *last_map = NULL;

	for (size_t i = 0; i < sample->stack.count; i++) {
		if (frames[i].module != last_map && frames[i].module->kind == TRACE_MODULE_JIT) {
			add_user(unnamed, frames[i].module, sample->pid);
			last_map = frames[i].module;
		}
	}
	if (last_map == NULL)
		return 0;
	if (was_empty) {
		unnamed->first_ts = sample->ts;
		unnamed->due_ts = trace_add_clamped(sample->ts, READ_PERIOD_NS);
	}
	trace_perf_sample_put(&unnamed->newer, sample, frames);
	return unnamed->newer.len < MAX_MEMORY_BYTES || spill(unnamed, diag) == 0 ? 1 : -1;
}

void
trace_perf_unnamed_end_process(struct trace_perf_unnamed *unnamed, int32_t pid)
{
	for (size_t i = 0; i < unnamed->users.count; i++)
		unnamed->users.items[i].has_ended |= unnamed->users.items[i].pid == pid;
}

bool
trace_perf_unnamed_are_due(
    struct trace_perf_unnamed *unnamed, struct trace_symbols *symbols, int64_t now)
{
	bool are_due = true;

	if (unnamed->users.count == 0 || now < unnamed->due_ts)
		return false;
	unnamed->due_ts = trace_add_clamped(now, READ_PERIOD_NS);
	for (size_t i = 0; i < unnamed->users.count; i++) {
		const struct trace_perf_jit_user *user = &unnamed->users.items[i];

		are_due &= trace_symbols_read_jit_map(symbols, user->map) || user->has_ended;
	}
	return are_due || now == INT64_MAX;
}

static int
name_block(struct trace_str block, struct trace_perf_namer *namer, int (*after_each)(void *),
    void *context)
{
	const struct trace_perf_sample *sample;
	const struct trace_place *frames;

	while ((sample = trace_perf_sample_take(&block, &frames)) != NULL) {
		trace_perf_name_sample(namer, sample, frames);
		if (after_each(context) < 0)
			return -1;
	}
	return 0;
}

int
trace_perf_unnamed_release(struct trace_perf_unnamed *unnamed, struct trace_perf_namer *namer,
    int (*after_each)(void *context), void *context, struct trace_diagnostics *diag)
{
	struct trace_buf block = { 0 };
	int status = 0;
	size_t len = 0;

	for (uint64_t at = 0; status == 0 && at < unnamed->older.len; at += sizeof(len) + len) {
		status = trace_spill_read(&unnamed->older, &len, sizeof(len), at, diag);
		if (status == 0)
			status = trace_spill_read(&unnamed->older, trace_buf_room(&block, len), len,
			    at + sizeof(len), diag);
		if (status == 0)
			status = name_block(
			    (struct trace_str){ block.bytes, len }, namer, after_each, context);
	}
	if (status == 0)
		status = name_block(trace_buf_str(&unnamed->newer), namer, after_each, context);
	trace_buf_free(&block);
	trace_perf_unnamed_free(unnamed);
	return status;
}

int64_t
trace_perf_unnamed_first_ts(const struct trace_perf_unnamed *unnamed)
{
	return unnamed->users.count > 0 ? unnamed->first_ts : INT64_MAX;
}

void
trace_perf_unnamed_free(struct trace_perf_unnamed *unnamed)
{
	trace_spill_close(&unnamed->older);
	trace_buf_free(&unnamed->newer);
	free(unnamed->users.items);
	trace_map_free(&unnamed->user_numbers);
	*unnamed = (struct trace_perf_unnamed){ 0 };
}
