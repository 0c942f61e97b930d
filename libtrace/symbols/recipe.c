/*
 * Runs the expression on terms instead of numbers. The pc is known, so the arithmetic that
 * x86-64's PLT does on it comes out as a constant, and "rsp + 8 + (((pc & 15) >= 11) << 3)"
 * becomes rsp + 8 or rsp + 16.
 */
#include "symbols/recipe.h"

#include <dwarf.h>

#include "base/memory.h"

enum { MAX_TERMS = 8, CONSTANT = UINT8_MAX };

/* A recipe with room for any number. If its base is CONSTANT, it is just its offset. */
struct term {
	uint8_t base;
	bool is_loaded;
	uint64_t offset, addend;
};

struct machine {
	struct term terms[MAX_TERMS];
	size_t count;
	const struct trace_processor *processor;
	uint64_t pc;
};

static bool
push(struct machine *machine, uint8_t base, uint64_t offset)
{
	if (machine->count == MAX_TERMS)
		return false;
	machine->terms[machine->count++] = (struct term){ .base = base, .offset = offset };
	return true;
}

static bool
push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	if (number == machine->processor->pc)
		return push(machine, CONSTANT, machine->pc + offset);
	return number < TRACE_REGISTERS && push(machine, (uint8_t)number, offset);
}

static bool
add(struct machine *machine, uint64_t number)
{
	if (machine->count == 0)
		return false;

	struct term *top = &machine->terms[machine->count - 1];

	*(top->is_loaded ? &top->addend : &top->offset) += number;
	return true;
}

static bool
load(struct machine *machine)
{
	if (machine->count == 0 || machine->terms[machine->count - 1].is_loaded ||
	    machine->terms[machine->count - 1].base == CONSTANT)
		return false;
	machine->terms[machine->count - 1].is_loaded = true;
	return true;
}

/* The right operand must be a constant, and the left one too unless this adds or subtracts. */
static bool
combine(struct machine *machine, uint8_t operation)
{
	if (machine->count < 2 || machine->terms[machine->count - 1].base != CONSTANT)
		return false;

	uint64_t right = machine->terms[--machine->count].offset;
	struct term *left = &machine->terms[machine->count - 1];

	if (operation == DW_OP_plus || operation == DW_OP_minus)
		return add(machine, operation == DW_OP_plus ? right : -right);
	if (operation == DW_OP_and)
		left->offset &= right;
	else if (operation == DW_OP_ge)
		left->offset = (int64_t)left->offset >= (int64_t)right;
	else
		left->offset = right < 64 ? left->offset << right : 0;
	return left->base == CONSTANT;
}

static bool
run(struct machine *machine, const Dwarf_Op *operation)
{
	uint8_t code = operation->atom;

	if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
		return push(machine, CONSTANT, code - DW_OP_lit0);
	if (code >= DW_OP_const1u && code <= DW_OP_consts)
		return push(machine, CONSTANT, operation->number);
	if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
		return push_register(machine, code - DW_OP_breg0, operation->number);
	switch (code) {
	case DW_OP_bregx:
		return push_register(machine, operation->number, operation->number2);
	case DW_OP_regx:
		return push_register(machine, operation->number, 0);
	case DW_OP_call_frame_cfa:
		return push(machine, TRACE_REGISTER_CFA, 0);
	case DW_OP_plus_uconst:
		return add(machine, operation->number);
	case DW_OP_deref:
		return load(machine);
	case DW_OP_plus:
	case DW_OP_minus:
	case DW_OP_and:
	case DW_OP_ge:
	case DW_OP_shl:
		return combine(machine, code);
	default:
		return code == DW_OP_stack_value;
	}
}

struct trace_recipe
trace_recipe_of(const Dwarf_Op *operations, size_t count, bool is_location,
    const struct trace_processor *processor, uint64_t pc)
{
	struct machine machine = { .processor = processor, .pc = pc };
	const struct trace_recipe none = { .base = TRACE_REGISTER_NONE };

	for (size_t i = 0; i < count; i++) {
		if (!run(&machine, &operations[i]))
			return none;
	}
	if (machine.count == 0)
		return none;

	uint8_t last = operations[count - 1].atom;

	if (is_location && last != DW_OP_stack_value && last != DW_OP_regx && !load(&machine))
		return none;

	struct term top = machine.terms[machine.count - 1];
	struct trace_recipe recipe = { top.base, top.is_loaded, (int16_t)top.addend,
		(int32_t)top.offset };

	return top.base != CONSTANT && recipe.offset == (int64_t)top.offset &&
		recipe.addend == (int64_t)top.addend
	    ? recipe
	    : none;
}
