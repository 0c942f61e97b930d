#include "model/kineto.h"

/* The names in capitals are those of 2021. */
static const struct {
	const char *cat;
	enum trace_kineto_role role;
} roles[] = {
	{ "cuda_runtime", TRACE_KINETO_CALL },
	{ "cuda_driver", TRACE_KINETO_CALL },
	{ "mtia_runtime", TRACE_KINETO_CALL },
	{ "xpu_runtime", TRACE_KINETO_CALL },
	{ "Runtime", TRACE_KINETO_CALL },
	{ "kernel", TRACE_KINETO_KERNEL },
	{ "mtia_ccp_events", TRACE_KINETO_KERNEL },
	{ "Kernel", TRACE_KINETO_KERNEL },
	{ "gpu_memcpy", TRACE_KINETO_COPY },
	{ "gpu_memset", TRACE_KINETO_COPY },
	{ "Memcpy", TRACE_KINETO_COPY },
	{ "Memset", TRACE_KINETO_COPY },
	{ "cuda_sync", TRACE_KINETO_SYNC },
	{ "gpu_user_annotation", TRACE_KINETO_SHADOW },
	{ "Trace", TRACE_KINETO_SHADOW },
};

enum trace_kineto_role
trace_kineto_role(const struct trace_label *label)
{
	struct trace_str cat = trace_text_str(label->cat);

#pragma GCC unroll 16
	for (size_t i = 0; i < TRACE_COUNT_OF(roles); i++) {
		if (trace_str_is(cat, roles[i].cat))
			return roles[i].role;
	}
	return TRACE_KINETO_OTHER;
}

bool
trace_kineto_is_launch_flow(const struct trace_label *label)
{
	struct trace_str cat = trace_text_str(label->cat);

	return trace_str_is(cat, "ac2g") || trace_str_is(cat, "async_cpu_to_gpu");
}

bool
trace_kineto_is_summary(const struct trace_event *slice)
{
	enum trace_kineto_role role = trace_kineto_role(slice->label);

	/* Other producers use the category "Trace" too, but only Kineto's pid is a string. */
	if (role == TRACE_KINETO_SHADOW && trace_str_is(trace_text_str(slice->label->cat), "Trace"))
		return (slice->track->traits & TRACE_TRACK_PID_QUOTED) != 0;
	return role == TRACE_KINETO_SHADOW || role == TRACE_KINETO_SYNC;
}

struct trace_str
trace_gpu_work(const struct trace_label *label)
{
	enum trace_kineto_role role = trace_kineto_role(label);
	struct trace_str name = trace_text_str(label->name);

	if (role != TRACE_KINETO_KERNEL)
		return role == TRACE_KINETO_COPY ? TRACE_STR("copy") : TRACE_NO_STR;
	if (trace_str_starts_with(name, TRACE_STR("void ")))
		name = trace_str_after(name, strlen("void "));
	return trace_str_starts_with(name, TRACE_STR("nccl")) ||
		trace_str_starts_with(name, TRACE_STR("rccl"))
	    ? TRACE_STR("comm")
	    : TRACE_STR("compute");
}
