/*
 * Turns the address of an instrumented function into a file and an address in it,
 * which the collector can name after the process has gone. The file is a site:
 * its path is the name, its build id, in hexadecimal, the category, and the line is
 * how far its code's addresses lie above their offsets in the file.
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "runtime/runtime.h"

enum {
	CACHE_BITS = 8,
	FIRST_PAGE = 4096,
	MAX_BUILD_ID = 64,
	STAMP_OFFSET_BITS = 12,
};

struct trace_rt_program trace_rt_program;

/*
 * Libraries by address. After dlclose another may take the same place, so a word
 * holds, above the site, where the build id lies and a check of it, the name and the place.
 */
static _Atomic uint64_t libraries[1 << CACHE_BITS];

/* What the first page of a module tells. */
struct identity {
	size_t id_offset, id_size; /* of the build id; the size is 0 if it is not there */
	uint32_t code_shift;
};

static void
read_notes(struct identity *identity, const char *page, size_t at, size_t end)
{
	while (end <= FIRST_PAGE && at + sizeof(ElfW(Nhdr)) <= end) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(page + at);
		size_t content = at + sizeof(*note) + ((note->n_namesz + 3UL) & ~3UL);

		at = content + ((note->n_descsz + 3UL) & ~3UL);
		if (note->n_type == NT_GNU_BUILD_ID && at <= end && note->n_namesz == 4 &&
		    note->n_descsz >= sizeof(uint32_t) && note->n_descsz <= MAX_BUILD_ID) {
			identity->id_offset = content;
			identity->id_size = note->n_descsz;
		}
	}
}

static struct identity
identify(const char *page)
{
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)page;
	struct identity identity = { 0 };

	if (memcmp(page, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > FIRST_PAGE)
		return identity;
	for (int i = 0; i < header->e_phnum; i++) {
		const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(page + header->e_phoff) + i;

		if (segment->p_type == PT_NOTE)
			read_notes(&identity, page, segment->p_offset,
			    segment->p_offset + segment->p_filesz);
		else if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0)
			identity.code_shift = (uint32_t)(segment->p_vaddr - segment->p_offset);
	}
	return identity;
}

/* The loader's range for a program with gaps is that of one segment, not of the headers. */
static const char *
first_page(const struct dl_find_object *module)
{
	if (module->dlfo_link_map->l_name[0] != '\0')
		return module->dlfo_map_start;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const char *)(getauxval(AT_PHDR) & ~(uintptr_t)(FIRST_PAGE - 1));
}

/* The loader names the main program "", and other modules as they were asked for. */
static const char *
absolute_path(const char *name, char path[static PATH_MAX])
{
	memset(path, 0, PATH_MAX);
	if (name[0] == '\0')
		return readlink("/proc/self/exe", path, PATH_MAX - 1) > 0 ? path : name;
	if (name[0] == '/' || getcwd(path, PATH_MAX) == NULL ||
	    strlen(path) + strlen(name) + 2 > PATH_MAX)
		return name;
	path[strlen(path)] = '/';
	memcpy(path + strlen(path), name, strlen(name) + 1);
	return path;
}

static uint32_t
add_module(const struct dl_find_object *module, struct identity identity)
{
	const uint8_t *bytes = (const uint8_t *)first_page(module) + identity.id_offset;
	char path[PATH_MAX], hex[2 * MAX_BUILD_ID + 1] = "";
	int saved_errno = errno;

	for (size_t i = 0; i < identity.id_size; i++) {
		hex[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
		hex[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
	}
	uint32_t site = trace_rt_site(absolute_path(module->dlfo_link_map->l_name, path), hex, NULL,
	    identity.code_shift, false);
	errno = saved_errno;
	return site;
}

static uint64_t
mix(uint64_t value)
{
	return value * UINT64_C(0x9e3779b97f4a7c15);
}

static uint64_t
mix_text(uint64_t hash, const char *text)
{
	size_t len = strlen(text);
	uint64_t word = 0;

	if (len < sizeof(word)) {
		memcpy(&word, text, len);
		return mix(hash ^ word);
	}
	for (size_t at = 0; at < len; at += sizeof(word)) {
		memcpy(&word, text + (at + sizeof(word) < len ? at : len - sizeof(word)),
		    sizeof(word));
		hash = mix(hash ^ word);
	}
	return hash;
}

static uint64_t
cache_word(const struct dl_find_object *module, size_t stamp_offset, uint32_t site)
{
	uint64_t check = mix_text((uintptr_t)module->dlfo_map_end, module->dlfo_link_map->l_name);
	uint32_t stamp;

	memcpy(&stamp, first_page(module) + stamp_offset, sizeof(stamp));
	return ((check >> 32) ^ stamp) << 32 | stamp_offset << RING_SITE_BITS | site;
}

static uint32_t
module_site(const struct dl_find_object *module)
{
	_Atomic uint64_t *cached =
	    &libraries[mix((uintptr_t)module->dlfo_map_start) >> (64 - CACHE_BITS)];
	uint64_t word = atomic_load_explicit(cached, memory_order_acquire);
	size_t stamp_offset = (word >> RING_SITE_BITS) & ((1 << STAMP_OFFSET_BITS) - 1);
	uint32_t site = word & (RING_SITES - 1);

	if (word == cache_word(module, stamp_offset, site))
		return site;

	struct identity identity = identify(first_page(module));
	site = add_module(module, identity);
	atomic_store_explicit(
	    cached, cache_word(module, identity.id_offset, site), memory_order_release);
	return site;
}

uint64_t
trace_rt_locate(void *function)
{
	struct dl_find_object module;

	if (_dl_find_object(function, &module) != 0)
		return 0;

	uintptr_t bias = module.dlfo_link_map->l_addr;
	uint32_t site = module_site(&module);
	if (module.dlfo_link_map->l_name[0] == '\0') {
		trace_rt_program.start = (uintptr_t)module.dlfo_map_start;
		trace_rt_program.bias = bias;
		trace_rt_program.site = site;
		trace_rt_program.size = (uintptr_t)module.dlfo_map_end - trace_rt_program.start;
	}
	return ring_what(0, site, (uintptr_t)function - bias);
}
