#include "symbols/symbols.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/map.h"
#include "base/text.h"
#include "symbols/module.h"
#include "symbols/space.h"

#define KERNEL_PATH "[kernel.kallsyms]"

struct trace_symbols {
	struct trace_module_context context;
	struct trace_arena *arena;
	struct trace_module *kernel;
	const struct trace_text *unknown;

	struct trace_map spaces;    /* by pid */
	struct trace_map modules;   /* by their keys */
	struct trace_map build_ids; /* texts, by path */
	struct trace_map names;     /* texts, by content */
	struct trace_map places;    /* names, by module and place: processes share them */
	struct trace_buf name, valid_name;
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
		struct trace_module *module = TRACE_NEW(struct trace_module);

		*module = (struct trace_module){ .kind = kind,
			.path = trace_asprintf("%.*s", (int)path.len, path.bytes),
			.id = *id,
			.key = key };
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
	symbols->unknown = intern(symbols, TRACE_STR("[unknown]"));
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
	trace_map_free(&symbols->places);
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
		trace_file_id_set_build(&symbols->kernel->id, build_id);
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
		return unversioned_module(symbols, TRACE_MODULE_NAMED, mapping->path);

	struct trace_str anchor = trace_str_after(mapping->path, strlen(KERNEL_PATH));

	free(kernel->anchor);
	kernel->anchor = trace_asprintf("%.*s", TRACE_STR_PRINT(anchor));
	kernel->anchor_address = mapping->offset;
	if (mapping->id.build_id_len > 0)
		kernel->id = mapping->id;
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

		(void)snprintf(path, sizeof(path), "/tmp/perf-%" PRId64 ".map", pid);
		return unversioned_module(symbols, TRACE_MODULE_JIT, trace_str_of(path));
	}
	if (mapping->path.bytes[0] != '/' && !trace_str_is(mapping->path, "[vdso]"))
		return unversioned_module(symbols, TRACE_MODULE_NAMED, mapping->path);

	struct trace_file_id id = mapping->id;
	const struct trace_text *expected =
	    trace_map_get(&symbols->build_ids, trace_hash(mapping->path));

	if (id.build_id_len == 0 && expected != NULL)
		trace_file_id_set_build(&id, trace_text_str(expected));
	return module_of(symbols, TRACE_MODULE_ELF, mapping->path, &id);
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
	insert(space_of(symbols, pid), mapping,
	    pid == TRACE_KERNEL_PID ? kernel_module_of(symbols, mapping)
				    : user_module_of(symbols, pid, mapping));
}

void
trace_symbols_define(
    struct trace_symbols *symbols, uint64_t start, uint64_t len, struct trace_str name)
{
	struct trace_module *module = unversioned_module(symbols, TRACE_MODULE_NAMED, name);

	trace_symbol_table_add(&module->table, start, len, name, TRACE_BINDING_GLOBAL);
	insert(space_of(symbols, TRACE_KERNEL_PID),
	    &(struct trace_mapping){ .start = start, .len = len }, module);
}

void
trace_symbols_fork(struct trace_symbols *symbols, int64_t parent, int64_t child)
{
	if (parent == child)
		return;

	const struct trace_space *from = trace_map_get(&symbols->spaces, pid_key(parent));
	struct trace_space *to = space_of(symbols, child);

	to->count = 0;
	for (size_t i = 0; from != NULL && i < from->count; i++)
		*TRACE_PUSH(*to) = from->items[i];
}

void
trace_symbols_forget(struct trace_symbols *symbols, int64_t pid)
{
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

static bool
find_in(struct trace_symbols *symbols, struct trace_module *module, uint64_t place)
{
	symbols->name.len = 0;
	return trace_module_find(module, &symbols->context, place, &symbols->name);
}

/* kallsyms lists loadable modules too, but at the addresses of its own boot. */
static bool
find_in_kallsyms(struct trace_symbols *symbols, uint64_t address)
{
	return find_in(symbols, symbols->kernel, address) && symbols->kernel->shift == 0;
}

static const struct trace_text *
look_up(struct trace_symbols *symbols, int64_t pid, struct trace_module *module, uint64_t place)
{
	bool is_outside_kernel = pid == TRACE_KERNEL_PID && module != symbols->kernel;

	if ((module != NULL && find_in(symbols, module, place)) ||
	    (is_outside_kernel && find_in_kallsyms(symbols, place)))
		return intern(symbols, trace_buf_str(&symbols->name));
	if (module == NULL)
		return symbols->unknown;
	symbols->name.len = 0;
	trace_buf_put_library(&symbols->name, trace_str_of(module->path));
	return intern(symbols, trace_buf_str(&symbols->name));
}

const struct trace_text *
trace_symbols_name(struct trace_symbols *symbols, int64_t pid, uint64_t address)
{
	const struct trace_space *space = trace_map_get(&symbols->spaces, pid_key(pid));
	const struct trace_region *region = space != NULL ? trace_space_find(space, address) : NULL;

	if (region == NULL && pid != TRACE_KERNEL_PID)
		return symbols->unknown;

	struct trace_module *module = region != NULL ? region->module : NULL;
	uint64_t place = region != NULL ? address - region->bias : address;
	struct trace_map_slot *slot = trace_map_put(
	    &symbols->places, trace_hash_mix(module != NULL ? module->key : 0, place));

	if (slot->object == NULL)
		slot->object = look_up(symbols, pid, module, place);
	return slot->object;
}
