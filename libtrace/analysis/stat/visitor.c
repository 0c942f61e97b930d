#include "analysis/stat/visitor.h"

struct visitor {
	struct trace_stage stage;
	trace_visit *visit;
	void *context;
};

static int
push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct visitor *visitor = (struct visitor *)stage;
	int result = 0;

	for (size_t i = 0; i < batch->count && result == 0; i++)
		result = visitor->visit(visitor->context, &batch->events[i], stage->diag);
	trace_batch_free(batch);
	return result;
}

static int
finish(struct trace_stage *stage)
{
	struct visitor *visitor = (struct visitor *)stage;

	return visitor->visit(visitor->context, NULL, stage->diag);
}

static void
free_visitor(struct trace_stage *stage)
{
	free(stage);
}

struct trace_stage *
trace_visitor_new(trace_visit *visit, void *context, unsigned needs)
{
	struct visitor *visitor = TRACE_NEW(struct visitor);

	*visitor = (struct visitor){
		{ .push = push, .finish = finish, .free = free_visitor, .needs = needs }, visit,
		context
	};
	return &visitor->stage;
}
