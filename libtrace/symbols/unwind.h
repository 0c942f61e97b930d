/*
 * Finds a thread's callers from its registers and a copy of the top of its stack. Neither these
 * nor the files are trusted: it reads nothing outside the copy, and each frame must lie above the
 * last. Any number of threads may unwind at once, as long as no mapping changes meanwhile.
 */
#ifndef TRACE_SYMBOLS_UNWIND_H
#define TRACE_SYMBOLS_UNWIND_H

#include "base/str.h"
#include "symbols/registers.h"
#include "symbols/space.h"

struct trace_thread_snapshot {
	const struct trace_processor *processor;
	const struct trace_space *space;
	struct trace_registers registers;
	struct trace_str stack; /* from the stack pointer up */
	/* The kernel's walk of the frame pointers, as 64-bit words from the pc on. May be empty. */
	struct trace_str chain;
};

enum trace_stack_end {
	TRACE_STACK_WHOLE,
	TRACE_STACK_PAST_COPY, /* it goes on above the copy, or on another stack */
	TRACE_STACK_NO_RULE,   /* the code has no call frame information, or that leads nowhere */
	TRACE_STACK_NO_COPY,   /* the process was starting or ending, and had no stack to copy */
	TRACE_STACK_ENDS
};

/* Adds the frames, the leaf first. A caller's place lies within its call instruction. */
enum trace_stack_end trace_unwind(
    const struct trace_thread_snapshot *, struct trace_places *frames);

/*
 * On arm64 a function need not store its return address, and frame pointers then skip its caller.
 * Returns whether that is so at the leaf, in which case the link register holds the address.
 */
bool trace_returns_by_register(const struct trace_processor *processor, struct trace_place leaf);

#endif
