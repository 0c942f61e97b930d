/*
 * The event model. Events have a fixed size and point to shared, immutable objects: texts,
 * labels, tracks, stacks and ancestries. Those belong to the batch that holds the event, and equal
 * ones have equal hashes, though not always equal addresses.
 */
#ifndef TRACEPIPE_EVENT_H
#define TRACEPIPE_EVENT_H

#include <stdbool.h>
#include <stdint.h>

/* An absent time or count. All times are in nanoseconds. */
#define TRACE_NONE INT64_MIN

/* The binary stream stores the values of all these enums. */
enum trace_type {
	TRACE_TYPE_BEGIN,
	TRACE_TYPE_END,
	TRACE_TYPE_SLICE,   /* a complete event, or once it has a stack, a nested slice */
	TRACE_TYPE_INSTANT, /* also each Chrome phase that has no type of its own */
	TRACE_TYPE_COUNTER, /* each member of args is a series */
	TRACE_TYPE_FLOW,
	TRACE_TYPE_SAMPLE,  /* named for its leaf frame; its category is the sampled event */
	TRACE_TYPE_SCHED,   /* what a CPU ran; with no dur, a raw scheduler event */
	TRACE_TYPE_STATE,   /* of a thread */
	TRACE_TYPE_META,    /* outside the order of time */
	TRACE_TYPE_NODE,    /* of a call tree, in preorder */
	TRACE_TYPE_ROW,     /* of statistics */
	TRACE_TYPE_CONTROL, /* for the stages alone; no output but the binary stream shows it */
	TRACE_TYPES
};

/* The phase of a meta event. */
enum trace_meta {
	TRACE_META_CHROME = 'M', /* thread_name and the like, with args.name */
	TRACE_META_MEMBER = 'K', /* a top-level JSON key; args holds its value, of any type */
};

/* The phase of the nodes of a tree that has callees above their callers. Others have 0. */
enum { TRACE_NODE_INVERTED = 'I' };

/* The phase of a control event. */
enum trace_control {
	/* Heads a sorted trace. ts: its first time; self: its last, if known; origin. */
	TRACE_CONTROL_START = 'S',
	/* Closes the track's input. ts: its last time; origin. Time may then start again. */
	TRACE_CONTROL_INPUT_END = 'E',
	/* Events are missing after ts: on one CPU if the track is one, else in its whole input. */
	TRACE_CONTROL_GAP = 'G',
	/* Whether (self is 1 or 0) this event's track writes children before their parents. */
	TRACE_CONTROL_CHILDREN_FIRST = 'C',
	/* A filter kept only the period from ts to self. It may come anywhere in the stream. */
	TRACE_CONTROL_WINDOW = 'W',
	/* A link whose flow point a filter dropped left at self, and arrived at ts. args: its ids.
	 */
	TRACE_CONTROL_ARRIVAL = 'A',
};

enum trace_flag {
	TRACE_FLAG_ASYNC = 1 << 0,
	TRACE_FLAG_UNFINISHED = 1 << 1,
	TRACE_FLAG_OVERLAP = 1 << 2,
	TRACE_FLAG_IMPORTANT = 1 << 3,
	TRACE_FLAG_SUMMARY = 1 << 4,
	TRACE_FLAG_LATE = 1 << 5,

	TRACE_FLAG_STATED = 1 << 6,    /* the input stated the flags, so the slicer adds none */
	TRACE_FLAG_ID_QUOTED = 1 << 7, /* the id is a string, not a number */
	TRACE_FLAG_ID_LOCAL = 1 << 8,  /* it came as id2.local */
	TRACE_FLAG_ID_GLOBAL = 1 << 9, /* it came as id2.global, and holds across processes */
	TRACE_FLAG_ID_TRACK = 1 << 10, /* it names a track, on which any categories nest */

	/* Its relatives may be missing from the stream, so its self cannot be worked out again. */
	TRACE_FLAG_FILTERED = 1 << 11,
	/* Its parent was stated or is its cause, and may be on another track or end before it. */
	TRACE_FLAG_LINKED = 1 << 12,
	/* A flow point that belongs to the event written directly before it, at the same time. */
	TRACE_FLAG_CARRIED = 1 << 13,
	/* The input only implied it: a slice that a filter removed, or the flow of a bind_id. */
	TRACE_FLAG_IMPLIED = 1 << 14,
	/*
	 * An async slice starts with its parent, an unfinished one with a child that ended, or a
	 * flow point lies at a begin.
	 */
	TRACE_FLAG_SHARES_START = 1 << 15,

	TRACE_FLAGS_SHOWN = ((1 << 6) - 1) | TRACE_FLAG_LINKED, /* those that outputs name */
};

/* Valid UTF-8, except for args and extra, which hold a typed value. A NUL follows the bytes. */
struct trace_text {
	uint64_t hash;
	uint32_t len;
	char bytes[];
};

