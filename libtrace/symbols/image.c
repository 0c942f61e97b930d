#include "symbols/image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <link.h>
#include <lzma.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/debuginfod.h"

enum { UNPACK_BYTES = 256 << 10, MAX_UNPACKED_BYTES = 128 << 20 };

void
trace_image_drop_descriptor(struct trace_image *image)
{
	if (image->elf == NULL || image->fd < 0)
		return;
	elf_cntl(image->elf, ELF_C_FDREAD);
	close(image->fd);
	image->fd = -1;
}

void
trace_image_close(struct trace_image *image)
{
	if (image->elf != NULL && image->fd >= 0)
		close(image->fd);
	elf_end(image->elf);
	free(image->segments.items);
	trace_buf_free(&image->unpacked);
	*image = (struct trace_image){ 0 };
}

static void
read_segments(struct trace_image *image)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment) != NULL; i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
			*TRACE_PUSH(image->segments) = segment;
	}
}

/* Takes over elf and fd, and keeps them if they are an ELF file of the wanted build. */
static bool
adopt(struct trace_image *image, Elf *elf, int fd, const struct trace_file_id *wanted)
{
	const void *build_id = NULL;
	bool is_elf = elf != NULL && elf_kind(elf) == ELF_K_ELF;
	ssize_t len = is_elf ? dwelf_elf_gnu_build_id(elf, &build_id) : 0;
	struct trace_file_id id = { 0 };

	trace_check_library_memory();
	if (len > 0)
		trace_file_id_set_build(&id, (struct trace_str){ build_id, (size_t)len });
	if (!is_elf || (wanted->build_id_len > 0 && !trace_file_id_same_build(&id, wanted))) {
		elf_end(elf);
		if (fd >= 0)
			close(fd);
		return false;
	}
	*image = (struct trace_image){ .elf = elf, .fd = fd, .id = id };
	read_segments(image);
	return true;
}

static bool
open_elf(struct trace_image *image, int fd, const struct trace_file_id *wanted)
{
	return fd >= 0 && adopt(image, elf_begin(fd, ELF_C_READ_MMAP, NULL), fd, wanted);
}

static bool
open_own_vdso(struct trace_image *image, const struct trace_file_id *wanted)
{
	ElfW(Ehdr) *header = (void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(*-no-int-to-ptr) */

	if (header == NULL)
		return false;

	size_t bytes = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return adopt(image, elf_memory((char *)header, bytes), -1, wanted);
}

static void
start_libelf(void)
{
	elf_version(EV_CURRENT);
}

/* The root that is tried second. It is the first again, unless the file may lie outside that. */
static const char *
other_root(const struct trace_mapped_file *file, const struct trace_file_id *id)
{
	return file->root_is_partial && id->build_id_len > 0 ? "" : file->root;
}

enum trace_load
trace_image_open(struct trace_image *image, const struct trace_mapped_file *file)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct trace_file_id *id = &file->id;
	const char *root = other_root(file, id);

	pthread_once(&once, start_libelf);
	errno = 0;
	if (strcmp(file->path, "[vdso]") == 0) {
		bool found = open_elf(image, trace_open_cached(root, id, "vdso"), id) ||
		    open_own_vdso(image, id);

		return found ? TRACE_LOAD_DONE : TRACE_LOAD_MISSING;
	}
	if (file->pinned != NULL && open_elf(image, trace_open_regular("%s", file->pinned), id))
		return TRACE_LOAD_DONE;

	int fd = trace_open_regular("%s%s", file->root, file->path);

	if (fd >= 0 && id->build_id_len == 0 && file->root[0] == '\0' &&
	    trace_file_was_replaced(fd, id)) {
		close(fd);
		return TRACE_LOAD_CHANGED;
	}
	if (open_elf(image, fd, id) ||
	    (root != file->root && open_elf(image, trace_open_regular("%s", file->path), id)) ||
	    open_elf(image, trace_open_cached(root, id, "elf"), id) ||
	    open_elf(image, trace_debuginfod_open(id, TRACE_DOWNLOAD_PROGRAM), id))
		return TRACE_LOAD_DONE;
	return fd >= 0 && id->build_id_len > 0 ? TRACE_LOAD_CHANGED : TRACE_LOAD_MISSING;
}

