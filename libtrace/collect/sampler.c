#include "collect/sampler.h"

#include "collect/perf_rings.h"
#include "import/perf/replay.h"

struct trace_sampler {
	struct trace_perf_rings rings;
	struct trace_perf_layout layout;
	struct trace_perf_replay replay;
	struct trace_diagnostics *diag;
	struct trace_buf polled, later; /* whole records */
	TRACE_ARRAY(struct trace_perf_record) due;
	uint64_t lost_counted;
};

struct trace_sampler *
trace_sampler_new(int64_t hz, struct trace_diagnostics *diag)
{
	struct trace_sampler *sampler = TRACE_NEW(struct trace_sampler);
	const struct perf_event_attr *attr = &sampler->rings.attr;

	if (trace_perf_rings_open(&sampler->rings, hz, diag) < 0) {
		trace_sampler_free(sampler);
		return NULL;
	}
	trace_perf_layout_add(&sampler->layout,
	    (struct trace_str){ (const char *)attr, sizeof(*attr) }, TRACE_STR(""));
	trace_perf_event_rename(sampler->layout.events.items[0], TRACE_STR("cpu-clock"));
	sampler->replay.layout = &sampler->layout;
	sampler->replay.tasks.symbols = trace_symbols_new(&(struct trace_symbols_opts){ 0 }, diag);
	sampler->diag = diag;
	return sampler;
}

void
trace_sampler_free(struct trace_sampler *sampler)
{
	if (sampler == NULL)
		return;

	struct trace_symbols *symbols = sampler->replay.tasks.symbols;

	trace_perf_rings_close(&sampler->rings);
	trace_perf_replay_free(&sampler->replay);
	trace_symbols_free(symbols);
	trace_perf_layout_free(&sampler->layout);
	trace_buf_free(&sampler->polled);
	trace_buf_free(&sampler->later);
	free(sampler->due.items);
	free(sampler);
}

void
trace_sampler_poll(struct trace_sampler *sampler)
{
	trace_perf_rings_read(&sampler->rings, &sampler->polled);
}

/* Parts the polled records into those up to ts and those for later. */
static void
pick_due(struct trace_sampler *sampler, int64_t ts)
{
	struct trace_perf_record record;
	struct perf_event_header header;

	sampler->due.count = sampler->later.len = 0;
	for (size_t at = 0; at < sampler->polled.len; at += header.size) {
		memcpy(&header, sampler->polled.bytes + at, sizeof(header));

		struct trace_str bytes = { sampler->polled.bytes + at, header.size };

		if (!trace_perf_record_parse(&sampler->layout, bytes, &record))
			trace_diagnostics_count(sampler->diag, TRACE_COUNT_UNKNOWN_RECORDS, 1);
		else if (record.ts <= ts)
			*TRACE_PUSH(sampler->due) = record;
		else
			trace_buf_put_str(&sampler->later, bytes);
	}
}

static int
compare_times(const void *left, const void *right)
{
	const struct trace_perf_record *a = left, *b = right;

	return (a->ts > b->ts) - (a->ts < b->ts);
}

void
trace_sampler_advance(struct trace_sampler *sampler, struct trace_emitter *emitter, int64_t ts)
{
	pick_due(sampler, ts);
	if (sampler->due.count == 0)
		return;

	/* A mapping made on one CPU must be known before a sample in it on another. */
	qsort(sampler->due.items, sampler->due.count, sizeof(*sampler->due.items), compare_times);
	for (size_t i = 0; i < sampler->due.count; i++) {
		struct trace_perf_record *record = &sampler->due.items[i];

		/* A virtual CPU can be held up between taking a sample and publishing it. */
		record->ts = TRACE_MAX(record->ts, emitter->watermark_ns);
		trace_perf_replay_record(&sampler->replay, record);
	}
	trace_emitter_pass(emitter, trace_perf_replay_take(&sampler->replay));
	sampler->polled.len = 0;
	trace_buf_put_str(&sampler->polled, trace_buf_str(&sampler->later));

	uint64_t lost = trace_perf_replay_lost(&sampler->replay);

	trace_diagnostics_count(
	    sampler->diag, TRACE_COUNT_LOST_SAMPLES, lost - sampler->lost_counted);
	sampler->lost_counted = lost;
}
