#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <zlib.h>

enum { PLT_ENTRY_BYTES = 16 };

/* An open ELF file; elf is NULL if there is none. */
struct image {
	Elf *elf;
	int fd;
	struct trace_file_id id;
};

struct loader {
	struct trace_symbol_table *table;
	TRACE_ARRAY(GElf_Phdr) segments; /* those of the mapped file that hold code */
};

static void
close_image(struct image *image)
{
	elf_end(image->elf);
	if (image->fd >= 0)
		close(image->fd);
	*image = (struct image){ .fd = -1 };
}

/* Takes over elf and fd, and keeps them if they are an ELF file of the wanted build. */
static bool
adopt(struct image *image, Elf *elf, int fd, const struct trace_file_id *wanted)
{
	const void *build_id = NULL;
	bool is_elf = elf != NULL && elf_kind(elf) == ELF_K_ELF;
	ssize_t len = is_elf ? dwelf_elf_gnu_build_id(elf, &build_id) : 0;

	trace_check_library_memory();
	*image = (struct image){ .elf = elf, .fd = fd };
	if (len > 0)
		trace_file_id_set_build(&image->id, (struct trace_str){ build_id, (size_t)len });
	if (!is_elf || (wanted->build_id_len > 0 && !trace_file_id_same_build(&image->id, wanted)))
		close_image(image);
	return image->elf != NULL;
}

static bool
open_image(struct image *image, int fd, const struct trace_file_id *wanted)
{
	return adopt(image, fd >= 0 ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL, fd, wanted);
}

static bool
open_own_vdso(struct image *image, const struct trace_file_id *wanted)
{
	ElfW(Ehdr) *header = (void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(*-no-int-to-ptr) */

	if (header == NULL)
		return false;

	size_t bytes = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return adopt(image, elf_memory((char *)header, bytes), -1, wanted);
}

static enum trace_load
open_mapped(struct image *image, const char *root, const char *path, const struct trace_file_id *id)
{
	if (strcmp(path, "[vdso]") == 0) {
		bool found = open_image(image, trace_open_cached(root, id, "vdso"), id) ||
		    open_own_vdso(image, id);

		return found ? TRACE_LOAD_DONE : TRACE_LOAD_MISSING;
	}

	int fd = trace_open_regular("%s%s", root, path);

	if (fd >= 0 && id->build_id_len == 0 && root[0] == '\0' &&
	    trace_file_was_replaced(fd, id)) {
		close(fd);
		return TRACE_LOAD_CHANGED;
	}
	if (open_image(image, fd, id) || open_image(image, trace_open_cached(root, id, "elf"), id))
		return TRACE_LOAD_DONE;
	return fd >= 0 && id->build_id_len > 0 ? TRACE_LOAD_CHANGED : TRACE_LOAD_MISSING;
}

static bool
has_checksum(const struct image *image, GElf_Word checksum)
{
	size_t len = 0;
	const char *bytes = elf_rawfile(image->elf, &len);

	return crc32_z(0, (const Bytef *)bytes, len) == checksum;
}

/* Tries the places where gdb looks for the file that .gnu_debuglink names. */
static bool
open_linked(struct image *debug, const struct image *mapped, const char *root, const char *path)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", ".debug/" }, { "/usr/lib/debug", "" } };
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(mapped->elf, &checksum);
	const char *slash = strrchr(path, '/');

	trace_check_library_memory();
	for (size_t i = 0; link != NULL && slash != NULL && i < TRACE_COUNT_OF(places); i++) {
		int fd = trace_open_regular("%s%s%.*s/%s%s", root, places[i].before,
		    (int)(slash - path), path, places[i].after, link);

		if (open_image(debug, fd, &mapped->id) &&
		    (mapped->id.build_id_len > 0 || has_checksum(debug, checksum)))
			return true;
		close_image(debug);
	}
	return false;
}

