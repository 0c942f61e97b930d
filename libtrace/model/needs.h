/* What a stage, or a field that it reads, needs of the events that reach it. */
#ifndef TRACE_MODEL_NEEDS_H
#define TRACE_MODEL_NEEDS_H

/* What a stage needs of its input, or gives. The chain adds the stages that are missing. */
enum trace_need {
	TRACE_NEED_SORTED = 1 << 0,     /* by start */
	TRACE_NEED_SLICED = 1 << 1,     /* nested, and by end with children first */
	TRACE_NEED_NAMES = 1 << 2,      /* tracks carry their thread and process names */
	TRACE_NEED_FIRST_TIME = 1 << 3, /* a TRACE_CONTROL_START precedes every timed event */
	TRACE_NEED_LAST_TIME = 1 << 4,  /* and it holds the last time too */
	TRACE_NEED_TREE = 1 << 5,
	TRACE_NEED_NESTED = 1 << 6,  /* slices have their ancestry, and flow points their link */
	TRACE_NEED_UPRIGHT = 1 << 7, /* no call tree is inverted */
	/* Aggregates leave summaries out. With this they count, if the input has no other slice. */
	TRACE_NEED_LONE_SUMMARIES = 1 << 8,

	TRACE_NEED_PARENTS_FIRST = TRACE_NEED_NESTED | TRACE_NEED_SORTED,
};

#endif
