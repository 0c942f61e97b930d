#include "import/perf/chain.h"

enum { WORD = sizeof(uint64_t) };

/* perf's numbers, from the kernel's asm/perf_regs.h. On arm64 they are DWARF's. */
enum { ARM64_LINK_REGISTER = 30, X86_REGISTERS = 24, NO_REGISTER = TRACE_REGISTER_NONE };

static const uint8_t dwarf_number_on_x86[X86_REGISTERS] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, NO_REGISTER,
	NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, 8, 9, 10, 11,
	12, 13, 14, 15 };

/* The runs of addresses that markers divide a call chain into. */
struct parts {
	struct trace_str kernel, user;
	size_t foreign_count; /* of guests and hypervisors, which no mapping here explains */
};

static uint64_t
word_at(struct trace_str words, size_t index)
{
	return trace_load(words.bytes + index * WORD, WORD);
}

static struct parts
split_chain(const struct trace_perf_record *record)
{
	uint64_t context = trace_perf_mode(record) == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL
	    : trace_perf_mode(record) == PERF_RECORD_MISC_USER                ? PERF_CONTEXT_USER
									      : PERF_CONTEXT_HV;
	size_t count = record->chain.len / WORD;
	struct parts parts = { 0 };

	for (size_t start = 0, end; start < count; start = end + 1) {
		for (end = start; end < count && word_at(record->chain, end) < PERF_CONTEXT_MAX;)
			end++;

		struct trace_str run = { record->chain.bytes + start * WORD, (end - start) * WORD };

		if (context == PERF_CONTEXT_KERNEL && parts.kernel.len == 0)
			parts.kernel = run;
		else if (context == PERF_CONTEXT_USER && parts.user.len == 0)
			parts.user = run;
		else
			parts.foreign_count += end - start;
		if (end < count)
			context = word_at(record->chain, end);
	}
	return parts;
}

/* arm64's link register, stack pointer and pc have higher numbers than any of x86-64's. */
static const struct trace_processor *
processor_of(const struct perf_event_attr *attr)
{
	return attr->sample_regs_user >> ARM64_LINK_REGISTER != 0 ? &trace_arm64 : &trace_x86_64;
}

/* The masks of 32-bit ARM, PowerPC, RISC-V and s390 fit neither. */
bool
trace_perf_can_unwind(const struct perf_event_attr *attr)
{
	const uint64_t x86_needed = 0x1c0, x86_segments = 0xf000,
		       arm64_needed = UINT64_C(0xf) << 29;
	const uint64_t arm64_vector_granule = UINT64_C(1) << 46;
	uint64_t mask = attr->sample_regs_user;

	if ((attr->sample_type & PERF_SAMPLE_REGS_USER) == 0)
		return false;
	if (processor_of(attr)->machine == EM_AARCH64)
		return (mask & ~arm64_vector_granule) >> 29 == arm64_needed >> 29;
	return (mask & x86_needed) == x86_needed && (mask & x86_segments) == 0 &&
	    mask >> X86_REGISTERS == 0;
}

static void
read_registers(const struct trace_perf_record *record, struct trace_thread_snapshot *snapshot)
{
	uint64_t left = record->event->attr.sample_regs_user;
	struct trace_registers *registers = &snapshot->registers;

	snapshot->processor = processor_of(&record->event->attr);
	for (size_t i = 0; i < record->registers.len / WORD; i++, left &= left - 1) {
		unsigned number = (unsigned)__builtin_ctzll(left);

		if (snapshot->processor->machine == EM_X86_64)
			number = number < X86_REGISTERS ? dwarf_number_on_x86[number] : NO_REGISTER;
		if (number < TRACE_REGISTERS) {
			registers->values[number] = word_at(record->registers, i);
			registers->known |= UINT64_C(1) << number;
		}
	}
}

uint64_t
trace_perf_user_address(const struct trace_perf_record *record)
{
	struct trace_str chain = split_chain(record).user;
	struct trace_thread_snapshot snapshot = { 0 };

	if (chain.len > 0)
		return word_at(chain, 0);
	read_registers(record, &snapshot);
	return snapshot.registers.values[snapshot.processor->pc];
}

struct locator {
	const struct trace_perf_spaces *spaces;
	const struct trace_region *likely[2]; /* outside the kernel, and in it */
	struct trace_places *frames;
};

