/* One source of code: an ELF file, the kernel or a JIT map. Each part is read when first needed. */
#ifndef TRACE_SYMBOLS_MODULE_H
#define TRACE_SYMBOLS_MODULE_H

#include <time.h>

#include "base/diagnostics.h"
#include "base/ordered_map.h"
#include "symbols/cfi.h"
#include "symbols/debug_info.h"
#include "symbols/options.h"
#include "symbols/table.h"

enum trace_module_kind {
	TRACE_MODULE_ELF,
	TRACE_MODULE_JIT,
	TRACE_MODULE_KERNEL,
	TRACE_MODULE_IN_KERNEL, /* a loadable module or a BPF program, which kallsyms may list */
	TRACE_MODULE_NAMED,     /* nothing to read: its path is all that is known */
};

/* What takes long to read, so that other threads may do it. */
enum trace_module_part { TRACE_PART_SYMBOLS, TRACE_PART_DEBUG_INFO, TRACE_MODULE_PARTS };

struct trace_module {
	enum trace_module_kind kind;
	uint64_t key; /* of the kind and the file; that of a JIT map changes with its content */
	struct trace_cfi *cfi;         /* of an ELF file */
	struct trace_mapped_file file; /* it owns the path, and the pinned one */

	struct trace_ordered_map readings; /* an item for each part that is under way */
	bool has_started[TRACE_MODULE_PARTS];
	bool is_loaded; /* the table is ready for use */
	enum trace_load load_result;
	struct trace_symbol_table table;
	struct trace_debug_info *debug_info;

	/* Of the kernel: a symbol and its recorded address, and how far booting has moved it. */
	char *anchor;
	uint64_t anchor_address, shift;
	bool is_other_release;

	/* Of a JIT map, as it was last read. */
	struct timespec modified;
	uint64_t bytes;
};

/* What reading any module needs. */
struct trace_module_context {
	struct trace_symbols_opts opts;
	struct trace_diagnostics *diag;
	unsigned unusable_files;
	bool has_reported_debuginfod;
};

/* The symbol at an offset, or NULL. */
struct trace_symbol *trace_module_symbol(
    struct trace_module *module, struct trace_module_context *context, uint64_t offset);

/* Has another thread read a part that will be needed soon. */
void trace_module_start_reading(
    struct trace_module *, enum trace_module_part, const struct trace_symbols_opts *);

/* NULL if it has none. */
struct trace_debug_info *trace_module_debug_info(
    struct trace_module *, const struct trace_symbols_opts *);

/* Reads a JIT map anew if it has changed. Returns whether there is one. */
bool trace_module_read_jit_map(struct trace_module *, const struct trace_module_context *context);

/* Unlike the others, any thread may call this. */
static inline const struct trace_rule *
trace_module_rule(
    const struct trace_module *module, const struct trace_processor *processor, uint64_t offset)
{
	static const struct trace_rule unknown = { .kind = TRACE_RULE_UNKNOWN };
	static const struct trace_rule framed = { .kind = TRACE_RULE_FRAME_POINTER,
		.cfa.base = TRACE_REGISTER_NONE };

	if (module->cfi != NULL)
		return trace_cfi_rule(module->cfi, processor, offset);
	return module->kind == TRACE_MODULE_JIT ? &framed : &unknown;
}

void trace_module_free(struct trace_module *module);

#endif
