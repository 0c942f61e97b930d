#include "symbols/symbols.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/map.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/module.h"

#define KERNEL_PATH "[kernel.kallsyms]"

struct trace_symbols {
	struct trace_module_context context;
	struct trace_arena *arena;
	struct trace_module *kernel, *unmapped, *unmapped_in_kernel;
	void (*before_change)(void *context);
	void *change_context;

	struct trace_map spaces;    /* by pid */
	struct trace_map modules;   /* by their keys */
	struct trace_map build_ids; /* texts, by path */
	struct trace_map names;     /* texts, by content */
	struct trace_map demangled; /* texts, by the address of a name in the debug information */
	struct trace_map inner_pids;

	struct trace_buf name, valid_name;
	struct trace_inlined_names mangled;
	TRACE_ARRAY(const struct trace_text *) inlined;
};

static const struct trace_text *
intern(struct trace_symbols *symbols, struct trace_str name)
{
	struct trace_map_slot *slot = trace_map_put(&symbols->names, trace_hash(name));

	if (slot->object == NULL) {
		symbols->valid_name.len = 0;
		trace_buf_put_utf8(&symbols->valid_name, name);
		slot->object = trace_text_new(symbols->arena, trace_buf_str(&symbols->valid_name));
	}
	return slot->object;
}

static struct trace_module *
module_of(struct trace_symbols *symbols, enum trace_module_kind kind, struct trace_str path,
    const struct trace_file_id *id)
{
	uint64_t key = trace_hash_mix(trace_hash(path), kind);

	if (id->build_id_len > 0)
		key ^=
		    trace_hash((struct trace_str){ (const char *)id->build_id, id->build_id_len });
	else
		key = trace_hash_mix(trace_hash_mix(key, id->inode), id->generation);

	struct trace_map_slot *slot = trace_map_put(&symbols->modules, key);

	if (slot->pointer == NULL) {
		const struct trace_symbols_opts *opts = &symbols->context.opts;
		struct trace_module *module = TRACE_NEW(struct trace_module);

		*module = (struct trace_module){ .kind = kind,
			.key = key,
			.file = { .path = trace_asprintf("%.*s", (int)path.len, path.bytes),
			    .id = *id,
			    .root = opts->symfs != NULL ? opts->symfs : "",
			    .root_is_partial = opts->symfs_is_container } };
		if (kind == TRACE_MODULE_ELF)
			module->cfi = trace_cfi_new(&module->file);
		slot->pointer = module;
	}
	return slot->pointer;
}

static struct trace_module *
unversioned_module(
    struct trace_symbols *symbols, enum trace_module_kind kind, struct trace_str path)
{
	return module_of(symbols, kind, path, &(struct trace_file_id){ 0 });
}

struct trace_symbols *
trace_symbols_new(const struct trace_symbols_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_symbols *symbols = TRACE_NEW(struct trace_symbols);

	symbols->context = (struct trace_module_context){ .opts = *opts, .diag = diag };
	symbols->arena = trace_arena_new(0);
	symbols->kernel = unversioned_module(symbols, TRACE_MODULE_KERNEL, TRACE_STR(KERNEL_PATH));
	symbols->unmapped = unversioned_module(symbols, TRACE_MODULE_NAMED, TRACE_STR("[unknown]"));
	symbols->unmapped_in_kernel =
	    unversioned_module(symbols, TRACE_MODULE_IN_KERNEL, TRACE_STR("[unknown]"));
	return symbols;
}

static void
free_space(struct trace_space *space)
{
	if (space != NULL)
		free(space->items);
	free(space);
}

void
trace_symbols_free(struct trace_symbols *symbols)
{
	struct trace_map_slot *slot = NULL;

	if (symbols == NULL)
		return;
	while ((slot = trace_map_next(&symbols->spaces, slot)) != NULL)
		free_space(slot->pointer);
	while ((slot = trace_map_next(&symbols->modules, slot)) != NULL)
		trace_module_free(slot->pointer);
	trace_map_free(&symbols->spaces);
	trace_map_free(&symbols->modules);
	trace_map_free(&symbols->build_ids);
	trace_map_free(&symbols->names);
	trace_map_free(&symbols->demangled);
	trace_map_free(&symbols->inner_pids);
	free((void *)symbols->mangled.items);
	free((void *)symbols->inlined.items);
	trace_buf_free(&symbols->name);
	trace_buf_free(&symbols->valid_name);
	trace_arena_release(symbols->arena);
	free(symbols);
}