static bool
has_checksum(const struct trace_image *image, GElf_Word checksum)
{
	size_t len = 0;
	const char *bytes = elf_rawfile(image->elf, &len);

	return crc32_z(0, (const Bytef *)bytes, len) == checksum;
}

/* Tries the places where gdb looks for the file that .gnu_debuglink names. */
static bool
open_linked(struct trace_image *debug, const struct trace_image *mapped,
    const struct trace_mapped_file *file)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", ".debug/" }, { "/usr/lib/debug", "" } };
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(mapped->elf, &checksum);
	const char *slash = strrchr(file->path, '/');

	trace_check_library_memory();
	for (size_t i = 0; link != NULL && slash != NULL && i < TRACE_COUNT_OF(places); i++) {
		int fd = trace_open_regular("%s%s%.*s/%s%s", file->root, places[i].before,
		    (int)(slash - file->path), file->path, places[i].after, link);

		if (open_elf(debug, fd, &mapped->id) &&
		    (mapped->id.build_id_len > 0 || has_checksum(debug, checksum)))
			return true;
		trace_image_close(debug);
	}
	return false;
}

bool
trace_image_open_debug(struct trace_image *debug, const struct trace_image *mapped,
    const struct trace_mapped_file *file)
{
	const struct trace_file_id *id = &mapped->id;
	const char *root = other_root(file, id);

	trace_check_library_memory();
	return open_elf(debug, trace_open_debug_file(file->root, id), id) ||
	    (root != file->root && open_elf(debug, trace_open_debug_file(root, id), id)) ||
	    open_elf(debug, trace_open_cached(root, id, "debug"), id) ||
	    open_linked(debug, mapped, file) ||
	    open_elf(debug, trace_debuginfod_open(id, TRACE_DOWNLOAD_DEBUG_FILE), id);
}

static bool
unpack_xz(const Elf_Data *packed, struct trace_buf *out)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MAX_UNPACKED_BYTES, 0);

	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (result == LZMA_OK && out->len < MAX_UNPACKED_BYTES) {
		stream.next_out = (uint8_t *)trace_buf_room(out, UNPACK_BYTES);
		stream.avail_out = UNPACK_BYTES;
		result = lzma_code(&stream, LZMA_FINISH);
		trace_buf_commit(out, (char *)stream.next_out);
	}
	lzma_end(&stream);
	if (result == LZMA_MEM_ERROR)
		trace_out_of_memory();
	return result == LZMA_STREAM_END;
}

bool
trace_image_open_embedded(struct trace_image *names, const struct trace_image *mapped)
{
	GElf_Shdr header;
	Elf_Data *packed =
	    elf_rawdata(trace_image_section(mapped, ".gnu_debugdata", &header), NULL);
	struct trace_buf bytes = { 0 };

	if (packed != NULL && packed->d_buf != NULL && unpack_xz(packed, &bytes) &&
	    adopt(names, elf_memory(bytes.bytes, bytes.len), -1, &(struct trace_file_id){ 0 })) {
		names->unpacked = bytes;
		return true;
	}
	trace_buf_free(&bytes);
	return false;
}

Elf_Scn *
trace_image_section(const struct trace_image *image, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section)) != NULL;) {
		if (gelf_getshdr(section, header) != NULL &&
		    trace_str_is(
			trace_str_of(elf_strptr(image->elf, names, header->sh_name)), name))
			return section;
	}
	return NULL;
}

bool
trace_image_address_of(const struct trace_image *image, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < image->segments.count; i++) {
		const GElf_Phdr *segment = &image->segments.items[i];

		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool
trace_image_offset_of(const struct trace_image *image, uint64_t address, uint64_t *offset)
{
	for (size_t i = 0; i < image->segments.count; i++) {
		const GElf_Phdr *segment = &image->segments.items[i];

		if (address - segment->p_vaddr < segment->p_filesz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}
