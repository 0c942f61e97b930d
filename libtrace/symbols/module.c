#include "symbols/module.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"
#include "symbols/lists.h"

enum { MAX_FILES_REPORTED = 10 };

static void
report_elf(const struct trace_module *module, struct trace_module_context *context)
{
	enum trace_load result = module->load_result;
	const char *fault = trace_debuginfod_fault();

	if (fault != NULL && !context->has_reported_debuginfod)
		trace_note(context->diag, "DEBUGINFOD_URLS is not used: %s", fault);
	context->has_reported_debuginfod = true;
	if (result == TRACE_LOAD_DONE || module->file.path[0] != '/')
		return;
	if (++context->unusable_files <= MAX_FILES_REPORTED) {
		trace_note(context->diag,
		    "%s%s: %s, so its functions have no names; --symfs can point to the recorded files",
		    context->opts.symfs_is_container ? "" : module->file.root, module->file.path,
		    result == TRACE_LOAD_CHANGED ? "changed since the recording"
						 : "cannot be read as an ELF file");
	} else if (context->unusable_files == MAX_FILES_REPORTED + 1) {
		trace_note(context->diag, "more of the recorded files have changed or are missing");
	}
}

static bool
is_running_kernel(const struct trace_module *kernel)
{
	struct trace_file_id running = { 0 };
	struct trace_buf notes = { 0 };

	if (kernel->file.id.build_id_len == 0)
		return !kernel->is_other_release;
	if (trace_slurp(trace_open_regular("/sys/kernel/notes"), &notes))
		trace_file_id_read_notes(&running, trace_buf_str(&notes));
	trace_buf_free(&notes);
	return trace_file_id_same_build(&running, &kernel->file.id);
}

static int
open_kallsyms(const struct trace_module *module, const struct trace_symbols_opts *opts)
{
	if (opts->kallsyms != NULL)
		return open(opts->kallsyms, O_RDONLY | O_CLOEXEC);
	if (is_running_kernel(module))
		return trace_open_regular("/proc/kallsyms");
	return trace_open_cached(module->file.root, &module->file.id, "kallsyms");
}

/* One part of a module, while some thread reads it. */
struct reading {
	enum trace_module_part part;
	int kallsyms_fd;
	enum trace_load result;
	struct trace_symbol_table table;
	struct trace_debug_info *debug_info;
};

static void
read_kallsyms(struct trace_symbol_table *table, int fd)
{
	struct trace_buf text = { 0 };

	if (trace_slurp(fd, &text))
		trace_kallsyms_parse(table, trace_buf_str(&text));
	trace_buf_free(&text);
}

static void
read_part(void *context, void *item)
{
	const struct trace_module *module = context;
	struct reading *reading = item;

	if (reading->part == TRACE_PART_DEBUG_INFO)
		reading->debug_info = trace_debug_info_open(&module->file);
	else if (module->kind == TRACE_MODULE_ELF)
		reading->result = trace_elf_load(&reading->table, &module->file);
	else
		read_kallsyms(&reading->table, reading->kallsyms_fd);
	trace_symbol_table_sort(&reading->table);
}

static int
adopt_part(void *context, void *item)
{
	struct trace_module *module = context;
	const struct reading *reading = item;

	if (reading->part == TRACE_PART_DEBUG_INFO) {
		module->debug_info = reading->debug_info;
	} else {
		module->table = reading->table;
		module->load_result = reading->result;
	}
	return 0;
}

void
trace_module_start_reading(
    struct trace_module *module, enum trace_module_part part, const struct trace_symbols_opts *opts)
{
	static const struct trace_map_steps steps = {
		.item_bytes = sizeof(struct reading), .work = read_part, .collect = adopt_part
	};
	bool is_kallsyms = module->kind == TRACE_MODULE_KERNEL && part == TRACE_PART_SYMBOLS;

	if (module->has_started[part] || (module->kind != TRACE_MODULE_ELF && !is_kallsyms))
		return;
	module->has_started[part] = true;
	module->readings.steps = &steps;
	module->readings.context = module;

