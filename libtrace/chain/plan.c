#include "chain/plan.h"

#include "analysis/callgraph/invert.h"
#include "analysis/join/joiner.h"
#include "analysis/sched/scheduler.h"
#include "analysis/select/summaries.h"
#include "analysis/slice/slicer.h"
#include "sort/presort.h"
#include "sort/sorter.h"
#include "stream/names.h"

enum {
	NEED_ORDER = TRACE_NEED_SORTED | TRACE_NEED_SLICED,
	NEED_TIMES = TRACE_NEED_FIRST_TIME | TRACE_NEED_LAST_TIME,
};

struct step {
	enum step_kind { READY, SHORTCUT, SORTER, SLICER } kind;
	struct trace_stage *stage; /* if it is ready; the others depend on the whole plan */
};

struct plan {
	TRACE_ARRAY(struct step) steps;
	unsigned has;    /* what the events have after the last step */
	unsigned needed; /* by any step */
	size_t sorter_count;
	bool is_branch; /* so its events have been through a sorter */
};

static void
add_step(struct plan *plan, enum step_kind kind, struct trace_stage *stage, unsigned gives)
{
	*TRACE_PUSH(plan->steps) = (struct step){ kind, stage };
	plan->sorter_count += kind == SORTER;
	/* One order replaces the other. */
	if ((gives & NEED_ORDER) != 0)
		plan->has &= ~(unsigned)NEED_ORDER;
	plan->has = (plan->has | gives) & ~(stage != NULL ? stage->spoils : 0);
}

static void
add_sorter(struct plan *plan)
{
	add_step(plan, SORTER, NULL, TRACE_NEED_SORTED | NEED_TIMES);
}

static void
supply(struct plan *plan, unsigned needs)
{
	plan->needed |= needs;
	if ((needs & ~plan->has & (TRACE_NEED_SLICED | TRACE_NEED_NESTED)) != 0) {
		add_sorter(plan);
		add_step(plan, SLICER, NULL, TRACE_NEED_SLICED | TRACE_NEED_NESTED);
	}
	if ((needs & ~plan->has & TRACE_NEED_LONE_SUMMARIES) != 0)
		add_step(plan, READY, trace_lone_summaries_new(), TRACE_NEED_LONE_SUMMARIES);
	if ((needs & ~plan->has & (TRACE_NEED_SORTED | NEED_TIMES)) != 0)
		add_sorter(plan);
	if ((needs & ~plan->has & TRACE_NEED_NAMES) != 0) {
		/* Only sorting brings to the front the names that a producer writes last. */
		if (plan->sorter_count == 0)
			add_sorter(plan);
		add_step(plan, READY, trace_namer_new(), TRACE_NEED_NAMES);
	}
	if ((needs & ~plan->has & TRACE_NEED_UPRIGHT) != 0)
		add_step(plan, READY, trace_uprighter_new(), TRACE_NEED_UPRIGHT);
}

static void
make_plan(struct plan *plan, const struct trace_request *requests, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (requests[i].shortcut != NULL && plan->sorter_count == 0 && !plan->is_branch)
			add_step(plan, SHORTCUT, requests[i].shortcut, 0);
		else
			trace_stages_free(requests[i].shortcut);
		supply(plan, requests[i].needs);
		if (requests[i].stage != NULL)
			add_step(plan, READY, requests[i].stage, requests[i].stage->gives);
	}
}

/* For the first sorter. */
static enum trace_sort_inputs
way_with_inputs(
    const struct plan *plan, const struct trace_chain_opts *opts, enum trace_input_count inputs)
{
	if (opts->holds_input)
		return TRACE_INPUTS_HELD;
	if (opts->inputs_apart && !opts->same_host && (plan->needed & NEED_TIMES) == 0)
		return TRACE_INPUTS_APART;
	if (inputs == TRACE_ONE_STREAM && !opts->same_host)
		return TRACE_INPUTS_AS_THEY_COME;
	if (inputs == TRACE_MANY_FILES || opts->same_host ||
	    (plan->needed & TRACE_NEED_LAST_TIME) != 0)
		return TRACE_INPUTS_HELD;
	return (plan->needed & TRACE_NEED_FIRST_TIME) != 0 ? TRACE_INPUTS_MERGED
							   : TRACE_INPUTS_AS_THEY_COME;
}

static struct trace_stage **
append(struct trace_stage **end, struct trace_stage *stage, struct trace_diagnostics *diag)
{
	stage->diag = diag;
	*end = stage;
	return &stage->next;
}

/* The stages that need the events in the order of the input, and so precede the first sorter. */
static struct trace_stage **
prepare_for_sorter(struct trace_stage **end, size_t max_bytes, struct trace_diagnostics *diag)
{
	return append(
	    append(end, trace_presorter_new(), diag), trace_joiner_new(true, max_bytes), diag);
}

/* If it does not, it needs a joiner of its own, since no other stage may see a raw span. */
static bool
starts_with_sorter(const struct plan *plan)
{
	size_t first = 0;

	while (first < plan->steps.count && plan->steps.items[first].kind == SHORTCUT)
		first++;
	return first < plan->steps.count && plan->steps.items[first].kind == SORTER;
}

struct trace_stage *
trace_plan_stages(const struct trace_request *requests, size_t count,
    const struct trace_chain_opts *opts, enum trace_input_count inputs,
    struct trace_diagnostics *diag)
{
	struct plan plan = { .has = opts->branch_has, .is_branch = opts->branch_has != 0 };
	struct trace_stage *first = NULL, **end = &first;
	size_t max_bytes = trace_chain_max_bytes(opts);

	make_plan(&plan, requests, count);

	/* The sorters share half of the memory. The rest is for the stages around them. */
	struct trace_sort_opts sort = { .max_bytes =
					    max_bytes / 2 / TRACE_MAX(plan.sorter_count, 1),
		.has_window = opts->has_window,
		.window_ns = opts->window_ns,
		.inputs = way_with_inputs(&plan, opts, inputs) };
	bool has_sorted = plan.is_branch;

	/* Several inputs are aligned and merged even for stages that need no order. */
	if (plan.sorter_count == 0 && inputs == TRACE_MANY_FILES &&
	    sort.inputs != TRACE_INPUTS_APART)
		end = append(
		    prepare_for_sorter(end, max_bytes, diag), trace_sorter_new(&sort, diag), diag);
	else if (!plan.is_branch && !starts_with_sorter(&plan))
		end = append(end, trace_joiner_new(false, max_bytes), diag);
	for (size_t i = 0; i < plan.steps.count; i++) {
		const struct step *step = &plan.steps.items[i];

		if (step->kind == SORTER) {
			if (!has_sorted)
				end = prepare_for_sorter(end, max_bytes, diag);
			sort.feeds_slicer = i + 1 < plan.steps.count && step[1].kind == SLICER;
			end = append(end, trace_sorter_new(&sort, diag), diag);
			sort = (struct trace_sort_opts){ .max_bytes = sort.max_bytes };
			has_sorted = true;
		} else if (step->kind == SLICER) {
			end = append(append(end, trace_slicer_new(max_bytes), diag),
			    trace_scheduler_new(), diag);
		} else {
			end = append(end, step->stage, diag);
		}
	}
	free(plan.steps.items);
	return first;
}
