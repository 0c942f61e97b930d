/* The symbols of one file, by address. All zeros is empty. */
#ifndef TRACE_SYMBOLS_TABLE_H
#define TRACE_SYMBOLS_TABLE_H

#include <stdint.h>

#include "base/buf.h"

/* Of several names for one address, a later binding is the better one. */
enum trace_binding { TRACE_BINDING_WEAK, TRACE_BINDING_LOCAL, TRACE_BINDING_GLOBAL };

struct trace_symbol_table {
	TRACE_ARRAY(struct trace_symbol) symbols;
	struct trace_buf names;
	bool is_sorted;
	bool last_wins; /* of symbols that start together, as a JIT compiler reuses its memory */
};

/* Copies name. A symbol of size 0 reaches to the next one. */
void trace_symbol_table_add(struct trace_symbol_table *table, uint64_t start, uint64_t size,
    struct trace_str name, enum trace_binding binding);

/* Adds the demangled name of the symbol that holds address to buf. False if there is none. */
bool trace_symbol_table_find(struct trace_symbol_table *, uint64_t address, struct trace_buf *buf);

/* The address of the first symbol of that name, or 0. */
uint64_t trace_symbol_table_address(const struct trace_symbol_table *, struct trace_str name);

void trace_symbol_table_free(struct trace_symbol_table *table);

#endif
