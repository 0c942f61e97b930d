/* Reduces the DWARF expressions of call frame information to recipes. */
#ifndef TRACE_SYMBOLS_RECIPE_H
#define TRACE_SYMBOLS_RECIPE_H

#include <elfutils/libdw.h>

#include "symbols/registers.h"

/*
 * The recipe for the value of an expression in the code at pc. If is_location, the expression says
 * where that value is kept. Its base is TRACE_REGISTER_NONE if no recipe can say the same.
 */
struct trace_recipe trace_recipe_of(const Dwarf_Op *operations, size_t count, bool is_location,
    const struct trace_processor *processor, uint64_t pc);

#endif
