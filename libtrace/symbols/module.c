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
load_elf(struct trace_module *module, struct trace_module_context *context)
{
	enum trace_load result = trace_elf_load(&module->table, &module->file);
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

struct kallsyms {
	int fd;
	struct trace_symbol_table table;
};

static void
read_kallsyms(void *kernel, void *item)
{
	struct kallsyms *kallsyms = item;
	struct trace_buf text = { 0 };

	(void)kernel;
	if (trace_slurp(kallsyms->fd, &text))
		trace_kallsyms_parse(&kallsyms->table, trace_buf_str(&text));
	trace_buf_free(&text);
}

static int
adopt_kallsyms(void *kernel, void *item)
{
	struct kallsyms *kallsyms = item;

	((struct trace_module *)kernel)->table = kallsyms->table;
	*kallsyms = (struct kallsyms){ 0 };
	return 0;
}

void
trace_module_start_reading_kernel(
    struct trace_module *kernel, const struct trace_symbols_opts *opts)
{
	static const struct trace_map_steps steps = { .item_bytes = sizeof(struct kallsyms),
		.work = read_kallsyms,
		.collect = adopt_kallsyms };

	if (kernel->reading.steps != NULL)
		return;
	kernel->reading = (struct trace_ordered_map){ .steps = &steps, .context = kernel };

	struct kallsyms *kallsyms = trace_ordered_map_item(&kernel->reading);

	kallsyms->fd = open_kallsyms(kernel, opts);
	trace_ordered_map_submit(&kernel->reading, kallsyms, 0);
}

static void
load_kernel(struct trace_module *module, const struct trace_symbols_opts *opts,
    struct trace_diagnostics *diag)
{
	trace_module_start_reading_kernel(module, opts);
	trace_ordered_map_drain(&module->reading);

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

struct trace_symbol *
trace_module_symbol(
    struct trace_module *module, struct trace_module_context *context, uint64_t offset)
{
	if (!module->is_loaded && module->kind == TRACE_MODULE_JIT)
		trace_module_read_jit_map(module, context);
	else if (!module->is_loaded && module->kind == TRACE_MODULE_ELF)
		load_elf(module, context);
	else if (!module->is_loaded && module->kind == TRACE_MODULE_KERNEL)
		load_kernel(module, &context->opts, context->diag);
	module->is_loaded = true;
	return trace_symbol_table_find(&module->table, offset + module->shift);
}

struct trace_debug_info *
trace_module_debug_info(struct trace_module *module)
{
	if (!module->has_tried_debug_info && module->kind == TRACE_MODULE_ELF)
		module->debug_info = trace_debug_info_open(&module->file);
	module->has_tried_debug_info = true;
	return module->debug_info;
}

void
trace_module_free(struct trace_module *module)
{
	trace_ordered_map_drain(&module->reading);
	trace_ordered_map_free(&module->reading);
	trace_cfi_free(module->cfi);
	trace_debug_info_free(module->debug_info);
	trace_symbol_table_free(&module->table);
	free((char *)module->file.path);
	free((char *)module->file.pinned);
	free(module->anchor);
	free(module);
}
