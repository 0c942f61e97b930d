/* The symbols of a program or library, from the ELF file itself and from its debug file. */
#ifndef TRACE_SYMBOLS_ELF_FILE_H
#define TRACE_SYMBOLS_ELF_FILE_H

#include "symbols/image.h"
#include "symbols/table.h"

/* Adds the symbols of the file, with offsets in it for addresses. */
enum trace_load trace_elf_load(struct trace_symbol_table *, const struct trace_mapped_file *file);

#endif
