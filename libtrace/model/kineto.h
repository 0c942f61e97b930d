/* The categories of PyTorch's profiler, Kineto, which its reader and the fields both need. */
#ifndef TRACE_MODEL_KINETO_H
#define TRACE_MODEL_KINETO_H

#include "model/event.h"

enum trace_kineto_role {
	TRACE_KINETO_OTHER,
	TRACE_KINETO_CALL, /* into the GPU's runtime or driver */
	TRACE_KINETO_KERNEL,
	TRACE_KINETO_COPY,
	TRACE_KINETO_SYNC,   /* repeats a call that waited, and says for what */
	TRACE_KINETO_SHADOW, /* repeats an annotation on the GPU, or the whole trace */
};

enum trace_kineto_role trace_kineto_role(const struct trace_label *label);

/* Whether a flow of this label leads from a launch to its work. */
bool trace_kineto_is_launch_flow(const struct trace_label *label);

/* Whether the slice only repeats others. */
bool trace_kineto_is_summary(const struct trace_event *slice);

/* The field gpu: "compute", "comm" or "copy"; absent unless it ran on a device. */
struct trace_str trace_gpu_work(const struct trace_label *label);

#endif
