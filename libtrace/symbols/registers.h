/* The registers of a thread, and the rules that give those of its caller. */
#ifndef TRACE_SYMBOLS_REGISTERS_H
#define TRACE_SYMBOLS_REGISTERS_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

/* Registers have DWARF's numbers. Two more stand for what a recipe can start from besides. */
enum { TRACE_REGISTERS = 33, TRACE_REGISTER_CFA = TRACE_REGISTERS, TRACE_REGISTER_NONE };

/*
 * The registers that an unwinder follows from frame to frame. The spare one is rbx on x86-64,
 * from which the dynamic linker's trampoline finds its frame, and the link register on arm64.
 */
struct trace_processor {
	uint16_t machine; /* as an ELF header has it */
	uint8_t pc, sp, fp, spare;
	uint64_t address_mask; /* arm64 signs return addresses in their high bits */
};

static const struct trace_processor trace_x86_64 = { EM_X86_64, 16, 7, 6, 3, UINT64_MAX };
static const struct trace_processor trace_arm64 = { EM_AARCH64, 32, 31, 29, 30, UINT64_MAX >> 16 };

struct trace_registers {
	uint64_t values[TRACE_REGISTER_NONE + 1];
	uint64_t known; /* a bit for each */
};

/* A value: base + offset, or if is_loaded, the word at that address plus addend. */
struct trace_recipe {
	uint8_t base;
	bool is_loaded;
	int16_t addend;
	int32_t offset;
};

enum trace_rule_kind {
	TRACE_RULE_UNKNOWN,
	TRACE_RULE_UNDESCRIBED, /* the file is at hand, and says nothing of this code */
	TRACE_RULE_ROOT,        /* a thread starts here */
	TRACE_RULE_CALL,
	TRACE_RULE_SIGNAL,        /* the "caller" was interrupted, and made no call */
	TRACE_RULE_FRAME_POINTER, /* its recipes, if it has any, hold until the frame is set up */
};

/* How to leave the function at one address. The CFA is the caller's stack pointer. */
struct trace_rule {
	struct trace_recipe cfa, pc, fp, spare;
	enum trace_rule_kind kind;
};

#endif