static bool
open_debug(struct image *debug, const struct image *mapped, const char *root, const char *path)
{
	const struct trace_file_id *id = &mapped->id;

	trace_check_library_memory();
	return open_image(debug, trace_open_debug_file(root, id), id) ||
	    open_image(debug, trace_open_cached(root, id, "debug"), id) ||
	    open_linked(debug, mapped, root, path);
}

static void
read_segments(struct loader *loader, Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment) != NULL; i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
			*TRACE_PUSH(loader->segments) = segment;
	}
}

static void
add_symbol(struct loader *loader, const GElf_Sym *symbol, struct trace_str name)
{
	unsigned bind = GELF_ST_BIND(symbol->st_info);
	enum trace_binding binding =
	    bind == STB_GLOBAL ? TRACE_BINDING_GLOBAL : TRACE_BINDING_LOCAL;

	for (size_t i = 0; i < loader->segments.count; i++) {
		const GElf_Phdr *segment = &loader->segments.items[i];
		uint64_t within = symbol->st_value - segment->p_vaddr;

		if (within < segment->p_filesz) {
			trace_symbol_table_add(loader->table, segment->p_offset + within,
			    symbol->st_size, name, bind == STB_WEAK ? TRACE_BINDING_WEAK : binding);
			return;
		}
	}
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

static Elf_Scn *
find_section(Elf *elf, const char *wanted, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
		if (gelf_getshdr(section, header) != NULL &&
		    trace_str_is(trace_str_of(elf_strptr(elf, names, header->sh_name)), wanted))
			return section;
	}
	return NULL;
}

/* The address of the first stub that calls another library; 0 where the layout is not known. */
static uint64_t
first_stub(Elf *elf)
{
	GElf_Ehdr file;
	GElf_Shdr plt;

	if (gelf_getehdr(elf, &file) == NULL ||
	    (file.e_machine != EM_X86_64 && file.e_machine != EM_AARCH64))
		return 0;
	if (find_section(elf, ".plt.sec", &plt) != NULL)
		return plt.sh_addr;
	if (find_section(elf, ".plt", &plt) == NULL)
		return 0;
	return plt.sh_addr + (file.e_machine == EM_AARCH64 ? 2 * PLT_ENTRY_BYTES : PLT_ENTRY_BYTES);
}

/* Stubs have no symbols. They lie in the order of the slots that their relocations fill. */
static void
name_stubs(struct loader *loader, Elf *elf)
{
	GElf_Shdr header = { 0 };
	GElf_Rela slot;
	GElf_Sym target;
	uint64_t stubs = first_stub(elf), first_slot = UINT64_MAX;
	Elf_Data *slots = elf_getdata(find_section(elf, ".rela.plt", &header), NULL);
	Elf_Data *targets = elf_getdata(find_section(elf, ".dynsym", &header), NULL);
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
		    &name, trace_str_of(elf_strptr(elf, header.sh_link, target.st_name)));
		trace_buf_puts(&name, "@plt");
		add_symbol(loader, &stub, trace_buf_str(&name));
	}
	trace_buf_free(&name);
}

enum trace_load
trace_elf_load(struct trace_symbol_table *table, const char *root, const char *path,
    const struct trace_file_id *id)
{
	struct loader loader = { .table = table };
	struct image mapped = { .fd = -1 }, debug = { .fd = -1 };

	elf_version(EV_CURRENT);
	errno = 0;

	enum trace_load result = open_mapped(&mapped, root, path, id);

	if (result != TRACE_LOAD_DONE)
		return result;
	read_segments(&loader, mapped.elf);
	if (!read_symbols(&loader, mapped.elf, SHT_SYMTAB)) {
		if (open_debug(&debug, &mapped, root, path))
			read_symbols(&loader, debug.elf, SHT_SYMTAB);
		read_symbols(&loader, mapped.elf, SHT_DYNSYM);
	}
	name_stubs(&loader, mapped.elf);
	trace_check_library_memory();
	close_image(&debug);
	close_image(&mapped);
	free(loader.segments.items);
	return TRACE_LOAD_DONE;
}
