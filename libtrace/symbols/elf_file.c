#include "symbols/elf_file.h"

#include "symbols/go_functions.h"

enum { PLT_ENTRY_BYTES = 16 };

struct loader {
	struct trace_symbol_table *table;
	struct trace_image mapped;
};

static void
add_symbol(struct loader *loader, const GElf_Sym *symbol, struct trace_str name)
{
	unsigned bind = GELF_ST_BIND(symbol->st_info);
	enum trace_binding binding =
	    bind == STB_GLOBAL ? TRACE_BINDING_GLOBAL : TRACE_BINDING_LOCAL;
	uint64_t offset;

	if (trace_image_offset_of(&loader->mapped, symbol->st_value, &offset))
		trace_symbol_table_add(loader->table, offset, symbol->st_size, name,
		    bind == STB_WEAK ? TRACE_BINDING_WEAK : binding);
}

static bool
may_name_code(const GElf_Sym *symbol, const char *name)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);

	if (name == NULL || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return false;
	/* Assembly has bare labels; on ARM those with a $ only mark the kind of bytes. */
	if (type == STT_NOTYPE)
		return name[0] != '$' && GELF_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT;
	return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

/* Whether the file has a table of that type. */
static bool
read_symbols(struct loader *loader, Elf *elf, GElf_Word type)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
		if (gelf_getshdr(section, &header) == NULL || header.sh_type != type)
			continue;

		Elf_Data *symbols = elf_getdata(section, NULL);

		for (int i = 0; gelf_getsym(symbols, i, &symbol) != NULL; i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			if (may_name_code(&symbol, name))
				add_symbol(loader, &symbol, trace_str_of(name));
		}
		return true;
	}
	return false;
}

/* The address of the first stub that calls another library; 0 where the layout is not known. */
static uint64_t
first_stub(const struct trace_image *image)
{
	GElf_Ehdr file;
	GElf_Shdr plt;

	if (gelf_getehdr(image->elf, &file) == NULL ||
	    (file.e_machine != EM_X86_64 && file.e_machine != EM_AARCH64))
		return 0;
	if (trace_image_section(image, ".plt.sec", &plt) != NULL)
		return plt.sh_addr;
	if (trace_image_section(image, ".plt", &plt) == NULL)
		return 0;
	return plt.sh_addr + (file.e_machine == EM_AARCH64 ? 2 * PLT_ENTRY_BYTES : PLT_ENTRY_BYTES);
}

/* Stubs have no symbols. They lie in the order of the slots that their relocations fill. */
static void
name_stubs(struct loader *loader)
{
	const struct trace_image *image = &loader->mapped;
	GElf_Shdr header = { 0 };
	GElf_Rela slot;
	GElf_Sym target;
	uint64_t stubs = first_stub(image), first_slot = UINT64_MAX;
	Elf_Data *slots = elf_getdata(trace_image_section(image, ".rela.plt", &header), NULL);
	Elf_Data *targets = elf_getdata(trace_image_section(image, ".dynsym", &header), NULL);
	struct trace_buf name = { 0 };

	if (stubs == 0 || targets == NULL)
		return;
	for (int i = 0; gelf_getrela(slots, i, &slot) != NULL; i++)
		first_slot = TRACE_MIN(first_slot, slot.r_offset);
	for (int i = 0; gelf_getrela(slots, i, &slot) != NULL; i++) {
		GElf_Sym stub = { .st_size = PLT_ENTRY_BYTES,
			.st_value = stubs + (slot.r_offset - first_slot) / 8 * PLT_ENTRY_BYTES };

		if (gelf_getsym(targets, (int)GELF_R_SYM(slot.r_info), &target) == NULL)
			continue;
		name.len = 0;
		trace_buf_put_str(
		    &name, trace_str_of(elf_strptr(image->elf, header.sh_link, target.st_name)));
		trace_buf_puts(&name, "@plt");
		add_symbol(loader, &stub, trace_buf_str(&name));
	}
	trace_buf_free(&name);
}

static void
add_go_function(void *loader, uint64_t address, uint64_t size, struct trace_str name)
{
	add_symbol(loader, &(GElf_Sym){ .st_value = address, .st_size = size }, name);
}

/* A stripped file has only the names that it exports. */
static void
read_stripped_symbols(struct loader *loader, const struct trace_mapped_file *file)
{
	struct trace_image other = { 0 };

	if (!trace_image_open_debug(&other, &loader->mapped, file) ||
	    !read_symbols(loader, other.elf, SHT_SYMTAB)) {
		trace_image_close(&other);
		if (trace_image_open_embedded(&other, &loader->mapped))
			read_symbols(loader, other.elf, SHT_SYMTAB);
		trace_go_visit_functions(&loader->mapped, add_go_function, loader);
	}
	read_symbols(loader, loader->mapped.elf, SHT_DYNSYM);
	trace_check_library_memory();
	trace_image_close(&other);
}

enum trace_load
trace_elf_load(struct trace_symbol_table *table, const struct trace_mapped_file *file)
{
	struct loader loader = { .table = table };
	enum trace_load result = trace_image_open(&loader.mapped, file);

	if (result != TRACE_LOAD_DONE)
		return result;
	if (!read_symbols(&loader, loader.mapped.elf, SHT_SYMTAB))
		read_stripped_symbols(&loader, file);
	name_stubs(&loader);
	trace_check_library_memory();
	trace_image_close(&loader.mapped);
	return TRACE_LOAD_DONE;
}
