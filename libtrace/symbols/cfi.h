/*
 * The call frame information of one file, as a rule for each address. The file is opened when a
 * rule is first asked for. Any number of threads may ask at once.
 */
#ifndef TRACE_SYMBOLS_CFI_H
#define TRACE_SYMBOLS_CFI_H

#include "symbols/image.h"
#include "symbols/registers.h"

struct trace_cfi;

/* Borrows file. */
struct trace_cfi *trace_cfi_new(const struct trace_mapped_file *file);
void trace_cfi_free(struct trace_cfi *cfi); /* accepts NULL */

/* The rule at an offset in the file. It is never NULL, and lasts as long as cfi. */
const struct trace_rule *trace_cfi_rule(
    struct trace_cfi *cfi, const struct trace_processor *processor, uint64_t offset);

/* The address, as the file's tables count it, of the function around offset. False if unknown. */
bool trace_cfi_function_start(struct trace_cfi *cfi, uint64_t offset, uint64_t *address);

#endif
