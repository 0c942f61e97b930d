/*
 * The code of a file is a tree of scopes: compilation units hold functions, and those hold the
 * functions that were inlined into them. libdw's own search walks a whole unit for each address.
 * Here a scope lists the address ranges of its children when an address first falls in it, so a
 * lookup is a binary search at each level, and code that is never sampled is never read.
 */
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>

#include "base/arena.h"
#include "base/search.h"

enum { MAX_NESTING = 256 };

struct scope_range {
	uint64_t start, end;
	struct scope *scope;
};

struct scope {
	Dwarf_Die entry;
	const char *name;                   /* of an inlined function, once it is known */
	const struct scope_range *children; /* by start; NULL until they are listed */
	size_t child_count;
};

struct trace_debug_info {
	struct trace_image mapped, debug;
	Dwarf *dwarf;
	struct trace_arena *arena;
	struct scope file;
	TRACE_ARRAY(struct scope_range) found; /* the children being listed */
};

static void
add_child(struct trace_debug_info *info, Dwarf_Die *entry)
{
	struct scope *scope = NULL;
	Dwarf_Addr base, start, end;
	uint64_t offset;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
		/* The linker gives code that it dropped the address 0, or one outside the code. */
		if (start == 0 || start >= end ||
		    !trace_image_offset_of(&info->mapped, start, &offset))
			continue;
		if (scope == NULL) {
			scope = trace_arena_alloc(info->arena, sizeof(*scope));
			*scope = (struct scope){ .entry = *entry };
		}
		*TRACE_PUSH(info->found) = (struct scope_range){ start, end, scope };
	}
}

/* Whether an entry can have one with the wanted tag inside it. */
static bool
may_hold(int tag, int wanted)
{
	switch (tag) {
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return true;
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_subprogram: /* gcc puts a lambda inside the function that defines it */
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return wanted == DW_TAG_subprogram;
	default:
		return false;
	}
}

static void /* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it */
add_descendants(struct trace_debug_info *info, Dwarf_Die *parent, int wanted, unsigned depth)
{
	Dwarf_Die child;

	if (depth > MAX_NESTING || dwarf_child(parent, &child) != 0)
		return;
	do {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram && dwarf_hasattr(&child, DW_AT_declaration))
			continue;
		if (tag == wanted)
			add_child(info, &child);
		if (may_hold(tag, wanted))
			add_descendants(info, &child, wanted, depth + 1);
	} while (dwarf_siblingof(&child, &child) == 0);
}

static int
compare_starts(const void *left, const void *right)
{
	const struct scope_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* Makes what was found the children of scope. */
static void
adopt_children(struct trace_debug_info *info, struct scope *scope)
{
	size_t count = info->found.count;
	struct scope_range *children =
	    trace_arena_alloc(info->arena, TRACE_MAX(count, 1) * sizeof(*children));

	if (count > 0)
		memcpy(children, info->found.items, count * sizeof(*children));
	qsort(children, count, sizeof(*children), compare_starts);
	scope->children = children;
	scope->child_count = count;
	info->found.count = 0;
}

static struct scope *
child_at(const struct scope *scope, uint64_t address)
{
	const struct scope_range *children = scope->children;
	size_t count = TRACE_COUNT_UP_TO(children, scope->child_count, start, address);

	return count > 0 && address < children[count - 1].end ? children[count - 1].scope : NULL;
}

/* The child with that tag which holds address, or NULL. */
static struct scope *
enter(struct trace_debug_info *info, struct scope *scope, int tag, uint64_t address)
{
	if (scope->children == NULL) {
		Dwarf_Die entry = scope->entry, split;
		uint8_t unit_type;

		/* With -gsplit-dwarf, a unit keeps its functions in a file of their own. */
		if (tag == DW_TAG_subprogram &&
		    dwarf_cu_info(entry.cu, NULL, &unit_type, NULL, &split, NULL, NULL, NULL) ==
			0 &&
		    unit_type == DW_UT_skeleton && split.addr != NULL)
			entry = split;
		add_descendants(info, &entry, tag, 0);
		adopt_children(info, scope);
	}
	return child_at(scope, address);
}

static bool
has_dwarf(const struct trace_image *image)
{
	GElf_Shdr header;

	return trace_image_section(image, ".debug_info", &header) != NULL ||
	    trace_image_section(image, ".zdebug_info", &header) != NULL;
}

static void
list_units(struct trace_debug_info *info)
{
	Dwarf_Die entry;

	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;) {
		if (entry.addr != NULL)
			add_child(info, &entry);
	}
	adopt_children(info, &info->file);
}

