#include "chain/chain.h"

#include "analysis/critical/critical.h"
#include "analysis/link/linker.h"
#include "chain/ahead.h"
#include "chain/inputs.h"
#include "chain/plan.h"
#include "chain/unpack.h"
#include "import/causes.h"
#include "stream/survey.h"

struct trace_chain {
	struct trace_chain_opts opts;
	struct trace_diagnostics *diag;
	TRACE_ARRAY(struct trace_request) requests; /* until the run */
	struct trace_stage *first;                  /* from then on */
	bool has_tree, links_inputs, has_failed;
};

struct trace_chain *
trace_chain_new(const struct trace_chain_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_chain *chain = TRACE_NEW(struct trace_chain);

	chain->opts = *opts;
	chain->diag = diag;
	return chain;
}

void
trace_chain_add_callgraph(struct trace_chain *chain, const struct trace_callgraph_opts *opts)
{
	struct trace_stage *callgraph = trace_callgraph_new(opts, chain->diag);

	chain->opts.keeps_pids = chain->opts.inputs_apart = chain->has_tree = true;
	trace_chain_add(chain, callgraph);
	if (callgraph != NULL)
		chain->requests.items[chain->requests.count - 1].shortcut =
		    trace_callgraph_shortcut_new(callgraph);
}

/* Causes may lie in other inputs, so those are never read apart. */
static void
add_linker(struct trace_chain *chain, enum trace_need order)
{
	chain->links_inputs = true;
	trace_chain_add(chain,
	    trace_linker_new(
		trace_read_causes, order, trace_chain_max_bytes(&chain->opts) / 2, chain->diag));
}

void
trace_chain_add_linker(struct trace_chain *chain)
{
	add_linker(chain, TRACE_NEED_SLICED);
}

void
trace_chain_add_critical(struct trace_chain *chain, const char *glob)
{
	add_linker(chain, TRACE_NEED_SORTED);
	trace_chain_add(chain,
	    trace_critical_new(
		glob, trace_read_waits, trace_chain_max_bytes(&chain->opts) / 4, chain->diag));
}

void
trace_chain_watch_input(struct trace_chain *chain, struct trace_stage *stage)
{
	*TRACE_PUSH(chain->requests) = (struct trace_request){ .shortcut = stage };
}

void
trace_chain_require(struct trace_chain *chain, unsigned needs)
{
	if ((needs & TRACE_NEED_TREE) != 0 && !chain->has_tree)
		trace_chain_add_callgraph(chain, &(struct trace_callgraph_opts){ 0 });
	*TRACE_PUSH(chain->requests) = (struct trace_request){ .needs = needs };
}

void
trace_chain_add(struct trace_chain *chain, struct trace_stage *stage)
{
	chain->has_failed |= stage == NULL;
	while (stage != NULL) {
		struct trace_stage *next = stage->next;

		stage->next = NULL;
		trace_chain_require(chain, stage->needs);
		chain->requests.items[chain->requests.count - 1].stage = stage;
		stage = next;
	}
}

/* A stored stream that states its bounds need not be held to learn them, nor be decoded whole. */
static enum trace_input_count
survey_file(struct trace_chain *chain, const struct trace_file *file)
{
	struct trace_stage *first = NULL;
	struct trace_import_opts *import = &chain->opts.import;
	struct trace_stream_survey survey;
	unsigned needs = 0;

	for (size_t i = 0; i < chain->requests.count; i++) {
		needs |= chain->requests.items[i].needs;
		if (first == NULL)
			first = chain->requests.items[i].stage;
	}
	if (first != NULL && first->narrow != NULL)
		needs |= TRACE_NEED_FIRST_TIME;
	if ((needs & (TRACE_NEED_FIRST_TIME | TRACE_NEED_LAST_TIME)) == 0 || file->bytes <= 0 ||
	    file->list->archive != NULL || strcmp(file->path, "-") == 0 ||
	    !trace_survey_stream(file->path, &survey))
		return TRACE_ONE_FILE;
	if (survey.is_sliced && file->shift_ns == 0 && first != NULL && first->narrow != NULL) {
		import->has_period = true;
		import->since = survey.first;
		import->until = survey.last;
		first->narrow(first, &import->since, &import->until);
	}
	return TRACE_ONE_STREAM;
}

