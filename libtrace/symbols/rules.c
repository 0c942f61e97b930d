#include "symbols/rules.h"

#include <dwarf.h>

#include "symbols/go_functions.h"
#include "symbols/recipe.h"

enum { ENTRY_CODE_BYTES = 96 }; /* enough for _start and, in glibc's loader, _dl_start_user */

struct range {
	uint64_t start, size;
};

struct trace_rules {
	const struct trace_mapped_file *file;
	const struct trace_processor *processor;
	struct trace_image image, debug;
	Elf *segments; /* the image without its sections */
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf; /* has .debug_frame */
	bool has_tried_dwarf, is_go;
	struct range entry, plt, other_plts[2];
	TRACE_ARRAY(struct range) go_roots;
};

static const struct trace_rule unknown_rule = { .kind = TRACE_RULE_UNKNOWN };

static bool
holds(struct range range, uint64_t address)
{
	return address - range.start < range.size;
}

static struct range
section_range(const struct trace_image *image, const char *name)
{
	GElf_Shdr header;

	if (trace_image_section(image, name, &header) == NULL)
		return (struct range){ 0 };
	return (struct range){ header.sh_addr, header.sh_size };
}

/* Go's own profiler stops at these too: their frame pointers lead into other threads' stacks. */
static bool
is_go_root(struct trace_str name)
{
	static const char *const roots[] = { "goexit", "mstart", "rt0_go", "mcall", "morestack" };

	if (!trace_str_starts_with(name, TRACE_STR("runtime.")))
		return false;
	for (size_t i = 0; i < TRACE_COUNT_OF(roots); i++) {
		if (trace_str_is(trace_str_after(name, strlen("runtime.")), roots[i]))
			return true;
	}
	return false;
}

static void
note_go_root(void *context, uint64_t address, uint64_t size, struct trace_str name)
{
	struct trace_rules *rules = context;

	if (is_go_root(name))
		*TRACE_PUSH(rules->go_roots) = (struct range){ address, size };
}

/*
 * libdw misses the index of .eh_frame if its section comes second, as gold puts it, and then reads
 * and keeps the entries of all functions. It does find the index among the segments, where it looks
 * if there are no sections. So it is shown the file up to the table of sections.
 */
static void
open_eh_frame(struct trace_rules *rules, const GElf_Ehdr *header)
{
	size_t len = 0;
	char *bytes = elf_rawfile(rules->image.elf, &len);

	rules->segments = elf_memory(bytes, TRACE_MIN(len, header->e_shoff));
	if (rules->segments != NULL)
		rules->eh_frame = dwarf_getcfi_elf(rules->segments);
	/* A static program may have no index. */
	if (rules->eh_frame == NULL)
		rules->eh_frame = dwarf_getcfi_elf(rules->image.elf);
}

