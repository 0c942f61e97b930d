#include "import/causes.h"

#include "import/chrome/clang.h"
#include "import/chrome/kineto.h"
#include "import/ninja/ninja.h"

void
trace_read_causes(const struct trace_event *event, struct trace_causes *causes)
{
	trace_kineto_causes(event, causes);
	trace_clang_causes(event, causes);
	trace_ninja_causes(event, causes);
}

void
trace_read_waits(const struct trace_event *event, struct trace_waits *waits)
{
	struct trace_causes step = { 0 };

	trace_kineto_waits(event, waits);
	trace_ninja_causes(event, &step);
	waits->waits_for_effects = step.waits;
}
