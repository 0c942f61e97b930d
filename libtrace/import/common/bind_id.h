/* In Chrome's model, a slice may name a flow itself, by the members bind_id, flow_in and flow_out.
 */
#ifndef TRACE_IMPORT_BIND_ID_H
#define TRACE_IMPORT_BIND_ID_H

#include "model/builder.h"

/* Adds that flow point, if carrier has one. carrier is a copy of the event that was added last. */
void trace_add_implied_flow_point(struct trace_builder *builder, const struct trace_event *carrier);

#endif