void
trace_symbols_expect(
    struct trace_symbols *symbols, struct trace_str path, struct trace_str build_id)
{
	if (trace_str_is(path, KERNEL_PATH))
		trace_file_id_set_build(&symbols->kernel->file.id, build_id);
	trace_map_put(&symbols->build_ids, trace_hash(path))->object =
	    trace_text_new(symbols->arena, build_id);
}

void
trace_symbols_expect_release(struct trace_symbols *symbols, struct trace_str release)
{
	struct utsname running;

	symbols->kernel->is_other_release =
	    uname(&running) == 0 && !trace_str_is(release, running.release);
}

static uint64_t
pid_key(int64_t pid)
{
	return trace_hash_mix(0, (uint64_t)pid);
}

void
trace_symbols_expect_inner_pid(struct trace_symbols *symbols, int64_t pid, int64_t inner_pid)
{
	trace_map_put(&symbols->inner_pids, pid_key(pid))->number = (uint64_t)inner_pid;
}

void
trace_symbols_before_change(struct trace_symbols *symbols, void (*call)(void *), void *context)
{
	symbols->before_change = call;
	symbols->change_context = context;
}

static void
announce_change(const struct trace_symbols *symbols)
{
	if (symbols->before_change != NULL)
		symbols->before_change(symbols->change_context);
}

static struct trace_space *
space_of(struct trace_symbols *symbols, int64_t pid)
{
	struct trace_map_slot *slot = trace_map_put(&symbols->spaces, pid_key(pid));

	if (slot->pointer == NULL)
		slot->pointer = TRACE_NEW(struct trace_space);
	return slot->pointer;
}

static struct trace_module *
kernel_module_of(struct trace_symbols *symbols, const struct trace_mapping *mapping)
{
	struct trace_module *kernel = symbols->kernel;

	if (!trace_str_starts_with(mapping->path, TRACE_STR(KERNEL_PATH)))
		return unversioned_module(symbols, TRACE_MODULE_IN_KERNEL, mapping->path);

	struct trace_str anchor = trace_str_after(mapping->path, strlen(KERNEL_PATH));

	free(kernel->anchor);
	kernel->anchor = trace_asprintf("%.*s", TRACE_STR_PRINT(anchor));
	kernel->anchor_address = mapping->offset;
	if (mapping->id.build_id_len > 0)
		kernel->file.id = mapping->id;
	return kernel;
}

static bool
is_anonymous(struct trace_str path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
		"/memfd:doublemapper", "[anon", "[heap]", "[stack" };

	for (size_t i = 0; i < TRACE_COUNT_OF(prefixes); i++) {
		if (trace_str_starts_with(path, trace_str_of(prefixes[i])))
			return true;
	}
	return path.len == 0;
}

static struct trace_module *
user_module_of(struct trace_symbols *symbols, int64_t pid, const struct trace_mapping *mapping)
{
	if (is_anonymous(mapping->path)) {
		char path[sizeof("/tmp/perf-.map") + TRACE_NUMBER_MAX_BYTES];
		const struct trace_map_slot *inner =
		    trace_map_find(&symbols->inner_pids, pid_key(pid));

		(void)snprintf(path, sizeof(path), "/tmp/perf-%" PRId64 ".map",
		    inner != NULL ? (int64_t)inner->number : pid);
		return unversioned_module(symbols, TRACE_MODULE_JIT, trace_str_of(path));
	}
	if (mapping->path.bytes[0] != '/' && !trace_str_is(mapping->path, "[vdso]"))
		return unversioned_module(symbols, TRACE_MODULE_NAMED, mapping->path);

	struct trace_file_id id = mapping->id;
	const struct trace_text *expected =
	    trace_map_get(&symbols->build_ids, trace_hash(mapping->path));

	if (id.build_id_len == 0 && expected != NULL)
		trace_file_id_set_build(&id, trace_text_str(expected));

	struct trace_module *module = module_of(symbols, TRACE_MODULE_ELF, mapping->path, &id);

	if (mapping->pinned != NULL && module->file.pinned == NULL)
		module->file.pinned = trace_strdup(mapping->pinned);
	return module;
}

