/* The symbols of one file, by address. All zeros is empty. */
#ifndef TRACE_SYMBOLS_TABLE_H
#define TRACE_SYMBOLS_TABLE_H

#include <stdint.h>

#include "base/buf.h"

/* Of several names for one address, a later binding is the better one. */
enum trace_binding { TRACE_BINDING_WEAK, TRACE_BINDING_LOCAL, TRACE_BINDING_GLOBAL };

struct trace_symbol {
	uint64_t start, size;
	size_t name_at; /* in the table's names */
	uint32_t name_len;
	enum trace_binding binding;
	const struct trace_text *text; /* NULL; the caller may keep the demangled name here */
};

struct trace_symbol_table {
	TRACE_ARRAY(struct trace_symbol) symbols;
	struct trace_buf names;
	bool is_sorted;
	bool last_wins; /* wherever symbols overlap, as a JIT compiler reuses its memory */
};

/* Copies name. A symbol of size 0 reaches to the next one. */
void trace_symbol_table_add(struct trace_symbol_table *table, uint64_t start, uint64_t size,
    struct trace_str name, enum trace_binding binding);

/* The next search does this too, if it is left undone. */
void trace_symbol_table_sort(struct trace_symbol_table *table);

/* The symbol that holds address, or NULL. It lasts until the next is added. */
struct trace_symbol *trace_symbol_table_find(struct trace_symbol_table *table, uint64_t address);

/* Adds the demangled name of a symbol that was found to buf, or that of a better alias. */
void trace_symbol_table_put_name(
    const struct trace_symbol_table *, const struct trace_symbol *found, struct trace_buf *buf);

/* The address of the first symbol of that name, or 0. */
uint64_t trace_symbol_table_address(const struct trace_symbol_table *, struct trace_str name);

void trace_symbol_table_free(struct trace_symbol_table *table);

#endif
