/* The layout is that of pcHeader, functab and _func in Go's runtime/symtab.go. */
#include "symbols/go_functions.h"

#define MAGIC_OF_GO_1_18 0xfffffff0U
#define MAGIC_OF_GO_1_20 0xfffffff1U

enum { MAX_NAME_BYTES = 4096 };

/* The offsets count from the header. */
struct header {
	uint32_t magic;
	uint8_t padding[2], instruction_bytes, pointer_bytes;
	uint64_t function_count, file_count, code_start;
	uint64_t names_offset, units_offset, files_offset, values_offset, functions_offset;
};

/* Sorted by address. One more than there are functions ends the last. */
struct entry {
	uint32_t code_offset;
	uint32_t
	    details_offset; /* from the first entry; the offset of the name is their second word */
};

static struct trace_str
find_table(const struct trace_image *image)
{
	GElf_Shdr header;
	Elf_Scn *section = trace_image_section(image, ".gopclntab", &header);

	if (section == NULL)
		section = trace_image_section(image, ".data.rel.ro.gopclntab", &header);

	const Elf_Data *data = elf_rawdata(section, NULL);

	return data != NULL && data->d_buf != NULL ? (struct trace_str){ data->d_buf, data->d_size }
						   : TRACE_NO_STR;
}

/*
 * The header may leave the start of the code to the loader. That is the start of .text, unless
 * the program has C in it too, and so an .eh_frame. 0 if it is not known.
 */
static uint64_t
code_start_of(const struct trace_image *image, const struct header *header)
{
	GElf_Shdr section;

	if (header->code_start != 0 || trace_image_section(image, ".eh_frame", &section) != NULL)
		return header->code_start;
	return trace_image_section(image, ".text", &section) != NULL ? section.sh_addr : 0;
}

void
trace_go_visit_functions(
    const struct trace_image *image, trace_function_visitor *visit, void *context)
{
	struct trace_str table = find_table(image);
	struct header header;

	if (table.len < sizeof(header))
		return;
	memcpy(&header, table.bytes, sizeof(header));

	uint64_t code_start = code_start_of(image, &header);

	if ((header.magic != MAGIC_OF_GO_1_18 && header.magic != MAGIC_OF_GO_1_20) ||
	    header.pointer_bytes != sizeof(uint64_t) || code_start == 0 ||
	    header.names_offset >= table.len || header.functions_offset >= table.len)
		return;

	struct trace_str names = trace_str_after(table, header.names_offset);
	struct trace_str entries = trace_str_after(table, header.functions_offset);

	for (size_t i = 0;
	     i < header.function_count && (i + 2) * sizeof(struct entry) <= entries.len; i++) {
		struct entry pair[2];

		memcpy(pair, entries.bytes + i * sizeof(*pair), sizeof(pair));

		size_t name_field = pair[0].details_offset + sizeof(uint32_t);

		if (name_field + sizeof(uint32_t) > entries.len ||
		    pair[1].code_offset <= pair[0].code_offset)
			return;

		size_t name_at = trace_load(entries.bytes + name_field, sizeof(uint32_t));

		if (name_at >= names.len)
			return;

		const char *name = names.bytes + name_at;

		visit(context, code_start + pair[0].code_offset,
		    pair[1].code_offset - pair[0].code_offset,
		    (struct trace_str){
			name, strnlen(name, TRACE_MIN(names.len - name_at, MAX_NAME_BYTES)) });
	}
}
