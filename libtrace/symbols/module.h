/* One source of names: an ELF file, the kernel or a JIT map. It is read when first asked. */
#ifndef TRACE_SYMBOLS_MODULE_H
#define TRACE_SYMBOLS_MODULE_H

#include <time.h>

#include "symbols/symbols.h"
#include "symbols/table.h"

enum trace_module_kind {
	TRACE_MODULE_ELF, /* its places are offsets in the file */
	TRACE_MODULE_JIT, /* these and the kernel's are addresses */
	TRACE_MODULE_KERNEL,
	TRACE_MODULE_NAMED, /* nothing to read: its path is all that is known */
};

struct trace_module {
	enum trace_module_kind kind;
	char *path;
	struct trace_file_id id;
	uint64_t key; /* of the three above */

	bool is_loaded;
	struct trace_symbol_table table;

	/* Of the kernel: a symbol and its recorded address, and how far booting has moved it. */
	char *anchor;
	uint64_t anchor_address, shift;
	bool is_other_release;

	/* Of a JIT map, which grows while its process runs. */
	size_t bytes_read;
	time_t read_at;
};

/* What reading any module needs. */
struct trace_module_context {
	struct trace_symbols_opts opts;
	struct trace_diagnostics *diag;
	unsigned unusable_files;
};

/* Adds the name at a place in the module to buf. False if none is known. */
bool trace_module_find(struct trace_module *module, struct trace_module_context *context,
    uint64_t place, struct trace_buf *buf);

void trace_module_free(struct trace_module *module);

#endif