static inline struct trace_place
locate(struct locator *locator, bool is_in_kernel, uint64_t address)
{
	const struct trace_perf_spaces *spaces = locator->spaces;
	const struct trace_region *region = trace_space_find_near(
	    is_in_kernel ? spaces->kernel : spaces->user, locator->likely[is_in_kernel], address);

	if (region == NULL)
		return trace_symbols_unmapped(spaces->symbols, is_in_kernel, address);
	locator->likely[is_in_kernel] = region;
	return trace_region_place(region, address);
}

static inline void
add_frame(struct locator *locator, bool is_in_kernel, uint64_t address)
{
	*TRACE_PUSH(*locator->frames) = locate(locator, is_in_kernel, address);
}

/*
 * The chain as perf shows it, with return addresses. Those may lie in the next inlined function,
 * so where these are shown, each is moved back into its call.
 */
static void
add_user_chain(struct locator *locator, const struct trace_perf_record *record,
    struct trace_str chain, bool shows_inlined)
{
	size_t count = chain.len / WORD;

	if (count == 0)
		return;
	add_frame(locator, false, word_at(chain, 0));
	if (record->registers.len > 0) {
		struct trace_thread_snapshot snapshot = { 0 };

		read_registers(record, &snapshot);

		uint64_t link = snapshot.registers.values[ARM64_LINK_REGISTER] &
		    snapshot.processor->address_mask;

		if (link != 0 && (count == 1 || link != word_at(chain, 1)) &&
		    trace_returns_by_register(
			snapshot.processor, locate(locator, false, word_at(chain, 0))))
			add_frame(locator, false, link - shows_inlined);
	}
	for (size_t i = 1; i < count; i++)
		add_frame(locator, false, word_at(chain, i) - shows_inlined);
}

static enum trace_stack_end
unwind(struct locator *locator, const struct trace_perf_record *record, struct trace_str chain)
{
	struct trace_thread_snapshot snapshot = {
		.space = locator->spaces->user, .stack = record->stack, .chain = chain
	};
	size_t count = locator->frames->count;

	read_registers(record, &snapshot);

	enum trace_stack_end end = trace_unwind(&snapshot, locator->frames);

	if (locator->frames->count == count)
		add_frame(locator, false, snapshot.registers.values[snapshot.processor->pc]);
	return end;
}

/*
 * The sample's own address is its leaf, as in `perf report`. With a precise event the chain starts
 * a few instructions later, perhaps in another function or in the kernel. With --user-callchains
 * or --kernel-callchains it may lack the leaf's side altogether.
 */
struct trace_perf_stack
trace_perf_read_chain(const struct trace_perf_record *record,
    const struct trace_perf_spaces *spaces, enum trace_inlining inlining,
    struct trace_places *frames)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct locator locator = { .spaces = spaces, .frames = frames };
	struct parts parts = split_chain(record);
	unsigned mode = trace_perf_mode(record);
	bool has_leaf = record->ip != 0;
	bool is_unwound = record->registers.len > 0 && trace_perf_copies_stacks(attr);
	struct trace_perf_stack stack = { .is_unwound = is_unwound,
		.shows_inlined = inlining == TRACE_INLINE_ALWAYS ||
		    (inlining == TRACE_INLINE_UNWOUND && is_unwound) };
	size_t first = frames->count;

	if (has_leaf && mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER)
		parts.foreign_count += record->chain.len == 0;
	for (size_t i = 0; i < parts.foreign_count; i++)
		*TRACE_PUSH(*frames) = trace_symbols_unmapped(spaces->symbols, false, 0);
	if (has_leaf && mode == PERF_RECORD_MISC_KERNEL)
		add_frame(&locator, true, record->ip);
	if (!has_leaf || mode != PERF_RECORD_MISC_USER || attr->precise_ip == 0) {
		for (size_t i = has_leaf && mode == PERF_RECORD_MISC_KERNEL;
		     i < parts.kernel.len / WORD; i++)
			add_frame(&locator, true, word_at(parts.kernel, i));
	}
	stack.kernel_count = (uint32_t)(frames->count - first);
	if (is_unwound)
		stack.end = unwind(&locator, record, parts.user);
	else
		add_user_chain(&locator, record, parts.user, stack.shows_inlined);
	if (has_leaf && mode == PERF_RECORD_MISC_USER && stack.kernel_count == 0) {
		if (frames->count == first)
			add_frame(&locator, false, record->ip);
		frames->items[first] = locate(&locator, false, record->ip);
	}
	stack.count = (uint32_t)(frames->count - first);
	return stack;
}
