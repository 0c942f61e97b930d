#include "symbols/cfi.h"

#include <dwarf.h>
#include <errno.h>
#include <pthread.h>

#include "base/arena.h"
#include "base/hash.h"
#include "symbols/go_functions.h"
#include "symbols/recipe.h"

enum {
	CODE_BYTES_PER_BUCKET = 256,
	MIN_BUCKETS = 1 << 6,
	MAX_BUCKETS = 1 << 20,
	ENTRY_CODE_BYTES = 96, /* enough for _start and, in glibc's loader, _dl_start_user */
};

/* It never changes once it is in a bucket. */
struct cached_rule {
	const struct cached_rule *next;
	uint64_t offset;
	struct trace_rule rule;
};

struct range {
	uint64_t start, size;
};

struct trace_cfi {
	const struct trace_mapped_file *file;

	/*
	 * libdw takes microseconds to work out a rule, so each is kept. The table never grows and
	 * its chains only gain a new head, so finding a rule takes no lock.
	 */
	_Atomic(const struct cached_rule *) *buckets;
	size_t bucket_mask;
	const struct trace_processor *processor; /* NULL if the file is unusable */
	atomic_bool is_open;                     /* publishes the three above */

	pthread_mutex_t lock; /* guards the rest, since libdw and libelf are not thread-safe */
	struct trace_arena *arena;
	struct trace_image image, debug;
	Elf *segments; /* the image without its sections */
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf; /* has .debug_frame */
	bool has_tried_dwarf, is_go;
	struct range entry, plt, other_plts[2];
	TRACE_ARRAY(struct range) go_roots;
};

static const struct trace_rule unknown_rule = { .kind = TRACE_RULE_UNKNOWN };

struct trace_cfi *
trace_cfi_new(const struct trace_mapped_file *file)
{
	struct trace_cfi *cfi = TRACE_NEW(struct trace_cfi);

	cfi->file = file;
	pthread_mutex_init(&cfi->lock, NULL);
	return cfi;
}

void
trace_cfi_free(struct trace_cfi *cfi)
{
	if (cfi == NULL)
		return;
	dwarf_cfi_end(cfi->eh_frame);
	elf_end(cfi->segments);
	dwarf_end(cfi->dwarf);
	trace_image_close(&cfi->debug);
	trace_image_close(&cfi->image);
	trace_arena_release(cfi->arena);
	pthread_mutex_destroy(&cfi->lock);
	free((void *)cfi->buckets);
	free(cfi->go_roots.items);
	free(cfi);
}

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
	struct trace_cfi *cfi = context;

	if (is_go_root(name))
		*TRACE_PUSH(cfi->go_roots) = (struct range){ address, size };
}

static void
make_buckets(struct trace_cfi *cfi)
{
	uint64_t code_bytes = 0;
	size_t count = MIN_BUCKETS;

	for (size_t i = 0; i < cfi->image.segments.count; i++)
		code_bytes += cfi->image.segments.items[i].p_filesz;
	while (count < MAX_BUCKETS && count * CODE_BYTES_PER_BUCKET < code_bytes)
		count *= 2;
	cfi->buckets = trace_alloc_zeroed(count, sizeof(*cfi->buckets));
	cfi->bucket_mask = count - 1;
	cfi->arena = trace_arena_new(0);
}

/*
 * libdw misses the index of .eh_frame if its section comes second, as gold puts it, and then reads
 * and keeps the entries of all functions. It does find the index among the segments, where it looks
 * if there are no sections. So it is shown the file up to the table of sections.
 */
static void
open_eh_frame(struct trace_cfi *cfi, const GElf_Ehdr *header)
{
	size_t len = 0;
	char *bytes = elf_rawfile(cfi->image.elf, &len);

	cfi->segments = elf_memory(bytes, TRACE_MIN(len, header->e_shoff));
	if (cfi->segments != NULL)
		cfi->eh_frame = dwarf_getcfi_elf(cfi->segments);
	/* A static program may have no index. */
	if (cfi->eh_frame == NULL)
		cfi->eh_frame = dwarf_getcfi_elf(cfi->image.elf);
}