static bool
read_file(struct trace_rules *rules)
{
	struct trace_image *image = &rules->image;
	GElf_Ehdr header;

	if (trace_image_open(image, rules->file) != TRACE_LOAD_DONE ||
	    gelf_getehdr(image->elf, &header) == NULL ||
	    (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
		return false;
	trace_image_drop_descriptor(image);
	rules->processor = header.e_machine == EM_X86_64 ? &trace_x86_64 : &trace_arm64;
	open_eh_frame(rules, &header);
	rules->plt = section_range(image, ".plt");
	rules->other_plts[0] = section_range(image, ".plt.sec");
	rules->other_plts[1] = section_range(image, ".plt.got");
	rules->is_go = section_range(image, ".go.buildinfo").size > 0;
	trace_go_visit_functions(image, note_go_root, rules);
	/* Old linkers give every library the start of its code for an entry point. */
	if (header.e_entry != 0 &&
	    (header.e_type == ET_EXEC || section_range(image, ".interp").size > 0 ||
		header.e_entry != section_range(image, ".text").start))
		rules->entry = (struct range){ header.e_entry, ENTRY_CODE_BYTES };
	trace_check_library_memory();
	return true;
}

/* Go, and C that was built without unwind tables, have .debug_frame instead of .eh_frame. */
static Dwarf_CFI *
debug_frame_of(struct trace_rules *rules)
{
	struct trace_image *image = &rules->image;

	if (rules->has_tried_dwarf)
		return dwarf_getcfi(rules->dwarf);
	rules->has_tried_dwarf = true;
	if (section_range(image, ".debug_frame").size == 0 &&
	    section_range(image, ".zdebug_frame").size == 0) {
		if (!trace_image_open_debug(&rules->debug, image, rules->file) ||
		    section_range(&rules->debug, ".debug_frame").size == 0) {
			trace_image_close(&rules->debug);
			return NULL;
		}
		image = &rules->debug;
		trace_image_drop_descriptor(image);
	}
	rules->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	return dwarf_getcfi(rules->dwarf);
}

static struct trace_recipe
saved_at(uint8_t base, int32_t offset)
{
	return (struct trace_recipe){ .base = base, .is_loaded = true, .offset = offset };
}

static struct trace_recipe
value_of(uint8_t base, int32_t offset)
{
	return (struct trace_recipe){ .base = base, .offset = offset };
}

/* The rule in a function that has saved nothing, and has pushed that many bytes. */
static struct trace_rule
frameless_rule(const struct trace_processor *processor, int32_t pushed_bytes)
{
	bool has_link_register = processor->machine == EM_AARCH64;

	return (struct trace_rule){ .kind = TRACE_RULE_CALL,
		.cfa = value_of(processor->sp, pushed_bytes + (has_link_register ? 0 : 8)),
		.pc = has_link_register ? value_of(processor->spare, 0)
					: saved_at(TRACE_REGISTER_CFA, -8),
		.fp = value_of(processor->fp, 0),
		.spare = value_of(processor->spare, 0) };
}

/* libdw reports some registers that a function never touches as undefined, so both are kept. */
static struct trace_recipe
recipe_of_register(struct trace_rules *rules, Dwarf_Frame *frame, int number, uint64_t address)
{
	Dwarf_Op room[3], *operations;
	size_t count;

	if (number >= TRACE_REGISTERS ||
	    dwarf_frame_register(frame, number, room, &operations, &count) != 0)
		return value_of(TRACE_REGISTER_NONE, 0);
	if (count == 0)
		return value_of((uint8_t)number, 0);
	return trace_recipe_of(operations, count, true, rules->processor, address);
}

static struct trace_rule
rule_of_frame(struct trace_rules *rules, Dwarf_Frame *frame, uint64_t address)
{
	Dwarf_Op room[3], *operations;
	size_t count;
	bool is_signal;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (return_column < 0 ||
	    dwarf_frame_register(frame, return_column, room, &operations, &count) != 0)
		return unknown_rule;
	/* An undefined return address is how a thread's first function says that it is one. */
	if (count == 0 && operations != NULL)
		return (struct trace_rule){ .kind = TRACE_RULE_ROOT };
	if (dwarf_frame_cfa(frame, &operations, &count) != 0)
		return unknown_rule;
	return (struct trace_rule){ .kind = is_signal ? TRACE_RULE_SIGNAL : TRACE_RULE_CALL,
		.cfa = trace_recipe_of(operations, count, false, rules->processor, address),
		.pc = recipe_of_register(rules, frame, return_column, address),
		.fp = recipe_of_register(rules, frame, rules->processor->fp, address),
		.spare = recipe_of_register(rules, frame, rules->processor->spare, address) };
}

/* table may be NULL. */
static struct trace_rule
rule_from_table(struct trace_rules *rules, Dwarf_CFI *table, uint64_t address)
{
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(table, address, &frame) != 0)
		return unknown_rule;

	struct trace_rule rule = rule_of_frame(rules, frame, address);

	free(frame);
	return rule;
}

/*
 * Go always keeps frame pointers, and they also lead across its switches of stacks, which its
 * tables do not. The tables serve the innermost function alone, which may not have a frame.
 */
static struct trace_rule
go_rule(struct trace_rules *rules, uint64_t address)
{
	for (size_t i = 0; i < rules->go_roots.count; i++) {
		if (holds(rules->go_roots.items[i], address))
			return (struct trace_rule){ .kind = TRACE_RULE_ROOT };
	}

	struct trace_rule rule = rule_from_table(rules, debug_frame_of(rules), address);

	if (rule.kind != TRACE_RULE_CALL)
		rule.cfa.base = TRACE_REGISTER_NONE;
	/* On arm64 a Go function points its frame pointer just below its stack pointer. */
	else if (rules->processor->machine == EM_AARCH64 && rule.cfa.offset > 0)
		rule.fp = value_of(TRACE_REGISTER_CFA, -8);
	rule.kind = TRACE_RULE_FRAME_POINTER;
	return rule;
}

/* lld describes no PLT, and on arm64 no linker does. Their code is the same everywhere. */
static struct trace_rule
plt_rule(const struct trace_rules *rules, uint64_t address)
{
	uint64_t at = address - rules->plt.start;

	if (holds(rules->other_plts[0], address) || holds(rules->other_plts[1], address))
		return frameless_rule(rules->processor, 0);
	if (!holds(rules->plt, address))
		return unknown_rule;
	/* The first entry, which the others jump to, pushes more on the way to the loader. */
	if (rules->processor->machine == EM_AARCH64)
		return frameless_rule(rules->processor, at > 0 && at < 32 ? 16 : 0);
	if (at < 16)
		return frameless_rule(rules->processor, at < 6 ? 8 : 16);
	return frameless_rule(rules->processor, at % 16 < 11 ? 0 : 8);
}

/* A return address is looked up less one, so that offset counts as within the code too. */
static bool
is_arm64_signal_return(const struct trace_rules *rules, uint64_t offset)
{
	static const char code[] = "\x68\x11\x80\xd2\x01\x00\x00\xd4"; /* mov x8, #139; svc #0 */
	size_t len = 0;
	const char *bytes = elf_rawfile(rules->image.elf, &len);
	uint64_t start = (offset + 1) & ~UINT64_C(3);

	return rules->processor->machine == EM_AARCH64 && start < len && len - start >= 8 &&
	    memcmp(bytes + start, code, 8) == 0;
}

/* arm64's vdso does not describe the kernel's struct rt_sigframe, in which x0 lies here. */
static struct trace_rule
arm64_signal_rule(void)
{
	enum { X0_OFFSET = 312 };
	const struct trace_processor *arm64 = &trace_arm64;

	return (struct trace_rule){ .kind = TRACE_RULE_SIGNAL,
		.cfa = saved_at(arm64->sp, X0_OFFSET + 8 * arm64->sp),
		.pc = saved_at(arm64->sp, X0_OFFSET + 8 * arm64->pc),
		.fp = saved_at(arm64->sp, X0_OFFSET + 8 * arm64->fp),
		.spare = saved_at(arm64->sp, X0_OFFSET + 8 * arm64->spare) };
}

struct trace_rule
trace_rules_at(struct trace_rules *rules, uint64_t offset)
{
	uint64_t address;

	if (!trace_image_address_of(&rules->image, offset, &address))
		return unknown_rule;
	if (is_arm64_signal_return(rules, offset))
		return arm64_signal_rule();

	struct trace_rule rule = rule_from_table(rules, rules->eh_frame, address);

	if (rule.kind == TRACE_RULE_UNKNOWN)
		rule = plt_rule(rules, address);
	if (rule.kind == TRACE_RULE_UNKNOWN && rules->is_go)
		return go_rule(rules, address);
	if (rule.kind == TRACE_RULE_UNKNOWN)
		rule = rule_from_table(rules, debug_frame_of(rules), address);
	if (rule.kind == TRACE_RULE_UNKNOWN)
		rule.kind = holds(rules->entry, address) ? TRACE_RULE_ROOT : TRACE_RULE_UNDESCRIBED;
	return rule;
}

/*
 * libdw gives the range of a rule, but not that of its function. .eh_frame_hdr has a sorted table
 * of the functions' starts: after a header, pairs of 32-bit offsets from the section itself.
 */
static bool
find_start(const struct trace_image *image, uint64_t address, uint64_t *start)
{
	enum { HEADER_BYTES = 12, ENTRY_BYTES = 8 };
	static const uint8_t usual_encodings[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
		DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	GElf_Shdr header;
	Elf_Data *index = elf_rawdata(trace_image_section(image, ".eh_frame_hdr", &header), NULL);
	bool found = false;

	if (index == NULL || index->d_buf == NULL || index->d_size < HEADER_BYTES ||
	    memcmp(index->d_buf, usual_encodings, sizeof(usual_encodings)) != 0)
		return false;
	for (size_t low = 0, high = (index->d_size - HEADER_BYTES) / ENTRY_BYTES; low < high;) {
		size_t middle = low + (high - low) / 2;
		const char *entry =
		    (const char *)index->d_buf + HEADER_BYTES + middle * ENTRY_BYTES;
		uint64_t candidate = header.sh_addr + (uint64_t)(int32_t)trace_load(entry, 4);

		if (candidate <= address) {
			*start = candidate;
			found = true;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found;
}

bool
trace_rules_function_start(struct trace_rules *rules, uint64_t offset, uint64_t *address)
{
	uint64_t within;

	return trace_image_address_of(&rules->image, offset, &within) &&
	    rule_from_table(rules, rules->eh_frame, within).kind != TRACE_RULE_UNKNOWN &&
	    find_start(&rules->image, within, address);
}

struct trace_rules *
trace_rules_open(const struct trace_mapped_file *file, uint16_t *machine, uint64_t *code_bytes)
{
	struct trace_rules *rules = TRACE_NEW(struct trace_rules);

	rules->file = file;
	if (!read_file(rules)) {
		trace_rules_free(rules);
		return NULL;
	}
	*machine = rules->processor->machine;
	*code_bytes = 0;
	for (size_t i = 0; i < rules->image.segments.count; i++)
		*code_bytes += rules->image.segments.items[i].p_filesz;
	return rules;
}

void
trace_rules_free(struct trace_rules *rules)
{
	if (rules == NULL)
		return;
	dwarf_cfi_end(rules->eh_frame);
	elf_end(rules->segments);
	dwarf_end(rules->dwarf);
	trace_image_close(&rules->debug);
	trace_image_close(&rules->image);
	free(rules->go_roots.items);
	free(rules);
}