static void
build(struct trace_chain *chain, enum trace_input_count inputs)
{
	if (chain->links_inputs)
		chain->opts.inputs_apart = chain->opts.keeps_pids = false;
	chain->first = trace_inputs_new(&chain->opts);
	chain->first->diag = chain->diag;
	chain->first->next = trace_plan_stages(
	    chain->requests.items, chain->requests.count, &chain->opts, inputs, chain->diag);
	chain->requests.count = 0;
}

struct trace_stage *
trace_chain_take_stages(struct trace_chain *chain)
{
	size_t count = chain->requests.count;

	if (chain->has_failed)
		return NULL;
	chain->requests.count = 0;
	return trace_plan_stages(
	    chain->requests.items, count, &chain->opts, TRACE_ONE_FILE, chain->diag);
}

static int read_files(struct trace_chain *, const struct trace_files *, bool are_several);

static int
read_archive(struct trace_chain *chain, const struct trace_file *archive, bool are_several)
{
	struct trace_files members = { 0 };
	int status = trace_file_unpack(archive, &members, chain->diag);

	if (status >= 0) {
		int holds_trace = read_files(chain, &members, are_several || members.count > 1);

		status = holds_trace != 0 ? holds_trace : status;
	}
	trace_files_free(&members);
	return status;
}

/* 1 if a file was a trace, else 0; or -1. Inputs bear their files' names if there are several. */
static int
read_files(struct trace_chain *chain, const struct trace_files *files, bool are_several)
{
	struct trace_ahead ahead = { .files = files, .opts = &chain->opts.import };
	bool has_trace = false, has_found_trace = false;
	int status = 0;

	for (size_t i = 0; status >= 0 && i < files->count; i++) {
		const struct trace_file *file = &files->items[i];

		trace_inputs_start_file(chain->first, file, are_several);
		status = trace_ahead_read(&ahead, i, chain->first, chain->diag);
		if (status == TRACE_FILE_IS_ARCHIVE)
			status = read_archive(chain, file, are_several);
		has_trace |= status > 0;
		has_found_trace |= file->is_found && status > 0;
		if (status >= 0 && file->directory != NULL && !has_found_trace)
			status = trace_fail(
			    chain->diag, "%s: no file in it is a trace", file->directory);
		has_found_trace &= file->directory == NULL;
		if (files->count > 64)
			trace_progress(chain->diag, "reading files", i, files->count);
	}
	trace_ahead_free(&ahead);
	return status < 0 ? -1 : has_trace;
}

int
trace_chain_run(struct trace_chain *chain)
{
	struct trace_files listed = { 0 };
	const struct trace_files *files = chain->opts.files != NULL ? chain->opts.files : &listed;
	int status = -1, are_many = -1;

	if (!chain->has_failed &&
	    (files != &listed || trace_files_list(&listed, &chain->opts, chain->diag) == 0))
		are_many = trace_files_may_be_many(files, chain->diag);
	if (are_many >= 0) {
		build(chain,
		    are_many > 0            ? TRACE_MANY_FILES
			: files->count == 1 ? survey_file(chain, files->items)
					    : TRACE_ONE_FILE);
		if (read_files(chain, files, files->count > 1) >= 0)
			status = trace_stages_finish(chain->first);
	}
	trace_files_free(&listed);
	return status;
}

void
trace_chain_free(struct trace_chain *chain)
{
	if (chain == NULL)
		return;
	for (size_t i = 0; i < chain->requests.count; i++) {
		trace_stages_free(chain->requests.items[i].shortcut);
		trace_stages_free(chain->requests.items[i].stage);
	}
	free(chain->requests.items);
	trace_stages_free(chain->first);
	free(chain);
}
