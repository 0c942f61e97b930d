/*
 * Works out how to leave the function at an address: from a file's call frame information, or
 * else from what the code there is known to be. It is slow, and for one thread at a time.
 */
#ifndef TRACE_SYMBOLS_RULES_H
#define TRACE_SYMBOLS_RULES_H

#include "symbols/image.h"
#include "symbols/registers.h"

struct trace_rules;

/* Borrows file. NULL if that cannot be read, or is for a processor that is not supported. */
struct trace_rules *trace_rules_open(
    const struct trace_mapped_file *file, uint16_t *machine, uint64_t *code_bytes);
void trace_rules_free(struct trace_rules *rules); /* accepts NULL */

/* Both take an offset in the file, and are described in cfi.h. */
struct trace_rule trace_rules_at(struct trace_rules *rules, uint64_t offset);
bool trace_rules_function_start(struct trace_rules *rules, uint64_t offset, uint64_t *address);

#endif