static void
insert(struct trace_space *space, const struct trace_mapping *mapping, struct trace_module *module)
{
	trace_space_insert(space,
	    (struct trace_region){ .start = mapping->start,
		.end = mapping->start + TRACE_MIN(mapping->len, UINT64_MAX - mapping->start),
		.bias = module->kind == TRACE_MODULE_ELF ? mapping->start - mapping->offset : 0,
		.module = module });
}

void
trace_symbols_map(struct trace_symbols *symbols, int64_t pid, const struct trace_mapping *mapping)
{
	announce_change(symbols);
	insert(space_of(symbols, pid), mapping,
	    pid == TRACE_KERNEL_PID ? kernel_module_of(symbols, mapping)
				    : user_module_of(symbols, pid, mapping));
}

void
trace_symbols_define(
    struct trace_symbols *symbols, uint64_t start, uint64_t len, struct trace_str name)
{
	struct trace_module *module = unversioned_module(symbols, TRACE_MODULE_IN_KERNEL, name);

	announce_change(symbols);
	module->key = trace_hash_mix(module->key, start);
	trace_symbol_table_add(&module->table, start, len, name, TRACE_BINDING_GLOBAL);
	insert(space_of(symbols, TRACE_KERNEL_PID),
	    &(struct trace_mapping){ .start = start, .len = len }, module);
}

void
trace_symbols_fork(struct trace_symbols *symbols, int64_t parent, int64_t child)
{
	if (parent == child)
		return;
	announce_change(symbols);

	const struct trace_space *from = trace_map_get(&symbols->spaces, pid_key(parent));
	struct trace_space *to = space_of(symbols, child);

	to->count = 0;
	for (size_t i = 0; from != NULL && i < from->count; i++)
		*TRACE_PUSH(*to) = from->items[i];
}

void
trace_symbols_forget(struct trace_symbols *symbols, int64_t pid)
{
	announce_change(symbols);
	free_space(trace_map_get(&symbols->spaces, pid_key(pid)));
	trace_map_remove(&symbols->spaces, pid_key(pid));
}

void
trace_buf_put_library(struct trace_buf *buf, struct trace_str path)
{
	const char *slash = memrchr(path.bytes, '/', path.len);

	if (trace_str_starts_with(path, TRACE_STR("["))) {
		trace_buf_put_str(buf, path);
		return;
	}
	trace_buf_putc(buf, '[');
	trace_buf_put_str(
	    buf, slash != NULL ? trace_str_between(slash + 1, path.bytes + path.len) : path);
	trace_buf_putc(buf, ']');
}

void
trace_symbols_start_reading(
    struct trace_symbols *symbols, struct trace_module *module, bool needs_debug_info)
{
	const struct trace_symbols_opts *opts = &symbols->context.opts;

	if (needs_debug_info)
		trace_module_start_reading(module, TRACE_PART_DEBUG_INFO, opts);
	trace_module_start_reading(module == symbols->unmapped_in_kernel ? symbols->kernel : module,
	    TRACE_PART_SYMBOLS, opts);
}

const struct trace_space *
trace_symbols_space(const struct trace_symbols *symbols, int64_t pid)
{
	static const struct trace_space empty;
	const struct trace_space *space = trace_map_get(&symbols->spaces, pid_key(pid));

	return space != NULL ? space : &empty;
}

struct trace_place
trace_symbols_unmapped(const struct trace_symbols *symbols, bool is_in_kernel, uint64_t address)
{
	/* Only the kernel's list of symbols can name such an address. */
	return is_in_kernel ? (struct trace_place){ symbols->unmapped_in_kernel, address }
			    : (struct trace_place){ symbols->unmapped, 0 };
}