struct trace_debug_info *
trace_debug_info_open(const struct trace_mapped_file *file)
{
	struct trace_debug_info *info = TRACE_NEW(struct trace_debug_info);
	struct trace_image *image = &info->mapped;

	if (trace_image_open(image, file) == TRACE_LOAD_DONE && !has_dwarf(image) &&
	    trace_image_open_debug(&info->debug, image, file))
		image = &info->debug;
	if (image->elf != NULL && has_dwarf(image))
		info->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	trace_check_library_memory();
	if (info->dwarf == NULL) {
		trace_debug_info_free(info);
		return NULL;
	}
	trace_image_drop_descriptor(&info->mapped);
	trace_image_drop_descriptor(&info->debug);
	info->arena = trace_arena_new(0);
	list_units(info);
	trace_check_library_memory();
	return info;
}

void
trace_debug_info_free(struct trace_debug_info *info)
{
	if (info == NULL)
		return;
	dwarf_end(info->dwarf);
	trace_image_close(&info->debug);
	trace_image_close(&info->mapped);
	trace_arena_release(info->arena);
	free(info->found.items);
	free(info);
}

/* A linkage name has the classes and namespaces that a plain one lacks. */
static const char *
name_of(Dwarf_Die *entry)
{
	static const unsigned kinds[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < TRACE_COUNT_OF(kinds); i++) {
		const char *name =
		    dwarf_formstring(dwarf_attr_integrate(entry, kinds[i], &attribute));

		if (name != NULL && name[0] != '\0')
			return name;
	}
	return "[inlined]";
}

static struct scope *
unit_at(const struct trace_debug_info *info, uint64_t offset, uint64_t *address)
{
	errno = 0;
	if (!trace_image_address_of(&info->mapped, offset, address))
		return NULL;
	return child_at(&info->file, *address);
}

void
trace_debug_info_inlined(
    struct trace_debug_info *info, uint64_t offset, struct trace_inlined_names *names)
{
	uint64_t address;
	struct scope *scope = unit_at(info, offset, &address);

	if (scope != NULL)
		scope = enter(info, scope, DW_TAG_subprogram, address);
	for (unsigned depth = 0; scope != NULL && depth < MAX_NESTING; depth++) {
		scope = enter(info, scope, DW_TAG_inlined_subroutine, address);
		if (scope == NULL)
			break;
		if (scope->name == NULL)
			scope->name = name_of(&scope->entry);
		*TRACE_PUSH(*names) = scope->name;
	}
	trace_check_library_memory();
}

uint32_t
trace_debug_info_line(struct trace_debug_info *info, uint64_t offset, struct trace_buf *buf)
{
	uint64_t address;
	struct scope *unit = unit_at(info, offset, &address);
	Dwarf_Line *row = unit != NULL ? dwarf_getsrc_die(&unit->entry, address) : NULL;
	const char *path = row != NULL ? dwarf_linesrc(row, NULL, NULL) : NULL;
	Dwarf_Attribute attribute;
	int line;

	trace_check_library_memory();
	if (path == NULL || dwarf_lineno(row, &line) != 0 || line <= 0)
		return 0;

	const char *directory =
	    dwarf_formstring(dwarf_attr(&unit->entry, DW_AT_comp_dir, &attribute));

	if (path[0] != '/' && directory != NULL && directory[0] == '/')
		trace_buf_printf(buf, "%s/", directory);
	trace_buf_puts(buf, path);
	return (uint32_t)line;
}