	struct reading *reading = trace_ordered_map_item(&module->readings);

	*reading =
	    (struct reading){ part, .kallsyms_fd = is_kallsyms ? open_kallsyms(module, opts) : -1 };
	trace_ordered_map_submit(&module->readings, reading, 0);
}

static void
wait_for_part(
    struct trace_module *module, enum trace_module_part part, const struct trace_symbols_opts *opts)
{
	trace_module_start_reading(module, part, opts);
	trace_ordered_map_drain(&module->readings);
}

static void
anchor_kernel(struct trace_module *module, struct trace_diagnostics *diag)
{
	uint64_t anchor = trace_symbol_table_address(&module->table, trace_str_of(module->anchor));

	if (anchor != 0 && module->anchor_address != 0)
		module->shift = anchor - module->anchor_address;
	if (module->table.symbols.count == 0)
		trace_note(diag,
		    "the recorded kernel's symbols are hidden or not here, so its functions have no "
		    "names; give --kallsyms a copy of its /proc/kallsyms, made as root");
}

static bool
is_unchanged(const struct trace_module *module, const struct stat *status)
{
	return module->bytes == (uint64_t)status->st_size &&
	    module->modified.tv_sec == status->st_mtim.tv_sec &&
	    module->modified.tv_nsec == status->st_mtim.tv_nsec;
}

/* Some runtimes add to their map, and others write it anew, so it is always read whole. */
bool
trace_module_read_jit_map(struct trace_module *module, const struct trace_module_context *context)
{
	int fd = trace_open_regular("%s%s", module->file.root, module->file.path);
	struct trace_buf text = { 0 };
	struct stat status;

	/* A --symfs tree of programs and libraries rarely has the maps as well. */
	if (fd < 0 && !context->opts.symfs_is_container)
		fd = trace_open_regular("%s", module->file.path);
	module->is_loaded = true;
	if (fd < 0)
		return module->bytes > 0;
	if (fstat(fd, &status) != 0 || status.st_mtime < context->opts.started_at ||
	    is_unchanged(module, &status)) {
		close(fd);
		return module->bytes > 0;
	}
	if (trace_slurp(fd, &text)) {
		trace_symbol_table_free(&module->table);
		trace_jit_map_parse(&module->table, trace_buf_str(&text));
		module->bytes = text.len;
		module->modified = status.st_mtim;
		module->key = trace_hash_mix(module->key, text.len);
	}
	trace_buf_free(&text);
	return module->bytes > 0;
}

static void
load_symbols(struct trace_module *module, struct trace_module_context *context)
{
	wait_for_part(module, TRACE_PART_SYMBOLS, &context->opts);
	if (module->kind == TRACE_MODULE_JIT)
		trace_module_read_jit_map(module, context);
	else if (module->kind == TRACE_MODULE_ELF)
		report_elf(module, context);
	else if (module->kind == TRACE_MODULE_KERNEL)
		anchor_kernel(module, context->diag);
	module->is_loaded = true;
}

struct trace_symbol *
trace_module_symbol(
    struct trace_module *module, struct trace_module_context *context, uint64_t offset)
{
	if (!module->is_loaded)
		load_symbols(module, context);
	return trace_symbol_table_find(&module->table, offset + module->shift);
}

struct trace_debug_info *
trace_module_debug_info(struct trace_module *module, const struct trace_symbols_opts *opts)
{
	wait_for_part(module, TRACE_PART_DEBUG_INFO, opts);
	return module->debug_info;
}

void
trace_module_free(struct trace_module *module)
{
	trace_ordered_map_drain(&module->readings);
	trace_ordered_map_free(&module->readings);
	trace_cfi_free(module->cfi);
	trace_debug_info_free(module->debug_info);
	trace_symbol_table_free(&module->table);
	free((char *)module->file.path);
	free((char *)module->file.pinned);
	free(module->anchor);
	free(module);
}
