/* The units that profiles name. */
#ifndef TRACE_IMPORT_UNITS_H
#define TRACE_IMPORT_UNITS_H

#include "model/unit.h"

struct trace_scaled_unit {
	enum trace_unit unit;
	int64_t scale; /* how many nanoseconds or bytes one of it is */
};

/* For "milliseconds", "kB" and the like, in any case. What is no time or size is a count. */
struct trace_scaled_unit trace_unit_named(struct trace_str name);

#endif
