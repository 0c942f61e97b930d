#include "import/chrome/clang.h"

#include "import/common/outputs.h"
#include "model/value.h"

bool
trace_clang_is_total(const struct trace_event *slice)
{
	return slice->ts == 0 &&
	    trace_str_starts_with(trace_text_str(slice->label->name), TRACE_STR("Total ")) &&
	    trace_value_member(trace_text_str(slice->args), TRACE_STR("avg ms")).bytes != NULL;
}

/* The trace of a.o is a.json. Since clang 19 a header is an async slice, as it need not nest. */
void
trace_clang_causes(const struct trace_event *event, struct trace_causes *causes)
{
	struct trace_str path = trace_text_str(event->track->input_name);

	if (event->type != TRACE_TYPE_SLICE)
		return;
	if ((event->flags & TRACE_FLAG_ASYNC) != 0) {
		causes->nests_in_thread = trace_str_is(trace_text_str(event->label->cat), "Source");
	} else if (event->depth == 0 && event->label->cat == NULL && path.len > 0) {
		const char *ending = memmem(path.bytes, path.len, ".json", strlen(".json"));

		for (const char *later = ending; later != NULL; later = strstr(later + 1, ".json"))
			ending = later;
		if (ending != NULL)
			causes->wants = trace_key_of_output(
			    TRACE_NO_STR, trace_str_between(path.bytes, ending));
	}
}
