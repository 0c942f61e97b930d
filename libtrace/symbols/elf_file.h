/* The symbols of a program or library, from the ELF file itself and from its debug file. */
#ifndef TRACE_SYMBOLS_ELF_FILE_H
#define TRACE_SYMBOLS_ELF_FILE_H

#include "symbols/files.h"
#include "symbols/table.h"

enum trace_load { TRACE_LOAD_DONE, TRACE_LOAD_MISSING, TRACE_LOAD_CHANGED };

/*
 * Adds the symbols of the file that was at path, or of "[vdso]", with offsets in that file for
 * addresses. It reads no file that contradicts id. Every path is taken under root, which may be "".
 */
enum trace_load trace_elf_load(struct trace_symbol_table *, const char *root, const char *path,
    const struct trace_file_id *id);

#endif