/* What an event is called, and where it was made. Each text may be NULL. */
struct trace_label {
	uint64_t hash;       /* of all the members */
	uint64_t frame_hash; /* of the category and name alone */
	const struct trace_text *name, *cat, *file;
	const struct trace_text *scope; /* of an async id */
	uint32_t line;                  /* 0 if absent */
};

enum trace_track_trait {
	TRACE_TRACK_CPU = 1 << 0, /* the track is a CPU; pid and tid name what runs on it */
	TRACE_TRACK_PID_QUOTED = 1 << 1,
	TRACE_TRACK_TID_QUOTED = 1 << 2,
	TRACE_TRACK_SAME_HOST = 1 << 3, /* it is the same track in every input */
	TRACE_TRACK_PERFETTO = 1 << 4,  /* its events are Perfetto's track events */
	TRACE_TRACK_SERVICE = 1 << 5,   /* of spans; its pid is its name, and is never renumbered */
	/* A begin is ignored while another with its id is open. */
	TRACE_TRACK_UNNESTABLE = 1 << 6,
};

/* Whom a track with a name of its own belongs to. */
enum trace_owner {
	TRACE_OWNER_UNSTATED, /* the thread; for counters and async events, the process */
	TRACE_OWNER_THREAD,
	TRACE_OWNER_PROCESS,
	TRACE_OWNER_CPU,
	TRACE_OWNER_NOBODY,
};

/* Where an event happened. Counters and async ids lie within a track's process. */
struct trace_track {
	uint64_t hash;        /* of all the members */
	uint64_t key;         /* equal for the same thread, or CPU, of the same input */
	uint64_t process_key; /* equal for the same process of the same input */
	const struct trace_text *pid, *tid; /* never NULL; JSON numbers unless quoted */
	const struct trace_text *thread_name, *process_name, *input_name; /* each may be NULL */
	uint32_t input;                                                   /* from 0 */
	int32_t cpu;                                                      /* -1 if absent */
	uint8_t traits;

	/* Where the producer describes its tracks, as Perfetto does; otherwise all zeros. */
	uint8_t owner;
	const struct trace_text *name;
	const struct trace_track *parent;
	uint64_t uuid;

	/* These are 0 until the names are known. */
	uint32_t rank;         /* of its input in a distributed job, plus 1 */
	uint32_t merged_input; /* tells apart the inputs that its file was written from, if any */
};

/* A frame and all that lies above it. */
struct trace_stack {
	uint64_t hash;                    /* of the categories and names from the root */
	const struct trace_stack *parent; /* NULL for a root */
	const struct trace_label *label;
	uint32_t depth; /* 0 for a root */
};

/* Which slice this is, and which ones it lies under. Instants count as slices here. */
struct trace_ancestry {
	int64_t slice_id;                    /* above 0, and unique in its trace */
	const struct trace_ancestry *parent; /* NULL for a root */
	const struct trace_ancestry *jump;   /* a farther ancestor, for searches */
	uint32_t depth;                      /* how many ancestors it has */
};

/* What the slicer has found out about a flow point. An id of 0 stands for no slice. */
struct trace_link {
	int64_t
	    slice_id; /* of the slice that the point is bound to: the effect, if it has a cause */
	int64_t cause_id;   /* of the slice that the flow's previous point is bound to */
	int64_t transit_ns; /* since that point */
};

struct trace_event {
	int64_t ts;  /* present, except perhaps on a meta or control event */
	int64_t dur; /* of a slice; a node's total cost */
	union {
		int64_t self;             /* of a nested slice; a sample's or node's own cost */
		int64_t stated_parent_id; /* a stack id, stated with the depth before nesting */
		int64_t switch_details;   /* of a context switch: the task state and the priority */
		int64_t resume_ts;        /* of a gap */
	};
	union {
		int64_t tts;        /* the thread's CPU clock */
		int64_t self_count; /* of a node */
		int64_t next_tid;   /* of a context switch */
		int64_t woken_tid;  /* of a waking */
	};
	union {
		int64_t tdur;
		int64_t count;     /* how many samples one stands for (absent: 1); a node's total */
		int64_t origin;    /* of a control event: the wall clock at time 0 */
		int64_t prev_tid;  /* of a context switch */
		int64_t waker_tid; /* of a waking */
	};
	const struct trace_track *track; /* never NULL */
	const struct trace_label *label; /* never NULL */
	const struct trace_stack *stack; /* ends in the event's own frame; NULL before nesting */
	const struct trace_text *id;     /* async or flow */
	const struct trace_text *args;
	const struct trace_text
	    *extra;    /* an object of the members that the model has no place for */
	int32_t depth; /* -1 if absent */
	uint16_t flags;
	uint8_t type;
	char phase; /* Chrome's letter, where the input had one; else 0 */
	union {     /* NULL before slicing */
		const struct trace_ancestry *ancestry; /* of a slice or an instant */
		const struct trace_link *link;         /* of a flow point */
	};
};

/* The 53-bit stack id, the same in every run; 0 for no stack. */
static inline int64_t
trace_stack_id(const struct trace_stack *stack)
{
	return stack != 0 ? (int64_t)(stack->hash >> 11) : 0;
}

#endif
