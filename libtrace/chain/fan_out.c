#include "chain/fan_out.h"

enum {
	BRANCH_HAS = TRACE_NEED_SLICED | TRACE_NEED_NESTED | TRACE_NEED_NAMES |
	    TRACE_NEED_FIRST_TIME | TRACE_NEED_LAST_TIME
};

struct fan_out {
	struct trace_stage stage;
	trace_branch_maker *make_branches; /* NULL once it was called */
	void *context;
	TRACE_ARRAY(struct trace_stage *) branches;
};

static int
start(struct fan_out *fan_out, const struct trace_batch *first)
{
	trace_branch_maker *make_branches = fan_out->make_branches;

	fan_out->make_branches = NULL;
	return make_branches != NULL ? make_branches(fan_out->context, &fan_out->stage, first) : 0;
}

/* A stage may change the events of its batch, so each branch gets a copy. They share the texts. */
static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct fan_out *fan_out = (struct fan_out *)stage;
	int status = batch->count > 0 ? start(fan_out, batch) : 0;

	for (size_t i = 0; i < fan_out->branches.count && status == 0; i++) {
		struct trace_batch *copy = trace_batch_copy(batch, 0, batch->count);

		status = trace_stage_push(fan_out->branches.items[i], copy);
	}
	trace_batch_free(batch);
	return status;
}

/* A branch is freed as soon as it has finished, which leaves its memory to the next. */
static int
finish(struct trace_stage *stage)
{
	struct fan_out *fan_out = (struct fan_out *)stage;
	int status = start(fan_out, NULL);

	for (size_t i = 0; i < fan_out->branches.count && status == 0; i++) {
		status = trace_stages_finish(fan_out->branches.items[i]);
		trace_stages_free(fan_out->branches.items[i]);
		fan_out->branches.items[i] = NULL;
	}
	return status;
}

static void
free_fan_out(struct trace_stage *stage)
{
	struct fan_out *fan_out = (struct fan_out *)stage;

	for (size_t i = 0; i < fan_out->branches.count; i++)
		trace_stages_free(fan_out->branches.items[i]);
	free((void *)fan_out->branches.items);
	free(fan_out);
}

struct trace_stage *
trace_fan_out_new(trace_branch_maker *make_branches, void *context)
{
	struct fan_out *fan_out = TRACE_NEW(struct fan_out);

	fan_out->stage = (struct trace_stage){
		.push = push, .finish = finish, .free = free_fan_out, .needs = BRANCH_HAS
	};
	fan_out->make_branches = make_branches;
	fan_out->context = context;
	return &fan_out->stage;
}

struct trace_chain *
trace_branch_new(size_t max_bytes, struct trace_diagnostics *diag)
{
	struct trace_chain_opts opts = { .max_bytes = (int64_t)TRACE_MAX(max_bytes, 1),
		.branch_has = BRANCH_HAS };

	return trace_chain_new(&opts, diag);
}

int
trace_fan_out_add(struct trace_stage *stage, struct trace_chain *branch)
{
	struct trace_stage *first = trace_chain_take_stages(branch);

	trace_chain_free(branch);
	*TRACE_PUSH(((struct fan_out *)stage)->branches) = first;
	return first != NULL ? 0 : -1;
}
