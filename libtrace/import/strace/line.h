/* One line of strace: a pid, a time, `name(arguments)`, padding, `= result` and `<seconds>`. */
#ifndef TRACE_IMPORT_STRACE_LINE_H
#define TRACE_IMPORT_STRACE_LINE_H

#include "model/builder.h"

/* How a line starts. */
enum strace_start {
	STRACE_NO_START, /* the traced program's own output, or the rest of a line that it broke */
	STRACE_CALL,
	STRACE_RESUMED, /* <... read resumed> */
	STRACE_SIGNAL,  /* --- SIGCHLD {...} --- */
	STRACE_EXIT,    /* +++ exited with 0 +++ */
	STRACE_REMARK,  /* strace: Process 7 attached */
};

/* How the text of a call ends. */
enum strace_end {
	STRACE_NO_END, /* something else was written in mid-line, or the input is cut */
	STRACE_RESULT,
	STRACE_UNFINISHED, /* <unfinished ...> */
	STRACE_DETACHED,   /* <detached ...> */
};

enum strace_clock { STRACE_NO_CLOCK, STRACE_EPOCH, STRACE_TIME_OF_DAY, STRACE_SINCE_LAST };

/* Its strings lie in the text that was parsed. */
struct strace_line {
	struct trace_str name;      /* of a call or a signal; for an exit, all that it says */
	struct trace_str arguments; /* as many as this line shows */
	struct trace_str result;    /* all that follows "= ", but for the duration */
	struct trace_str comm;      /* with -Y */
	int64_t time, dur;          /* dur is TRACE_NONE without -T */
	int32_t tid;                /* 0 if it is not shown */
	enum strace_start start;
	enum strace_end end;
	enum strace_clock clock;
};

void trace_strace_parse_line(struct trace_str text, struct strace_line *line);

/* The arguments of the event for a whole call, a signal or an exit; NULL if it has none. */
const struct trace_text *trace_strace_args(struct trace_builder *, const struct strace_line *line);

/* The file that a call works on, with strace's escapes; absent if it names none. */
struct trace_str trace_strace_path(const struct strace_line *call);

#endif