/* NULL if no symbol holds the place. */
static const struct trace_text *
symbol_name(struct trace_symbols *symbols, struct trace_module *module, uint64_t offset)
{
	struct trace_symbol *symbol = trace_module_symbol(module, &symbols->context, offset);

	if (symbol == NULL)
		return NULL;
	if (symbol->text == NULL) {
		symbols->name.len = 0;
		trace_symbol_table_put_name(&module->table, symbol, &symbols->name);
		symbol->text = intern(symbols, trace_buf_str(&symbols->name));
	}
	return symbol->text;
}

static const struct trace_text *
library_name(struct trace_symbols *symbols, struct trace_place place)
{
	struct trace_buf *name = &symbols->name;
	uint64_t start;

	name->len = 0;
	trace_buf_put_library(name, trace_str_of(place.module->file.path));
	if (symbols->context.opts.shows_function_starts && place.module->cfi != NULL &&
	    trace_cfi_function_start(place.module->cfi, place.offset, &start)) {
		name->len--;
		trace_buf_printf(name, "+%#" PRIx64 "]", start);
	}
	return intern(symbols, trace_buf_str(name));
}

const struct trace_text *
trace_symbols_name_at(struct trace_symbols *symbols, struct trace_place place)
{
	const struct trace_text *name = symbol_name(symbols, place.module, place.offset);

	/* kallsyms lists loadable modules too, but at the addresses of its own boot. */
	if (name == NULL && place.module->kind == TRACE_MODULE_IN_KERNEL) {
		name = symbol_name(symbols, symbols->kernel, place.offset);
		if (symbols->kernel->shift != 0)
			name = NULL;
	}
	return name != NULL ? name : library_name(symbols, place);
}

const struct trace_text *
trace_symbols_name(struct trace_symbols *symbols, int64_t pid, uint64_t address)
{
	const struct trace_region *region =
	    trace_space_find(trace_symbols_space(symbols, pid), address);

	return trace_symbols_name_at(symbols,
	    region != NULL ? trace_region_place(region, address)
			   : trace_symbols_unmapped(symbols, pid == TRACE_KERNEL_PID, address));
}

static const struct trace_text *
demangled(struct trace_symbols *symbols, const char *name)
{
	struct trace_map_slot *slot =
	    trace_map_put(&symbols->demangled, trace_hash_mix(0, (uintptr_t)name));

	if (slot->object == NULL) {
		symbols->name.len = 0;
		trace_buf_put_demangled(&symbols->name, trace_str_of(name));
		slot->object = intern(symbols, trace_buf_str(&symbols->name));
	}
	return slot->object;
}

size_t
trace_symbols_inlined_at(
    struct trace_symbols *symbols, struct trace_place place, const struct trace_text *const **names)
{
	struct trace_debug_info *info =
	    trace_module_debug_info(place.module, &symbols->context.opts);

	symbols->mangled.count = symbols->inlined.count = 0;
	if (info != NULL)
		trace_debug_info_inlined(info, place.offset, &symbols->mangled);
	for (size_t i = 0; i < symbols->mangled.count; i++)
		*TRACE_PUSH(symbols->inlined) = demangled(symbols, symbols->mangled.items[i]);
	*names = symbols->inlined.items;
	return symbols->inlined.count;
}

uint32_t
trace_symbols_line_at(
    struct trace_symbols *symbols, struct trace_place place, struct trace_str *file)
{
	struct trace_debug_info *info =
	    trace_module_debug_info(place.module, &symbols->context.opts);

	symbols->name.len = 0;

	uint32_t line =
	    info != NULL ? trace_debug_info_line(info, place.offset, &symbols->name) : 0;

	*file = trace_buf_str(&symbols->name);
	return line;
}

bool
trace_symbols_read_jit_map(struct trace_symbols *symbols, struct trace_module *module)
{
	return trace_module_read_jit_map(module, &symbols->context);
}