static void
read_file(struct trace_cfi *cfi)
{
	struct trace_image *image = &cfi->image;
	GElf_Ehdr header;

	if (trace_image_open(image, cfi->file) != TRACE_LOAD_DONE ||
	    gelf_getehdr(image->elf, &header) == NULL ||
	    (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
		return;
	trace_image_drop_descriptor(image);
	cfi->processor = header.e_machine == EM_X86_64 ? &trace_x86_64 : &trace_arm64;
	open_eh_frame(cfi, &header);
	cfi->plt = section_range(image, ".plt");
	cfi->other_plts[0] = section_range(image, ".plt.sec");
	cfi->other_plts[1] = section_range(image, ".plt.got");
	cfi->is_go = section_range(image, ".go.buildinfo").size > 0;
	trace_go_visit_functions(image, note_go_root, cfi);
	/* Old linkers give every library the start of its code for an entry point. */
	if (header.e_entry != 0 &&
	    (header.e_type == ET_EXEC || section_range(image, ".interp").size > 0 ||
		header.e_entry != section_range(image, ".text").start))
		cfi->entry = (struct range){ header.e_entry, ENTRY_CODE_BYTES };
	trace_check_library_memory();
	make_buckets(cfi);
}

static void
open_once(struct trace_cfi *cfi)
{
	if (atomic_load_explicit(&cfi->is_open, memory_order_acquire))
		return;
	pthread_mutex_lock(&cfi->lock);
	if (!atomic_load_explicit(&cfi->is_open, memory_order_relaxed))
		read_file(cfi);
	atomic_store_explicit(&cfi->is_open, true, memory_order_release);
	pthread_mutex_unlock(&cfi->lock);
}

/* Go, and C that was built without unwind tables, have .debug_frame instead of .eh_frame. */
static Dwarf_CFI *
debug_frame_of(struct trace_cfi *cfi)
{
	struct trace_image *image = &cfi->image;

	if (cfi->has_tried_dwarf)
		return dwarf_getcfi(cfi->dwarf);
	cfi->has_tried_dwarf = true;
	if (section_range(image, ".debug_frame").size == 0 &&
	    section_range(image, ".zdebug_frame").size == 0) {
		if (!trace_image_open_debug(&cfi->debug, image, cfi->file) ||
		    section_range(&cfi->debug, ".debug_frame").size == 0) {
			trace_image_close(&cfi->debug);
			return NULL;
		}
		image = &cfi->debug;
		trace_image_drop_descriptor(image);
	}
	cfi->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	return dwarf_getcfi(cfi->dwarf);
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
recipe_of_register(struct trace_cfi *cfi, Dwarf_Frame *frame, int number, uint64_t address)
{
	Dwarf_Op room[3], *operations;
	size_t count;

	if (number >= TRACE_REGISTERS ||
	    dwarf_frame_register(frame, number, room, &operations, &count) != 0)
		return value_of(TRACE_REGISTER_NONE, 0);
	if (count == 0)
		return value_of((uint8_t)number, 0);
	return trace_recipe_of(operations, count, true, cfi->processor, address);
}

static struct trace_rule
rule_of_frame(struct trace_cfi *cfi, Dwarf_Frame *frame, uint64_t address)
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
		.cfa = trace_recipe_of(operations, count, false, cfi->processor, address),
		.pc = recipe_of_register(cfi, frame, return_column, address),
		.fp = recipe_of_register(cfi, frame, cfi->processor->fp, address),
		.spare = recipe_of_register(cfi, frame, cfi->processor->spare, address) };
}

/* table may be NULL. */
static struct trace_rule
rule_from_table(struct trace_cfi *cfi, Dwarf_CFI *table, uint64_t address)
{
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(table, address, &frame) != 0)
		return unknown_rule;

	struct trace_rule rule = rule_of_frame(cfi, frame, address);

	free(frame);
	return rule;
}

/*
 * Go always keeps frame pointers, and they also lead across its switches of stacks, which its
 * tables do not. The tables serve the innermost function alone, which may not have a frame.
 */
static struct trace_rule
go_rule(struct trace_cfi *cfi, uint64_t address)
{
	for (size_t i = 0; i < cfi->go_roots.count; i++) {
		if (holds(cfi->go_roots.items[i], address))
			return (struct trace_rule){ .kind = TRACE_RULE_ROOT };
	}

	struct trace_rule rule = rule_from_table(cfi, debug_frame_of(cfi), address);

	if (rule.kind != TRACE_RULE_CALL)
		rule.cfa.base = TRACE_REGISTER_NONE;
	/* On arm64 a Go function points its frame pointer just below its stack pointer. */
	else if (cfi->processor->machine == EM_AARCH64 && rule.cfa.offset > 0)
		rule.fp = value_of(TRACE_REGISTER_CFA, -8);
	rule.kind = TRACE_RULE_FRAME_POINTER;
	return rule;
}

