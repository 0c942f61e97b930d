#include "symbols/module.h"

#include <fcntl.h>
#include <unistd.h>

#include "symbols/elf_file.h"
#include "symbols/lists.h"

enum { MAX_FILES_TOLD = 10 };

static const char *
root_of(const struct trace_symbols_opts *opts)
{
	return opts->symfs != NULL ? opts->symfs : "";
}

static void
load_elf(struct trace_module *module, struct trace_module_context *context)
{
	const char *root = root_of(&context->opts);
	enum trace_load result = trace_elf_load(&module->table, root, module->path, &module->id);

	if (result == TRACE_LOAD_DONE || module->path[0] != '/')
		return;
	if (++context->unusable_files <= MAX_FILES_TOLD) {
		trace_note(context->diag,
		    "%s%s: %s, so its functions have no names; --symfs can point to the recorded files",
		    root, module->path,
		    result == TRACE_LOAD_CHANGED ? "changed since the recording"
						 : "cannot be read as an ELF file");
	} else if (context->unusable_files == MAX_FILES_TOLD + 1) {
		trace_note(context->diag, "more of the recorded files have changed or are missing");
	}
}

static bool
is_running_kernel(const struct trace_module *kernel)
{
	struct trace_file_id running = { 0 };
	struct trace_buf notes = { 0 };

	if (kernel->id.build_id_len == 0)
		return !kernel->is_other_release;
	if (trace_slurp(trace_open_regular("/sys/kernel/notes"), &notes))
		trace_file_id_read_notes(&running, trace_buf_str(&notes));
	trace_buf_free(&notes);
	return trace_file_id_same_build(&running, &kernel->id);
}

static int
open_kallsyms(const struct trace_module *module, const struct trace_symbols_opts *opts)
{
	if (opts->kallsyms != NULL)
		return open(opts->kallsyms, O_RDONLY | O_CLOEXEC);
	if (is_running_kernel(module))
		return trace_open_regular("/proc/kallsyms");
	return trace_open_cached(root_of(opts), &module->id, "kallsyms");
}

static void
load_kernel(struct trace_module *module, const struct trace_symbols_opts *opts,
    struct trace_diagnostics *diag)
{
	struct trace_buf text = { 0 };

	if (trace_slurp(open_kallsyms(module, opts), &text))
		trace_kallsyms_parse(&module->table, trace_buf_str(&text));
	trace_buf_free(&text);

	uint64_t anchor = trace_symbol_table_address(&module->table, trace_str_of(module->anchor));

	if (anchor != 0 && module->anchor_address != 0)
		module->shift = anchor - module->anchor_address;
	if (module->table.symbols.count == 0)
		trace_note(diag,
		    "the recorded kernel's symbols are hidden or not here, so its functions have no "
		    "names; give --kallsyms a copy of its /proc/kallsyms, made as root");
}

/* Reads what the map has gained, at most once a second. */
static void
load_jit_map(struct trace_module *module, const char *root)
{
	struct trace_buf text = { 0 };
	time_t now = time(NULL);

	if (now == module->read_at)
		return;
	module->read_at = now;

	int fd = trace_open_regular("%s%s", root, module->path);

	/* A --symfs tree of programs and libraries rarely has the maps as well. */
	if (fd < 0)
		fd = trace_open_regular("%s", module->path);
	if (fd >= 0)
		lseek(fd, (off_t)module->bytes_read, SEEK_SET);
	if (trace_slurp(fd, &text))
		module->bytes_read += trace_jit_map_parse(&module->table, trace_buf_str(&text));
	trace_buf_free(&text);
}

bool
trace_module_find(struct trace_module *module, struct trace_module_context *context, uint64_t place,
    struct trace_buf *buf)
{
	if (module->kind == TRACE_MODULE_JIT)
		load_jit_map(module, root_of(&context->opts));
	else if (!module->is_loaded && module->kind == TRACE_MODULE_ELF)
		load_elf(module, context);
	else if (!module->is_loaded && module->kind == TRACE_MODULE_KERNEL)
		load_kernel(module, &context->opts, context->diag);
	module->is_loaded = true;
	return trace_symbol_table_find(&module->table, place + module->shift, buf);
}

void
trace_module_free(struct trace_module *module)
{
	trace_symbol_table_free(&module->table);
	free(module->path);
	free(module->anchor);
	free(module);
}
