#include "chain/chain.h"

#include "analysis/sched/scheduler.h"
#include "chain/ahead.h"
#include "chain/inputs.h"
#include "sort/settle.h"
#include "stream/names.h"

enum { NEED_TIMES = TRACE_NEED_FIRST_TIME | TRACE_NEED_LAST_TIME };

struct trace_chain {
	struct trace_chain_opts opts;
	struct trace_sort_opts resort; /* for a sorter after the first */
	struct trace_diagnostics *diag;
	struct trace_stage *first, *last;
	struct trace_stage *sorter; /* the first, which aligns the inputs */
	unsigned has, needed;
	bool has_failed;
};

static void
append(struct trace_chain *chain, struct trace_stage *stage)
{
	*(chain->last != NULL ? &chain->last->next : &chain->first) = stage;
	chain->last = stage;
	stage->diag = chain->diag;
	/* One order replaces the other. */
	if ((stage->gives & (TRACE_NEED_SORTED | TRACE_NEED_SLICED)) != 0)
		chain->has &= ~(unsigned)(TRACE_NEED_SORTED | TRACE_NEED_SLICED);
	chain->has |= stage->gives;
}

struct trace_chain *
trace_chain_new(const struct trace_chain_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_chain *chain = TRACE_NEW(struct trace_chain);

	chain->opts = *opts;
	chain->opts.slice.max_bytes = opts->sort.max_bytes;
	chain->resort =
	    (struct trace_sort_opts){ .max_bytes = opts->sort.max_bytes, .shares_memory = true };
	chain->diag = diag;
	append(chain, trace_inputs_new(&chain->opts));
	return chain;
}

static bool
lacks(const struct trace_chain *chain, unsigned needs)
{
	return (needs & ~chain->has) != 0;
}

static void
add_sorter(struct trace_chain *chain)
{
	if (chain->sorter != NULL) {
		chain->opts.sort.shares_memory = true;
		append(chain, trace_sorter_new(&chain->resort));
		return;
	}
	append(chain, trace_settler_new());
	append(chain, chain->sorter = trace_sorter_new(&chain->opts.sort));
}

static void
add_slicer(struct trace_chain *chain)
{
	const struct trace_slice_opts *slice = &chain->opts.slice;

	if (lacks(chain, TRACE_NEED_SORTED))
		add_sorter(chain);
	if (chain->last == chain->sorter) {
		chain->opts.sort.feeds_slicer = true;
		chain->opts.sort.nests_afresh = slice->min_dur_ns > 0 || slice->adds_totals;
	}
	append(chain, trace_slicer_new(slice));
	append(chain, trace_scheduler_new());
}

void
trace_chain_add_callgraph(struct trace_chain *chain, const struct trace_callgraph_opts *opts)
{
	struct trace_stage *callgraph = trace_callgraph_new(opts, chain->diag);

	chain->opts.keeps_pids = chain->opts.inputs_apart = true;
	if (callgraph != NULL && chain->sorter == NULL)
		append(chain, trace_callgraph_shortcut_new(callgraph));
	trace_chain_add(chain, callgraph);
}

void
trace_chain_require(struct trace_chain *chain, unsigned needs)
{
	chain->needed |= needs;
	if (lacks(chain, needs & TRACE_NEED_TREE))
		trace_chain_add_callgraph(chain, &(struct trace_callgraph_opts){ 0 });
	if (lacks(chain, needs & TRACE_NEED_SLICED))
		add_slicer(chain);
	if (lacks(chain, needs & (TRACE_NEED_SORTED | NEED_TIMES)))
		add_sorter(chain);
	/* Only sorting brings to the front the names that a producer writes last. */
	if (lacks(chain, needs & TRACE_NEED_NAMES)) {
		if (chain->sorter == NULL)
			add_sorter(chain);
		append(chain, trace_namer_new());
	}
}

void
trace_chain_add(struct trace_chain *chain, struct trace_stage *stage)
{
	chain->has_failed |= stage == NULL;
	while (stage != NULL) {
		struct trace_stage *next = stage->next;

		stage->next = NULL;
		trace_chain_require(chain, stage->needs);
		append(chain, stage);
		stage = next;
	}
}

/* Several inputs are aligned and merged even for stages that need no order. */
static void
insert_sorter(struct trace_chain *chain)
{
	struct trace_stage *rest = chain->first->next, *last = chain->last;

	chain->last = chain->first;
	add_sorter(chain);
	chain->last->next = rest;
	chain->last = last;
}

static void
prepare_sorter(struct trace_chain *chain, size_t file_count)
{
	struct trace_chain_opts *opts = &chain->opts;

	opts->sort.inputs_apart =
	    opts->inputs_apart && !opts->same_host && (chain->needed & NEED_TIMES) == 0;
	opts->sort.holds_all = (file_count > 1 && !opts->sort.inputs_apart) || opts->same_host ||
	    (chain->needed & TRACE_NEED_LAST_TIME) != 0;
	if (chain->sorter == NULL && file_count > 1 && !opts->sort.inputs_apart)
		insert_sorter(chain);
}

static int
read_files(struct trace_chain *chain, const struct trace_files *files)
{
	struct trace_ahead ahead = { .files = files, .opts = &chain->opts.import };
	bool has_found_trace = false;
	int status = 0;

	for (size_t i = 0; status >= 0 && i < files->count; i++) {
		const struct trace_file *file = &files->items[i];

		trace_inputs_start_file(chain->first, file, files->count > 1);
		status = trace_ahead_read(&ahead, i, chain->first, chain->diag);
		has_found_trace |= file->is_found && status > 0;
		if (file->directory != NULL && !has_found_trace)
			status = trace_fail(
			    chain->diag, "%s: no file in it is a trace", file->directory);
		has_found_trace &= file->directory == NULL;
		if (files->count > 64)
			trace_progress(chain->diag, "reading files", i, files->count);
	}
	trace_ahead_free(&ahead);
	return status < 0 ? -1 : 0;
}

int
trace_chain_run(struct trace_chain *chain)
{
	struct trace_files files = { 0 };
	int status = chain->has_failed ? -1 : trace_files_list(&files, &chain->opts, chain->diag);

	if (status == 0) {
		prepare_sorter(chain, files.count);
		status = read_files(chain, &files);
	}
	if (status == 0)
		status = trace_stages_finish(chain->first);
	trace_files_free(&files);
	return status;
}

void
trace_chain_free(struct trace_chain *chain)
{
	if (chain != NULL)
		trace_stages_free(chain->first);
	free(chain);
}