/* lld describes no PLT, and on arm64 no linker does. Their code is the same everywhere. */
static struct trace_rule
plt_rule(const struct trace_cfi *cfi, uint64_t address)
{
	uint64_t at = address - cfi->plt.start;

	if (holds(cfi->other_plts[0], address) || holds(cfi->other_plts[1], address))
		return frameless_rule(cfi->processor, 0);
	if (!holds(cfi->plt, address))
		return unknown_rule;
	/* The first entry, which the others jump to, pushes more on the way to the loader. */
	if (cfi->processor->machine == EM_AARCH64)
		return frameless_rule(cfi->processor, at > 0 && at < 32 ? 16 : 0);
	if (at < 16)
		return frameless_rule(cfi->processor, at < 6 ? 8 : 16);
	return frameless_rule(cfi->processor, at % 16 < 11 ? 0 : 8);
}

/* A return address is looked up less one, so that offset counts as within the code too. */
static bool
is_arm64_signal_return(const struct trace_cfi *cfi, uint64_t offset)
{
	static const char code[] = "\x68\x11\x80\xd2\x01\x00\x00\xd4"; /* mov x8, #139; svc #0 */
	size_t len = 0;
	const char *bytes = elf_rawfile(cfi->image.elf, &len);
	uint64_t start = (offset + 1) & ~UINT64_C(3);

	return cfi->processor->machine == EM_AARCH64 && start < len && len - start >= 8 &&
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

static struct trace_rule
work_out_rule(struct trace_cfi *cfi, uint64_t offset)
{
	uint64_t address;

	if (!trace_image_address_of(&cfi->image, offset, &address))
		return unknown_rule;
	if (is_arm64_signal_return(cfi, offset))
		return arm64_signal_rule();

	struct trace_rule rule = rule_from_table(cfi, cfi->eh_frame, address);

	if (rule.kind == TRACE_RULE_UNKNOWN)
		rule = plt_rule(cfi, address);
	if (rule.kind == TRACE_RULE_UNKNOWN && cfi->is_go)
		return go_rule(cfi, address);
	if (rule.kind == TRACE_RULE_UNKNOWN)
		rule = rule_from_table(cfi, debug_frame_of(cfi), address);
	if (rule.kind == TRACE_RULE_UNKNOWN)
		rule.kind = holds(cfi->entry, address) ? TRACE_RULE_ROOT : TRACE_RULE_UNDESCRIBED;
	return rule;
}

static const struct cached_rule *
find_in_chain(const struct cached_rule *cached, uint64_t offset)
{
	while (cached != NULL && cached->offset != offset)
		cached = cached->next;
	return cached;
}

static const struct cached_rule *
add_rule(struct trace_cfi *cfi, _Atomic(const struct cached_rule *) *bucket, uint64_t offset)
{
	pthread_mutex_lock(&cfi->lock);

	const struct cached_rule *head = atomic_load_explicit(bucket, memory_order_relaxed);
	const struct cached_rule *cached = find_in_chain(head, offset);

	if (cached == NULL) {
		struct cached_rule *added = trace_arena_alloc(cfi->arena, sizeof(*added));

		errno = 0;
		*added = (struct cached_rule){ head, offset, work_out_rule(cfi, offset) };
		trace_check_library_memory();
		atomic_store_explicit(bucket, added, memory_order_release);
		cached = added;
	}
	pthread_mutex_unlock(&cfi->lock);
	return cached;
}

const struct trace_rule *
trace_cfi_rule(struct trace_cfi *cfi, const struct trace_processor *processor, uint64_t offset)
{
	open_once(cfi);
	if (cfi->processor == NULL || cfi->processor->machine != processor->machine)
		return &unknown_rule;

	_Atomic(const struct cached_rule *) *bucket =
	    &cfi->buckets[trace_hash_mix(0, offset) & cfi->bucket_mask];
	const struct cached_rule *cached =
	    find_in_chain(atomic_load_explicit(bucket, memory_order_acquire), offset);

	return &(cached != NULL ? cached : add_rule(cfi, bucket, offset))->rule;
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
trace_cfi_function_start(struct trace_cfi *cfi, uint64_t offset, uint64_t *address)
{
	uint64_t within;

	open_once(cfi);
	pthread_mutex_lock(&cfi->lock);

	bool found = cfi->processor != NULL &&
	    trace_image_address_of(&cfi->image, offset, &within) &&
	    rule_from_table(cfi, cfi->eh_frame, within).kind != TRACE_RULE_UNKNOWN &&
	    find_start(&cfi->image, within, address);

	pthread_mutex_unlock(&cfi->lock);
	return found;
}
