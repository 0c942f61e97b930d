/* Symbols that come as lines of text: the kernel's, and those of JIT compilers. */
#ifndef TRACE_SYMBOLS_LISTS_H
#define TRACE_SYMBOLS_LISTS_H

#include "symbols/table.h"

/* Lines of "ADDRESS TYPE NAME [MODULE]". Hidden addresses, which read as 0, are left out. */
void trace_kallsyms_parse(struct trace_symbol_table *table, struct trace_str text);

/* Lines of "START SIZE NAME". A last line without its newline may be half written. */
void trace_jit_map_parse(struct trace_symbol_table *table, struct trace_str text);

/* Takes hexadecimal digits, with or without 0x, from the start of *rest. False if none is there. */
bool trace_take_address(struct trace_str *rest, uint64_t *address);

#endif
