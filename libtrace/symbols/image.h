/* Finds and opens the ELF files of a mapped program or library: its own, and its debug file. */
#ifndef TRACE_SYMBOLS_IMAGE_H
#define TRACE_SYMBOLS_IMAGE_H

#include <gelf.h>

#include "symbols/files.h"

/* A file that a process had mapped. The strings are borrowed. */
struct trace_mapped_file {
	const char *path; /* or "[vdso]" */
	struct trace_file_id id;
	const char *root;     /* every path is taken under it; may be "" */
	bool root_is_partial; /* what has a build id may also be found outside it */
	const char *pinned;   /* a path that is known to lead to this very file; may be NULL */
};

/* An open ELF file. All zeros is closed. One thread at a time may use it. */
struct trace_image {
	Elf *elf;
	int fd; /* -1 if it has none */
	struct trace_file_id id;
	TRACE_ARRAY(GElf_Phdr) segments; /* those that hold code */
	struct trace_buf unpacked;       /* the bytes of a file that lay inside another */
};

enum trace_load { TRACE_LOAD_DONE, TRACE_LOAD_MISSING, TRACE_LOAD_CHANGED };

/* Opens no file that contradicts the recorded id. */
enum trace_load trace_image_open(struct trace_image *image, const struct trace_mapped_file *file);

/* Opens the separate debug file of mapped, which is the image of file. False if there is none. */
bool trace_image_open_debug(
    struct trace_image *debug, const struct trace_image *mapped, const struct trace_mapped_file *);

/* Opens the file of function names that Fedora and RHEL keep in .gnu_debugdata. */
bool trace_image_open_embedded(struct trace_image *names, const struct trace_image *mapped);

/* Closes the descriptor of an image that stays open, since a recording may map thousands. */
void trace_image_drop_descriptor(struct trace_image *image);

void trace_image_close(struct trace_image *image);

/* NULL if the file has no section of that name. */
Elf_Scn *trace_image_section(const struct trace_image *, const char *name, GElf_Shdr *header);

/* Between offsets in the file and the addresses that its tables use. False outside its code. */
bool trace_image_address_of(const struct trace_image *, uint64_t offset, uint64_t *address);
bool trace_image_offset_of(const struct trace_image *, uint64_t address, uint64_t *offset);

#endif
